"""What the reranker knows about a candidate. Each module here defines one `Feature`, named as the module."""

import pkgutil
from functools import cache
from importlib import import_module

from sempar.errors import SemparError
from sempar.plugins import FEATURE_GROUP, broken, installed, load_plugin
from sempar.rerank.feature import Feature


def feature_names() -> list[str]:
    """The built-in features and the installed plug-ins, none of which this imports."""
    return sorted({*_built_in(), *installed(FEATURE_GROUP)})


def get_feature(name: str) -> type[Feature]:
    if name in _built_in():
        return _feature_in(f"{__name__}.{name}")
    if name not in installed(FEATURE_GROUP):
        raise SemparError(
            f"unknown feature {name!r}: install the package that provides it, "
            f"or choose from {', '.join(feature_names())}"
        )
    if name == "parser":
        raise broken(FEATURE_GROUP, name, "a model keeps its parser under that name")
    return load_plugin(FEATURE_GROUP, name, Feature)


@cache
def _built_in() -> frozenset[str]:
    return frozenset(module.name for module in pkgutil.iter_modules(__path__))


def _feature_in(module: str) -> type[Feature]:
    (feature,) = (
        member
        for member in vars(import_module(module)).values()
        if isinstance(member, type) and issubclass(member, Feature) and member.__module__ == module
    )
    return feature
