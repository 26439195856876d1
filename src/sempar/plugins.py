"""Languages and features from other packages, found through their entry points.

A name from a model or a recipe is only ever looked up among these. It is never imported as a path.
"""

import re
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from inspect import isabstract
from typing import Any

from sempar.errors import SemparError

LANGUAGE_GROUP = "sempar.languages"
FEATURE_GROUP = "sempar.features"

# A name becomes a key in a recipe, and part of a file's name in a model.
_NAME = re.compile(r"[a-z][a-z0-9_]*")


@cache
def installed(group: str) -> dict[str, list[EntryPoint]]:
    """The group's entry points by name. They are read once, and nothing is imported."""
    found: dict[str, list[EntryPoint]] = {}
    for point in entry_points(group=group):
        found.setdefault(point.name, []).append(point)
    return found


def load_plugin(group: str, name: str, base: type) -> Any:
    """The subclass of `base` that an installed entry point names."""
    point, *others = installed(group)[name]
    if others:
        packages = " and ".join(sorted(map(_package, [point, *others])))
        raise SemparError(f"{packages} both provide {name!r} in {group}: uninstall one")
    if not _NAME.fullmatch(name):
        raise broken(group, name, "a name is lower-case letters, digits and underscores")
    try:
        plugin = point.load()
    except (Exception, SystemExit) as error:  # Importing someone else's code can raise anything.
        raise broken(group, name, f"{type(error).__name__}: {error}") from error
    if not (isinstance(plugin, type) and issubclass(plugin, base)):
        raise broken(group, name, f"it is not a subclass of sempar.extend.{base.__name__}")
    if isabstract(plugin):
        raise broken(group, name, f"it does not define {', '.join(sorted(plugin.__abstractmethods__))}")  # type: ignore[attr-defined]
    return plugin


def broken(group: str, name: str, cause: str) -> SemparError:
    point = installed(group)[name][0]
    return SemparError(f"the plug-in {name!r} of {_package(point)} ({point.value}) is broken: {cause}")


def _package(point: EntryPoint) -> str:
    return point.dist.name if point.dist else "an unknown package"
