import json

import pytest

from sempar.data.dataset import load_dataset
from sempar.data.splits import folds, utterance_key
from sempar.errors import SemparError
from sempar.records import Example


def test_a_users_file_is_all_train(write):
    dataset = load_dataset(write("mine.tsv", "a b\tx\nc d\ty\n"), dev=write("dev.tsv", "e f\tz\n"))
    assert (len(dataset.train), dataset.dev, dataset.test) == (2, (Example("e f", "z"),), ())
    assert dataset.language is dataset.metric is dataset.database is None


def test_unknown_data_lists_the_benchmarks():
    with pytest.raises(SemparError, match=r"no such file.*django"):
        load_dataset("jango")


def test_a_missing_or_damaged_benchmark_names_the_command(tmp_path, write, monkeypatch):
    monkeypatch.setenv("SEMPAR_DATA", str(tmp_path))
    with pytest.raises(SemparError, match="sempar data get geo"):
        load_dataset("geo")
    (tmp_path / "geo").mkdir()
    for name in "train", "test":
        write(f"geo/{name}.txt", "no tab")
    with pytest.raises(SemparError, match=r"damaged.*sempar data get geo"):
        load_dataset("geo")


@pytest.mark.parametrize(
    ("name", "sizes"),
    {
        "geo": (600, 0, 280),
        "atis": (4433, 491, 448),
        "django": (16000, 1000, 1805),
        "conala": (2178, 200, 500),
        "geoquery": (480, 120, 280),
        "geo-sql": (549, 49, 279),
        "spider": (7000, 0, 0),
    }.items(),
)
def test_benchmark_sizes(data_folder, name, sizes):
    dataset = load_dataset(name)
    assert (len(dataset.train), len(dataset.dev), len(dataset.test)) == sizes
    assert dataset.metric != "execution" or dataset.database.is_file()


def test_conala_dev_shares_no_question_with_train(data_folder):
    records = json.loads((data_folder / "conala/conala-train.json").read_text("utf-8"))
    dataset = load_dataset("conala")
    in_order = sorted(dataset.train + dataset.dev, key=lambda example: int(example.origin.rpartition(":")[2]))
    question = {each.origin: record["question_id"] for each, record in zip(in_order, records, strict=True)}
    assert not {question[each.origin] for each in dataset.dev} & {
        question[each.origin] for each in dataset.train
    }


def test_geo_sql_has_its_values_back(data_folder):
    assert not any("name0" in each.utterance + each.program for each in load_dataset("geo-sql").train)


EXAMPLES = [Example(text, str(n)) for n in range(20) for text in (f"show item {n}", f" Show  ITEM {n}")]


def test_folds_hold_out_everything_once_and_keep_duplicates_together():
    drawn = folds(EXAMPLES, 5, seed=1)
    assert sorted((each for _, held in drawn for each in held), key=EXAMPLES.index) == EXAMPLES
    for rest, held in drawn:
        assert (len(rest), len(held)) == (32, 8)
        assert not {utterance_key(e.utterance) for e in rest} & {utterance_key(e.utterance) for e in held}


def test_duplicates_stay_together_however_they_were_typed():
    spellings = ["café “{}”", 'Cafe\u0301 "{}"', "CAFÉ «{}»\u200f"]
    examples = [Example(spelling.format(n), str(n)) for n in range(10) for spelling in spellings]
    for rest, held in folds(examples, 5, seed=1):
        assert not {each.program for each in rest} & {each.program for each in held}


def test_folds_follow_the_seed():
    assert folds(EXAMPLES, 5, seed=1) == folds(EXAMPLES, 5, seed=1) != folds(EXAMPLES, 5, seed=2)


def test_too_few_utterances_for_the_folds():
    with pytest.raises(SemparError, match="there are 2"):
        folds(EXAMPLES[:4], 3, seed=0)
