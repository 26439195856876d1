"""Does one kind of work with a model, for each line of standard input, and times it.

It runs in either environment, so it uses only what was public in the earlier release.
"""

import json
import sys
import time

import sempar

work, folder, *database = sys.argv[1:]
model = sempar.load(folder, database=database[0] if database else None)
run = {
    "answer": lambda utterances: [model.parse(utterance) for utterance in utterances],
    "search": lambda utterances: list(model.parse_all(utterances, rerank=False)),
    "rerank": lambda records: list(model.rank_all(records)),
}[work]
for line in sys.stdin:
    inputs = json.loads(line)
    started = time.perf_counter()
    lists = run(inputs)
    seconds = time.perf_counter() - started
    print(json.dumps([seconds, [listed.programs[:1] for listed in lists]]), flush=True)
