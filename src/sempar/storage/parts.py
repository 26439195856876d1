"""Turns a model's stored parts back into its generators and features."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from sempar.component import Component, Context
from sempar.generators import GENERATORS
from sempar.generators.pool import Pool
from sempar.nn.stored import Stored
from sempar.recipes.recipe import PARSER, Recipe
from sempar.rerank.feature import Feature
from sempar.rerank.features import FEATURES
from sempar.rerank.features.running import Running

if TYPE_CHECKING:
    from sempar.execution.python import Sandbox


def name_part(generator: str) -> str:
    """Names a generator's part. A feature's part has the feature's own name."""
    return generator if generator == PARSER else f"pool_{generator}"


def restore_pool(
    context: Context, recipe: Recipe, parts: Mapping[str, Stored], margin: float | None = None
) -> Pool:
    """A `margin` that was fitted takes the place of the recipe's."""
    members = {
        name: _restore(GENERATORS[options.kind], context, options, parts, name_part(name))
        for name, options in recipe.generators.items()
    }
    return Pool(context.language, members, margin or recipe.search_margin)


def restore_features(
    context: Context, recipe: Recipe, parts: Mapping[str, Stored], sandbox: Sandbox | None = None
) -> dict[str, Feature]:
    """Without a sandbox, the features that run Python are left out."""
    features: dict[str, Feature] = {}
    for name in recipe.features:
        if not issubclass(kind := FEATURES[name], Running):
            features[name] = _restore(kind, context, recipe.options(name), parts, name)
        elif sandbox:
            features[name] = kind(context, recipe.options(name), sandbox)
    return features


def _restore(
    kind: type[Component], context: Context, options: Any, parts: Mapping[str, Stored], name: str
) -> Any:
    return kind.restore(context, options, parts[name] if kind.learns else Stored({}, {}))
