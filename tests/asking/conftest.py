import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from benchmarks.ask.endpoint import Reply, completion, serving
from tests.cli.test_commands import run  # noqa: F401
from tests.execution.conftest import make, server  # noqa: F401
from tests.web.conftest import serve  # noqa: F401

SHOP = Path(__file__).parents[2] / "examples" / "shop"


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache" / name)


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "shop.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((SHOP / "shop.sql").read_text(encoding="utf-8"))
    return path


class Llm:
    """An endpoint on loopback. `respond` gives a `Reply`, the texts of the choices, or one text for all."""

    def __init__(self):
        self.requests, self.respond, self.url = [], None, ""

    def __call__(self, request):
        self.requests.append(request)
        reply = self.respond(request)
        if isinstance(reply, Reply):
            return reply
        return completion([reply] * request.get("n", 1) if isinstance(reply, str) else reply)

    def says(self, *replies):
        """In turn, and then the last for ever."""
        left = list(replies)
        self.respond = lambda _: left.pop(0) if len(left) > 1 else left[0]

    @property
    def named(self):
        return {"endpoint": self.url, "llm": "tiny"}

    @property
    def flags(self):
        return "--endpoint", self.url, "--llm", "tiny"


@pytest.fixture
def llm():
    with ExitStack() as stack:
        llm = Llm()
        llm.url = stack.enter_context(serving(llm))
        yield llm
