"""A stand-in for an LLM's server, on loopback."""

import json
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple


class Reply(NamedTuple):
    body: Any
    status: int = 200
    headers: Mapping[str, str] = {}


def completion(texts: Sequence[str | None], finish_reason: str = "stop") -> Reply:
    choices = [
        {"index": index, "message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
        for index, text in enumerate(texts)
    ]
    return Reply({"choices": choices, "usage": {"prompt_tokens": 100, "completion_tokens": 10 * len(texts)}})


def question_of(request: Mapping[str, Any]) -> str:
    return re.split("^Question: ", request["messages"][0]["content"], flags=re.MULTILINE)[-1]


@contextmanager
def serving(respond: Callable[[dict[str, Any]], Reply]) -> Iterator[str]:
    """Gives the endpoint's URL. `respond` gets each request's body, with its `headers` added."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = Reply({"error": "no such route"}, 404)
            if self.path.partition("?")[0] == "/v1/chat/completions":
                reply = respond(request | {"headers": self.headers})
            content = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
            headers = {"Content-Type": "application/json", "Content-Length": len(content), **reply.headers}
            with suppress(ConnectionError):  # the client gave up waiting
                self.send_response(reply.status)
                for name, value in headers.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

        def log_message(self, *_: Any) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
