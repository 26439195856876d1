"""What turns a request into candidates: one `Generator` in each module, and their pool."""

from sempar.generators.generator import Generator
from sempar.generators.given import Given
from sempar.registry import Registry

GENERATORS = Registry[type[Generator]]("generator", {"given": Given}, Generator)


@GENERATORS.lazy("tree")
@GENERATORS.lazy("sequence")
def _parser() -> type[Generator]:
    from sempar.generators.parser import Parser

    return Parser


@GENERATORS.lazy("pointer")
def _pointer() -> type[Generator]:
    from sempar.generators.pointer import PointerParser

    return PointerParser


@GENERATORS.lazy("pretrained")
def _pretrained() -> type[Generator]:
    from sempar.generators.pretrained import PretrainedParser

    return PretrainedParser
