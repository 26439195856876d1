import json
import logging
from datetime import datetime

import pytest

import sempar
from benchmarks.ask.endpoint import Reply, completion
from sempar.data.splits import group_wordings
from sempar.records import Example
from sempar.writing.replies import MAX_LINES, read_lines
from sempar.writing.writer import Writer
from tests.writing.conftest import (
    SET_TINY,
    TEXT,
    TINY,
    TOOLS,
    WEATHER,
    call,
    everyday,
    lines,
    prompt_of,
    tool,
    write_by_rule,
)

SOUND = ("add milk", call("add_item", item="milk"))


def write(llm, *replies, out=None, **options):
    """The first prompt gets the replies, and the others nothing."""
    first = Writer(**{"schema": TOOLS} | options).prompts[0]
    llm.respond = lambda request: "\n".join(replies) if prompt_of(request) == first else ""
    return sempar.write(out=out, **llm.named, **{"schema": TOOLS, "rounds": 1} | options)


@pytest.mark.parametrize(
    "said, called",
    [
        ("add a dozen Eggs", call("add_item", item="Eggs", count=12)),
        ("add something", call("add_item")),
        ("we are out of pears", call("add_item", item="pear")),
        ("it is dark by the front door", call("set_light", room="hall", on=True)),
        ("remind me on 4 May 2031", call("remind", day="2031-05-04")),
        ("did I add milk?", None),
        ("add tea and jam", [call("add_item", item="tea"), call("add_item", item="jam")]),
    ],
)
def test_a_sound_pair_is_kept(llm, said, called):
    (pair,) = write(llm, lines((said, called)))
    assert (pair.utterance, json.loads(pair.program), pair.written, pair.today) == (said, called, True, None)


@pytest.mark.parametrize(
    "line, reason",
    [
        (lines(("add bread", call("add_item", item="butter"))), "a value is not in the request's words"),
        (lines(("add pineapple", call("add_item", item="pine"))), "a value is not in the request's words"),
        (lines(("add it", call("add_item", item=""))), "a value is not in the request's words"),
        (lines(("add two eggs", call("add_item", item="eggs", count=3))), "a value is not in"),
        (lines(("remind me tomorrow", call("remind", day="2026-03-12"))), "a value is not in"),
        (lines(("attic light on", call("set_light", room="attic"))), "does not fit the schema"),
        (lines(("buy tea", call("buy", item="tea"))), "does not fit the schema"),
        (lines(("add tea", call("add_item", item="tea", shop="tea"))), "does not fit the schema"),
        (lines(("add tea", "add_item(tea)")), "does not fit the schema"),
        (lines(("Add  MILK", call("add_item", item="MILK"))), "is there already"),
        (lines(("add " + "very " * 2000, None)), "too long"),
        (lines(("...", None)), "not in the form"),
        (lines(("half \ud83d", None)), "not in the form"),
        (lines((7, None)), "not in the form"),
        ('{"user": "add tea"}', "not in the form"),
        ('{"user": "add tea", "call": {"name": "add_item", "argu', "not in the form"),
    ],
    ids=range(16),
)
def test_an_unsound_line_loses_only_itself_and_is_counted(llm, caplog, line, reason):
    caplog.set_level(logging.INFO, "sempar")
    pairs = write(llm, lines(SOUND), line, lines(("hello", None)))
    assert [pair.utterance for pair in pairs] == ["add milk", "hello"]
    assert "2 pairs are kept, and 1 dropped" in caplog.text and reason in caplog.text


def test_null_for_an_argument_that_was_not_said_is_left_out(llm):
    (pair,) = write(llm, lines(("add tea", call("add_item", item="tea", count=None))))
    assert json.loads(pair.program) == call("add_item", item="tea")


def test_a_request_with_two_programs_is_dropped_for_good(llm):
    pairs = write(llm, lines(SOUND, ("add milk", None), SOUND, ("hello", None)))
    assert [pair.utterance for pair in pairs] == ["hello"]


def test_lines_are_found_in_whatever_surrounds_them():
    reply = (
        '<think>{"no": 0}</think>Sure!\n```json\n[\n {"a": 1},\n {\n "a": {"b": 2}\n }\n]\n```\n3. {"a": 3}'
    )
    assert list(read_lines(reply)) == [{"a": 1}, {"a": {"b": 2}}, {"a": 3}]
    assert len(list(read_lines("{\n" * 100_000))) == MAX_LINES


@pytest.mark.parametrize(
    "form", ['"a": %d, "b": {"c": 2}}', '{"a": %d,\n"b": {"c": 2}', '"a": %d,\n"b": {"c": 2}']
)
def test_a_line_may_lack_its_outer_braces(form):
    assert list(read_lines(f"{form % 0}\n\n{form % 1}")) == [{"a": n, "b": {"c": 2}} for n in (0, 1)]


def test_a_reply_that_was_cut_off_keeps_its_whole_lines(llm):
    llm.says(completion([f'```json\n{lines(SOUND)}\n{{"user": "add'], "length"))
    assert [pair.utterance for pair in sempar.write(schema=TOOLS, rounds=1, **llm.named)] == ["add milk"]


def test_the_file_has_the_day_where_it_matters_and_each_turns_history(llm, tmp_path):
    turns = [
        {
            "user": "remind me tomorrow",
            "call": call("remind", day="2027-01-01"),
            "assistant": "About the rent?",
        },
        {"user": "yes", "call": call("remind", day="2027-01-01", note="rent"), "assistant": "Done."},
        {"user": "and the other thing", "call": call("remind", note="yoga"), "assistant": "Done."},
        {"user": "thanks", "call": None},
    ]
    today, out = datetime(2026, 12, 31, 8), tmp_path / "pairs.jsonl"
    written = write(llm, json.dumps({"turns": turns}), today=today, out=out)
    first, second = pairs = sempar.load_dataset(out).train
    assert list(pairs) == written and first.written and second.written
    assert (first.today, second.today) == (today, None)
    assert [(x.role, x.content, len(x.calls)) for x in second.request.history] == [
        ("user", "remind me tomorrow", 0),
        ("assistant", "About the rent?", 1),
    ]


def test_listed_values_go_into_written_sentences_and_are_held_out_with_them(llm):
    values = {"argument": "add_item.item", "values": ["milk", "Oat Bars", "tahini", 5]}
    pairs = write(llm, lines(*everyday("add_item")), json.dumps(values))
    assert len(pairs) == 18 and all(pair.written for pair in pairs)
    for pair, value in zip(pairs[16:], ["oat bars", "tahini"], strict=True):
        assert pair.utterance.endswith(f"add {value} to the list")
        assert json.loads(pair.program) == call("add_item", item=value)
    assert len(set(group_wordings(pairs))) == 4
    assert len(set(group_wordings([Example(pair.utterance, pair.program) for pair in pairs]))) == 18


def test_given_pairs_set_the_conventions_and_show_the_gaps(llm):
    given = [("add a pint", call("add_item", item="milk"))]
    pairs = write(llm, lines(given[0], ("two pints", call("add_item", item="milk", count=2))), pairs=given)
    assert [pair.utterance for pair in pairs] == ["two pints"]
    prompt = Writer(schema=TOOLS, pairs=given).prompts[0]
    assert lines(given[0]) in prompt and "use each several times: add_item.count." in prompt


def test_a_plain_schema_gets_pairs_too(llm):
    schema = {"type": "object", "properties": {"dish": TEXT}, "required": ["dish"]}
    (pair,) = write(llm, lines(("one dal", {"dish": "dal"}), ("hi", None), ("soup", {})), schema=schema)
    assert pair.program == '{"dish": "dal"}'


def test_prompts_stay_short_for_many_tools_and_long_enums():
    many = [
        tool(f"tool_{n}", "Do a thing " * 9, place={"enum": [f"p{m}" for m in range(500)]}) for n in range(60)
    ]
    assert max(map(len, Writer(schema=many).prompts)) < 16_000


def test_show_prompt_sends_nothing(run, llm, tools_file, caplog):
    flags = "--about", "a shared flat", "--locale", "de_CH", "--show-prompt"
    status, output, _ = run("write", "--schema", tools_file, *llm.flags, *flags)
    assert status == 0 and not llm.requests and "up to 12 requests" in caplog.text
    assert output.count("The app: a shared flat") == output.count("speak German (Switzerland)") == 10


@pytest.mark.parametrize("budget", [3, 7])
def test_the_budget_holds_and_every_tool_comes_first(llm, budget):
    llm.respond = write_by_rule
    pairs = sempar.write(schema=TOOLS, budget=budget, settings=TINY, **llm.named)
    assert len(llm.requests) == budget
    assert all(any(each["name"] in pair.program for pair in pairs) for each in TOOLS)


def test_the_second_round_asks_for_the_gaps_and_for_what_a_parser_gets_wrong(llm):
    riddles = [(f"word{n} thing{n}", call("set_light", on=n % 2 == 0)) for n in range(30)]

    def respond(request):
        if "got these wrong" in prompt_of(request):
            return lines(("a lesson", None))
        return lines(*riddles) if "near misses" in prompt_of(request) else write_by_rule(request)

    llm.respond = respond
    pairs = sempar.write(schema=TOOLS, settings=TINY, **llm.named)
    gaps, mistakes = sorted(map(prompt_of, llm.requests[10:]), key=lambda each: "got these wrong" in each)
    assert "add_item.count; remind.day" in gaps and '{"user": "word' in mistakes
    assert "a lesson" in [pair.utterance for pair in pairs]


def test_after_a_failure_only_the_missing_replies_are_paid_for(run, llm, tools_file, tmp_path):
    command = "write", "--schema", tools_file, *llm.flags, "--rounds", 1, "--out", "pairs.jsonl"
    llm.respond = lambda x: (
        Reply({"error": "no"}, 402) if "two or three things" in prompt_of(x) else write_by_rule(x)
    )
    status, _, error = run(*command)
    assert status == 2 and "of 10 requests failed" in error and not (tmp_path / "pairs.jsonl").exists()
    llm.respond = write_by_rule
    assert run(*command)[0] == 0 and len(llm.requests) == 11
    status, _, error = run(*command)
    assert status == 2 and "it exists" in error and len(llm.requests) == 11


def test_an_llm_that_writes_nothing_of_use_is_an_error_and_is_asked_again(llm, caplog):
    llm.says("I cannot help with that.")
    for asked in (10, 20):
        with pytest.raises(sempar.SemparError, match="nothing of use"):
            sempar.write(schema=TOOLS, **llm.named)
        assert len(llm.requests) == asked and "I cannot help" in caplog.text


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"schema": None}, "either --schema or --database"),
        ({"budget": 2}, "it takes 3 requests"),
        ({"tools": ["nothing"]}, "no tool is named nothing"),
        ({"locale": "xx"}, "unknown locale"),
        ({"llm": ""}, "name the LLM"),
        ({"out": "pairs.csv"}, r"ends in \.jsonl"),
        ({"pairs": [("hi", "SELECT 1")]}, "none of these pairs fits"),
        ({"budgie": 3}, "no such setting"),
    ],
)
def test_bad_options_are_refused_before_any_request(llm, options, cause):
    with pytest.raises(sempar.SemparError, match=cause):
        sempar.write(**{"schema": TOOLS} | llm.named | options)
    assert not llm.requests


def test_train_needs_only_a_schema_and_keeps_the_users_edits(run, llm, tools_file, tmp_path, caplog):
    llm.respond = write_by_rule
    command = "train", "--schema", tools_file, *llm.flags, "--rounds", 1, "--out", "model", *SET_TINY
    assert run(*command)[0] == 0 and "figures are for pairs that a model wrote" in caplog.text
    assert sempar.load(tmp_path / "model").parse("please add soap to the list")[0].value == call(
        "add_item", item="soap"
    )

    written = tmp_path / "model.written.jsonl"
    written.write_text(edited := written.read_text().replace("tell me a joke", "tell me a story").rstrip())
    tools_file.write_text(json.dumps([*TOOLS, WEATHER]))
    llm.requests.clear()
    assert run(*command)[0] == 0 and written.read_text().startswith(edited + "\n")
    assert all("get_weather" in prompt_of(each) for each in llm.requests) and len(llm.requests) == 6
    assert sempar.load(tmp_path / "model").parse("get the weather in Lima")[0].value["name"] == "get_weather"


@pytest.mark.parametrize("role", ["pairs", "dev"])
def test_real_pairs_alone_give_the_figures(llm, caplog, role):
    llm.respond = write_by_rule
    real = [(f"put {item} down", call("add_item", item=item)) for item in "abcdefghijkl"]
    settings = TINY | {"holdout.lists": 1000, "parser.min_updates": 0}
    model = sempar.train(**{role: real}, schema=TOOLS, **llm.named, writing={"rounds": 1}, settings=settings)
    assert model.held_out.examples == 12 and "a model wrote" not in caplog.text


def test_train_says_what_it_lacks(run, tools_file):
    assert "give pairs to train on, or an --endpoint" in run("train", "--schema", tools_file, "--out", "m")[2]
    assert "are for an LLM" in run("train", "--schema", tools_file, "--about", "x", "--out", "m")[2]
