"""ChatGPT's and DAIL-SQL's samples for Spider, replayed through `ask`."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchmarks.ask.endpoint import completion, serving
from sempar import Asker, CandidateList, Model
from sempar.answering.built_in import describe_untuned
from sempar.answering.context import open_context
from sempar.benchmarks.datasets import data_folder
from sempar.data.candidates import read_candidates
from sempar.languages import get_language
from sempar.rerank.ranking import Ranking

SYSTEMS = ("chatgpt", "dailsql")
DATABASES = data_folder() / "spider" / "databases"


def lists_of(system: str) -> list[CandidateList]:
    return list(read_candidates(data_folder() / "spider" / "candidates" / f"{system}.jsonl"))


def replayed(lists: Sequence[CandidateList], ranking: Ranking) -> Iterator[CandidateList]:
    """The endpoint gives each recorded sample once, and then empty replies. So nothing is ever repaired."""
    left = deque[str]()

    def respond(request: dict) -> object:
        return completion([left.popleft() if left else "" for _ in range(request.get("n", 1))])

    with serving(respond) as url:
        context = open_context(get_language("sql"), DATABASES)
        model = Model.restore(describe_untuned(context, ranking=ranking), context, {})
        asker = Asker(endpoint=url, llm="replay", model=model, n=max(map(len, lists)))
        for listed in lists:
            left.clear()
            left.extend(listed.programs)
            yield from asker.ask_all([replace(listed, candidates=())])
