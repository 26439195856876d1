"""The metrics, by name."""

from sempar.execution import Executor
from sempar.languages import Language
from sempar.metrics.accuracy import ExactMatch, ExecutionAccuracy, TokenAccuracy
from sempar.metrics.base import Metric
from sempar.metrics.bleu import Bleu
from sempar.metrics.labels import Labels
from sempar.registry import Registry

__all__ = ["METRICS", "Metric", "get_metric"]

_BUILT_IN = (ExactMatch, TokenAccuracy, Bleu, ExecutionAccuracy, Labels)
METRICS = Registry[type[Metric]]("metric", {each.name: each for each in _BUILT_IN})


def get_metric(name: str, language: Language, executor: Executor | None = None) -> Metric:
    return METRICS[name.lower()](language, executor)
