"""Who answered the questions so far, and what that cost."""

from dataclasses import dataclass, field

from sempar.generators.llm.sampling import Usage
from sempar.model.recipe import PARSER
from sempar.records import CandidateList


@dataclass
class Tally:
    """`local` counts the questions that a parser answered alone."""

    questions: int = 0
    local: int = 0
    abstained: int = 0
    failed: int = 0
    usage: Usage = field(default_factory=Usage)

    def add(self, listed: CandidateList) -> None:
        self.questions += 1
        self.local += listed.extra.get("source") == PARSER
        self.abstained += bool(listed.abstain and listed.candidates)
        self.failed += not listed.candidates
        self.usage.add(listed.extra.get("usage", {}))

    def lines(self, has_parser: bool) -> list[str]:
        lines, total, usage = [], self.questions, self.usage
        if has_parser and total > 1:
            lines += [f"{self.local} of {total} questions ({self.local / total:.0%}) never left this machine"]
        if self.abstained and total > 1:
            lines += [f"{self.abstained} of {total} questions are below the threshold"]
        tokens = f"{usage.prompt_tokens:,} sent and {usage.completion_tokens:,} received"
        return [*lines, f"tokens: {tokens}; requests: {usage.requests:,}"]
