"""Prints every number in the named results, as the mean and standard deviation over their seeds."""

import json
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

RESULTS = Path(__file__).parents[1] / "results"


def numbers(value: object, name: str = "") -> Iterator[tuple[str, float]]:
    if isinstance(value, int | float):
        yield name, value
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from numbers(inner, f"{name}.{key}".lstrip("."))


def main() -> None:
    for name in sys.argv[1:] or sorted(path.name for path in RESULTS.iterdir()):
        columns: dict[str, list[float]] = {}
        for path in sorted((RESULTS / name).glob("seed-*.json")):
            for key, value in numbers(json.loads(path.read_text())["steps"]):
                columns.setdefault(key, []).append(value)
        for key, values in columns.items():
            spread = f" ± {statistics.stdev(values):.2f} ({len(values)} seeds)" if len(values) > 1 else ""
            print(f"{name} {key}: {statistics.mean(values):.2f}{spread}")


if __name__ == "__main__":
    main()
