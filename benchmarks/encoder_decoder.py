"""Trains a sequence parser on Geoquery, and prints its dev accuracies and its time per epoch as JSON."""

import argparse
import json
import statistics

import sempar
from sempar.cli.options import settings_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe")
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE", help="changes to the recipe's [parser]")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    settings = settings_of([f"parser.{setting}" for setting in options.settings])
    model = sempar.train("geoquery", recipe=options.recipe, settings=settings, seed=options.seed)
    figures = {
        metric: sempar.evaluate("geoquery", model, split="dev", metric=metric).first
        for metric in ("exact", "token", "execution")
    }
    curve = model.parser.transducer.curve
    seconds = statistics.median(epoch["seconds"] for epoch in curve)
    print(
        json.dumps(figures | {"loss": curve[-1]["loss"], "epochs": len(curve), "seconds_per_epoch": seconds})
    )


if __name__ == "__main__":
    main()
