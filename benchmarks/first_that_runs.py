"""The baseline for SQL lists: the execution accuracy of each list's first candidate that does not fail."""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import sempar
from sempar.data.candidates import read_candidates
from sempar.execution import get_executor


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("candidates")
    arguments.add_argument("database", type=Path)
    given = arguments.parse_args()
    run = get_executor("sql", given.database).run
    lists = [
        replace(each, candidates=tuple(c for c in each if not run(c.program, each.database).failed)[:1])
        for each in read_candidates(given.candidates)
    ]
    figures = sempar.evaluate(lists, language="sql", database=given.database)
    print(json.dumps({"examples": figures.examples, "first_that_runs": figures.first}))


if __name__ == "__main__":
    main()
