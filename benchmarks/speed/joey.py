"""JoeyNMT's side of peer.py. It runs in JoeyNMT's own environment, on the job that it reads as JSON."""

import json
import random
import statistics
import sys
import time
from types import SimpleNamespace

import torch
from joeynmt.batch import Batch
from joeynmt.model import build_model
from joeynmt.search import search
from joeynmt.vocabulary import Vocabulary
from torch.nn.utils.rnn import pad_sequence

UNKNOWN, PADDING, START, END = range(4)
SEARCHED_AT_ONCE = 140


def vocabulary(texts: list[list[str]]) -> Vocabulary:
    names = ["unk", "pad", "bos", "eos"]
    special = {f"{name}_token": f"<{name}>" for name in names} | {f"{n}_id": i for i, n in enumerate(names)}
    words = sorted({word for text in texts for word in text})
    return Vocabulary(words, SimpleNamespace(**special, sep_token=None, lang_tags=[]))


def batch_of(sources: list[list[int]], targets: list[list[int]] | None = None) -> Batch:
    def padded(rows: list[list[int]]) -> torch.Tensor:
        return pad_sequence([*map(torch.tensor, rows)], batch_first=True, padding_value=PADDING)

    lengths, places = torch.tensor([*map(len, sources)]), torch.arange(len(sources))
    targets = padded(targets) if targets else None
    batch = Batch(padded(sources), lengths, None, targets, None, places, torch.device("cpu"), PADDING, END)
    batch.sort_by_src_length()
    return batch


def main() -> None:
    job, size = json.load(sys.stdin), lambda pair: len(pair[1])
    torch.set_num_threads(1)
    torch.manual_seed(0)
    words, tokens = map(vocabulary, zip(*job["train"], strict=True))
    shared = {"type": "recurrent", "rnn_type": "lstm", "embeddings": {"embedding_dim": job["embedding"]}}
    decoder = {"hidden_size": job["hidden"], "attention": "luong", "hidden_dropout": 0.3, "dropout": 0.0}
    encoder = {"hidden_size": job["hidden"] // 2, "bidirectional": True, "dropout": 0.0}
    model = build_model({"encoder": shared | encoder, "decoder": shared | decoder}, words, tokens)
    model.loss_function = "crossentropy", 0.0
    optimizer = torch.optim.Adam(model.parameters(), 0.003)

    # Batches of like lengths, made once and outside the clock, which favours the peer.
    pairs = [([*map(words.lookup, x)], [START, *map(tokens.lookup, y), END]) for x, y in job["train"]]
    pairs.sort(key=size)
    batches = [
        batch_of(*zip(*pairs[start : start + job["batch_size"]], strict=True))
        for start in range(0, len(pairs), job["batch_size"])
    ]
    epochs = []
    for epoch in range(job["epochs"]):
        started = time.perf_counter()
        for batch in random.Random(epoch).sample(batches, len(batches)):
            optimizer.zero_grad()
            (model(return_type="loss", **vars(batch))[0] / batch.nseqs).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 5)
            optimizer.step()
        epochs.append(time.perf_counter() - started)

    model.eval()
    texts = sorted(([*map(words.lookup, text)] for text in job["test"]), key=len)
    searches = []
    for _ in range(3):
        started = time.perf_counter()
        for start in range(0, len(texts), SEARCHED_AT_ONCE):
            batch = batch_of(texts[start : start + SEARCHED_AT_ONCE])
            search(model, batch, job["max_actions"], job["beam"], beam_alpha=-1, n_best=job["beam"])
        searches.append(time.perf_counter() - started)
    searched = len(texts) / statistics.median(searches)
    print(json.dumps({"training": len(pairs) / statistics.median(epochs), "search": searched}))


main()
