import math
import shutil
import sys

import pytest
import torch

import sempar
from sempar.component import Context, TrainingData
from sempar.errors import SemparError
from sempar.languages import get_language
from sempar.nn.run import Run
from sempar.records import Candidate, CandidateList, Example
from sempar.rerank.features import FEATURES
from tests.tiny import SIZES, edit_config, saved, tokenizer, transformers

PYTHON = Context(get_language("python"))
PAIRS = [Example(f"{verb} {name}", f"f({name})") for verb in ("use", "take", "call") for name in "abcdefgh"]


@pytest.fixture
def causal(tmp_path):
    config = transformers.LlamaConfig(**SIZES, bos_token_id=1)
    saved(tmp_path / "causal", transformers.LlamaForCausalLM, config)
    return tmp_path / "causal"


@pytest.fixture
def encoder(tmp_path):
    saved(tmp_path / "encoder", transformers.BertForMaskedLM, transformers.BertConfig(**SIZES))
    return tmp_path / "encoder"


def listed(utterance, *programs):
    return CandidateList(utterance, tuple(map(Candidate, programs)))


def language_model(model, context=PYTHON, **options):
    kind = FEATURES["language_model"]
    return kind(context, kind.Options(model=str(model), **options))


def cross_encoder(model, seed=0, folder=None, **options):
    def wrong(examples):
        return [[example.program.replace("f(", "zz(")] for example in examples]

    kind = FEATURES["cross_encoder"]
    options = kind.Options(model=str(model), **{"epochs": 1, "learning_rate": 0.01} | options)
    return kind.train(PYTHON, options, TrainingData(PAIRS[4:], PAIRS[:4], wrong, Run(seed, folder)))


@torch.no_grad()
def log_probability(network, given, target):
    given, target = (tokenizer().encode(text, add_special_tokens=False).ids for text in (given, target))
    table = network(torch.tensor([[1, *given, *target]])).logits[0].log_softmax(-1)
    return sum(table[place, token].item() for place, token in enumerate(target, len(given)))


@pytest.mark.parametrize(
    ("family", "extra"),
    [
        ("Llama", {"tie_word_embeddings": True}),
        ("Gemma2", {"head_dim": 8, "num_key_value_heads": 2, "final_logit_softcapping": 1.0}),
    ],
)
def test_language_model_equals_a_plain_computation_however_it_is_batched(tmp_path, family, extra):
    config = getattr(transformers, f"{family}Config")(**SIZES, **extra, bos_token_id=1)
    network = saved(tmp_path, getattr(transformers, f"{family}ForCausalLM"), config, max_shard_size="10KB")
    lists = [listed("sort xs", "sorted(xs)", "xs", "sorted(xs)", "((("), listed("add a and é", "a + é", "")]
    feature = language_model(tmp_path)
    for scored in (feature.score(lists), [feature.score([each])[0] for each in lists]):
        for each, columns in zip(lists, scored, strict=True):
            words = f" {each.utterance}\n"
            assert columns == {
                "language_model_utterance": pytest.approx(
                    [log_probability(network, f"{code}\n#", words) for code in each.programs], abs=1e-3
                ),
                "language_model_program": pytest.approx(
                    [log_probability(network, f"#{words}", f"{code}\n") for code in each.programs], abs=1e-3
                ),
            }


def test_the_comment_is_one_line_in_the_language_of_the_program(causal):
    feature = language_model(causal, Context(get_language("sql")))
    (columns,) = feature.score([listed("all\n  books", "((")])
    expected = log_probability(feature.model.network, "-- all books\n", "((\n")
    assert columns["language_model_program"] == pytest.approx([expected], abs=1e-3)


def test_a_repeated_pair_is_scored_once(causal):
    feature, rows = language_model(causal), []
    feature.model.network.get_input_embeddings().register_forward_pre_hook(lambda _, ids: rows.extend(ids[0]))
    feature.score([listed("call f", "f(x)", "f( x )"), listed("call f", "f(x)")])
    assert len(rows) == 2  # one in each direction


def test_awkward_lists_get_finite_values_in_silence(causal, encoder, capfd):
    lists = [listed("a"), listed("", "", " "), listed("a " * 500, "\0", "\ud800", "b " * 20_000, "</s>")]
    capfd.readouterr()
    for feature in (language_model(causal), cross_encoder(encoder)):
        assert feature.score([]) == []
        for each, columns in zip(lists, feature.score(lists), strict=True):
            for values in columns.values():
                assert len(values) == len(each.programs)
                assert all(-math.inf < value <= 0 for value in values)
    assert capfd.readouterr() == ("", "")


def test_cross_encoder_learns_an_easy_task(encoder):
    feature = cross_encoder(encoder, epochs=15, batch_size=5)
    lists = [listed(f"use {name}", f"f({name})", f"zz({name})") for name in ("p", "q", "rs")]
    for each, columns in zip(lists, feature.score(lists), strict=True):
        right, wrong = columns["cross_encoder"]
        assert right > math.log(0.5) > wrong
        assert feature.score([listed(each.utterance, each.programs[0])])[0] == {
            "cross_encoder": pytest.approx([right], abs=1e-5)
        }


def test_cross_encoder_is_seeded_and_resumes(encoder, tmp_path, monkeypatch):
    def scores(**options):
        return cross_encoder(encoder, **options).score([listed("use p", "f(p)", "zz(p)")])

    first = scores(folder=tmp_path / "checkpoints")
    assert first == scores() != scores(seed=1)
    monkeypatch.setattr(torch.optim.AdamW, "step", None)
    assert scores(folder=tmp_path / "checkpoints") == first


def test_a_classifier_with_other_labels_gets_a_new_head(tmp_path):
    saved(
        tmp_path, transformers.BertForSequenceClassification, transformers.BertConfig(**SIZES, num_labels=3)
    )
    assert cross_encoder(tmp_path).model.network.classifier.out_features == 1


def test_a_saved_model_gives_the_same_scores(causal, encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recipe = tmp_path / "recipe.toml"
    recipe.write_text("[features.cross_encoder]\nmodel = 'encoder'\nepochs = 1\n")
    lists = [
        {"utterance": f"try {name}", "reference": f"f({name})", "candidates": [f"zz({name})", f"f({name})"]}
        for name in "pqrstuvw"
    ]
    model = sempar.tune(
        lists,
        language="python",
        pairs=PAIRS,
        recipe=recipe,
        settings={"features.language_model.model": "causal"},
    )
    model.save(tmp_path / "model")
    before = model.rank("try x", ["zz(x)", "f(x)"])
    assert set(before[0].features) == {"cross_encoder", "language_model_utterance", "language_model_program"}

    shutil.rmtree(encoder)
    monkeypatch.chdir(tmp_path / "model")
    assert sempar.load(".").rank("try x", ["zz(x)", "f(x)"]) == before


@pytest.mark.parametrize("name", ["language_model", "cross_encoder"])
def test_the_model_must_be_named(name):
    with pytest.raises(SemparError, match=f"features.{name}.model"):
        sempar.tune([], language="python", settings={f"features.{name}": True})


@pytest.mark.parametrize("build", [language_model, cross_encoder])
def test_what_is_missing_is_named(build, tmp_path, monkeypatch):
    with pytest.raises(SemparError, match="no such folder"):
        build(tmp_path / "absent")
    with pytest.raises(SemparError, match=r"it has no config\.json"):
        build(tmp_path)
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(SemparError, match=r'pip install "\.\[pretrained\]"'):
        build(tmp_path)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model_type": "t5"}, "its type is 't5'"),
        ({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}, "own code is never run"),
        ({"quantization_config": {"quant_method": "gptq"}}, "quantised"),
        ({"num_hidden_layers": 2}, "no weights that fit"),
        ({"hidden_size": 32}, "no weights that fit"),
    ],
)
@pytest.mark.parametrize("build", [language_model, cross_encoder])
def test_an_unsuitable_model_is_refused(causal, build, changes, cause):
    edit_config(causal, **changes)
    with pytest.raises(SemparError, match=cause):
        build(causal)


def test_each_feature_refuses_the_other_kind_of_model(causal, encoder):
    with pytest.raises(SemparError, match="it reads ahead"):
        language_model(encoder)
    edit_config(causal, pad_token_id=None)
    with pytest.raises(SemparError, match="no padding token"):
        cross_encoder(causal)


def test_pickled_or_damaged_weights_are_refused(causal):
    torch.save(language_model(causal).model.network.state_dict(), causal / "pytorch_model.bin")
    (causal / "model.safetensors").unlink()
    with pytest.raises(SemparError, match="pickled weights are never read"):
        language_model(causal)
    (causal / "pytorch_model.bin").rename(causal / "model.safetensors")
    with pytest.raises(SemparError, match="not usable as a causal language model"):
        language_model(causal)


def test_a_configuration_cannot_choose_code(causal):
    (causal / "own.py").write_text("raise SystemExit('the code of the model was run')")
    settings = dict.fromkeys(["attn_implementation", "_attn_implementation_internal"], "own")
    edit_config(causal, auto_map={"AutoModelForCausalLM": "own.Network"}, **settings)
    network = language_model(causal).model.network
    assert type(network) is transformers.LlamaForCausalLM
    assert network.config._attn_implementation != "own"
