"""The files of a Hugging Face model, which is a folder or a name on the hub. `NAME@REVISION` pins one."""

import json
from importlib import import_module
from pathlib import Path

from sempar.errors import SemparError
from sempar.nn.options import is_folder

CONFIG, TOKENIZER = "config.json", "tokenizer.json"


def model_file(model: str, name: str) -> Path:
    if is_folder(model):
        if Path(model, name).is_file():
            return Path(model, name)
        raise FileNotFoundError(f"it has no {name}")
    hub = import_module("huggingface_hub")
    repository, _, revision = model.partition("@")
    try:
        return Path(hub.hf_hub_download(repository, name, revision=revision or None))
    except hub.errors.HFValidationError:
        raise SemparError(f"{model}: no such folder, and not the name of a Hugging Face model") from None
    except (hub.errors.EntryNotFoundError, OSError) as error:
        if name != CONFIG and isinstance(error, hub.errors.EntryNotFoundError):
            raise FileNotFoundError(f"it has no {name}") from None
        raise SemparError(
            f"{model}: no such folder, and its {name} could not be fetched from Hugging Face: {cause(error)}"
        ) from None


def weight_files(model: str) -> list[Path]:
    try:
        return [model_file(model, "model.safetensors")]
    except FileNotFoundError:
        try:
            index = json.loads(model_file(model, "model.safetensors.index.json").read_bytes())
        except FileNotFoundError:
            raise ValueError("it has no model.safetensors, and pickled weights are never read") from None
        return [model_file(model, Path(shard).name) for shard in sorted(set(index["weight_map"].values()))]


def cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
