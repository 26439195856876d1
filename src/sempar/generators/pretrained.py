"""A parser that is a fine-tuned Hugging Face model. It writes free text, of which valid programs are kept."""

from collections.abc import Sequence
from typing import Self

from sempar.component import Context, TrainingData
from sempar.generators.generator import Generator, Proposals
from sempar.generators.options import PretrainedParserOptions
from sempar.languages.texts import Texts, texts_of
from sempar.nn.language_models.writer import Writer
from sempar.nn.stored import Stored
from sempar.progress import log
from sempar.records import Candidate, CandidateList, Request


class PretrainedParser(Generator):
    Options = PretrainedParserOptions
    learns = scores = True

    def __init__(self, context: Context, options: PretrainedParserOptions, writer: Writer) -> None:
        super().__init__(context, options)
        self.language, self.writer = context.language, writer
        self._searched: dict[Texts, float] = {}  # the last search's scores, which a pool asks for again

    @classmethod
    def train(cls, context: Context, options: PretrainedParserOptions, data: TrainingData) -> Self:
        from sempar.nn.training.writer import fine_tune

        self, pairs = cls(context, options, Writer.load(context.language, options, "program")), data.pairs
        texts = [self._texts(pair.utterance, pair.program) for pair in pairs]
        if lost := [pair for pair, each in zip(pairs, texts, strict=True) if not self._can_write(each)]:
            log.warning(
                "%s cannot write %d of the programs: its tokenizer lacks their characters, "
                "or they are longer than half of max_tokens; the first is at %s",
                *(options.model, len(lost), lost[0].origin),
            )
        fine_tune(self.writer, texts, data.run)
        return self

    def store(self) -> Stored:
        return self.writer.store()

    @classmethod
    def restore(cls, context: Context, options: PretrainedParserOptions, stored: Stored) -> Self:
        return cls(context, options, Writer.restore(context.language, options, "program", stored))

    def score(self, lists: Sequence[CandidateList]) -> list[list[float | None]]:
        """Scores programs in their language's own spelling. One that it could not write gets None."""
        valid = {
            (listed.utterance, program): texts
            for listed in lists
            for program in listed.programs
            if self.language.is_valid(program)
            and self._can_write(texts := self._texts(listed.utterance, program))
        }
        new = [texts for texts in valid.values() if texts not in self._searched]
        known = self._searched | dict(zip(new, self.writer.score(new), strict=True))
        scores = {key: known[texts] for key, texts in valid.items()}
        return [[scores.get((listed.utterance, program)) for program in listed.programs] for listed in lists]

    def propose(self, requests: Sequence[Request], k: int) -> Proposals:
        utterances = [request.utterance for request in requests]
        found = self.writer.search([self._texts(each, "") for each in utterances], k)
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
        self._searched = scores
        ranked = (sorted(listed, key=lambda texts: -scores[texts]) for listed in lists)
        return [tuple(Candidate(texts.program, scores[texts]) for texts in listed) for listed in ranked]

    def _texts(self, utterance: str, program: str) -> Texts:
        return texts_of(self.language, utterance, [program])[0]

    def _can_write(self, texts: Texts) -> bool:
        target, key = self.writer.continuation(texts).target, self.language.key
        return target[-1] == self.writer.end and key(self.writer.text(target)) == key(texts.program)
