"""The ranking of an LLM's samples where nothing was tuned, which is also where `tune` starts.

`python -m benchmarks.ask fit` writes its weights into the default recipe, and its confidence and
threshold into `built_in.json`.
"""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from sempar.answering.context import choose_metric
from sempar.component import Context
from sempar.generators.generator import GeneratorOptions
from sempar.recipes.recipe import Recipe, read_prior
from sempar.rerank.features import FEATURES
from sempar.rerank.ranking import Ranking
from sempar.storage.folder import Metadata

if TYPE_CHECKING:
    from sempar.execution.python import Sandbox

FILE = Path(__file__).with_suffix(".json")


@cache
def read_built_in() -> Ranking:
    """Reads the confidence and the threshold for lists that no parser of sempar's made, in any language."""
    return Ranking.model_validate_json(FILE.read_bytes())


def describe_untuned(
    context: Context, sandbox: Sandbox | None = None, ranking: Ranking | None = None
) -> Metadata:
    """Describes a model that ranks samples, with the features that the ranking has a use for."""
    weights = {name: x for name, x in read_prior(sample_conditions(context)).items() if x}
    ranking = ranking or read_built_in().model_copy(update={"weights": weights})
    columns = [*ranking.weights, *(ranking.calibration.terms if ranking.calibration else ())]
    named = (name for name in FEATURES if any(f"{each}_".startswith(f"{name}_") for each in columns))
    features = [name for name in named if not FEATURES[name].learns]
    recipe = Recipe(parser=GeneratorOptions(kind="given"), features={name: {} for name in features})
    return Metadata(
        **Metadata.describe(context.language),
        metric=choose_metric(context).name,
        seed=0,
        recipe=recipe.suited_to(context, sandbox is not None),
        ranking=ranking,
    )


def sample_conditions(context: Context) -> list[str]:
    """Names the tables of a recipe that apply to an LLM's samples."""
    return ["samples", "sql_samples"] if context.executor and context.language.name == "sql" else ["samples"]
