"""Reranking someone else's lists, and starting the command line."""

import subprocess
import sys
from functools import partial

import numpy as np
from sacrebleu.metrics import BLEU

import sempar
from benchmarks.speed.clock import seconds, threads
from sempar.data.candidates import read_candidates
from sempar.rerank.features.consensus import expected_bleu

_PAIRWISE_LISTS = 50


def command(*arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "sempar", *arguments], check=True, stdout=subprocess.DEVNULL)


def rerank(folder: str, candidates: str) -> dict:
    """Candidates a second, with cold caches: through a loaded model, and by the command, start and all."""
    model, lists = sempar.load(folder), list(read_candidates(candidates))
    count = sum(map(len, lists))
    with threads(2):
        loaded = seconds(lambda: list(model.rank_all(lists)))
    tokens = [[*map(model.context.language.tokens, each.programs)] for each in lists[:_PAIRWISE_LISTS]]
    return {
        "candidates": count,
        "loaded_two_threads": count / loaded,
        "command_two_threads": count / seconds(partial(command, "rerank", folder, candidates)),
        "consensus": _consensus(tokens),
    }


def _consensus(lists: list[list[list[str]]]) -> dict:
    bleu = BLEU(tokenize="none", smooth_method="add-k", effective_order=True)
    texts = [[*map(" ".join, each)] for each in lists]
    ours = seconds(lambda: [expected_bleu(each, np.ones(len(each))) for each in lists], 3)
    theirs = seconds(lambda: [bleu.sentence_score(x, [y]) for each in texts for x in each for y in each])
    count = sum(map(len, lists))
    return {"sempar": count / ours, "sacrebleu": count / theirs}


def start() -> dict:
    return {"help_seconds": seconds(partial(command, "--help"), 11)}
