"""What the reranker knows about a candidate. Each module here defines one `Feature`, named as the module."""

import pkgutil
from importlib import import_module

from sempar.errors import SemparError
from sempar.rerank.feature import Feature


def feature_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def get_feature(name: str) -> type[Feature]:
    if name not in feature_names():
        raise SemparError(f"unknown feature {name!r}: choose from {', '.join(feature_names())}")
    module = import_module(f"{__name__}.{name}")
    (feature,) = (
        member
        for member in vars(module).values()
        if isinstance(member, type) and issubclass(member, Feature) and member.__module__ == module.__name__
    )
    return feature
