"""Trees to text, by way of the interpreter's nodes and `ast.unparse`.

Where that would print a fragment wrongly, or add parentheses that nobody writes, the node is replaced
by a name that holds the finished text.
"""

import ast
from functools import cache
from typing import Any

from sempar.grammar import Grammar, Tree
from sempar.languages.python.fragments import parse_quietly
from sempar.languages.python.grammar import constructor_name, current_grammar, node_name, signature
from sempar.languages.python.shapes import CONVERSIONS, Shape

_CONSTANTS = {"True": True, "False": False, "None": None, "Ellipsis": ...}
_NODES = {
    constructor_name(node): node
    for node in vars(ast).values()
    if isinstance(node, type) and issubclass(node, ast.AST) and node.__name__[0] != "_"
    if node.__name__ != "slice"  # an old base class, whose name would hide `Slice`
}


def print_tree(tree: Tree, grammar: Grammar) -> str:
    return ast.unparse(_as_statement(_build(tree, grammar)))


@cache
def _layout(constructor: str) -> tuple[str, frozenset[str]]:
    """The node's name, and the fields that are lists in any form of it."""
    name = node_name(constructor)
    rules = (rule for rule in current_grammar().constructors.values() if node_name(rule.name) == name)
    fields = (field for rule in rules for field in rule.fields)
    return name, frozenset(field.name for field in fields if field.cardinality in ("*", "+"))


def _build(tree: Tree, grammar: Grammar) -> Any:
    constructor, children = tree
    if constructor == "Name":  # the commonest node by far
        return ast.Name(str(children[0][0]))
    name, lists = _layout(constructor)
    fields: dict[str, Any] = {field: [] for field in lists} if lists else {}
    for (kind, _, field), values in zip(grammar.constructors[constructor].fields, children, strict=True):
        for value in values:
            built: Any = value if isinstance(value, str) else _build(value, grammar)
            if field in lists:
                fields[field].append(_as_statement(built) if kind == "stmt" else built)
            else:
                fields[field] = built
    return _assemble(name, fields)


def _assemble(name: str, fields: dict[str, Any]) -> Any:
    """The node for a shape. A shape that is only a part of a node is left for its parent to read."""
    match name:
        case "Attribute":
            return ast.Attribute(fields["value"], fields["attr"])
        case "Str":
            return ast.Constant(fields["value"])
        case "Bytes":
            return ast.Constant(fields["value"].encode("latin-1"))
        case "Num":
            number = fields["value"]
            return ast.Constant(int(number)) if number.isdecimal() else ast.Name(number)
        case "True" | "False" | "None" | "Ellipsis":
            return ast.Constant(_CONSTANTS[name])
        case "Call":
            match fields["args"]:
                case [ast.GeneratorExp() as generator]:
                    fields["args"] = [_without_parentheses(generator)]
            fields["args"], fields["keywords"] = _arguments(fields["args"])
        case "ClassDef":
            fields["bases"], fields["keywords"] = _arguments(fields["bases"])
        case "Compare":
            return ast.Compare(fields["left"], [fields["op"]], [fields["right"]])
        case "Chain":
            return ast.Compare(fields["left"], *_columns(fields["links"], "op", "right"))
        case "Dict":
            return ast.Dict(*_columns(fields["items"], "key", "value"))
        case "Slices":
            name = "Tuple"
        case "Return" | "Assign" if isinstance(value := fields.get("value"), ast.Tuple) and value.elts[1:]:
            fields["value"] = _without_parentheses(value)
        case "AnnAssign":
            fields["simple"] = isinstance(fields["target"], ast.Name)
        case "FunctionDef" | "AsyncFunctionDef" | "Lambda":
            fields["args"] = _parameters(fields["args"])
        case "AsyncComprehension":
            name, fields["is_async"] = "Comprehension", True
        case "Withitem" if isinstance(value := fields["context_expr"], ast.Tuple) and len(fields) == 1:
            fields["context_expr"] = ast.Name(f"({ast.unparse(value)})")  # `with (a, b):` has two items
        case "JoinedStr":
            return _f_string(fields["values"])
        case "FormattedValue":
            conversion = CONVERSIONS[fields["conversion"].name] if "conversion" in fields else -1
            specification = ast.JoinedStr(fields["format_spec"]) if fields["format_spec"] else None
            return ast.FormattedValue(fields["value"], conversion, specification)
        case "Absolute":
            return ".".join(fields["path"])
        case "Relative":
            return "." + fields.get("source", "")
        case "Alias":
            return ast.alias(".".join(fields["path"]), fields.get("asname"))
        case "ImportFrom" | "ImportAll":
            return ast.ImportFrom(fields["source"], fields.get("names", [ast.alias("*")]), 0)
        case "MatchMapping":
            fields["keys"], fields["patterns"] = _columns(fields["items"], "key", "value")
        case "MatchClass":
            fields["kwd_attrs"], fields["kwd_patterns"] = _columns(fields["items"], "key", "value")
        case "Module":
            return ast.Name("\n".join(map(ast.unparse, fields["body"])))
        case "Elif":
            return ast.Name("el" + ast.unparse(_node("If", fields)))
        case "Else" | "Finally":
            return ast.Name(name.lower() + ast.unparse(_node("Try", fields)).removeprefix("try"))
        case "Decorator":
            return ast.Name("@" + ast.unparse(fields["value"]))
    return _node(name, fields) if name in _NODES else Shape(name, fields)


@cache
def _defaults(name: str) -> dict[str, Any]:
    return {field.name: [] if field.cardinality == "*" else None for field in signature(_NODES[name])}


def _node(name: str, fields: dict[str, Any]) -> ast.AST:
    node = _NODES[name](*[fields.get(field, default) for field, default in _defaults(name).items()])
    if isinstance(node, ast.stmt):
        node.lineno = 0  # `ast.unparse` looks for type comments by line
    return node


def _as_statement(node: ast.AST) -> ast.AST:
    return ast.Expr(node) if isinstance(node, ast.expr) else node


def _without_parentheses(node: ast.expr) -> ast.Name:
    return ast.Name(ast.unparse(node)[1:-1])


def _columns(rows: list[Shape], first: str, second: str) -> tuple[list[Any], list[Any]]:
    return [row.fields.get(first) for row in rows], [row.fields[second] for row in rows]


def _arguments(mixed: list[ast.AST]) -> tuple[list[ast.AST], list[ast.keyword]]:
    keywords = [argument for argument in mixed if isinstance(argument, ast.keyword)]
    return [argument for argument in mixed if not isinstance(argument, ast.keyword)], keywords


def _parameters(parameters: list[Shape]) -> ast.arguments:
    """Any list makes a signature: the kinds go in order, and a default that must be there is None."""
    node = ast.arguments([], [], None, [], [], None, [])
    for kind, fields in sorted(parameters, key=lambda parameter: parameter.name != "PositionalOnly"):
        arg, default = ast.arg(fields["arg"], fields.get("annotation")), fields.get("default")
        if kind == "Vararg":
            node.vararg = arg
        elif kind == "Kwarg":
            node.kwarg = arg
        elif kind == "KeywordOnly":
            node.kwonlyargs.append(arg)
            node.kw_defaults.append(default)
        else:
            (node.args if kind == "Parameter" else node.posonlyargs).append(arg)
            if default or node.defaults:
                node.defaults.append(default or ast.Constant(None))
    return node


def _f_string(parts: list[ast.expr]) -> ast.expr:
    """Some f-strings have no spelling, such as one with a backslash in a field before Python 3.12."""
    values: list[ast.expr] = []
    template = _template(parts, values)
    try:
        text = ast.unparse(ast.JoinedStr(parts))
        match parse_quietly(text):
            case [ast.Expr(value=ast.JoinedStr(values=read))] if _template(read, []) == template:
                return ast.Name(text)
    except (SyntaxError, ValueError):
        pass
    return ast.Call(ast.Attribute(ast.Constant(template), "format"), values, [])


def _template(parts: list[ast.expr], values: list[ast.expr]) -> str:
    """The parts as a template for `str.format`, whose arguments are added to `values`."""
    pieces = []
    for part in parts:
        if isinstance(part, ast.FormattedValue):
            values.append(part.value)
            conversion = f"!{chr(part.conversion)}" if part.conversion > 0 else ""
            inner = part.format_spec.values if isinstance(part.format_spec, ast.JoinedStr) else []
            specification = _template(inner, values)
            pieces.append("{" + conversion + (specification and ":" + specification) + "}")
        elif isinstance(part, ast.Constant):
            pieces.append(str(part.value).replace("{", "{{").replace("}", "}}"))
    return "".join(pieces)
