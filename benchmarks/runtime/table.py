"""Prints the speed page's table of ratios from the recorded result."""

import json
from pathlib import Path

from benchmarks.runtime.environments import RELEASE

# A title, the measurement, its figure, the side that is set against the old, and the ratio aimed at.
_ROWS = [
    ("a reranked answer, median: shop", "answer shop", "median_seconds", "new", 4),
    ("the same: Django", "answer django", "median_seconds", "new", 4),
    ("the same: the shop's new default model", "answer shop", "median_seconds", "default", 2),
    ("start to first answer: shop", "start shop", "seconds", "new", 3),
    ("the same: Django", "start django", "seconds", "new", 3),
    ("the same: the shop's new default model", "start shop", "seconds", "default", 2),
    ("peak memory: shop", "answer shop", "peak_megabytes", "new", 2),
    ("the same: Django", "answer django", "peak_megabytes", "new", 2),
    ("the same: the shop's new default model", "answer shop", "peak_megabytes", "default", None),
    ("search from text to programs, 500 utterances: Django", "search django", "seconds", "new", 2),
    ("the same: CoNaLa", "search conala", "seconds", "new", 2),
    ("reranking TranX's 500 CoNaLa lists, model loaded", "rerank loaded", "seconds", "new", 2.5),
    ("the same by `rerank`, with its start", "rerank command", "seconds", "new", 2.5),
    ("the install, with its libraries", "install", "megabytes", "new", None),
    ("the folder of the shop's default model", "folder shop", "megabytes", "default", None),
]


def table(figures: dict) -> str:
    lines = [f"| | {RELEASE} | now | ratio | by processor time | aim |", "|---|---|---|---|---|---|"]
    for title, name, figure, side, aim in _ROWS:
        old, new = figures[name]["old"], figures[name][side]
        ratio = old[figure] / new[figure]
        processor = (
            f"{old['processor_seconds'] / new['processor_seconds']:.1f}" if "seconds" in figure else ""
        )
        verdict = "" if aim is None else f"{aim}, missed" if ratio < aim else str(aim)
        cells = [title, *(_shown(each[figure], figure) for each in (old, new)), f"{ratio:.1f}"]
        lines.append(f"| {' | '.join([*cells, processor, verdict])} |")
    return "\n".join(lines)


def _shown(value: float, figure: str) -> str:
    if "megabytes" in figure:
        return f"{value:,.0f} MB"
    return f"{1000 * value:.1f} ms" if figure == "median_seconds" else f"{value:.2f} s"


if __name__ == "__main__":
    print(table(json.loads(Path("results/runtime/seed-0.json").read_text())["steps"][0]["output"]))
