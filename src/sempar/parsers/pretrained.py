"""A parser that is a fine-tuned Hugging Face model. It writes free text, of which valid programs are kept."""

from collections.abc import Sequence
from typing import Self

from sempar.languages import Language
from sempar.languages.texts import Texts, texts_of
from sempar.nn.pretrained.writer import Writer
from sempar.nn.run import Run
from sempar.nn.stored import Stored
from sempar.parsers.options import PretrainedParserOptions
from sempar.progress import log
from sempar.records import Candidate, CandidateList, Example


class PretrainedParser:
    def __init__(self, language: Language, options: PretrainedParserOptions, writer: Writer) -> None:
        self.language, self.options, self.writer = language, options, writer

    @classmethod
    def train(
        cls, language: Language, options: PretrainedParserOptions, pairs: Sequence[Example], run: Run
    ) -> Self:
        """Every program must be valid."""
        from sempar.nn.training.writer import fine_tune

        self = cls(language, options, Writer.load(language, options, "program"))
        texts = [self._texts(pair.utterance, pair.program) for pair in pairs]
        if lost := [pair for pair, each in zip(pairs, texts, strict=True) if not self._can_write(each)]:
            log.warning(
                "%s cannot write %d of the programs: its tokenizer lacks their characters, "
                "or they are longer than half of max_tokens; the first is at %s",
                *(options.model, len(lost), lost[0].origin),
            )
        fine_tune(self.writer, texts, run)
        return self

    def store(self) -> Stored:
        return self.writer.store()

    @classmethod
    def restore(cls, language: Language, options: PretrainedParserOptions, stored: Stored) -> Self:
        return cls(language, options, Writer.restore(language, options, "program", stored))

    def score_others(self, lists: Sequence[CandidateList]) -> list[list[float | None]]:
        """Scores programs in their language's own spelling. One that it could not write gets None."""
        valid = {
            (listed.utterance, program): texts
            for listed in lists
            for program in listed.programs
            if self.language.is_valid(program)
            and self._can_write(texts := self._texts(listed.utterance, program))
        }
        scores = dict(zip(valid, self.writer.score(list(valid.values())), strict=True))
        return [[scores.get((listed.utterance, program)) for program in listed.programs] for listed in lists]

    def propose(self, utterances: Sequence[str], beam: int | None = None) -> list[tuple[Candidate, ...]]:
        """Each utterance's distinct programs, best first, with the scores that `score_others` would give."""
        found = self.writer.search([self._texts(each, "") for each in utterances], beam or self.options.beam)
        lists: list[list[Texts]] = []
        scores: dict[Texts, float] = {}
        for utterance, written in zip(utterances, found, strict=True):
            distinct: dict[str, Texts] = {}
            for program, tokens, score in written:
                if self.language.is_valid(program) and self._can_write(
                    texts := self._texts(utterance, program)
                ):
                    texts = distinct.setdefault(self.language.key(program), texts)
                    if self.writer.continuation(texts).target == tokens:
                        scores[texts] = score
            lists.append(list(distinct.values()))
        respelt = [texts for listed in lists for texts in listed if texts not in scores]
        scores.update(zip(respelt, self.writer.score(respelt), strict=True))
        ranked = (sorted(listed, key=lambda texts: -scores[texts]) for listed in lists)
        return [tuple(Candidate(texts.program, scores[texts]) for texts in listed) for listed in ranked]

    def _texts(self, utterance: str, program: str) -> Texts:
        return texts_of(self.language, utterance, [program])[0]

    def _can_write(self, texts: Texts) -> bool:
        target, key = self.writer.continuation(texts).target, self.language.key
        return target[-1] == self.writer.end and key(self.writer.text(target)) == key(texts.program)
