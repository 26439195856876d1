"""Picking among CodeGen-16B's samples for HumanEval."""

import json
from dataclasses import replace
from pathlib import Path
from statistics import mean

import typer

import sempar
from sempar.data.candidates import to_line
from sempar.files import write_atomically

app = typer.Typer(help=__doc__, add_completion=False)


@app.callback()
def main() -> None: ...


@app.command()
def label(data: Path, out: Path) -> None:
    """Writes the labelled lists, with the model's own tests and without."""
    lists = list(sempar.label(data / "codegen16b.jsonl", data / "hidden-tests.jsonl", run_python=True))
    out.mkdir(parents=True, exist_ok=True)
    for name, own in {"with-tests": lists, "no-tests": [replace(each, extra={}) for each in lists]}.items():
        write_atomically(out / f"{name}.jsonl", "".join(f"{to_line(each)}\n" for each in own).encode())
    shares = [mean(candidate.extra["correct"] for candidate in each) for each in lists]
    print(json.dumps({"lists": len(lists), "samples": sum(map(len, lists)), "random": 100 * mean(shares)}))


if __name__ == "__main__":
    app()
