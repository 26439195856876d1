import json
from dataclasses import dataclass, replace
from statistics import fmean
from types import SimpleNamespace

import pytest

import sempar
from sempar.data.candidates import to_record
from sempar.generators.pool import Pool
from sempar.languages import get_language
from sempar.records import Candidate, CandidateList

QUESTION = "count each lake in bree"


@dataclass
class Known:
    """A parser that proposes the first of the programs whose scores it knows."""

    known: dict
    beam: int
    scores: bool = True
    parses = True

    @property
    def options(self):
        return SimpleNamespace(beam=self.beam)

    def propose(self, requests, k):
        return [tuple(Candidate(*each) for each in self.known.items())[:k] for _ in requests]

    def score(self, lists):
        return [[self.known.get(program) for program in listed.programs] for listed in lists]


ASKED = [CandidateList("x", ())]
POOL = Pool(
    get_language("python"),
    {
        "parser": Known({"f(a)": -1.0, "g(b)": -2.0, "h": -9.0}, beam=2),
        "other": Known({"g( b )": -0.5, "((": -1.0, "k": -2.0, "f(a)": -7.0, "g(b)": -0.5}, beam=3),
    },
)


def rows(listed):
    return [(c.program, c.score, *c.features.values()) for c in listed]


def test_each_valid_program_stands_once_with_the_score_of_every_parser():
    # The first parser cannot write `k`, so only the other has a say in it.
    assert rows(*POOL.propose(ASKED)) == [("g(b)", -1.25, -2, -0.5), ("k", -2, -2), ("f(a)", -4, -1, -7)]


def test_a_parser_that_minds_the_spelling_scores_the_one_in_the_list():
    other = Known({"g( b )": -0.5, "g(b)": -3.0}, beam=1)
    pool = Pool(POOL.language, {"parser": Known({"g(b)": -1.0}, beam=1), "other": other})
    assert rows(*pool.propose(ASKED)) == [("g(b)", -2, -1, -3)]


def test_a_candidate_records_who_proposed_it():
    proposers = {c.program: c.proposed_by for c in POOL.propose(ASKED)[0]}
    assert proposers == {"g(b)": ("parser", "other"), "k": ("other",), "f(a)": ("parser",)}


def test_a_wider_beam_is_every_parsers():
    assert [c.program for c in POOL.propose(ASKED, at_least=3)[0]] == ["g(b)", "k", "f(a)", "h"]


def test_others_lists_keep_their_order_and_scores_but_cannot_speak_for_a_parser():
    bare = CandidateList("x", (Candidate("h"), Candidate("f(a)", features={"pool.other": 5.0})))
    scored = CandidateList("x", (Candidate("h", -0.1), Candidate("f(a)")))
    hopeless = CandidateList("x", (Candidate(")"),))
    assert [*map(rows, POOL.score([bare, scored, hopeless, CandidateList("x", ())]))] == [
        [("h", -9, -9), ("f(a)", -4, -1, -7)],
        [("h", -0.1, -9), ("f(a)", None, -1, -7)],
        [(")", None)],
        [],
    ]


@pytest.fixture(scope="module")
def settings(toy_settings):
    others = {"pool.again": True, "pool.flat.kind": "sequence", "features.given": True}
    return toy_settings | others | {"features.reconstruction": False, "parser.epochs": 10}


@pytest.fixture(scope="module")
def pooled(toy_pairs, settings):
    return sempar.train(toy_pairs, language="lambda", recipe="paper", settings=settings)


def test_a_trained_pool_lists_what_its_parsers_propose_and_weighs_each(pooled):
    listed, language = pooled.parse(QUESTION), pooled.context.language
    proposed = set()
    for name, parser in pooled.pool.members.items():
        proposed |= {
            language.key(c.program)
            for c in parser.propose([listed.request], 4)[0]
            if language.is_valid(c.program)
        }
        own = [c.features[f"pool.{name}"] for c in listed]
        assert own == pytest.approx(*parser.score([listed]), abs=1e-3)
    assert sorted(map(language.key, listed.programs)) == sorted(proposed)
    columns = [name for name in pooled.weights if "pool" in name]
    assert columns == ["pool.parser", "pool.again", "pool.flat"]
    assert len({listed[0].features[name] for name in columns}) == 3
    assert listed[0].score == pytest.approx(fmean(listed[0].features[name] for name in columns))


def test_parsing_then_reranking_through_a_file_equals_parsing(pooled, tmp_path):
    pooled.save(tmp_path / "model")
    loaded, direct = sempar.load(tmp_path / "model"), pooled.parse(QUESTION)
    assert loaded.parse(QUESTION) == direct
    unranked = pooled.parse(QUESTION, rerank=False)
    bare = replace(unranked, candidates=tuple(map(Candidate, unranked.programs)))
    for listed in (unranked, bare):
        (ranked,) = loaded.rank_all([json.loads(json.dumps(to_record(listed)))])
        assert ranked.programs == direct.programs
        assert ranked.confidence == pytest.approx(direct.confidence, abs=1e-3)


def test_tune_weighs_a_pools_scores_even_from_a_reranked_file(pooled, toy_pairs, caplog):
    lists = [replace(pooled.parse(utterance), reference=program) for utterance, program in toy_pairs[:12]]
    tuned = sempar.tune(lists, language="lambda", settings={"pool.unused": True})
    assert [name for name in tuned.weights if "pool" in name] == ["pool.parser", "pool.again", "pool.flat"]
    assert "trains no parser: pool.unused" in caplog.text


def test_held_out_lists_come_from_parsers_that_never_saw_their_pairs(settings):
    # No pair says anything of another, so only a parser that trained on one could get it right.
    pairs = [(f"say w{n}", f"( p{n} )") for n in range(20)] * 2
    settings = settings | {"parser.min_count": 1, "parser.epochs": 30, "features.matching": False}
    model = sempar.train(pairs, language="lambda", recipe="paper", settings=settings | {"holdout.folds": 2})
    assert model.held_out.oracle == 0
    assert sempar.evaluate(pairs, model).oracle > 80
