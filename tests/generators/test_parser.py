import pytest

from sempar.component import Context, TrainingData
from sempar.generators.options import ParserOptions
from sempar.generators.parser import Parser
from sempar.languages import get_language
from sempar.records import CandidateList, Example, Request

NAMES = ["ada", "bo", "cy", "di", "ed", "flo", "gus", "hal", "ivy", "jo", "kit", "lu"]
TASKS = {
    "python": [("print '{}'", "print('{}')"), ("the length of {}", "len({})")],
    "prolog": [("who likes {}", "answer(X, likes(X, {}))"), ("is {} happy", "happy({})")],
    "text": [("switch {} on", "SET {} = 1"), ("switch {} off", "SET {} = 0")],
}


def trained(language, **options):
    pairs = [Example(u.format(name), p.format(name)) for name in NAMES for u, p in TASKS[language]]
    small = {
        "embedding": 16,
        "hidden": 32,
        "epochs": 25,
        "batch_size": 8,
        "learning_rate": 0.02,
        "dropout": 0,
    }
    options = ParserOptions(**small, min_count=5, max_actions=30, **options)
    return Parser.train(Context(get_language(language)), options, TrainingData(pairs))


@pytest.mark.parametrize(
    ("language", "kind"),
    [
        ("python", "tree"),
        ("python", "sequence"),
        ("prolog", "tree"),
        ("prolog", "sequence"),
        ("text", "sequence"),
    ],
)
def test_it_copies_new_names_into_sorted_distinct_rescorable_lists(language, kind):
    parser = trained(language, kind=kind, parent_feeding=kind == "tree")
    utterances = [utterance.format("zed") for utterance, _ in TASKS[language]]
    for utterance, (_, program), found in zip(
        utterances, TASKS[language], parser.propose([*map(Request, utterances)], 5), strict=True
    ):
        keys, scores = [parser.language.key(c.program) for c in found], [c.score for c in found]
        assert keys[0] == parser.language.key(program.format("zed"))
        assert len(set(keys)) == len(keys) > 1
        assert scores == sorted(scores, reverse=True)
        valid = [c.score if parser.language.is_valid(c.program) else None for c in found]
        assert parser.score([CandidateList(utterance, found)])[0] == pytest.approx(valid, abs=1e-3)


def test_literals_come_back_exactly_even_without_copying():
    ((best, *_),) = trained("python", copying=False).propose([Request('print "it\'s a\\tb, é"')], 1)
    assert best.program == 'print("it\'s a\\tb, é")'


def test_recombination_trains_on_more_than_the_pairs():
    plain = trained("text", kind="sequence")
    parser = trained("text", kind="sequence", recombination=("entities", "concatenation"))
    assert set(parser.transducer.words.known) - set(plain.transducer.words.known) == {"<sep>"}
    assert parser.propose([Request("switch zed off")], 5)[0][0].program == "SET zed = 0"
