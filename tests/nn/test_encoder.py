import numpy as np
import pytest
import torch

from sempar.errors import SemparError
from sempar.nn.pretrained.encoder import PretrainedEncoder
from tests import tiny

TEXTS = ["a short one", "", "and a longer text, with marks!", "東京の天気"]


def saved(folder, family="Bert", head="Model"):
    sizes = tiny.SIZES | {"num_hidden_layers": 2, "pad_token_id": 1 if "Roberta" in family else 0}
    config = getattr(tiny.transformers, f"{family}Config")(**sizes, hidden_dim=32)
    return tiny.saved(folder, getattr(tiny.transformers, family + head), config).base_model


@pytest.mark.parametrize("head", ["Model", "ForMaskedLM"])
@pytest.mark.parametrize("family", ["Bert", "DistilBert", "Roberta", "XLMRoberta"])
def test_sentence_vectors_are_the_means_that_transformers_gives(tmp_path, family, head):
    network = saved(tmp_path, family, head)
    vectors = PretrainedEncoder.load(str(tmp_path)).sentences(TEXTS)
    for text, vector in zip(TEXTS, vectors, strict=True):
        pieces = torch.tensor([tiny.tokenizer().encode(text).ids])
        positions = torch.arange(pieces.shape[1])[None] + 2 * ("Roberta" in family)
        mean = network(pieces, position_ids=positions).last_hidden_state[0].mean(0).detach()
        assert vector == pytest.approx((mean / mean.norm()).numpy(), abs=3e-3)


def test_weights_in_bfloat16_are_read_as_torch_reads_them(tmp_path):
    network = saved(tmp_path / "half").bfloat16()
    network.save_pretrained(tmp_path / "half")
    saved(tmp_path / "whole")
    network.float().save_pretrained(tmp_path / "whole")
    half, whole = (
        PretrainedEncoder.load(str(tmp_path / name)).sentences(TEXTS) for name in ("half", "whole")
    )
    assert half == pytest.approx(whole, abs=1e-6)


def test_a_text_is_encoded_once_for_all_who_ask(tmp_path, monkeypatch):
    saved(tmp_path)
    encoder = PretrainedEncoder.load(str(tmp_path))
    first = [each.sentence for each in encoder.encode(TEXTS * 2)]
    monkeypatch.setattr(encoder, "bert", None)
    assert np.array_equal([each.sentence for each in encoder.encode(TEXTS)], first[:4])
    assert np.array_equal(encoder.sentences(TEXTS), first[4:])


def test_a_stored_encoder_gives_the_same_vectors_for_any_text(tmp_path):
    saved(tmp_path)
    encoder, texts = PretrainedEncoder.load(str(tmp_path)), [*TEXTS, "long " * 500, "\ud800"]
    restored = PretrainedEncoder.restore(encoder.store())
    assert np.array_equal(restored.sentences(texts), encoder.sentences(texts))
    assert restored.sentences([]).shape == (0, 16)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "gpt2"}, "its type is 'gpt2', which is not one of bert"),
        ({"hidden_act": "relu"}, "its hidden_act is not gelu"),
        ({"num_hidden_layers": 3}, "it has no weights that fit layers.2"),
    ],
)
def test_another_kind_of_model_is_refused_with_the_cause(tmp_path, changes, message):
    saved(tmp_path)
    tiny.edit_config(tmp_path, **changes)
    with pytest.raises(SemparError, match=f"not usable as an encoder: {message}"):
        PretrainedEncoder.load(str(tmp_path))
