"""log p(utterance | program) and log p(program | utterance), from a pretrained causal language model."""

from collections.abc import Sequence

from sempar.component import Context
from sempar.errors import SemparError
from sempar.languages.texts import Texts, comment_mark, texts_of
from sempar.nn.language_models.loading import Pretrained
from sempar.nn.language_models.networks import Causal, Continuation
from sempar.nn.options import PretrainedOptions
from sempar.records import CandidateList
from sempar.rerank.columns import scored_once
from sempar.rerank.feature import Columns, Feature


class LanguageModel(Feature):
    """The utterance is a comment: before the code for one column, and after it for the other."""

    Options = PretrainedOptions
    is_costly = True

    def __init__(self, context: Context, options: PretrainedOptions) -> None:
        super().__init__(context, options)
        self.model = Pretrained.load(options.model, "causal language model")
        self.network = Causal(self.model)
        if self.network.reads_ahead():
            raise SemparError(f"{options.model}: not usable as a causal language model: it reads ahead")
        self.mark = self.model.tokens(comment_mark(context.language))

    def score(self, lists: Sequence[CandidateList]) -> list[Columns]:
        texts = [texts_of(self.context.language, each.utterance, each.programs) for each in lists]
        return scored_once(texts, self._columns)

    def _columns(self, pairs: Sequence[Texts]) -> Columns:
        start, mark, tokens = self.model.start, self.mark, self.model.tokens
        # Each side is tokenised and cut on its own, so a list's candidates all explain the same tokens.
        half = (self.model.room(self.options.max_tokens) - len(start + mark)) // 2
        sides = [(tokens(f" {words}\n")[:half], tokens(f"{code}\n")[:half]) for words, code in pairs]
        return {
            "language_model_utterance": self.network.score(
                [Continuation(start + code + mark, words) for words, code in sides]
            ),
            "language_model_program": self.network.score(
                [Continuation(start + mark + words, code) for words, code in sides]
            ),
        }
