"""A model on disk: one JSON manifest, and a safetensors file for each trained part.

The parts are named by their hash and the manifest is replaced last, so that a folder always holds either
the old model or the new one.
"""

import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, StringConstraints, ValidationError

from sempar.errors import SemparError
from sempar.files import write_atomically
from sempar.grammar import Grammar
from sempar.languages import Language, restore_language
from sempar.metrics.evaluation import Evaluation
from sempar.nn.stored import Stored
from sempar.recipes.recipe import Recipe
from sempar.rerank.ranking import Ranking
from sempar.settings import Settings, explain
from sempar.storage.disk_arrays import open_arrays
from sempar.storage.migrations import FORMAT_VERSION, check_version, migrate
from sempar.values.reading import Reader

MANIFEST = "manifest.json"
ENCODER = "pretrained_encoder"  # the name of its part

_MAX_MANIFEST_BYTES = 64 * 2**20
_OWN_FILE = re.compile(r"\.?(\w+-[0-9a-f]{12}\.safetensors|manifest\.json(?=\.))(\.[0-9a-f]{32}\.tmp)?")


class Metadata(Settings):
    """All of a model but its trained parts. `seen` has the hashes of the utterances that it learned from."""

    language: str
    grammar: str
    language_data: Mapping[str, Any] = {}
    metric: str
    database: str | None = None
    benchmark: str | None = None
    seed: int
    recipe: Recipe
    seen: str = ""
    held_out: Evaluation | None = None
    ranking: Ranking

    @staticmethod
    def describe(language: Language) -> dict[str, Any]:
        """The fields that hold a language."""
        return {
            "language": language.name,
            "grammar": language.grammar.text,
            "language_data": language.store(),
        }

    def restore_language(self) -> Language:
        language = restore_language(self.language, Grammar(self.grammar), self.language_data)
        language.reader = Reader(self.recipe.locale)
        return language


class _Part(Settings):
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
    description: dict[str, Any]


class _Contents(BaseModel):
    """What a manifest says of the folder's files, in every format."""

    parts: Mapping[Annotated[str, StringConstraints(pattern=r"^\w+$")], _Part]


def _file_name(name: str, part: _Part) -> str:
    return f"{name}-{part.sha256[:12]}.safetensors"


def check_destination(folder: Path) -> None:
    """Refuses to put a model among anyone else's files."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise SemparError(
            f"{folder}: it is a file, and a model is a folder: give a new name, such as runs/mine"
        )
    manifest = folder / MANIFEST
    text = manifest.read_bytes() if manifest.is_file() else b""
    is_model = all(key in text for key in (b'"format_version"', b'"grammar"', b'"recipe"'))
    if not is_model and not all(map(_is_own, folder.iterdir())):
        raise SemparError(
            f"{folder}: it is not empty and holds no model, so it is left as it is: give a new folder"
        )


def _is_own(path: Path) -> bool:
    """A part is named by its hash, which someone's `model-202503101200.safetensors` is not."""
    if not (_OWN_FILE.fullmatch(path.name) and path.is_file()):
        return False
    return path.suffix == ".tmp" or _hash_file(path)[:12] in path.name


def write_folder(folder: Path, metadata: Metadata, parts: Mapping[str, Stored]) -> None:
    check_destination(folder)
    if folder.exists():
        _write(folder, metadata, parts)
        return
    draft = folder.with_name(f".{folder.name}.{uuid.uuid4().hex}.tmp")
    try:
        _write(draft, metadata, parts)
        draft.rename(folder)
    except OSError as error:
        error.filename = str(folder)  # the draft is gone by the time that anyone reads this
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _write(folder: Path, metadata: Metadata, parts: Mapping[str, Stored]) -> None:
    entries = {}
    for name, (description, arrays) in parts.items():
        content = safetensors.numpy.save({key: np.asarray(array) for key, array in arrays.items()})
        entries[name] = _Part(sha256=hashlib.sha256(content).hexdigest(), description=description)
        path = folder / _file_name(name, entries[name])
        write_atomically(path, content, follow_links=False, like=folder / MANIFEST)
    described = {name: part.model_dump() for name, part in entries.items()}
    manifest = {"format_version": FORMAT_VERSION, **metadata.model_dump(), "parts": described}
    write_atomically(folder / MANIFEST, json.dumps(manifest, indent=1).encode(), follow_links=False)
    current = {_file_name(*entry) for entry in entries.items()}
    for path in folder.iterdir():
        if path.name not in current and _is_own(path):
            path.unlink()


def read_stamp(path: Path) -> Hashable:
    """Changes whenever the file is written or replaced."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def read_folder(folder: Path) -> tuple[Metadata, dict[str, Stored]]:
    """Reads a model of any format, and gives it in today's."""
    path = folder / MANIFEST
    if not path.is_file():
        raise SemparError(f"{folder}: not a model: {_explain_absence(folder)}")
    if path.stat().st_size > _MAX_MANIFEST_BYTES:
        raise SemparError(f"{path}: the manifest is over the limit of {_MAX_MANIFEST_BYTES // 2**20} MiB")
    try:
        manifest = json.loads(path.read_bytes())
        check_version(version := manifest["format_version"])
        entries = _Contents.model_validate(manifest).parts.items()
        parts = {name: _read_part(folder, name, part) for name, part in entries}
        migrate(version, manifest, parts)
        fields = {key: x for key, x in manifest.items() if key not in ("format_version", "parts")}
        return Metadata.model_validate(fields), parts
    except SemparError as error:
        raise SemparError(f"{path}: {error}") from None
    except ValidationError as error:
        cause = explain(error)
    except KeyError as error:
        cause = f"{error.args[0]} is missing"
    except (ValueError, TypeError, AttributeError, RecursionError, safetensors.SafetensorError) as error:
        cause = str(error)
    raise SemparError(f"{path}: the model is damaged: {cause}; copy the whole folder again, or train again")


def _explain_absence(folder: Path) -> str:
    if Path(f"{folder}.checkpoints").is_dir():
        return "its training has not ended: wait for it, or run the same `train` command again to resume"
    if (folder.parent / MANIFEST).is_file() and folder.exists():
        return f"it is a part of one: give the whole folder, {folder.parent}"
    if inner := sorted(folder.glob(f"*/{MANIFEST}")):
        return f"it has no {MANIFEST}: give a folder in it, such as {inner[0].parent}"
    cause = (
        f"it has no {MANIFEST}"
        if folder.is_dir()
        else "it is a file"
        if folder.exists()
        else "no such folder"
    )
    return f"{cause}: give the folder that `train` or `tune` wrote to --out"


def _read_part(folder: Path, name: str, part: _Part) -> Stored:
    """An encoder's weights stay on disk, but for Windows, where a file that is held open cannot be replaced.

    It hands its matrices on to onnxruntime, and needs only a few rows of its large table for a text.
    """
    if not (path := folder / _file_name(name, part)).is_file():
        raise ValueError(f"{path.name} is missing")
    if _hash_file(path) != part.sha256:
        raise ValueError(f"{path.name} does not match its hash")
    read: Any = open_arrays if name == ENCODER and os.name != "nt" else safetensors.numpy.load_file
    return Stored(part.description, read(path))


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
