"""The base of every table in a recipe or a manifest."""

from pydantic import BaseModel, ConfigDict, ValidationError


class Settings(BaseModel):
    """Frozen, and strict about names, so that a misspelt key is an error and not a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def explain(error: ValidationError, *table: str) -> str:
    """The first fault, as `dotted.key: cause`."""
    fault = error.errors()[0]
    cause = "there is no such setting" if fault["type"] == "extra_forbidden" else fault["msg"]
    key = ".".join([*table, *map(str, fault["loc"])])
    return f"{key}: {cause}" if key else cause
