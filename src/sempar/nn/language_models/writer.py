"""A pretrained model fine-tuned to write one side of a pair, given the other."""

from collections.abc import Sequence
from typing import Literal, Self

from sempar.errors import SemparError
from sempar.languages import Language
from sempar.languages.texts import Texts, comment_mark
from sempar.nn.batch import by_length
from sempar.nn.language_models.loading import Pretrained
from sempar.nn.language_models.networks import Causal, Conditional, Continuation, EncoderDecoder
from sempar.nn.language_models.search import beam_search
from sempar.nn.options import FineTuning
from sempar.nn.stored import Stored
from sempar.nn.weights import Curve, untimed

Side = Literal["program", "utterance"]

_HEAD: Literal["text generator"] = "text generator"
_SEARCH_ROWS = 256


class Writer:
    """A causal model sees the utterance as a comment: before the program, or after it to write the utterance.

    Each side has half of `max_tokens`, and loses what is beyond.
    """

    def __init__(self, model: Pretrained, language: Language, options: FineTuning, writes: Side) -> None:
        self.model, self.options, self.writes = model, options, writes
        config = model.network.config
        self.network: Conditional = EncoderDecoder(model) if config.is_encoder_decoder else Causal(model)
        if fault := self._fault():
            raise SemparError(f"{options.model}: not usable as a {_HEAD}: {fault}")
        ends = config.eos_token_id
        self.end: int = ends[0] if isinstance(ends, list) else ends
        self.mark = model.tokens(comment_mark(language))
        self.half = (model.room(options.max_tokens) - len(model.start + self.mark)) // 2
        self.curve: Curve = []

    @classmethod
    def load(cls, language: Language, options: FineTuning, writes: Side) -> Self:
        return cls(Pretrained.load(options.model, _HEAD), language, options, writes)

    def store(self) -> Stored:
        description, arrays = self.model.store()
        return Stored(description | {"curve": untimed(self.curve)}, arrays)

    @classmethod
    def restore(cls, language: Language, options: FineTuning, writes: Side, stored: Stored) -> Self:
        self = cls(Pretrained.restore(options.model, _HEAD, stored), language, options, writes)
        self.curve = stored.description["curve"]
        return self

    def score(self, pairs: Sequence[Texts]) -> list[float]:
        """The log-probability of the side that it writes."""
        return self.network.score([self.continuation(pair) for pair in pairs])

    def search(self, pairs: Sequence[Texts], width: int) -> list[list[tuple[str, list[int], float]]]:
        """Texts with their tokens and scores, best first. The side that it writes is not read."""
        givens = [self.continuation(pair).given for pair in pairs]
        found: list[list[tuple[str, list[int], float]]] = [[] for _ in pairs]
        for batch in by_length([len(given) for given in givens], max(1, _SEARCH_ROWS // width)):
            beams = beam_search(self.network, [givens[i] for i in batch], self.end, width, self.half)
            for index, beam in zip(batch, beams, strict=True):
                found[index] = [(self.text(tokens), tokens, score) for tokens, score in beam]
        return found

    def continuation(self, pair: Texts) -> Continuation:
        tokens, half, start = self.model.tokens, self.half, self.model.start
        if isinstance(self.network, EncoderDecoder):
            source, target = pair if self.writes == "program" else pair[::-1]
            given = self.model.tokenizer.encode(source).ids[:half] or [self.end]
        elif self.writes == "program":
            given, target = start + self.mark + tokens(f" {pair.utterance}\n")[:half], pair.program
        else:
            given, target = start + tokens(f"{pair.program}\n")[:half] + self.mark, f" {pair.utterance}"
        return Continuation(given, [*tokens(target), self.end][:half])

    def text(self, target: list[int]) -> str:
        return self.model.tokenizer.decode(target[:-1]).strip()

    def _fault(self) -> str | None:
        config = self.model.network.config
        if getattr(config, "eos_token_id", None) in (None, []):
            return "it has no end token"
        if not isinstance(self.network, Causal):
            start = getattr(config, "decoder_start_token_id", None)
            return "it has no start token" if start is None else None
        if self.network.reads_ahead():
            return "it reads ahead"
        return None if self.network.branches else "it does not take positions and an attention mask"
