"""What the playground asks of the model. These answers are not part of the public API."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sempar.answering.model import Model
from sempar.answering.path import Answerer
from sempar.data.candidates import to_record
from sempar.errors import ProgramError, SemparError
from sempar.generators.llm.reply import Reply
from sempar.generators.pool import utterance_fault
from sempar.grammar import Grammar, Tree
from sempar.languages.json.turns import calls_in
from sempar.languages.json.values import read
from sempar.records import CandidateList, Example, Request
from sempar.rerank.reranker import Reranker
from sempar.values.conversation import last_call
from sempar.web.bodies import list_to_rank
from sempar.web.evidence import (
    contributions,
    describe_answer,
    find_fault,
    get_computed_score,
    list_failures,
    meanings,
)
from sempar.web.heat_maps import relabel_as_typed
from sempar.web.pasting import read_paste
from sempar.web.tracing import find_parser, trace_words
from sempar.web.work import require_database

_ROWS_SHOWN = 50
_CELLS_SHOWN = 10_000


def describe(answerer: Answerer, corrects: bool) -> str:
    """Says what the page can offer with this model."""
    model = answerer.model
    language, executor = model.context.language, model.context.executor
    tools = language.schema.tools if language.schema else ()
    about = {
        "language": model.metadata.language,
        "parses": model.pool.parses or bool(answerer.llm),
        "converses": language.converses or bool(answerer.llm),
        "takes_values": executor is None,
        "tools": {name: list(language.schema.properties(name)) for name in tools},
        "databases": (executor and executor.databases()) or None,
        "corrects": corrects,
    }
    return json.dumps(about)


def read_pasted(model: Model, listed: CandidateList) -> CandidateList:
    """Takes the candidates out of the list's `pasted` text. A whole record has its own history."""
    record = listed.request.to_record() | to_record(listed)
    if pasted := str(record.pop("pasted")).strip():
        own = read_paste(pasted, model.context.language)
        record |= ({"history": []} if "utterance" in own else {}) | own
    listed = list_to_rank(record)
    if pasted and not listed.candidates:
        raise SemparError("the pasted text has no candidates")
    if pasted and not listed.utterance.strip():
        raise SemparError("say what the programs should do, or paste a record with an utterance")
    return listed


def explain(answerer: Answerer, ranked: CandidateList, reply: Reply) -> str:
    """Presents an answer as one turn of the page's conversation."""
    reranker = answerer.choose_reranker(reply)
    fields = ("utterance", "confidence", "abstain", "reason", "missing", "is_question", "messages")
    turn = {name: getattr(ranked, name) for name in fields} | {
        "request": ranked.request.to_record(),
        "source": "parser" if ranked.source == "llm" and not reply.samples else ranked.source,
        "llm_error": reply.error,
        "threshold": answerer.acts_from,
        "corrected": ranked.source == "correction",
        "after": _name_topic(ranked.request),
        "candidates": _describe_candidates(answerer.model, reranker, ranked),
        "meanings": meanings(reranker.ranking.weights),
    }
    return json.dumps(turn)


def _describe_candidates(model: Model, reranker: Reranker, ranked: CandidateList) -> list[dict[str, Any]]:
    """Gives each program once, with its number of `copies`. Its `index` is its place as given."""
    copies = defaultdict(list)
    for row, program in enumerate(model.context.analyse_programs(ranked)):
        copies[program.key].append(row)
    given = sorted(copies, key=lambda key: min(ranked[row].index or 0 for row in copies[key]))
    places = {key: place for place, key in enumerate(given)}
    terms, failures = contributions(reranker, ranked), list_failures(model, ranked)
    return [
        {
            "program": ranked[row].program,
            "abridged": _abridge_calls(ranked[row].program),
            "index": places[key],
            "copies": 1 + len(others),
            "score": ranked[row].score,
            "rerank_score": get_computed_score(ranked, row),
            "features": reranker.ranking.drop_borrowed(ranked[row].features),
            "contributions": terms[row],
            "fault": find_fault(model.context, ranked, ranked[row]),
            "failures": failures[row],
        }
        for key, (row, *others) in copies.items()
    ]


def _abridge_calls(program: str) -> str:
    """Writes calls of tools as `tool(argument=value)`, which is quicker to read. Other programs stay."""

    def write(call: dict[str, Any]) -> str:
        arguments = (f"{key}={json.dumps(x, ensure_ascii=False)}" for key, x in call["arguments"].items())
        return f"{call['name']}({', '.join(arguments)})"

    with suppress(ProgramError):
        if (calls := calls_in(value := read(program))) and value in (calls, calls[0]):
            return "\n".join(map(write, calls))
    return program


def inspect(model: Model, listed: CandidateList) -> str:
    """Gives the words, the tree, the alignments and the answer of a record's one candidate."""
    program, language = _get_only_program(model, listed), model.context.language
    shown = _align(model, listed)
    try:
        shown["tree"] = _node(language.grammar, language.parse(program))
    except ProgramError as error:
        shown["fault"] = str(error)
    return json.dumps(shown | describe_answer(model.context, program, listed.database, _ROWS_SHOWN))


def correct(model: Model, listed: CandidateList) -> str:
    """Remembers a record's one candidate, and lists the corrections."""
    with _writing():
        model.correct_all([Example.of(listed.request, _get_only_program(model, listed), "not stored")])
    return list_corrections(model)


def forget(model: Model, listed: CandidateList) -> str:
    """Removes the correction of a record's request, and lists the rest."""
    with _writing():
        model.corrector.discard(listed.request)
    return list_corrections(model)


def list_corrections(model: Model) -> str:
    """Gives each correction, the newest first, with the tool or the words that it holds `after`."""
    return json.dumps(
        [
            {"request": pair.request.to_record(), "program": pair.program, "after": _name_topic(pair.request)}
            for pair in reversed(model.corrections)
        ]
    )


def _name_topic(request: Request) -> str | None:
    said = [f"“{each.content}”" for each in request.history if each.role == "user"]
    return f"a call of {call['name']}" if (call := last_call(request.history)) else said[-1] if said else None


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SemparError(f"the model's folder cannot be written: {error.strerror}") from None


def _get_only_program(model: Model, listed: CandidateList) -> str:
    if len(listed) != 1:
        raise SemparError("give exactly one candidate")
    require_database(model, listed.database)
    return listed[0].program


def _align(model: Model, listed: CandidateList) -> dict[str, Any]:
    analysis, program = model.context.analyse(listed), listed[0].program
    if fault := utterance_fault(model.context.language, listed.request):
        return {"alignments": {}, "unaligned": fault}
    text = analysis.scene.utterance
    if len(text.words) * len(analysis.program(program).tokens) > _CELLS_SHOWN:
        return {"alignments": {}, "unaligned": "the sentence and the program are too long"}
    alignments = model.alignments(listed.utterance, program)
    if (parser := find_parser(model)) and (tree := analysis.program(program).tree):
        alignments["attention"] = parser.transducer.attention(analysis, tree)  # with the conversation
    maps = {name: relabel_as_typed(each, text)._asdict() for name, each in alignments.items()}
    return {"alignments": maps, **trace_words(model, listed)}


def _node(grammar: Grammar, value: Tree | str, field: str = "") -> dict[str, Any]:
    if isinstance(value, str):
        return {"field": field, "token": value}
    fields = zip(grammar.constructors[value.constructor].fields, value.fields, strict=True)
    children = [_node(grammar, child, each.name) for each, values in fields for child in values]
    return {"field": field, "constructor": value.constructor, "children": children}
