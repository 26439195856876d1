"""Learning from utterances with no programs."""

import logging

import sempar
from sempar.generators.pointer import PointerParser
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
