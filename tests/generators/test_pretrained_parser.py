import shutil

import pytest
import torch

import sempar
from sempar.component import Context, TrainingData
from sempar.errors import SemparError
from sempar.generators.options import PretrainedParserOptions
from sempar.generators.pretrained import PretrainedParser
from sempar.languages import get_language
from sempar.nn.run import Run
from sempar.records import Candidate, CandidateList, Example, Request
from sempar.rerank.features import FEATURES
from tests.tiny import SIZES, edit_config, generator, saved, transformers

PYTHON = get_language("python")
PROGRAMS = {"add": "a + b", "call": "f(x)", "leave": "return", "both": "x = 1\ny = 2"}
PAIRS = [Example(utterance, program, origin=f"pairs:{utterance}") for utterance, program in PROGRAMS.items()]
QUICK = {"epochs": 100, "batch_size": 4, "learning_rate": 0.02, "max_tokens": 40}


def trained(folder, pairs=PAIRS, run=None, **options):
    options = PretrainedParserOptions(model=str(folder), **QUICK | options)
    return PretrainedParser.train(Context(PYTHON), options, TrainingData(pairs, run=run or Run()))


@pytest.mark.parametrize("family", ["Llama", "Bart"])
def test_it_learns_its_pairs_and_gives_only_distinct_valid_programs_with_true_scores(tmp_path, family):
    generator(tmp_path, family)
    parser = trained(tmp_path, beam=20)
    lists = [
        CandidateList(*each)
        for each in zip(PROGRAMS, parser.propose([*map(Request, PROGRAMS)], 20), strict=True)
    ]
    assert [listed.programs[0] for listed in lists] == list(PROGRAMS.values())
    restored = PretrainedParser.restore(parser.context, parser.options, parser.store())
    for listed, rescored in zip(lists, restored.score(lists), strict=True):
        assert all(map(PYTHON.is_valid, listed.programs))
        assert len(set(map(PYTHON.key, listed.programs))) == len(listed) < 20
        assert [c.score for c in listed] == pytest.approx(sorted(rescored, reverse=True), abs=1e-3)


def test_spelling_does_not_count_and_what_it_cannot_write_has_no_score(tmp_path):
    generator(tmp_path, "Llama")
    listed = CandidateList("add", tuple(map(Candidate, ["a + b", "(a+b)  # sum", "a +", "a" * 30])))
    ((plain, spaced, invalid, long),) = trained(tmp_path, epochs=1).score([listed])
    assert (spaced, invalid, long) == (pytest.approx(plain), None, None)


def test_training_is_seeded_and_resumes(tmp_path, monkeypatch):
    def weights(*run):
        arrays = trained(tmp_path, run=Run(*run), epochs=2, batch_size=2).store().arrays
        return {name: array.tobytes() for name, array in arrays.items()}

    generator(tmp_path, "T5")
    first = weights(0, tmp_path / "checkpoints")
    assert first == weights(0) != weights(1)
    monkeypatch.setattr(torch.optim.AdamW, "step", None)
    assert weights(0, tmp_path / "checkpoints") == first


def test_programs_that_it_cannot_write_are_reported(tmp_path, caplog):
    generator(tmp_path, "Llama")
    trained(tmp_path, epochs=1)
    assert not caplog.text
    trained(tmp_path, [*PAIRS, Example("long", "f(" + "x" * 30 + ")", origin="pairs:9")], epochs=1)
    assert "cannot write 1 of the programs" in caplog.text and "pairs:9" in caplog.text


@pytest.mark.parametrize(
    ("family", "changes", "cause"),
    [
        ("Llama", {"eos_token_id": None}, "no end token"),
        ("Bart", {"decoder_start_token_id": None}, "no start token"),
        ("Llama", {"eos_token_id": [2, 9999]}, "eos_token_id is not one of its tokens"),
        ("Llama", {"max_position_embeddings": 4}, "fewer than 16 positions"),
        ("Llama", {"vocab_size": 10**10}, "so large a network"),
        ("Bloom", {}, "does not take positions"),
    ],
)
def test_an_unsuitable_model_is_refused(tmp_path, family, changes, cause):
    generator(tmp_path, family)
    edit_config(tmp_path, **changes)
    with pytest.raises(SemparError, match=cause):
        trained(tmp_path)


def test_an_encoder_is_refused(tmp_path):
    saved(tmp_path, transformers.BertForMaskedLM, transformers.BertConfig(**SIZES, eos_token_id=2))
    with pytest.raises(SemparError, match="it reads ahead"):
        trained(tmp_path)


@pytest.mark.parametrize("family", ["Llama", "Bart"])
def test_in_reverse_it_prefers_the_program_that_says_what_was_asked(tmp_path, family):
    generator(tmp_path, family)
    kind = FEATURES["pretrained_reconstruction"]
    options = kind.Options(model=str(tmp_path), **QUICK)
    feature = kind.train(Context(PYTHON), options, TrainingData(PAIRS, [], None, Run()))
    lists = [CandidateList(utterance, tuple(map(Candidate, PROGRAMS.values()))) for utterance in PROGRAMS]
    columns = [each["pretrained_reconstruction"] for each in feature.score(lists)]
    assert [column.index(max(column)) for column in columns] == [0, 1, 2, 3]


def test_a_model_with_both_needs_nothing_but_its_folder(tmp_path, toy_pairs, toy_settings):
    generator(tmp_path / "original", "Llama")
    table = {"model": str(tmp_path / "original"), "epochs": 1}
    settings = toy_settings | {"parser.epochs": 3, "holdout.retrain": False, "features.matching": False}
    settings |= {"pool.mine": table, "features.pretrained_reconstruction": table}
    model = sempar.train(toy_pairs, language="lambda", recipe="paper", settings=settings)
    model.save(tmp_path / "model")
    parsed = model.parse("what is the area of avon")
    assert {"pool.mine", "pool.parser", "pretrained_reconstruction"} < set(parsed[0].features)

    shutil.rmtree(tmp_path / "original")
    loaded = sempar.load(tmp_path / "model")
    assert loaded.parse("what is the area of avon") == parsed
    assert {"pool_mine", "pretrained_reconstruction"} < set(loaded.curves)


@pytest.mark.parametrize(
    "table", ["pool.mine", "features.pretrained_reconstruction", "features.cross_encoder"]
)
def test_a_missing_model_is_refused_before_anything_trains(tmp_path, toy_pairs, monkeypatch, table):
    monkeypatch.setattr(torch.optim.AdamW, "step", None)
    with pytest.raises(SemparError, match="no such folder"):
        sempar.train(toy_pairs, language="lambda", settings={f"{table}.model": str(tmp_path / "absent")})
