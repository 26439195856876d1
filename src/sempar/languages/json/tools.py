"""The lists of tools that LLM services use, in one form."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sempar.errors import SemparError

_PARAMETERS = ("parameters", "input_schema", "inputSchema")


class Tool(NamedTuple):
    name: str
    description: str
    parameters: Any


def tools_in(document: Any) -> list[Tool] | None:
    """OpenAI's `tools` in either form, Anthropic's, or an MCP `tools/list` reply. None for a plain schema."""
    match document:
        case {"result": {"tools": list(listed)}} | {"tools": list(listed)} | {"functions": list(listed)}:
            pass
        case list(listed):
            pass
        case {"type": "function"}:
            listed = [document]
        case {"name": str()} if any(key in document for key in _PARAMETERS):
            listed = [document]
        case _:
            return None
    tools: dict[str, Tool] = {}
    for number, each in enumerate(listed, 1):
        tool = _tool(each, number)
        if tools.setdefault(tool.name, tool) is not tool:
            raise SemparError(f"two tools are named {tool.name}")
    if not tools:
        raise SemparError("it lists no tools")
    return list(tools.values())


def _tool(described: Any, number: int) -> Tool:
    match described:
        case {"function": Mapping() as function}:
            return _tool(function, number)
        case {"type": str(kind)} if kind not in ("function", "custom"):
            raise SemparError(f"tool {number} is of the type {kind}, and only functions can be called")
        case {"name": str(name)} if name:
            parameters: Any = next((described[key] for key in _PARAMETERS if described.get(key)), {})
            if not isinstance(parameters, Mapping):
                raise SemparError(f"the parameters of {name} are not a JSON Schema")
            return Tool(name, str(described.get("description") or ""), parameters)
    raise SemparError(f"tool {number} has no name")
