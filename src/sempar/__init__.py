"""Turn natural language into programs, and pick the right one out of many candidates."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sempar.errors import SemparError
from sempar.records import Candidate, CandidateList, Example

if TYPE_CHECKING:
    from sempar.model.evaluation import evaluate
    from sempar.model.model import Model, load
    from sempar.model.training import train
    from sempar.model.tuning import tune

__all__ = [
    "Candidate",
    "CandidateList",
    "Example",
    "Model",
    "SemparError",
    "evaluate",
    "load",
    "train",
    "tune",
]

# Imported on first use, so that the command line starts at once.
_MODULES = {
    "Model": "model",
    "evaluate": "evaluation",
    "load": "model",
    "train": "training",
    "tune": "tuning",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'sempar' has no attribute {name!r}")
    return getattr(import_module(f"sempar.model.{_MODULES[name]}"), name)
