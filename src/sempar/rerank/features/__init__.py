"""What the reranker knows about a candidate: one `Feature` in each module."""

from sempar.registry import Registry
from sempar.rerank.feature import Feature
from sempar.rerank.features.consensus import Consensus
from sempar.rerank.features.doubt import Doubt
from sempar.rerank.features.execution import Execution
from sempar.rerank.features.frequency import Frequency
from sempar.rerank.features.given import Given
from sempar.rerank.features.literals import Literals
from sempar.rerank.features.parses import Parses
from sempar.rerank.features.parts import Parts
from sempar.rerank.features.pool import Pool
from sempar.rerank.features.proposed_by import ProposedBy
from sempar.rerank.features.rank import Rank
from sempar.rerank.features.running import Examples, Loads, Outputs, Tests
from sempar.rerank.features.score import Score
from sempar.rerank.features.token_count import TokenCount
from sempar.rerank.features.translation import Translation
from sempar.rerank.features.types import Types

FEATURES = Registry[type[Feature]](
    "feature",
    {
        "consensus": Consensus,
        "doubt": Doubt,
        "examples": Examples,
        "execution": Execution,
        "frequency": Frequency,
        "given": Given,
        "literals": Literals,
        "loads": Loads,
        "outputs": Outputs,
        "parses": Parses,
        "parts": Parts,
        "pool": Pool,
        "proposed_by": ProposedBy,
        "rank": Rank,
        "score": Score,
        "tests": Tests,
        "token_count": TokenCount,
        "translation": Translation,
        "types": Types,
    },
    Feature,
)


@FEATURES.lazy("cross_encoder")
def _cross_encoder() -> type[Feature]:
    from sempar.rerank.features.cross_encoder import CrossEncoder

    return CrossEncoder


@FEATURES.lazy("language_model")
def _language_model() -> type[Feature]:
    from sempar.rerank.features.language_model import LanguageModel

    return LanguageModel


@FEATURES.lazy("matching")
def _matching() -> type[Feature]:
    from sempar.rerank.features.matching import Matching

    return Matching


@FEATURES.lazy("pretrained_reconstruction")
def _pretrained_reconstruction() -> type[Feature]:
    from sempar.rerank.features.pretrained_reconstruction import PretrainedReconstruction

    return PretrainedReconstruction


@FEATURES.lazy("reconstruction")
def _reconstruction() -> type[Feature]:
    from sempar.rerank.features.reconstruction import Reconstruction

    return Reconstruction


@FEATURES.lazy("schema")
def _schema() -> type[Feature]:
    from sempar.rerank.features.schema import Schema

    return Schema
