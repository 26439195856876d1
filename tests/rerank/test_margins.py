"""Spending no time on candidates that cannot win."""

import numpy as np
import pytest

from sempar.cli.display import show_list
from sempar.component import Context
from sempar.languages import get_language
from sempar.records import Candidate, CandidateList
from sempar.rerank.confidence import Calibration, Term
from sempar.rerank.feature import Feature
from sempar.rerank.features.score import Score
from sempar.rerank.margins import fit_pruning, fit_search_margin
from sempar.rerank.ranking import Pruning, Ranking
from sempar.rerank.reranker import Reranker, measure, merged, table_of
from sempar.rerank.table import Table
from sempar.settings import Settings

CONTEXT = Context(get_language("brackets"))
COSTLY = {"network": ["verdict"]}  # A plug-in may not name its columns after itself.
CALIBRATION = Calibration(intercept=0, terms={" share": Term(mean=0.5, deviation=0.2, weight=1)})


class Network(Feature):
    """It gives each program the number that the program holds, and notes what it was asked."""

    is_costly = True

    def __init__(self):
        super().__init__(CONTEXT, Settings())
        self.asked = []

    def score_list(self, candidates):
        self.asked += candidates.programs
        return {"verdict": [float(each.strip("(a)")) for each in candidates.programs]}


def make_reranker(margin=None):
    pruning = None if margin is None else Pruning(columns=COSTLY, margin=margin)
    ranking = Ranking(weights={"score": 1, "verdict": 1}, calibration=CALIBRATION, pruning=pruning)
    return Reranker(CONTEXT, {"network": Network(), "score": Score(CONTEXT, Settings())}, ranking)


def make_list(*rows):
    return CandidateList("say", tuple(Candidate(f"(a {value})", score) for score, value in rows))


def draw_lists(seed, count):
    rng = np.random.default_rng(seed)
    return [make_list(*(rng.normal(size=(rng.integers(9), 2)) * [3, 0.4]).tolist()) for _ in range(count)]


def tabulate(lists):
    return table_of(CONTEXT.language, lists, merged(measure(make_reranker().features, lists), len(lists)))


def test_a_costly_feature_measures_only_contenders_and_the_others_stay_behind_with_a_mark():
    reranker = make_reranker(margin=2)
    (ranked,) = reranker.rerank([make_list((-5, 90), (-1, 3), (-2, 7))])
    assert reranker.features["network"].asked == ["(a 3)", "(a 7)"]
    assert [(each.index, each.rerank_score, each.features) for each in ranked] == [
        (2, 5, {"verdict": 7, "network_pruned": 0, "score": -2}),
        (1, 2, {"verdict": 3, "network_pruned": 0, "score": -1}),
        (0, -2, {"verdict": 3, "network_pruned": 1, "score": -5}),
    ]


def test_a_number_that_was_not_measured_is_not_shown(capsys):
    reranker = make_reranker(margin=2)
    (ranked,) = reranker.rerank([make_list((-5, 90), (-1, 3), (-2, 7))])
    assert ["verdict" in reranker.ranking.drop_borrowed(x.features) for x in ranked] == [True, True, False]
    show_list(ranked, reranker.ranking)
    assert "(a 90) - 1.00 -5.00 -2.00" in " ".join(capsys.readouterr().out.split())


def test_a_fitted_margin_skips_most_candidates_of_new_lists_and_keeps_their_picks():
    whole, lists = make_reranker(), draw_lists(1, 200)
    pruning = fit_pruning(whole.ranking, tabulate(draw_lists(0, 200)), COSTLY)
    pruned = make_reranker(pruning.margin)
    picks = [[each.programs[:1] for each in own.rerank(lists)] for own in (whole, pruned)]
    by_score = [[x.program for x in sorted(each, key=lambda x: -x.score)[:1]] for each in lists]
    assert picks[0] == picks[1] != by_score
    assert len(pruned.features["network"].asked) < 0.5 * len(whole.features["network"].asked)


def test_tuning_sees_the_scores_and_the_confidences_that_an_answer_will_have():
    reranker, lists = make_reranker(margin=1), draw_lists(2, 50)
    table, ranked = reranker.ranking.prune(tabulate(lists)), reranker.rerank(lists)
    scores = np.split(reranker.ranking.scores(table), table.starts[1:])
    for listed, own, confidence in zip(ranked, scores, reranker.ranking.confidences(table), strict=True):
        assert [each.rerank_score for each in listed] == pytest.approx([own[x.index] for x in listed])
        assert listed.confidence == pytest.approx(confidence * bool(listed))


def test_a_candidate_that_cannot_run_does_not_lead_whatever_its_score():
    table = Table.of([{"score": [0, -20, -30], "execution_fails": [1, 0, 0]}], [["a", "b", "c"]])
    assert make_reranker(margin=2).ranking.choose_stand_ins(table).tolist() == [1, 1, 1]


def test_the_margin_is_what_a_candidate_gains_on_a_leader_that_can_run():
    columns = {"score": [0, -20, -22], "verdict": [4, 1, 4], "execution_fails": [1, 0, 0]}
    assert fit_pruning(make_reranker().ranking, Table.of([columns], [["a", "b", "c"]]), COSTLY).margin == 3


@pytest.mark.parametrize(
    ("gaps", "wrong", "margin"),
    [([], 0, 4), ([7.5], 0, 4), ([5.5, 7.5], 0, 6), ([6, 6], 0, 6), ([7.5] * 9, 0, 8), ([7.5] * 9, 9, 4)],
)
def test_the_search_looks_as_far_as_the_right_picks_of_all_but_one_list_in_200(gaps, wrong, margin):
    columns = [{"score": [-1, -1 - gap], "bonus": [0, 10]} for gap in gaps]
    columns += [{"score": [-1, -3], "bonus": [0, 0]}] * (200 - len(gaps))
    table, right = Table.of(columns, [["a", "b"]] * 200), np.arange(400) >= 2 * wrong
    assert fit_search_margin(Ranking(weights={"score": 1, "bonus": 1}), table, right, np.ones(200)) == margin
