import itertools
import random
import sqlite3

import pytest

import sempar
from sempar.model.assembly import Assembly
from sempar.rerank.features.reconstruction import Reconstruction

TINY = {"features.matching": False, "features.reconstruction.hidden": 8, "features.reconstruction.epochs": 1}
TINY |= {"features.reconstruction.min_updates": 0, "tuning.penalties": [3], "tuning.folds": 2}


def hinted_lists(count=60):
    """Only the user's own number tells which candidate is right."""
    rng = random.Random(0)
    for number in range(count):
        right = rng.randrange(3)
        candidates = [{"program": f"p{i}", "features": {"hint": float(i == right)}} for i in range(3)]
        yield {"utterance": f"question {number}", "reference": f"p{right}", "candidates": candidates}


@pytest.fixture(scope="module")
def model():
    return sempar.tune(hinted_lists(), language="text")


@pytest.fixture
def lessons(monkeypatch):
    """The utterances that each reconstruction model trained on, checked against those that it then scores."""
    features, score, taught = Assembly.features, Reconstruction.score, {}

    def spy_on_training(self, lesson):
        made = features(self, lesson)
        if lesson:
            taught[made["reconstruction"]] = {pair.utterance for pair in [*lesson.pairs, *lesson.dev]}
        return made

    def spy_on_scoring(self, lists):
        assert not taught[self] & {listed.utterance for listed in lists}
        return score(self, lists)

    monkeypatch.setattr(Assembly, "features", spy_on_training)
    monkeypatch.setattr(Reconstruction, "score", spy_on_scoring)
    return taught.values()


def test_it_learns_the_users_own_feature(model):
    assert model.held_out.first < 50
    assert model.held_out.reranked == 100
    assert max(model.held_out.worth, key=model.held_out.worth.get) == "given"


@pytest.mark.parametrize("programs", [[], [""], ["a"], ["a", "a", "", "b ("], ["x" * 30_000, "\0\ud800"]])
def test_odd_lists_lose_nothing(model, programs):
    record = {
        "id": 7,
        "utterance": "",
        "mine": [1],
        "candidates": [{"program": p, "tag": 1} for p in programs],
    }
    (ranked,) = model.rank_all([record])
    assert (ranked.id, ranked.extra) == (7, {"mine": [1]})
    assert [(c.program, c.extra) for c in sorted(ranked, key=lambda c: c.index)] == [
        (p, {"tag": 1}) for p in programs
    ]
    assert 0 <= ranked.confidence <= bool(programs)


def test_ties_keep_their_order():
    lengths = {"features.score": False, "features.reconstruction": False, "features.matching": False}
    model = sempar.tune(
        [], language="text", recipe="paper", settings=lengths | {"tuning.prior.token_count": 1}
    )
    assert model.rank("u", ["c", "b b", "a", "a a"]).programs == ["b b", "a a", "c", "a"]


def test_reranking_streams(model):
    endless = itertools.repeat({"utterance": "u", "candidates": ["a", "b"]})
    assert sorted(next(model.rank_all(endless)).programs) == ["a", "b"]


def test_a_list_past_the_limit_is_refused(model):
    with pytest.raises(sempar.SemparError, match="2,001 candidates"):
        model.rank("u", ["a"] * 2001)


def test_with_no_references_python_gets_a_built_in_ranking():
    model = sempar.tune([{"utterance": "u", "candidates": []}], language="python")
    ranked = model.rank("open 'a.txt'", ["open('a.txt'", "open('b.txt')", "```python\nopen('a.txt')\n```"])
    assert ranked[0].program == "open('a.txt')" and ranked[0].extra["raw"].startswith("```")
    assert ranked.confidence is None


def test_sql_that_runs_comes_first_and_the_database_can_move(tmp_path):
    with sqlite3.connect(tmp_path / "shop.sqlite") as connection:
        connection.executescript("CREATE TABLE item (name); INSERT INTO item VALUES ('pen')")
    connection.close()
    sempar.tune([], language="sql", database=tmp_path / "shop.sqlite").save(tmp_path / "model")
    moved = (tmp_path / "shop.sqlite").rename(tmp_path / "moved.sqlite")
    with pytest.raises(sempar.SemparError, match="--database"):
        sempar.load(tmp_path / "model")
    model = sempar.load(tmp_path / "model", database=moved)
    best = model.rank(
        "list the items", ["DROP TABLE item", "SELECT title FROM item", "SELECT name FROM item"]
    )[0]
    assert model.execute(best.program).answer == (("pen",),)


def test_pairs_that_are_in_the_tuning_lists_are_left_out(lessons):
    pairs = [(f"question {number}", "p0") for number in range(20, 60)]
    sempar.tune(hinted_lists(30), language="text", pairs=pairs, settings=TINY)
    assert list(map(len, lessons)) == [30]


def test_without_pairs_learned_features_are_cross_fitted(lessons):
    model = sempar.tune(hinted_lists(30), language="text", settings=TINY | {"tuning.cross_fit_from": 30})
    assert list(map(len, lessons)) == [24] * 5 + [30]
    assert "reconstruction" in model.weights
