"""The client against an endpoint with each fault that real ones have."""

import json
import socket
import threading
import time

import pytest

import sempar
from benchmarks.ask.endpoint import Reply, completion, question_of
from sempar import Asker, SemparError

COUNT = "SELECT count(*) FROM product"
SOON = {"retry-after-ms": "1"}


@pytest.fixture
def ask(llm):
    return lambda **options: sempar.ask("How many products?", language="sql", **llm.named | options)


def test_one_request_gives_all_the_samples_and_their_tokens_are_counted(llm, ask):
    llm.says(f"Here it is:\n```sql\n{COUNT}\n```")
    asked = ask(n=4)
    assert asked.programs == [COUNT] * 4
    assert asked.extra["usage"] == {"requests": 1, "prompt_tokens": 100, "completion_tokens": 40}


@pytest.mark.parametrize("most", [1, 2])
def test_an_endpoint_that_gives_fewer_than_n_is_asked_again(llm, ask, most):
    llm.respond = lambda request: [COUNT] * min(most, request.get("n", 1))
    assert len(ask(n=5)) == 5


@pytest.mark.parametrize("names_it", [True, False])
@pytest.mark.parametrize("refused", ["n", "logprobs", "temperature", "n logprobs temperature"])
def test_a_refused_parameter_is_left_out_from_then_on(llm, refused, names_it):
    def respond(request):
        for name in request.keys() & refused.split():
            return Reply({"error": {"message": f"'{name}' is not supported" if names_it else "Bad"}}, 400)
        return COUNT

    llm.respond = respond
    asker = Asker(language="sql", n=3, **llm.named)
    assert len(asker.ask("one")) == 3
    llm.requests.clear()
    assert len(asker.ask("two")) == 3
    assert all(not request.keys() & refused.split() for request in llm.requests)
    assert llm.requests[0].keys() >= {"n", "logprobs", "temperature"} - {*refused.split()}


def test_max_tokens_takes_its_newer_name_where_that_is_asked_for(llm, ask):
    llm.says(Reply({"error": {"message": "Use 'max_completion_tokens' instead."}}, 400), COUNT)
    assert ask(max_tokens=50) and llm.requests[-1]["max_completion_tokens"] == 50


@pytest.mark.parametrize("status", [429, 500, 502, 503])
def test_a_busy_endpoint_is_tried_again(llm, ask, status):
    llm.says(Reply("busy", status, SOON), Reply("busy", status, SOON), COUNT)
    assert len(ask()) == 5 and len(llm.requests) == 3
    llm.says(Reply("busy", status, SOON))
    with pytest.raises(SemparError, match=f"status {status}: busy"):
        ask(retries=1)


def test_retry_after_is_obeyed(llm, ask, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    llm.says(Reply("slow down", 429, {"Retry-After": "7"}), COUNT)
    assert ask() and 7 in waits


def test_a_reply_that_never_comes_is_an_error(llm, ask):
    done = threading.Event()
    llm.respond = lambda _: done.wait() and COUNT
    with pytest.raises(SemparError, match=r"no reply in 0\.1 s"):
        ask(timeout=0.1, retries=0)
    done.set()


def test_empty_and_cut_off_replies_are_drawn_again(llm, ask):
    cut = completion(["```sql\nSELECT name FROM product", f"```sql\n{COUNT}\n```\nThis query"], "length")
    llm.says([None, "", COUNT], cut, COUNT)
    assert ask(n=3).programs == [COUNT] * 3


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (completion([""]), "replies are empty"),
        (completion([]), "replies are empty"),
        (completion(["<think>First I"], "length"), "cut off"),
        (Reply("<html>Welcome</html>"), "not a chat completion"),
        (Reply({"status": "ok"}), "not chat completions"),
        (Reply({"error": {"message": "no credit"}}), "no credit"),
        (Reply({"error": "no such model"}, 404), "check --llm"),
    ],
)
def test_an_endpoint_that_never_answers_is_not_asked_for_ever(llm, ask, reply, cause):
    llm.says(reply)
    with pytest.raises(SemparError, match=cause):
        ask()
    assert len(llm.requests) <= 12


def test_thoughts_before_the_answer_are_passed_over(llm, ask):
    llm.says(f"<think>Perhaps ```sql\nSELECT 1\n```</think>\n```sql\n{COUNT}\n```")
    assert ask(n=1).programs == [COUNT]


def test_a_redirect_is_not_followed(llm, ask):
    llm.says(Reply("", 307, {"Location": f"{llm.url}/chat/completions"}), COUNT)
    with pytest.raises(SemparError, match="status 307"):
        ask()
    assert len(llm.requests) == 1


def test_an_endpoint_that_is_down_fails_each_question():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        asked = list(Asker(language="sql", endpoint=url, llm="tiny", retries=0).ask_all(["a", "b"]))
    assert ["the connection failed" in each.extra["error"] for each in asked] == [True, True]


def test_the_key_is_sent_and_never_kept_or_shown(llm, ask, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-made-up-for-this-test")
    llm.says(Reply({"error": {"message": f"Incorrect key {key}"}}, 401), f"SELECT '{key}'")
    with pytest.raises(SemparError, match="OPENAI_API_KEY") as refusal:
        ask()
    assert llm.requests[0]["headers"]["Authorization"] == f"Bearer {key}"
    asked = ask(cache=tmp_path / "replies")
    (kept,) = (tmp_path / "replies").iterdir()
    assert key not in str(refusal.value) + json.dumps(asked.programs) + kept.read_text()


def test_there_is_no_default_endpoint(llm, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", llm.url)
    with pytest.raises(SemparError, match="there is no default"):
        sempar.ask("How many?", language="sql", llm="tiny")
    assert not llm.requests


def test_requests_run_side_by_side_within_the_limit_and_keep_their_order(llm):
    running, seen, full = set(), [], threading.Event()

    def respond(request):
        running.add(number := question_of(request))
        seen.append(len(running))
        if len(running) == 3:
            full.set()
        full.wait(30)
        running.remove(number)
        return f"SELECT {number}"

    llm.respond = respond
    asked = Asker(language="sql", concurrency=3, **llm.named).ask_all(map(str, range(20)))
    assert [each[0].program for each in asked] == [f"SELECT {number}" for number in range(20)]
    assert max(seen) == 3
