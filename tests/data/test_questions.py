import pytest

from sempar.data.questions import read_questions
from sempar.errors import SemparError

TABLE = "question,sql\nHow many shops?,SELECT 1\n"


@pytest.mark.parametrize("above", ["Survey,\n\n", "# Exported: 2025-03-01\n# By: Ann\n", "sep=,\n"])
def test_a_title_is_not_a_question(write, caplog, above):
    (only,) = read_questions(write("q.csv", above + TABLE))
    assert (only.utterance, only.reference) == ("How many shops?", "SELECT 1")
    assert "rows above this header" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "questions"),
    [
        ("q.csv", "Survey\nQuestion\nHow many?\n", ["How many?"]),
        ("q.csv", "How many?\nList name, description\n", ["How many?", "List name, description"]),
        ("q.csv", TABLE * 2, ["How many shops?"] * 2),
        ("q.jsonl", '```jsonl\n{"question": "How many?"}\n```\n', ["How many?"]),
        ("q.txt", "```\nHow many?\n```\n", ["How many?"]),
    ],
)
def test_only_questions_are_read(write, name, content, questions):
    assert [each.utterance for each in read_questions(write(name, content))] == questions


def test_programs_are_not_taken_for_questions(write):
    with pytest.raises(SemparError, match=r"q\.csv:1: name the column of questions"):
        read_questions(write("q.csv", "sql\nSELECT 1\n"))
