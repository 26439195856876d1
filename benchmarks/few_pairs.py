"""A model's exact match on a file of pairs, and what its confidence is worth there and on another topic."""

import argparse
import json
from statistics import fmean

import sempar

SURE, OFF_TOPIC = 0.8, 0.7


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("pairs")
    parser.add_argument("--off-topic", help="pairs whose utterances the model should not answer")
    options = parser.parse_args()
    model, pairs = sempar.load(options.model), sempar.load_dataset(options.pairs).train
    key = model.context.language.key
    shares: dict[str, list[bool]] = {
        name: [] for name in ("first", "reranked", "oracle", "sure", "sure_and_right")
    }
    for pair, listed in zip(pairs, model.parse_all(pair.utterance for pair in pairs), strict=True):
        right = [candidate.index for candidate in listed if key(candidate.program) == key(pair.program)]
        picked, sure = bool(right) and listed[0].index in right, (listed.confidence or 0) >= SURE
        for own, holds in zip(
            shares.values(), (0 in right, picked, bool(right), sure, sure and picked), strict=True
        ):
            own.append(holds)
    if options.off_topic:
        others = (pair.utterance for pair in sempar.load_dataset(options.off_topic).train)
        shares["off_topic_answered"] = [
            not each.abstain for each in model.parse_all(others, threshold=OFF_TOPIC)
        ]
    print(json.dumps({"examples": len(pairs)} | {name: 100 * fmean(own) for name, own in shares.items()}))


if __name__ == "__main__":
    main()
