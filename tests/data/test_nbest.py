import json
import math

import pytest

from sempar.data.candidates import from_record, to_line
from sempar.data.nbest import FORMATS, convert
from sempar.errors import SemparError
from sempar.records import Candidate

LOG_2 = math.log(2)


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def converted(write):
    return lambda text, format, **options: list(convert(write("out", text), format, **options))


def test_moses(converted, write):
    lists = converted(
        "2|||a &#124;&#124; b |0-1||||LM0= -4 TM0= -1 -2|||-3|||0-0 1-1\n"
        "0 ||| x &lt; |0-0| &amp;lt; |1-2|  ||| lm: -4 w: 1 cdec=2 ||| -1.5\n"
        "0||||||lm: 0|||-2\n",
        "moses",
        utterances=write("in", "first\nskipped\nthird\n\n"),
        references=write("ref", "x &lt; y\ny\nz"),
    )
    assert [(each.id, each.utterance, each.reference) for each in lists] == [
        ("0", "first", "x < y"),
        ("1", "skipped", "y"),
        ("2", "third", "z"),
    ]
    assert [each.candidates for each in lists] == [
        (Candidate("x < &lt;", -1.5, {"lm": -4, "w": 1, "cdec": 2}), Candidate("", -2, {"lm": 0})),
        (),
        (Candidate("a || b", -3, {"LM0": -4, "TM0_0": -1, "TM0_1": -2}, extra={"fields": ["0-0 1-1"]}),),
    ]


def test_travatar_has_the_total_first(converted):
    (read,) = converted("0 ||| f ( x ) ||| -2.5 ||| lm=-4 w=3\n", "travatar")
    assert read.candidates == (Candidate("f ( x )", -2.5, {"lm": -4, "w": 3}),)


def test_marian_scores_are_not_normalised(converted):
    (read,) = converted("0 ||| a b ||| 0-0 1-1 ||| WordScores= -1 -2 -3 ||| F0= -6 ||| -2\n", "marian")
    (only,) = read.candidates
    assert (only.program, only.score, only.features) == ("a b", -6, {"total": -2})


def test_fairseq(converted):
    first, second = converted(
        "2024-01-01 | INFO | loading\n"
        "S-5\tlater\nH-5\t-1\ta b\n"
        "S-2\tsooner\nT-2\tgold\n"
        "H-2\t-1\tab ##c\nD-2\t-1\tabc\nP-2\t-0.5 -1.5 -1\n"
        "H-2\t-4\t\nD-2\t-4\t\nP-2\t-4\n"
        "Generate test with beam=2: BLEU4 = 1.00\n",
        "fairseq",
    )
    assert (first.id, first.utterance, first.reference, first.programs) == (
        "2",
        "sooner",
        "gold",
        ["abc", ""],
    )
    scores = [each.score for each in first.candidates + second.candidates]
    assert scores == pytest.approx([-3 * LOG_2, -4 * LOG_2, -3 * LOG_2])


def test_opennmt(converted, write):
    lists = converted("a\n\nb\n\n\n", "opennmt", n=2)
    assert [each.programs for each in lists] == [["a", ""], ["b", ""]]
    lists = converted("a\t-1\n\t-2e0\nb\t-3\nc\t-4\n\n", "opennmt", utterances=write("in", "x\ny\n"))
    assert [each.candidates for each in lists] == [
        (Candidate("a", -1), Candidate("", -2)),
        (Candidate("b", -3), Candidate("c", -4)),
    ]


def choice(*tokens):
    content = [{"token": token, "logprob": logprob} for token, logprob in tokens]
    return {"message": {"content": "".join(token for token, _ in tokens)}, "logprobs": {"content": content}}


def batch(custom_id, *choices):
    return {"custom_id": custom_id, "response": {"body": {"choices": choices}}, "error": None}


def test_openai_completion(converted):
    choices = [
        choice(("`", -2.5), ("é", 0), ("e", -0.25), ("`", -0.5)),
        choice(("é", -1), ("e", -0.25)),
        choice(("x", -9999)),
        {"message": {"content": "```sh\nls\n```"}, "logprobs": None},
        {"message": {"content": None, "refusal": "no"}},
    ]
    (read,) = converted(json.dumps({"choices": choices}, indent=2), "openai")
    assert [(each.program, each.score) for each in read.candidates] == [
        ("ée", -3.25),
        ("ée", -1.25),
        ("x", -9999),
        ("ls", None),
        ("", None),
    ]
    assert read.candidates[0].features == read.candidates[1].features == {"code_logprob": -0.25}
    assert read.candidates[0].extra == {"raw": "`ée`"}


def test_openai_batch_joins_on_custom_id(converted, write):
    output = json_lines(batch("q-2", choice(("b", 0))), {"custom_id": "q-1", "error": {"code": "expired"}})
    requests = [
        {"custom_id": f"q-{n}", "body": {"messages": [{"role": "user", "content": text}]}}
        for n, text in [(1, "one"), (2, "two")]
    ]
    for utterances in write("in.jsonl", json_lines(*requests)), write("in.txt", "one\ntwo\n"):
        answered, failed = converted(output, "openai", utterances=utterances)
        assert (answered.utterance, answered.programs) == ("two", ["b"])
        assert (failed.utterance, failed.programs, failed.extra) == (
            "one",
            [],
            {"error": {"code": "expired"}},
        )
    with pytest.raises(SemparError, match="out:1: the id 'q-2' is not in"):
        converted(output, "openai", utterances=write("in.jsonl", json_lines(requests[0])))


def test_humaneval(converted, write):
    prompt = "def f():\n"
    problems = write(
        "p.jsonl", json_lines({"task_id": "T/0", "prompt": prompt, "canonical_solution": "    pass\n"})
    )
    samples = json_lines(
        {"task_id": "T/0", "completion": "    return 1\n", "passed": True},
        {"task_id": "T/0", "completion": "    return 2\n```\nDone."},
    )
    (read,) = converted(samples, "humaneval", utterances=problems, references=problems)
    assert (read.utterance, read.reference) == (prompt, prompt + "    pass\n")
    assert read.programs == [prompt + "    return 1\n", prompt + "    return 2"]
    assert read.candidates[0].extra == {"passed": True}


@pytest.mark.parametrize("format", list(FORMATS))
@pytest.mark.parametrize("text", ["", "some prose\n", "[1]\n", '{"choices": [3]}\n'])
def test_another_kind_of_file_is_refused(converted, format, text):
    with pytest.raises(SemparError, match="out:"):
        converted(text, format)


def test_counts_must_agree(converted, write):
    with pytest.raises(SemparError, match=r"has 2 utterances, but .* 1 inputs"):
        converted("0 ||| a ||| ||| -1\n", "moses", utterances=write("in", "x\ny\n"))
    with pytest.raises(SemparError, match="3 lines do not make lists of 2"):
        converted("a\nb\nc\n", "opennmt", n=2)


@pytest.mark.parametrize(
    ("name", "format", "lists", "candidates", "first_score"),
    [
        ("moses.mert-example.nbest", "moses", 3, 300, -14.6262),
        ("moses.segments.nbest", "moses", 1, 100, -16.9717),
        ("marian.b6.nbest", "marian", 50, 300, -2.04924),
        ("fairseq.generate-test.nbest1.txt", "fairseq", 200, 200, None),
        ("opennmt.n_best50.txt", "opennmt", 20, 1000, None),
        ("openai.batch-record.n5-logprobs.jsonl", "openai", 1, 5, -2.584),
        ("humaneval.samples.jsonl", "humaneval", 40, 120, None),
    ],
)
def test_real_files(data_folder, name, format, lists, candidates, first_score):
    folder = data_folder / "formats"
    references = folder / "opennmt.n_best50.gold.txt" if format == "opennmt" else None
    read = list(convert(folder / name, format, references=references))
    programs = [program for each in read for program in each.programs]
    assert (len(read), len(programs)) == (lists, candidates)
    assert not any("```" in program or "|0-" in program for program in programs)
    assert first_score is None or read[0].candidates[0].score == pytest.approx(first_score, abs=1e-3)
    assert [from_record(json.loads(to_line(each))) for each in read] == read
