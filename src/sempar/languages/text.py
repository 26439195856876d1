"""Plain tokens between spaces, for any target that has no language of its own."""

from sempar.errors import ProgramError
from sempar.grammar import Tree
from sempar.languages.base import NO_SLOTS, Language, Slots, check_length


class Text(Language):
    """Its tree is a flat list of `tokens`, so a subclass needs only a tokeniser to be a language."""

    name = "text"

    def asdl(self) -> str:
        return "sequence = Sequence(token+ tokens)"

    def parse(self, program: str, slots: Slots = NO_SLOTS) -> Tree:
        check_length(program)
        if not (tokens := self.tokens(program, slots)):
            raise ProgramError("it is empty")
        return Tree("Sequence", (tuple(tokens),))

    def unparse(self, tree: Tree, slots: Slots = NO_SLOTS) -> str:
        return self.join([str(token) for token in tree.fields[0]], slots)

    def accepts(self, primitive: str, token: str, slots: Slots = NO_SLOTS) -> bool:
        return token in slots or not self.is_slot(token)

    def tokens(self, program: str, slots: Slots = NO_SLOTS) -> list[str]:
        return program.split()
