"""The pretrained encoders that `auto` stands for, and the choice between them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import regex

from sempar.errors import SemparError
from sempar.nn.options import is_folder
from sempar.nn.pretrained.hub import CONFIG, TOKENIZER, cause, model_file, weight_files
from sempar.progress import log

AUTO, BILSTM = "auto", "bilstm"
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
MULTILINGUAL = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2@e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
)

# Words with capitals or digits are often names, which say little about the language around them.
_COMMON_WORD = regex.compile(r"(?<!\w)[\p{Ll}\p{M}]{3,}(?!\w)|\p{Lo}{1,2}")
_MIN_ENGLISH_SHARE = 0.7


def chosen_encoder(setting: str, utterances: Sequence[str]) -> str:
    """What the recipe's setting comes to. Only `auto` falls back on the BiLSTM."""
    if setting != AUTO:
        # Other processes load it too, from other working directories.
        named = str(Path(setting).resolve()) if is_folder(setting) else setting
        return setting if setting == BILSTM else fetched(named)
    try:
        encoder = suitable_encoder(utterances)
    except SemparError as error:
        log.warning("%s\nTraining goes on with the BiLSTM, which needs many more pairs.", error)
        return BILSTM
    if encoder == MULTILINGUAL:
        log.info("the pairs do not look English, so the encoder is %s", encoder.partition("@")[0])
    return encoder


def suitable_encoder(utterances: Sequence[str]) -> str:
    """The one for the utterances' language, with its files fetched, or else a `SemparError`."""
    from tokenizers import Tokenizer

    with reading(ENGLISH):
        model_file(ENGLISH, CONFIG)
        known = Tokenizer.from_buffer(model_file(ENGLISH, TOKENIZER).read_bytes()).get_vocab()
    words = [word for utterance in utterances for word in _COMMON_WORD.findall(utterance)]
    english = sum(word.isascii() and word in known for word in words)
    return fetched(ENGLISH if english >= _MIN_ENGLISH_SHARE * len(words) else MULTILINGUAL)


def fetched(model: str) -> str:
    with reading(model):
        for name in (CONFIG, TOKENIZER):
            model_file(model, name)
        weight_files(model)
    return model


@contextmanager
def reading(model: str) -> Iterator[None]:
    """Says which model a failure is about."""
    try:
        yield
    except SemparError:
        raise
    except Exception as error:  # tokenizers and safetensors raise nothing narrower for a damaged file
        raise SemparError(f"{model}: not usable as an encoder: {cause(error)}") from error
