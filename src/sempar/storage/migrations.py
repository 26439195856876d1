"""Brings a model of an earlier format up to date in memory, so that no other code knows those formats.

A change to what is stored needs one more step here. The files on disk stay as they are.
"""

from typing import Any

import numpy as np

from sempar.errors import SemparError
from sempar.nn.stored import Stored
from sempar.rerank.ranking import FATAL

Manifest = dict[str, Any]
Parts = dict[str, Stored]


def _migrate_1_to_2(manifest: Manifest, parts: Parts) -> None:
    ranking = manifest["ranking"]
    ranking["clip_limits"] = ranking.pop("reach", {})
    if familiarity := ranking.get("familiarity"):
        familiarity["coverage_threshold"] = familiarity.pop("usual")
    if "parser" not in parts:  # `tune` stored the settings of a parser that it never trained
        manifest["recipe"]["parser"] = {"kind": "given"}


def _migrate_2_to_3(manifest: Manifest, parts: Parts) -> None:
    """Spells out what a model of format 2 could leave unsaid."""
    hashes_of_files = manifest.pop("data", {}).values()
    manifest["seen"] = manifest.get("seen") or " ".join(hashes_of_files)
    language = manifest.setdefault("language_data", {})
    if manifest["language"] == "json":
        language.setdefault("merges_one_call", False)
    if manifest["language"] == "sql" and language.get("forms") is None:
        unread = [f"any {kind} in words" for kind in ("date", "datetime", "period", "time", "ordinal")]
        language["forms"] = dict.fromkeys([*unread, "any time in digits", "any ordinal in digits"], "words")
    if encoder := parts.get("pretrained_encoder"):
        encoder.arrays.setdefault("pieces.scales", np.ones(encoder.arrays["pieces.weight"].shape[:1], "f"))
    if matching := parts.get("matching"):
        matching.description.setdefault("curve", [])
    if doubt := parts.get("doubt"):
        doubt.description.setdefault("signs", [])
    if regression := parts.get("parts"):
        regression.arrays.setdefault("scales", np.ones_like(regression.arrays["bias"]))
    for name in ("parts", "translation"):
        if name in parts:
            parts[name].description.setdefault("as_typed", True)
    if "execution" in manifest["recipe"]["features"]:
        manifest["recipe"]["features"]["execution"] = {"levels": True}
    if calibration := manifest["ranking"].get("calibration"):
        calibration["is_compressed"] = False
    fatal = calibration.pop("fatal", {}) if calibration else FATAL
    manifest["ranking"]["fatal"] = fatal | {"schema_misread": 1.0}
    for pointer in (part for part in parts.values() if "marks.weight" in part.arrays):
        # It takes no notice of listed names or a conversation, and may cut a value anywhere.
        hidden = pointer.arrays["marks.weight"].shape[1]
        pointer.arrays.update(
            {"contexts.weight": np.zeros((25, hidden), np.float16), "hint_gain": np.zeros(hidden, np.float16)}
        )
        pointer.description.update(spellings={}, cues={}, cuts=None)


_STEPS = [_migrate_1_to_2, _migrate_2_to_3]
FORMAT_VERSION = len(_STEPS) + 1


def check_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise SemparError(
            f"the model has format version {version}, which is newer than this sempar's "
            f"({FORMAT_VERSION}): upgrade sempar"
        )


def migrate(version: int, manifest: Manifest, parts: Parts) -> None:
    """Changes the manifest, and the parts' descriptions and arrays, in place."""
    for step in _STEPS[version - 1 :]:
        step(manifest, parts)
