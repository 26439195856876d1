"""Learning from utterances with no programs."""

import logging

import pytest

import sempar
from sempar.generators.pointer import PointerParser
from sempar.model.inputs import utterances_of
from tests.nn.test_pointer import PAIRS, SMALL, call

NEW = ["Kit", "Lou", "Max"]


def test_sure_picks_are_trained_on_but_never_a_held_out_utterance(monkeypatch, caplog):
    seen, train = [], PointerParser.train

    def recorded(context, options, data):
        seen.append({pair.utterance: pair.program for pair in data.pairs})
        return train(context, options, data)

    monkeypatch.setattr(PointerParser, "train", recorded)
    caplog.set_level(logging.INFO, "sempar")
    unlabelled = [*(f"please call {name} now" for name in NEW), *(text for text, _ in PAIRS)]
    settings = SMALL | {"encoder": "bilstm", "holdout.sure_from": 0.05}
    sempar.train(PAIRS, unlabelled=unlabelled, settings=settings, workers=1)
    before, after = seen
    assert len(before) < len(PAIRS)
    assert after == before | {f"please call {name} now": call("call", who=name) for name in NEW}
    assert "held-out pairs score" in caplog.text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lines.txt", "\ufeffcall Kit, please\r\n\r\nsing \r\n"),
        ("lines.csv", "call Kit, please\nsing\n"),
        ("table.csv", 'id,utterance\n1,"call Kit, please"\n2,sing\n'),
        ("records.jsonl", '{"utterance": "call Kit, please", "program": {"a": 1}}\n{"text": "sing"}\n'),
        ("list.json", '["call Kit, please", "sing"]'),
    ],
)
def test_utterances_come_as_lines_tables_or_records(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert utterances_of(tmp_path / name) == ["call Kit, please", "sing"]


def test_a_file_with_no_utterances_is_refused(tmp_path):
    (tmp_path / "blank.txt").write_text("\n \n")
    with pytest.raises(sempar.SemparError, match=r"blank\.txt: it holds no"):
        utterances_of(tmp_path / "blank.txt")
