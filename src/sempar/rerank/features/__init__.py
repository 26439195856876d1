"""What the reranker knows about a candidate: one `Feature` in each module."""

from sempar.registry import Registry
from sempar.rerank.feature import Feature

FEATURES = Registry[type[Feature]](
    "feature",
    {
        "account": "rerank.features.account:Account",
        "consensus": "rerank.features.consensus:Consensus",
        "cross_encoder": "rerank.features.cross_encoder:CrossEncoder",
        "doubt": "rerank.features.doubt:Doubt",
        "examples": "rerank.features.running:Examples",
        "execution": "rerank.features.execution:Execution",
        "frequency": "rerank.features.frequency:Frequency",
        "given": "rerank.features.given:Given",
        "grounding": "rerank.features.grounding:Grounding",
        "language_model": "rerank.features.language_model:LanguageModel",
        "literals": "rerank.features.literals:Literals",
        "loads": "rerank.features.running:Loads",
        "matching": "rerank.features.matching:Matching",
        "mood": "rerank.features.mood:Mood",
        "outputs": "rerank.features.running:Outputs",
        "parses": "rerank.features.parses:Parses",
        "parts": "rerank.features.parts:Parts",
        "pool": "rerank.features.pool:Pool",
        "pretrained_reconstruction": "rerank.features.pretrained_reconstruction:PretrainedReconstruction",
        "proposed_by": "rerank.features.proposed_by:ProposedBy",
        "rank": "rerank.features.rank:Rank",
        "reconstruction": "rerank.features.reconstruction:Reconstruction",
        "roles": "rerank.features.roles:Roles",
        "schema": "rerank.features.schema:Schema",
        "score": "rerank.features.score:Score",
        "tests": "rerank.features.running:Tests",
        "token_count": "rerank.features.token_count:TokenCount",
        "translation": "rerank.features.translation:Translation",
        "turn": "rerank.features.turn:Turn",
        "types": "rerank.features.types:Types",
        "votes": "rerank.features.votes:Votes",
    },
    Feature,
)
