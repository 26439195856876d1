"""How the reranker puts its features to work."""

from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info, threadpool_limits

from sempar.component import Context
from sempar.languages import get_language
from sempar.records import Candidate, CandidateList
from sempar.rerank.feature import Feature
from sempar.rerank.ranking import Ranking
from sempar.rerank.reranker import Reranker
from sempar.settings import Settings

CONTEXT = Context(get_language("brackets"))


class Threads(Feature):
    def score_list(self, candidates):
        counts = [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]
        return {"threads": [min(counts, default=1)] * len(candidates)}

    def find_unexplained(self, listed):
        return ["who", "?"]


class Length(Feature):
    def score(self, lists):
        return [{"length": [len(each) for each in listed.programs]} for listed in lists]

    def find_unexplained(self, listed):
        return ["who sings", "again"]


RERANKER = Reranker(
    CONTEXT,
    {"length": Length(CONTEXT, Settings()), "threads": Threads(CONTEXT, Settings())},
    Ranking(weights={"length": 1}),
)
LISTS = [
    CandidateList("one", (Candidate("(a)"), Candidate("(a b)"))),
    CandidateList("none", ()),
    CandidateList("two", (Candidate("(abcd)"),)),
]


def test_each_list_gets_its_own_columns_from_features_that_run_on_one_thread():
    with threadpool_limits(2, "blas"):
        ranked = RERANKER.rerank(LISTS)
    assert [
        [(each.features["length"], each.features["threads"]) for each in listed] for listed in ranked
    ] == [
        [(5, 1), (3, 1)],
        [],
        [(6, 1)],
    ]


def test_a_reason_names_no_word_twice_and_no_mark():
    assert RERANKER.find_unexplained(LISTS[0]) == ["who sings", "again"]


def test_features_run_on_one_thread_whichever_thread_asks():
    RERANKER.rerank(LISTS)
    with ThreadPoolExecutor(1) as server:
        ranked, *_ = server.submit(RERANKER.rerank, LISTS).result()
    assert ranked[0].features["threads"] == 1
