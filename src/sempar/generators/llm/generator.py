"""Samples from an LLM, repaired once if none of them runs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from sempar.component import Context
from sempar.errors import EndpointError, ProgramError, SemparError
from sempar.generators.generator import Generator, Proposals
from sempar.generators.llm.background import in_background
from sempar.generators.llm.options import LlmOptions
from sempar.generators.llm.prompt import Prompter
from sempar.generators.llm.sampling import Sampler, Usage
from sempar.progress import log
from sempar.records import Candidate, Example, Request

NAME = "llm"


class Llm(Generator):
    Options = LlmOptions

    def __init__(self, context: Context, options: LlmOptions, pairs: Sequence[Example] = ()) -> None:
        super().__init__(context, options)
        self.prompter = Prompter(context, pairs, options.values)
        self._sampler = Sampler(options) if options.endpoint and options.llm else None

    def connected(self) -> Sampler:
        """Without an endpoint it can still show its prompts."""
        if self._sampler is None:
            raise SemparError(
                "name the LLM, as in --endpoint http://localhost:11434/v1 --llm NAME: there is no default"
            )
        return self._sampler

    def propose(self, requests: Sequence[Request], k: int) -> Proposals:
        return [each.result() for each in [in_background(self.sample, each, k, Usage()) for each in requests]]

    def sample(self, request: Request, n: int, usage: Usage) -> list[Candidate]:
        """Those with the likeliest code come first, so that they win ties. Threads may call this at once."""
        language, asked = self.context.language, self.prompter.asking(request)
        samples = self.connected().sample(asked, n, language, usage)
        programs = Counter(sample.program for sample in samples)
        if all(self._fault(program, request) for program in programs):
            ((program, _),) = programs.most_common(1)
            again = self.prompter.repairing(asked, program, self._fault(program, request) or "")
            try:
                mended = self.connected().sample(again, n, language, usage)
                samples += [replace(each, extra={**each.extra, "repaired": True}) for each in mended]
            except EndpointError as error:
                log.warning("no sample runs, and asking for a repair failed: %s", error)
        samples.sort(key=lambda sample: -sample.features.get("code_logprob", 0))
        return [replace(sample, proposed_by=(NAME,)) for sample in samples]

    def _fault(self, program: str, request: Request) -> str | None:
        language, executor = self.context.language, self.context.executor
        if executor:
            return executor.run(program, request.database).error
        try:
            if not language.is_valid(program):
                language.parse(program)
        except ProgramError as error:
            return str(error)
        return None
