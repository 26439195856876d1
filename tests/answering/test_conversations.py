"""Names, tools and conversations, from the request to the answer, with one tiny model."""

import io
import json
import shutil
import sys
from dataclasses import replace

import pytest
from openai.types.chat import ChatCompletionMessage

import sempar
from sempar import Candidate, CandidateList, SemparError
from sempar.answering.dialogue import Replayer
from sempar.answering.held_calls import HeldCalls
from sempar.answering.lists import to_list
from sempar.answering.reasons import review_list, word_doubt
from sempar.cli import main
from sempar.component import Context
from sempar.records import Message, Request
from sempar.values.conversation import last_call
from tests.calls import NOW, PAIRS, TEXT, TOOLS, after, call, corpus_of, tool
from tests.cli.test_commands import run  # noqa: F401
from tests.nn.test_pointer import SMALL

ROOMS = {"room": ["Den", "Guest Bedroom", "Master Bedroom"]}
TRIP = call("train", origin="Oslo", goal="Lima")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    (folder / "words.csv").write_text(
        "phrase,value,type\nlounge,living_room,room\nhome,Tromsø,goal\n", "utf-8"
    )
    settings = SMALL | {"encoder": "bilstm", "parser.hidden": 48, "parser.min_updates": 1200}
    settings |= {"holdout.lists": 40, "holdout.folds": 2}  # so that tuning meets every kind of turn
    settings |= {"features.parts": False, "features.translation": False}  # these need more pairs
    pairs = [(text, json.dumps(program)) for text, program in PAIRS]
    model = sempar.train(pairs, schema=TOOLS, lexicon=folder / "words.csv", settings=settings, workers=1)
    model.save(folder / "model")
    return folder / "model"


@pytest.fixture(scope="module")
def parse(folder):
    model = sempar.load(folder)
    return lambda utterance, **request: model.parse(utterance, **{"threshold": 0, "today": NOW, **request})


@pytest.fixture
def model(folder, tmp_path):
    """A copy that may be corrected."""
    return sempar.load(shutil.copytree(folder, tmp_path / "model"))


def test_names_come_from_the_requests_values_its_tools_or_the_lexicon(parse):
    tools = json.loads(json.dumps(TOOLS).replace("kitchen", "sun_room"))
    assert parse("light the master bedrom", values=ROOMS)[0].value == call("light", room="Master Bedroom")
    assert parse("light the sun room", tools=tools)[0].value == call("light", room="sun_room")
    assert parse("light the lounge")[0].value == call("light", room="living_room")
    assert parse("a train from Oslo to home")[0].value == call("train", origin="Oslo", goal="Tromsø")


def test_a_name_that_no_list_has_is_never_acted_on(parse):
    listed = parse("light the kitchen", values=ROOMS)
    assert (listed.abstain, listed.missing, listed.confidence) == (True, ("room",), 0)
    assert listed.reason == 'I do not know the room "kitchen".'
    assert not any("kitchen" in program for program in listed.programs)


def test_a_tool_that_is_not_on_offer_is_declined_and_leaves_no_call_in_the_history(parse):
    listed = parse("light the hall", tools=TOOLS[1:])
    assert listed.abstain and listed.messages[1] == {"role": "assistant", "content": "I cannot light here."}


def test_a_key_that_names_no_argument_is_warned_of_once(model, caplog):
    for _ in range(2):
        model.parse("light the hall", values={"rooms": ["Den"], "goal": ["Oslo"]})
    assert len(caplog.messages) == 1 and "'rooms'" in caplog.text


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"values": ["Den"]}, "a list for each argument"),
        ({"values": {"room": "Den"}}, "a list for each argument"),
        ({"values": {"room": [None]}}, "texts or numbers"),
        ({"values": {"room": ["Den"] * 200_001}}, "limit of 200,000"),
        ({"history": "hello"}, "a list of chat messages"),
        ({"tools": "tools.json"}, "not the name of a file"),
        ({"today": "soon"}, "today must be"),
    ],
)
def test_a_bad_request_is_told_why(parse, keys, cause):
    with pytest.raises(SemparError, match=cause):
        parse("light the hall", **keys)


@pytest.mark.parametrize("keeps_calls", [True, False])
def test_what_is_missing_is_asked_for_and_the_answer_completes_the_call(parse, keeps_calls):
    asked = parse("a train to Lima")
    assert (asked[0].value, asked.missing, asked.abstain) == (call("train", goal="Lima"), ("origin",), True)
    assert asked.reason == "Please tell me the origin (Where it leaves)."
    history = [x if keeps_calls else {"role": x["role"], "content": x["content"]} for x in asked.messages]
    answered = parse("from Oslo", history=history)
    assert (answered[0].value, answered.missing, answered.abstain) == (TRIP, (), False)


@pytest.mark.parametrize(
    ("before", "utterance", "now"),
    [
        (call("light", room="hall", level=10), "make it 40", call("light", room="hall", level=40)),
        (call("alarm", time="19:00"), "make it 8:30 instead", call("alarm", time="20:30")),
        (call("light", room="hall", level=10), "light the kitchen", call("light", room="kitchen")),
        (TRIP, "buy jam", call("buy", items=["jam"])),
        (TRIP, "thanks", None),
    ],
)
def test_a_follow_up_changes_the_call_or_starts_afresh_or_calls_nothing(parse, before, utterance, now):
    history = after(before, reply="Done.")
    assert parse(utterance, history=history, rerank=False, threshold=None)[0].value == now
    # A reranker that was tuned on so few lists may lose a close call, but must not be sure of it.
    reranked = parse(utterance, history=history, threshold=0.8)
    assert reranked[0].value == now or reranked.abstain


def test_a_history_may_hold_the_objects_of_openais_client(parse):
    asked, reply = parse("a train to Lima").messages
    assert parse("from Oslo", history=[asked, ChatCompletionMessage(**reply)])[0].value == TRIP


def test_parse_takes_each_key_from_a_file_of_requests(run, folder, tmp_path):  # noqa: F811
    records = [
        {"id": 1, "utterance": "light the den", "values": ROOMS},
        {"utterance": "from Oslo", "history": [x.to_record() for x in after(call("train", goal="Lima"))]},
        {"utterance": "wake me at 2 pm", "tools": TOOLS[:1]},
        {"utterance": "wake me in 20 minutes", "today": "2031-03-11T23:50"},
        {"utterance": "light the attic"},
    ]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, records)))
    (tmp_path / "names.json").write_text(json.dumps({"room": ["Attic"]}, indent=1), "utf-8-sig")
    flags = ["--input", "in.jsonl", "--values", "names.json", "-k", "10", "--json"]
    status, output, _ = run("parse", folder, *flags)
    den, trip, refused, timed, attic = map(json.loads, output.splitlines())
    firsts = [json.loads(each["candidates"][0]["program"]) for each in (den, trip, attic)]
    assert (status, den["id"], firsts) == (
        0,
        1,
        [call("light", room="Den"), TRIP, call("light", room="Attic")],
    )
    assert (refused["abstain"], refused["reason"]) == (True, "I cannot alarm here.")
    assert any("00:10" in each["program"] for each in timed["candidates"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('["Den"]', "one JSON object"),
        ("", "one JSON object"),
        ('\n{"room": 1}', ":2: "),
        ("Den", "not valid JSON"),
    ],
)
def test_a_bad_file_of_values_is_named(run, folder, tmp_path, text, cause):  # noqa: F811
    (tmp_path / "names.json").write_text(text)
    status, _, error = run("parse", folder, "light the den", "--values", "names.json")
    assert status == 2 and "names.json" in error and cause in error


@pytest.mark.parametrize("ending", ["\n", ""])
def test_on_a_terminal_parse_holds_a_conversation_until_the_input_ends(folder, monkeypatch, capsys, ending):
    lines = [
        "a train to Lima\n",
        "x" * 10_001 + "\n",
        "from Oslo\n",
        "a train to Bath\n",
        "\n",
        "from Oslo" + ending,
    ]
    lines += [""] * len(ending)
    terminal = type(
        "Terminal", (io.StringIO,), {"isatty": lambda _: True, "readline": lambda _: lines.pop(0)}
    )
    monkeypatch.setattr(sys, "stdin", terminal())
    monkeypatch.setattr(sys, "argv", ["sempar", "parse", str(folder), "--threshold", "0"])
    with pytest.raises(SystemExit) as stopped:
        main()
    output, errors = capsys.readouterr()
    asked, answered, _, afresh = output.splitlines()
    assert (stopped.value.code, lines, asked) == (0, [], "Please tell me the origin (Where it leaves).")
    assert json.loads(answered.rpartition("  (")[0]) == TRIP and "Bath" not in afresh
    assert "the limit is 10,000" in errors


def test_evaluate_scores_the_turns_of_a_chat_log_apart(folder, tmp_path):
    def turn(text, made=None):
        reply = Message("assistant", "" if made else "Welcome.", (json.dumps(made),) if made else ())
        return [{"role": "user", "content": text}, reply.to_record()]

    chats = [
        [*turn("a train to Lima", call("train", goal="Lima")), *turn("from Oslo", TRIP), *turn("thanks")],
        [*turn("light the hall", call("light", room="hall")), *turn("buy jam", call("buy", items=["tea"]))],
    ]
    (tmp_path / "chats.jsonl").write_text("\n".join(json.dumps({"messages": chat}) for chat in chats))
    turns = sempar.evaluate(tmp_path / "chats.jsonl", folder).turns
    assert {name: (x.examples, x.score) for name, x in turns.items()} == {
        "openings": (2, 100),
        "follow_ups": (2, 50),
        "no_call": (1, 100),
    }
    assert sempar.evaluate([("light the hall", json.dumps(call("light", room="hall")))], folder).turns is None


def corrected(model, utterance, *calls, reply="", **request):
    listed = model.parse(utterance, history=after(*calls, reply=reply) if calls else None, **request)
    return listed[0].value if listed.source == "correction" else "not corrected"


def test_a_correction_with_a_history_changes_any_call_of_that_tool_likewise(model):
    hall, kitchen = (call("light", room=x, level=10) for x in ("hall", "kitchen"))
    model.correct("crank it to 90", call("light", room="hall", level=90), history=after(hall))
    model.correct("flip", call("train", origin="Lima", goal="Oslo"), history=after(TRIP))
    for each in model, sempar.load(model.location.folder):
        assert corrected(each, "crank it to 70", kitchen) == call("light", room="kitchen", level=70)
        assert corrected(each, "flip", call("train", origin="A", goal="B")) == call(
            "train", origin="B", goal="A"
        )
        assert corrected(each, "crank it to 90", TRIP) == corrected(each, "crank it to 90") == "not corrected"


def test_a_value_from_one_conversation_is_never_carried_into_another(model):
    asked = call("train", goal="Lima")
    model.correct("aye", TRIP, history=after(asked, reply="From Oslo?"))
    assert corrected(model, "aye", asked, reply="Shall we start in Oslo?") == TRIP
    assert corrected(model, "aye", asked, reply="From Cork?") == "not corrected"


def test_an_open_question_takes_the_words_as_its_answer_whatever_they_mean_alone(model):
    model.correct("Oslo", call("light", room="hall"))
    assert corrected(model, "Oslo", TRIP) == call("light", room="hall")
    assert corrected(model, "Oslo", call("train", goal="Lima")) == "not corrected"


def test_a_correction_may_have_a_listed_name_and_carries_over_to_the_others(model):
    with pytest.raises(SemparError, match='I do not know the room "Den"'):
        model.correct("zap the den", call("light", room="Den", level=0))
    model.correct("zap the den", call("light", room="Den", level=0), values=ROOMS)
    assert [dict(pair.request.values) for pair in model.corrections] == [{"room": ("Den",)}]
    wanted = call("light", room="Guest Bedroom", level=0)
    assert corrected(model, "zap the guest bedroom", values=ROOMS) == wanted
    assert model.parse("zap the den", threshold=0).abstain


@pytest.mark.parametrize(
    ("program", "error"),
    [
        (call("fly"), "the call is refused, since it breaks the schema: no tool is named fly"),
        (call("alarm", time=7), "the call is refused, since it breaks the schema: alarm.time: 7 is not of"),
        ("{oops", "the program is not valid json"),
    ],
)
def test_correct_says_what_is_wrong_with_a_call(run, folder, program, error):  # noqa: F811
    text = program if isinstance(program, str) else json.dumps(program)
    status, _, said = run("correct", folder, "up", text)
    assert status == 2 and said.startswith(f"error: {error}")


def ranked(*programs, confidence=0.9, **request):
    candidates = [Candidate(json.dumps(each), -1.0) for each in programs]
    return CandidateList.of(Request("x", **request), candidates, confidence=confidence)


def test_review_drops_the_rivals_that_a_list_rules_out_or_that_become_the_same(model):
    listed = ranked(*(call("light", room=x) for x in ("den", "hall", "DEN", "master")), values=ROOMS)
    rooms = [each.value["arguments"]["room"] for each in review_list(model.context, listed)]
    assert rooms == ["Den", "Master Bedroom"]
    assert review_list(model.context, listed, is_given=True).programs == listed.programs


@pytest.mark.parametrize(("confidence", "is_asked"), [(0.5, True), (0.1, False)])
def test_a_question_is_asked_only_if_the_call_so_far_is_likely(model, confidence, is_asked):
    listed = review_list(model.context, ranked(call("alarm"), confidence=confidence))
    assert (listed.missing, listed.is_question, bool(listed.reason)) == (("time",), is_asked, is_asked)


def test_a_doubt_quotes_the_words_that_the_call_does_not_account_for(model):
    def doubt(utterance):
        listed = CandidateList(utterance, (Candidate(json.dumps(call("light", room="hall"))),))
        return word_doubt(model.reranker, listed).removeprefix("I am not sure that I understood")

    assert doubt("light the hall") == ". Could you say it in another way?"
    assert doubt("light the hall 40") == ': nothing in the call stands for "40".'


@pytest.mark.parametrize(
    ("program", "verdict", "calls", "content"),
    [
        (TRIP, {}, [TRIP], ""),
        ([TRIP, call("alarm")], {}, [TRIP, call("alarm")], ""),
        (None, {}, [], ""),
        ({"level": 5}, {}, [], '{"level": 5}'),
        (TRIP, {"abstain": True, "reason": "Eh?"}, [], "Eh?"),
        (call("alarm"), {"abstain": True, "reason": "When?", "is_question": True}, [call("alarm")], "When?"),
    ],
)
def test_a_turns_messages_hold_the_calls_that_were_made_or_begun(program, verdict, calls, content):
    listed = CandidateList.of(Request("go", history=after(TRIP)), [Candidate(json.dumps(program))], **verdict)
    asked, reply = listed.messages
    assert asked == {"role": "user", "content": "go"}
    assert Message.from_record(reply) == ("assistant", content, tuple(map(json.dumps, calls)))
    assert [each.id for each in ChatCompletionMessage(**reply).tool_calls or ()] == ["call_1", "call_2"][
        : len(calls)
    ]


def replayed(replayer, history, asked):
    """Each earlier turn gives a call with its own words, which is a question if they end in one."""

    def answer(request):
        asked.append((request.utterance, last_call(request.history)))
        program, is_open = json.dumps(call(request.utterance)), request.utterance.endswith("?")
        return CandidateList.of(request, [Candidate(program)], abstain=is_open, is_question=is_open)

    restored = replayer.restore_calls(Request("now", history=history), answer).history
    return [json.loads(text)["name"] for message in restored for text in message.calls]


def turns(*texts):
    return [each for text in texts for each in (Message("user", text), Message("assistant", "Hm."))]


def test_calls_that_an_app_did_not_keep_are_put_back_in_order_and_worked_out_once():
    replayer, asked = Replayer(), []
    assert (
        replayed(replayer, turns("a", "b?"), asked)
        == replayed(replayer, turns("a", "b?"), asked)
        == ["a", "b?"]
    )
    assert asked == [("a", None), ("b?", call("a"))]
    assert replayed(replayer, turns(*"cdefghij"), []) == [*"ghij"]


def test_where_an_app_keeps_its_calls_only_those_so_far_are_put_back():
    assert replayed(Replayer(), [*after(TRIP), *turns("a", "b?")], []) == ["train", "b?"]


@pytest.mark.parametrize(("place", "ordinal"), [(0, "first"), (1, "second"), (2, "third"), (3, "4th")])
def test_the_other_calls_wait_while_the_user_says_which_name_an_optional_argument_has(place, ordinal):
    context = Context(corpus_of(tools=[*TOOLS, tool("play", song=TEXT, room=TEXT)]).language)
    others = [call("play", song="Jump"), call("alarm", time="07:00"), call("play", song="Rain")]

    def among(**room):
        return [*others[:place], call("play", song="Help", **room), *others[place:]]

    first = to_list("play Help in the bedroom, and more", values=ROOMS)
    asked = review_list(context, replace(first, candidates=(Candidate(json.dumps(among(room="bedroom"))),)))
    assert asked.reason.endswith(f"Which room do you mean, for the {ordinal} thing that you asked?")

    held = HeldCalls(context, to_list("the guest bedroom", history=asked.messages, values=ROOMS))
    assert last_call(held.narrowed.request.history) == call("play", song="Help")
    answer = Candidate(json.dumps(call("play", song="Help", room="Guest Bedroom")))
    assert held.release(replace(held.narrowed, candidates=(answer,)))[0].value == among(room="Guest Bedroom")
