"""What the playground asks of the model. These answers are not part of the public API."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sempar.data.candidates import to_record
from sempar.errors import ProgramError, SemparError
from sempar.generators.pool import utterance_fault
from sempar.grammar import Grammar, Tree
from sempar.model.answers import result_record
from sempar.model.model import Model
from sempar.records import CandidateList
from sempar.rerank.reranker import table_of
from sempar.web.work import Parse, Rerank, require_database

_ROWS_SHOWN = 50
_CELLS_SHOWN = 10_000


@dataclass(frozen=True)
class Explain:
    """The ranked record, with each candidate's `contributions`. A record with no candidates is parsed."""

    model: Model
    threshold = None

    def check(self, listed: CandidateList) -> None:
        (Rerank if listed.candidates else Parse)(self.model).check(listed)

    def answer(self, lists: Sequence[CandidateList]) -> list[str]:
        return [self.present(self._ranked(listed), self.model) for listed in lists]

    def _ranked(self, listed: CandidateList) -> CandidateList:
        return next(self.model.rank_all([listed]) if listed.candidates else self.model.parse_all([listed]))

    def present(self, ranked: CandidateList, /, ranker: Model) -> str:
        record = to_record(ranked)
        for candidate, parts in zip(record["candidates"], _contributions(ranker, ranked), strict=False):
            candidate["contributions"] = parts
        if self.model.sandbox:
            for candidate, failures in zip(record["candidates"], self.model.failures(ranked), strict=True):
                candidate["failures"] = failures
        return json.dumps(record)


@dataclass(frozen=True)
class Inspect:
    """The tree, alignments and answer of a record's one candidate."""

    model: Model

    def check(self, listed: CandidateList) -> None:
        if len(listed) != 1:
            raise SemparError("give exactly one candidate")
        require_database(self.model, listed.database)

    def answer(self, lists: Sequence[CandidateList]) -> list[str]:
        return [json.dumps(self._tree(each) | self._alignments(each) | self._result(each)) for each in lists]

    def _tree(self, listed: CandidateList) -> dict[str, Any]:
        language = self.model.context.language
        try:
            return {"tree": _node(language.grammar, language.parse(listed[0].program))}
        except ProgramError as error:
            return {"fault": str(error)}

    def _alignments(self, listed: CandidateList) -> dict[str, Any]:
        language, program = self.model.context.language, listed[0].program
        if fault := utterance_fault(language, listed.utterance):
            return {"alignments": {}, "unaligned": fault}
        if len(language.read(listed.utterance).words) * len(language.tokens(program)) > _CELLS_SHOWN:
            return {"alignments": {}, "unaligned": "the sentence and the program are too long"}
        alignments = self.model.alignments(listed.utterance, program)
        return {"alignments": {name: each._asdict() for name, each in alignments.items()}}

    def _result(self, listed: CandidateList) -> dict[str, Any]:
        if self.model.context.executor is None:
            return {}
        result = self.model.execute(listed[0].program, database=listed.database)
        if result.failed:
            return result_record(result)
        # As text, since JavaScript would round a large integer.
        rows = result_record(replace(result, answer=result.answer[:_ROWS_SHOWN]))["answer"]
        texts = [[cell if cell is None else str(cell) for cell in _cells(row)] for row in rows]
        return {"rows": texts, "count": len(result.answer)}


def _contributions(model: Model, ranked: CandidateList) -> list[dict[str, float]]:
    """The terms of each `rerank_score`: a column's weight times its value, once outliers are drawn in."""
    names = [name for name in model.weights if ranked and all(name in each.features for each in ranked)]
    columns = {name: [candidate.features[name] for candidate in ranked] for name in names}
    terms = model.metadata.ranking.terms(table_of(model.context.language, [ranked], [columns]))
    return [dict(zip(names, row, strict=True)) for row in terms.tolist()]


def _node(grammar: Grammar, value: Tree | str, field: str = "") -> dict[str, Any]:
    if isinstance(value, str):
        return {"field": field, "token": value}
    fields = zip(grammar.constructors[value.constructor].fields, value.fields, strict=True)
    children = [_node(grammar, child, each.name) for each, values in fields for child in values]
    return {"field": field, "constructor": value.constructor, "children": children}


def _cells(row: Any) -> list[Any]:
    return row if isinstance(row, list) else [row]
