import json
import random

import pytest

import sempar
from sempar.data import nbest
from sempar.rerank.features.token_count import TokenCount


def labelled_lists(count=30):
    """The right candidate has the highest `hint`, and is never the first."""
    rng = random.Random(0)
    lists = []
    for number in range(count):
        winner = rng.randrange(1, 4)
        candidates = [
            {"program": f"p{place}", "features": {"hint": float(place == winner)}, "correct": place == winner}
            for place in range(4)
        ]
        lists.append({"utterance": f"task {number}", "candidates": candidates})
    return lists


@pytest.fixture(scope="module")
def model():
    return sempar.tune([*labelled_lists(), {"utterance": "unanswered", "candidates": []}], language="text")


def test_labels_take_the_place_of_references(model):
    figures = model.held_out
    assert (figures.metric, figures.examples, figures.first) == ("correct", 31, 0)
    assert figures.reranked == pytest.approx(100 * 30 / 31)
    assert model.rank("task 3", labelled_lists()[3]["candidates"], threshold=0.5).abstain is False


def test_evaluate_reads_labels_even_after_an_empty_list(model, tmp_path):
    lists = [{"utterance": "unanswered", "candidates": []}, *labelled_lists(3)]
    figures = sempar.write_report(tmp_path / "report.html", lists, model)
    assert (figures.metric, figures.first, figures.reranked, figures.oracle) == ("correct", 0, 75, 75)
    assert sempar.evaluate(lists, language="text").oracle == 75


def test_a_label_outranks_the_reference_unless_a_metric_is_named():
    lists = [{"utterance": "u", "reference": "a", "candidates": [{"program": "b", "correct": True}]}]
    assert sempar.evaluate(lists, language="text").first == 100
    assert sempar.evaluate(lists, language="text", metric="exact").first == 0


def test_the_reference_judges_what_has_no_label(model):
    lists = [{"utterance": "u", "reference": "a", "candidates": [{"program": "b", "correct": 0}, "a"]}]
    figures = sempar.evaluate(lists, language="text")
    assert (figures.first, figures.oracle) == (0, 100)
    assert (
        sempar.evaluate([{"utterance": "u", "reference": "a", "candidates": ["a"]}], model).metric == "exact"
    )


@pytest.mark.parametrize(
    ("second", "message"),
    [("b", 'it has no "correct"'), ({"program": "b", "correct": "false"}, '"correct" must be true or false')],
)
def test_a_missing_or_odd_label_is_named(second, message):
    lists = [{"utterance": "u", "candidates": [{"program": "a", "correct": True}, second]}]
    with pytest.raises(sempar.SemparError, match=rf"lists\[0\]: candidate 2: {message}"):
        sempar.evaluate(lists, language="text")


def test_no_feature_sees_a_label_or_a_hidden_test(monkeypatch):
    seen, score = [], TokenCount.score_list
    monkeypatch.setattr(TokenCount, "score_list", lambda self, each: seen.append(each) or score(self, each))
    lists = [{**each, "test": "assert secret", "hidden_tests": ["secret"]} for each in labelled_lists(4)]
    sempar.evaluate(lists, sempar.tune(lists, language="text"))
    assert len(seen) == 8
    assert "secret" not in repr(seen)
    assert "correct" not in repr(seen)


def test_humaneval_results_become_labels(tmp_path):
    samples = [{"task_id": "t", "solution": "x = 1", "passed": passed} for passed in (False, True)]
    (tmp_path / "results.jsonl").write_text("\n".join(map(json.dumps, samples)))
    (listed,) = nbest.convert(tmp_path / "results.jsonl", "humaneval")
    assert [candidate.extra["correct"] for candidate in listed] == [False, True]
