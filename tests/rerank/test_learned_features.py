import pytest

from sempar.component import Context, TrainingData
from sempar.languages import get_language
from sempar.nn.run import Run
from sempar.records import Candidate, CandidateList, Example
from sempar.rerank.feature import Feature
from sempar.rerank.features import FEATURES
from sempar.rerank.reranker import measure
from sempar.rerank.sides import Sides

CONTEXT = Context(get_language("lambda"))
SMALL = {"embedding": 16, "hidden": 32, "epochs": 40, "batch_size": 16, "learning_rate": 0.01, "dropout": 0}
PROGRAMS = ("( height zed )", "( area zed )", "( population zed )")


def trained(name, toy_pairs, **options):
    examples = [Example(*pair) for pair in toy_pairs if pair[0].startswith("what")]

    def wrong(asked):
        place = [example.utterance.split()[-1] for example in asked]
        programs = [[program.replace("zed", name) for program in PROGRAMS] for name in place]
        return [
            [p for p in each if p != example.program] for each, example in zip(programs, asked, strict=True)
        ]

    kind = FEATURES[name]
    lesson = TrainingData(examples[6:], examples[:6], wrong, Run())
    return kind.train(CONTEXT, kind.Options(**SMALL, min_count=4, **options), lesson)


@pytest.mark.parametrize(("name", "options"), [("reconstruction", {}), ("matching", {"negative": "sampled"})])
def test_it_prefers_the_right_program_whatever_the_batch(toy_pairs, name, options):
    feature = trained(name, toy_pairs, **options)
    asked = CandidateList("what is the area of zed", tuple(map(Candidate, PROGRAMS)))
    other = CandidateList("a much longer question " * 3, (Candidate("( count $0 ( p $0 ) )"), Candidate("")))
    scores = feature.score([asked])[0][name]
    assert max(scores) == scores[1] < 0
    assert feature.score([other, asked])[1][name] == pytest.approx(scores, abs=1e-4)


def test_reconstruction_keeps_the_epoch_of_lowest_dev_perplexity(toy_pairs):
    examples = [Example(*pair) for pair in toy_pairs]
    dev = [Example("of what area the is", "( area avon )")]  # learning the usual order makes this less likely
    kind = FEATURES["reconstruction"]
    feature = kind.train(
        CONTEXT, kind.Options(**SMALL | {"epochs": 8}), TrainingData(examples, dev, None, Run())
    )
    perplexities = [epoch["dev_error"] for epoch in feature.transducer.curve]
    (score,) = feature.score([CandidateList(dev[0].utterance, (Candidate(dev[0].program),))])[0][
        "reconstruction"
    ]
    assert 2.718281828 ** (-score / 7) == pytest.approx(min(perplexities), rel=1e-4)
    assert min(perplexities) < perplexities[-1]


def test_unknown_words_become_slots_that_both_sides_share():
    kind = FEATURES["matching"]
    left, right = kind(CONTEXT, kind.Options(), ["of"]).numbered(Sides(("x", "of", "y"), ("y", "z", "x")))
    assert (left[0], left[2]) == (right[2], right[0])
    assert len({*left, *right}) == 4


def test_a_feature_never_sees_the_reference():
    class Spy(Feature):
        def score_list(self, candidates):
            assert "secret" not in repr(candidates)
            return {"seen": [1]}

    candidates = (Candidate("p", extra={"label": "secret"}),)
    listed = CandidateList("u", candidates, reference="secret", extra={"answer": "secret"})
    assert measure({"spy": Spy(CONTEXT, None)}, [listed]) == {"spy": [{"seen": [1]}]}
