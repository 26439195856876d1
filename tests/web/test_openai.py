"""The real client, against a server on loopback."""

import json
from dataclasses import replace

import openai
import pytest

import sempar
from sempar import Candidate, Model
from sempar.generators.generator import Generator, GeneratorOptions


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


LIGHT, TIMER = call("set_light", room="café"), call("set_timer", minutes=5)
PROPOSALS = {"light": [LIGHT, TIMER], "both": [[LIGHT, TIMER]], "joke": [None, TIMER], "plain": [{"a": 1}]}
TOOLS = [{"type": "function", "function": {"name": name}} for name in ("set_light", "set_timer")]


class Scripted(Generator):
    def propose(self, requests, k):
        lists = (PROPOSALS.get(request.utterance, ()) for request in requests)
        return [[Candidate(json.dumps(x), -5.0 * n) for n, x in enumerate(listed)] for listed in lists]


@pytest.fixture(scope="module")
def tuned():
    lists = [
        {
            "utterance": f"light both joke plain {n}",
            "reference": str(n if n % 4 else -1),
            "candidates": [{"program": str(n), "score": 0}, {"program": "{}", "score": -5}],
        }
        for n in range(1, 41)
    ]
    return sempar.tune(lists, language="json", settings={"tuning.penalties": [3], "tuning.folds": 2})


@pytest.fixture
def model(tuned):
    members = {"parser": Scripted(tuned.context, GeneratorOptions(kind="scripted"))}
    return Model(tuned.metadata, tuned.context, tuned.reranker.features, replace(tuned.pool, members=members))


@pytest.fixture
def connect(serve, model):
    def connect(key="any", **options):
        address = serve(model, **options).base_url.join("/v1")
        direct = openai.DefaultHttpxClient(trust_env=False)
        return openai.OpenAI(base_url=str(address), api_key=key, max_retries=0, http_client=direct)

    return connect


def ask(client, text, **options):
    messages = [{"role": "system", "content": "You run a home."}, {"role": "user", "content": text}]
    return client.chat.completions.create(**{"model": "gpt", "messages": messages, "tools": TOOLS} | options)


def called(reply):
    functions = (each.function for each in reply.choices[0].message.tool_calls or ())
    return [call(each.name, **json.loads(each.arguments)) for each in functions]


def test_calls_come_as_tool_calls_and_other_programs_as_content(connect, model):
    client = connect(name="home")
    reply = ask(client, [{"type": "text", "text": "light"}], temperature=0)
    assert called(reply) == [LIGHT] and reply.choices[0].finish_reason == "tool_calls"
    assert reply.model == "home" and reply.confidence == model.parse("light").confidence
    assert called(ask(client, "both")) == [LIGHT, TIMER]
    (choice,) = ask(client, "plain", tools=openai.omit).choices
    assert (choice.message.content, choice.message.refusal, choice.finish_reason) == (
        '{"a": 1}',
        None,
        "stop",
    )
    assert [each.id for each in client.models.list()] == [client.models.retrieve("home").id] == ["home"]


def test_only_what_the_request_allows_is_called(connect):
    client = connect()
    for text, options, cause in [
        ("joke", {}, "no tool fits"),
        ("nothing", {}, "no program"),
        ("light", {"tools": TOOLS[1:]}, "needs set_light"),
        ("both", {"tools": TOOLS[1:]}, "needs set_light"),
        ("light", {"tools": openai.omit}, "needs set_light"),
        ("light", {"tool_choice": "none"}, "needs set_light"),
        ("both", {"parallel_tool_calls": False}, "several calls"),
        ("joke", {"tools": TOOLS[:1], "tool_choice": "required"}, "no tool fits"),
    ]:
        reply = ask(client, text, **options)
        message = reply.choices[0].message
        assert not called(reply) and cause in message.content and cause in message.refusal, options


def test_a_required_call_is_the_best_that_is_allowed(connect):
    client = connect()
    allowed = {"type": "allowed_tools", "allowed_tools": {"mode": "required", "tools": TOOLS[1:]}}
    for text, choice in [("joke", "required"), ("light", TOOLS[1]), ("light", allowed)]:
        assert called(ask(client, text, tool_choice=choice)) == [TIMER]


def test_below_the_threshold_nothing_is_called_until_it_is_corrected(connect, model):
    client = connect(threshold=0.99)
    reply = ask(client, "light")
    assert not called(reply) and "below the threshold of 0.99" in reply.choices[0].message.content
    model.correct("light", TIMER)
    assert called(ask(client, "light")) == [TIMER]


@pytest.mark.parametrize("text", ["both", "plain", "joke"])
def test_a_stream_adds_up_to_the_same_reply(connect, text):
    client = connect()
    whole = ask(client, text)
    request = {"messages": [{"role": "user", "content": text}], "stream_options": {"include_usage": True}}
    with client.chat.completions.stream(model="x", tools=TOOLS, **request) as stream:
        streamed = stream.get_final_completion()
    assert called(streamed) == called(whole) and streamed.usage == whole.usage
    assert streamed.choices[0].message.content == whole.choices[0].message.content
    assert streamed.choices[0].finish_reason == whole.choices[0].finish_reason


def test_a_tools_result_ends_the_turn(connect):
    client, messages = connect(), [{"role": "user", "content": "light"}]
    messages.append(message := ask(client, "light").choices[0].message)
    messages.append({"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "it is on"})
    reply = ask(client, "", messages=messages)
    assert not called(reply) and reply.choices[0].message.content == "it is on"
    assert called(ask(client, "", messages=[*messages, {"role": "user", "content": "both"}])) == [
        LIGHT,
        TIMER,
    ]


def test_errors_have_openais_shape(connect):
    client = connect("sesame", token="sesame")
    with pytest.raises(openai.AuthenticationError) as refused:
        ask(client.with_options(api_key="wrong"), "light")
    assert refused.value.code == "invalid_api_key"
    with pytest.raises(openai.NotFoundError, match="one model"):
        client.models.retrieve("other")
    for text, options, cause in [
        (" ", {}, "empty"),
        ("light", {"messages": []}, "none from the user"),
        ("light", {"n": 2}, "n: "),
        ("light", {"tools": TOOLS[:1], "tool_choice": TOOLS[1]}, "does not list"),
        ([{"type": "image_url", "image_url": {"url": "data:,"}}], {}, "only text"),
    ]:
        with pytest.raises(openai.BadRequestError) as refused:
            ask(client, text, **options)
        assert cause in refused.value.body["message"] and refused.value.type == "invalid_request_error"
