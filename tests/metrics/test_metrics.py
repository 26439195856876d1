import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

import sempar
from sempar.languages import get_language
from sempar.metrics import get_metric
from sempar.metrics.bleu import code_tokens
from sempar.metrics.evaluation import reliability, summarise

TEXT = get_language("text")
sentences = st.lists(st.sampled_from("ab"), max_size=12).map(" ".join)


def test_code_tokens():
    assert code_tokens("getURL('a_b',\n \"é\")") == [
        "get",
        "URL",
        "(",
        "`",
        "a_b",
        "`",
        ",",
        "`",
        "é",
        "`",
        ")",
    ]


@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=6))
def test_bleu_agrees_with_sacrebleu(pairs):
    bleu = get_metric("bleu", TEXT)
    total = sum(bleu.compare([program], reference, None)[0] for program, reference in pairs)
    programs, references = zip(*pairs, strict=True)
    expected = sacrebleu.corpus_bleu(programs, [references], smooth_method="none", tokenize="none").score
    assert bleu.score(total) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("metric", "first", "oracle"), [("exact", 0, 50), ("token", 100 * 2 / 6, 100 * 4 / 6)]
)
def test_an_empty_list_stays_in_the_denominator(metric, first, oracle):
    lists = [
        {"utterance": "u", "reference": "a b c d", "candidates": ["a x c", "a  b c d"]},
        {"utterance": "v", "reference": "e f", "candidates": []},
    ]
    figures = sempar.evaluate(lists, language="text", metric=metric)
    assert (figures.examples, figures.first, figures.oracle) == pytest.approx((2, first, oracle))


def test_the_interval_is_close_to_the_binomial_one_and_the_gain_is_paired():
    picks = np.array([[index < 200, 1] for index in range(400)])
    figures = summarise(get_metric("exact", TEXT), {"first": picks, "reranked": picks, "oracle": picks})
    assert figures.intervals["first"] == pytest.approx((45.1, 54.9), abs=0.7)
    assert figures.intervals["gain"] == (0, 0)


def test_reliability():
    figures = reliability(np.array([0.25, 0.95, 0.25, 0.95]), np.array([0, 1, 1, 1]))
    assert figures.calibration_error == pytest.approx(15)
    assert (figures.accuracy_at[50], figures.accuracy_at[100]) == (100, 75)
    assert figures.cuts == [(0.6, 50, 100), (0, 100, 75)]


@given(
    st.lists(st.tuples(st.sampled_from([0, 0.5, 0.5 + 1e-9, 1]) | st.floats(0, 1), st.booleans()), min_size=1)
)
def test_each_printed_threshold_gives_exactly_its_row(examples):
    figures = reliability(*map(np.array, zip(*examples, strict=True)))
    for share, threshold in figures.threshold_at.items():
        for error in (-1e-6, 1e-6):
            kept = [
                right
                for confidence, right in examples
                if max(confidence + error, 0) >= float(f"{threshold:g}")
            ]
            assert len(kept) >= len(examples) * share // 100
            assert figures.coverage_at[share] == pytest.approx(100 * len(kept) / len(examples))
            assert figures.accuracy_at[share] == pytest.approx(100 * sum(kept) / len(kept))


def test_the_original_parsers_lists_have_their_known_bleu(data_folder):
    figures = sempar.evaluate(data_folder / "tranx" / "conala.test.jsonl", metric="bleu")
    assert figures.first == pytest.approx(22.94, abs=0.005)
    assert figures.oracle == pytest.approx(36.7, abs=0.3)


def test_a_goal_gets_the_threshold_that_answers_most_or_none():
    confidences = np.linspace(0.995, 0.005, 100)
    goals = reliability(confidences, np.arange(100) < 57).goals
    assert {goal: round(cut.coverage) for goal, cut in goals.items()} == {90: 63, 95: 60}
    assert (confidences >= goals[95].threshold).sum() == 60
    assert not reliability(confidences, np.arange(100) < 5).goals
