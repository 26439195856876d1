from sempar.data.check import check
from sempar.data.dataset import Dataset, load_dataset
from sempar.execution.base import Executor, Result
from sempar.languages import NO_SLOTS
from sempar.languages.text import Text
from sempar.records import Example


class Lossy(Text):
    """Writes in lower case, and may not write `?`."""

    def unparse(self, tree, slots=NO_SLOTS):
        return super().unparse(tree, slots).lower()

    def key(self, program):
        return " ".join(program.split())

    def accepts(self, primitive, token, slots=NO_SLOTS):
        return token != "?"


class Canned(Executor):
    def run(self, program, database=None):
        return {"fail": Result(error="no such table"), "nothing": Result()}.get(program, Result((1,)))

    def matches(self, result, reference, reference_program):
        return result == reference

    def signature(self, result):
        return result.answer


def split(*pairs):
    return tuple(Example(*pair, origin=f"f:{line}") for line, pair in enumerate(pairs, 1))


def origins(examples):
    return [example.origin for example in examples]


def test_faults_have_their_origin_and_reason():
    train = split(("a", "fine"), ("b", " "), ("c", "LOUD"), ("d", "?"), ("e", "fail"), ("f", "nothing"))
    (report,) = check(Dataset("d", train), Lossy(), Canned()).splits
    assert list(map(str, report.do_not_parse)) == ["f:2: it is empty"]
    assert list(map(str, report.do_not_round_trip)) == [
        "f:3: it comes back as 'loud'",
        "f:4: a parser may not write '?' as token",
    ]
    assert list(map(str, report.do_not_run)) == ["f:5: no such table"]
    assert origins(report.return_nothing) == ["f:6"]


def test_duplicates_contradictions_and_overlap():
    train = split(("a b", "x y"), ("a  b", "x  y"), ("c", "x"), ("c", "y"), ("c", "z", "another database"))
    report = check(Dataset("d", train, test=split(("a b", "x y"), ("c", "z"), ("new", "x"))), Text())
    assert not report.faults
    assert list(map(origins, report.splits[0].duplicates)) == [["f:1", "f:2"]]
    assert list(map(origins, report.splits[0].contradictions)) == [["f:3", "f:4"]]
    (overlap,) = report.overlaps
    assert (overlap.earlier, overlap.later) == ("train", "test")
    assert (origins(overlap.utterances), origins(overlap.pairs)) == (["f:1", "f:2"], ["f:1"])


def test_djangos_known_overlap(data_folder):
    overlaps = check(load_dataset("django"), Text()).overlaps
    assert [len(each.pairs) for each in overlaps if (each.earlier, each.later) == ("train", "test")] == [255]
