"""A question is not taken for a command."""

import json
from random import Random

import pytest

from sempar.component import Context, TrainingData
from sempar.records import Candidate, CandidateList, Request
from sempar.rerank.features.mood import Mood
from sempar.settings import Settings
from sempar.text.questions import find_question
from sempar.text.words import Passage
from sempar.training.drills import _wonder
from tests.calls import PAIRS, after, call, corpus_of

ASKED = [
    (f"when is the train from {town} to Rome?", call("train", origin=town, goal="Rome"))
    for town in ("Oslo", "Lima")
]
HALL, TRAIN = call("light", room="hall"), call("train", origin="Bath", goal="Cork")


@pytest.mark.parametrize(
    ("locale", "utterance", "opening"),
    [
        ("en", "Are the lights on?", "are"),
        ("en", "hey, did I set an alarm", "did"),
        ("en", "Could you tell me whether it is on?", "whether"),
        ("en", "what's on the list", "what"),
        ("en", "Do I have milk?", "do i"),
        ("en", "Could you turn on the lights?", None),
        ("en", "do it again", None),
        ("en", "what about the hall?", None),
        ("en", "why don't you dim it", None),
        ("en", "island music, please", None),
        ("en", "play what I like", None),
        ("en", "isn't it on", "isn ' t"),
        ("en", "good morning, is the hall lit", "is"),
        ("en", "can you check if you turned it off", "if"),
        ("en", "the hall lights are on?", "?"),
        ("en", "It is dark. Can you light the hall?", None),
        ("en", "are you able to light the hall?", None),
        ("en", "I was wondering if you could light the hall", None),
        ("en", "when you can, light the hall", None),
        ("en", "?", None),
        ("de", "Läuft die Heizung?", "?"),
        ("de", "Kannst du mir sagen, ob es an ist?", "ob"),
        ("de", "Wie immer um 7 wecken", None),
        ("it", "Sono a casa, accendi la luce", None),
        ("pl", "Czy światło jest włączone?", "?"),
        ("de_CH", "Ist das Licht an?", "ist"),
        ("de", "Kannst du das Licht anmachen?", None),
        ("fr", "Est-ce que la lampe est allumée ?", "est - ce que"),
        ("fr", "Est-ce que tu peux allumer la lampe ?", None),
        ("es", "¿Está encendida la luz?", "?"),
    ],
)
def test_a_question_is_known_by_its_opening(locale, utterance, opening):
    words = [word for word, _ in Passage(utterance).words()]
    span = find_question(words, locale)
    assert (span and " ".join(words[slice(*span)]).lower()) == opening


@pytest.fixture(scope="module")
def mood():
    corpus = corpus_of([*PAIRS, *ASKED])
    context = Context(corpus.language)
    return Mood.restore(
        context, Settings(), Mood.train(context, Settings(), TrainingData(corpus.pairs)).store()
    )


def listed(utterance, *programs, history=()):
    return CandidateList.of(
        Request(utterance, history=tuple(history)), map(Candidate, map(json.dumps, programs))
    )


def test_only_a_tool_that_the_pairs_never_ask_about_is_mistaken_for_a_question(mood):
    (columns,) = mood.score([listed("Is the hall lit?", HALL, TRAIN, None, call("unknown"))])
    assert columns["mood_mistaken"] == [pytest.approx(12 / 17, abs=1e-3), 0, 0, 0]
    assert mood.find_unexplained(listed("Is the hall lit?", HALL)) == ["Is"]


@pytest.mark.parametrize(
    "answer",
    [
        listed("can you light the hall?", HALL),
        listed("What Cheer", call("buy", items=["What Cheer"])),
        listed("is the hall ok?", HALL, history=after(call("light"), reply="Which room?")),
        listed("and the hall?", HALL, history=after(call("light", room="kitchen"))),
    ],
)
def test_a_polite_command_a_value_an_answer_or_a_follow_up_is_no_question(mood, answer):
    assert mood.score([answer]) == [{"mood_mistaken": [0]}]
    assert mood.find_unexplained(answer) == []


def test_drills_turn_commands_into_questions_and_leave_other_tools_alone():
    corpus = corpus_of([*PAIRS, *ASKED])
    made = list(_wonder(corpus, corpus, Random(0)))
    assert {json.loads(pair.program)["name"] for pair in made} == {"light", "alarm", "buy"}
    assert all(find_question(corpus.language.read(pair.utterance).words, "en") for pair in made)
