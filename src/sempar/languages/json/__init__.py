"""JSON values, with a grammar that comes from a schema or is learned from the pairs."""

from sempar.languages.json.language import Json

__all__ = ["Json"]
