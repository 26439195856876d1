"""The metrics, by name."""

from sempar.errors import SemparError
from sempar.execution import Executor
from sempar.languages import Language
from sempar.metrics.accuracy import ExactMatch, ExecutionAccuracy, TokenAccuracy
from sempar.metrics.base import Metric
from sempar.metrics.bleu import Bleu

__all__ = ["METRICS", "Metric", "get_metric"]

METRICS = ("exact", "token", "bleu", "execution")


def get_metric(name: str, language: Language, executor: Executor | None = None) -> Metric:
    match name.lower():
        case "exact":
            return ExactMatch(language)
        case "token":
            return TokenAccuracy(language)
        case "bleu":
            return Bleu()
        case "execution":
            if executor is None:
                raise SemparError("the metric `execution` needs a database: give --database")
            return ExecutionAccuracy(executor)
    raise SemparError(f"unknown metric {name!r}: choose from {', '.join(METRICS)}")
