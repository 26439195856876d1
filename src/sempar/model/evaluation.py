"""Scoring a model on pairs, or candidate lists with or without a model."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from sempar.data.candidates import holds_candidates
from sempar.data.dataset import Dataset
from sempar.errors import SemparError
from sempar.languages import get_language
from sempar.metrics import get_metric
from sempar.metrics.evaluation import Evaluation, reliability, summarise
from sempar.model.assembly import default_metric, hash_of, judge_for
from sempar.model.inputs import Lists, Pairs, context_of, dataset_of, lists_of, requests_for
from sempar.model.model import Model
from sempar.progress import log
from sempar.records import CandidateList, Example


def evaluate(
    data: Pairs | Lists,
    model: Model | None = None,
    *,
    language: str | None = None,
    database: str | Path | None = None,
    split: str | None = None,
    metric: str | None = None,
) -> Evaluation:
    """First, reranked and oracle figures. A benchmark's `split` is test unless another is named.

    A model brings its language, database and metric. An example with no candidate counts as wrong.
    """
    source = _source(data)
    if model and language and language.lower() != model.card.language:
        raise SemparError(f"the model is for {model.card.language}, not {language}")
    if isinstance(source, Dataset):
        if model is None:
            raise SemparError(f"{source.name or 'pairs'}: pairs need --model to parse them")
        metric = metric or source.metric
        lists = model.parse_all(requests_for(_split(source, split, model)))
    elif split:
        raise SemparError("--split is for a benchmark, and these are candidate lists")
    else:
        lists = model.rank_all(source) if model else lists_of(source)
    if model:
        context = context_of(model.context.language, database) if database else model.context
    elif language or metric == "bleu":  # BLEU has tokens of its own
        context = context_of(get_language(language or "text"), database)
    else:
        raise SemparError("say what language the programs are in, with --language")
    scorer = get_metric(metric or (model.card.metric if model else default_metric(context)), *context)
    judge = judge_for(scorer, context)

    rows: dict[str, list[np.ndarray]] = {"first": [], "reranked": [], "oracle": []}
    confidences, right = [], []
    for listed in lists:
        statistics = scorer.statistics(listed)
        given_order = np.argsort(
            [(candidate.index or 0) if model else 0 for candidate in listed] or [0], kind="stable"
        )
        rows["first"].append(statistics[given_order[0]])
        rows["reranked"].append(statistics[0])
        rows["oracle"].append(statistics[given_order[scorer.merit(statistics[given_order]).argmax()]])
        if model and listed.confidence is not None:
            confidences.append(listed.confidence)
            right.append((statistics if judge is scorer else judge.statistics(listed))[0, 0])
    if not rows["first"]:
        raise SemparError(f"{data if isinstance(data, str | Path) else 'data'}: there is nothing to evaluate")
    figures = summarise(
        scorer, {name: np.array(row) for name, row in rows.items() if model or name != "reranked"}
    )
    if not confidences:
        return figures
    return figures.model_copy(update={"confidence": reliability(np.array(confidences), np.array(right))})


def _source(data: Any) -> Dataset | Lists:
    if isinstance(data, Dataset):
        return data
    if isinstance(data, str | Path):
        return data if holds_candidates(data) else dataset_of(data)
    items = list(data)
    listed = items and (isinstance(items[0], CandidateList) or "candidates" in _keys(items[0]))
    return items if listed else dataset_of(items)


def _keys(item: object) -> Iterable[str]:
    return item if isinstance(item, dict) else ()


def _split(dataset: Dataset, split: str | None, model: Model) -> tuple[Example, ...]:
    name = split or ("test" if dataset.test else "train")
    if name not in dataset.splits:
        raise SemparError(
            f"{dataset.name or 'pairs'}: it has no {name} split ({', '.join(dataset.splits) or 'it is empty'})"
        )
    seen = {hash_of(dataset.splits[name]), hash_of(dataset.train + dataset.dev) if name != "test" else None}
    if seen & set(model.card.data.values()):
        log.warning("the model was trained or tuned on these pairs, so these figures flatter it")
    return dataset.splits[name]
