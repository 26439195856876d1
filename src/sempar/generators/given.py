"""Someone else's candidates, which come with the request. This is the generator of `tune`."""

from collections.abc import Sequence

from sempar.generators.generator import Generator, Proposals
from sempar.records import Request


class Given(Generator):
    parses = False

    def propose(self, requests: Sequence[Request], k: int) -> Proposals:
        return [request.candidates for request in requests]
