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
from sempar.model.model import Model, load
from sempar.progress import log
from sempar.records import CandidateList, Example
from sempar.rerank.feature import Context


def evaluate(
    data: Pairs | Lists,
    model: Model | str | Path | None = None,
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
    if model is not None and not isinstance(model, Model):
        model = load(model, database=database)
    if isinstance(source, Dataset):
        if model is None:
            raise SemparError(f"{source.name or 'pairs'}: pairs need --model to parse them")
        context = _context(model, language or source.language, database or source.database, metric)
        lists, metric = model.parse_all(requests_for(_split(source, split))), metric or source.metric
    elif split:
        raise SemparError("--split is for a benchmark, and these are candidate lists")
    else:
        context = _context(model, language, database, metric)
        lists = model.rank_all(source) if model else lists_of(source, context)
    scorer = get_metric(metric or (model.card.metric if model else default_metric(context)), *context)
    judge = judge_for(scorer, context)

    rows: dict[str, list[np.ndarray]] = {"first": [], "reranked": [], "oracle": []}
    confidences, right, judged = [], [], []
    for listed in lists:
        judged.append(Example(listed.utterance, listed.reference or ""))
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
    if model and (hash_of(judged) in model.card.data.values() or _merged_dev(source, split, model)):
        log.warning("the model was trained or tuned on these examples, so the figures flatter it")
    figures = summarise(
        scorer, {name: np.array(row) for name, row in rows.items() if model or name != "reranked"}
    )
    if not confidences:
        return figures
    return figures.model_copy(update={"confidence": reliability(np.array(confidences), np.array(right))})


def _context(
    model: Model | None, language: str | None, database: str | Path | None, metric: str | None
) -> Context:
    """What the candidates are judged by, which need not be what the model was trained with."""
    if model is None:
        if not language and metric != "bleu":  # BLEU has tokens of its own
            raise SemparError("say what language the programs are in, with --language")
        return context_of(get_language(language or "text"), database)
    if language and language.lower() != model.card.language:
        log.warning("the model is for %s, and is judged as %s", model.card.language, language)
        return context_of(get_language(language), database)
    return context_of(model.context.language, database) if database else model.context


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


def _split(dataset: Dataset, split: str | None) -> tuple[Example, ...]:
    name = split or ("test" if dataset.test else "train")
    if name not in dataset.splits:
        raise SemparError(
            f"{dataset.name or 'pairs'}: it has no {name} split ({', '.join(dataset.splits) or 'empty'})"
        )
    return dataset.splits[name]


def _merged_dev(source: object, split: str | None, model: Model) -> bool:
    """Whether this is a benchmark's train or dev, and the model trained on the two together."""
    if not isinstance(source, Dataset) or split not in ("train", "dev"):
        return False
    return hash_of(source.train + source.dev) == model.card.data.get("train")
