"""log p(utterance | program), from the pretrained parser's model fine-tuned in reverse."""

from collections.abc import Sequence
from typing import Self

from sempar.component import Context, TrainingData
from sempar.languages.texts import texts_of
from sempar.nn.language_models.writer import Writer
from sempar.nn.options import FineTuning
from sempar.nn.stored import Stored
from sempar.records import CandidateList
from sempar.rerank.columns import scored_once
from sempar.rerank.feature import Columns, Feature


class PretrainedReconstruction(Feature):
    Options = FineTuning
    learns = is_costly = True

    def __init__(self, context: Context, options: FineTuning, writer: Writer) -> None:
        super().__init__(context, options)
        self.writer = writer

    @classmethod
    def train(cls, context: Context, options: FineTuning, data: TrainingData) -> Self:
        from sempar.nn.training.writer import fine_tune

        writer = Writer.load(context.language, options, "utterance")
        texts = [texts_of(context.language, pair.utterance, [pair.program])[0] for pair in data.pairs]
        fine_tune(writer, texts, data.run)
        return cls(context, options, writer)

    def store(self) -> Stored:
        return self.writer.store()

    @classmethod
    def restore(cls, context: Context, options: FineTuning, stored: Stored) -> Self:
        return cls(context, options, Writer.restore(context.language, options, "utterance", stored))

    def score(self, lists: Sequence[CandidateList]) -> list[Columns]:
        texts = [texts_of(self.context.language, each.utterance, each.programs) for each in lists]
        return scored_once(texts, lambda pairs: {"pretrained_reconstruction": self.writer.score(pairs)})
