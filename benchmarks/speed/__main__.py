"""Runs one part of the speed suite, and prints its figures as JSON beside the machine's product rates."""

import argparse
import json

import torch
from threadpoolctl import threadpool_limits

from benchmarks.speed import networks, peer, reranking, scaling
from benchmarks.speed.clock import product_rates

PARTS = {
    "parser": networks.parser,
    "latency": networks.latency,
    "epochs": networks.epochs,
    "peer": peer.compare,
    "rerank": reranking.rerank,
    "start": reranking.start,
    "scaling": scaling.tenfold,
}


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("part", choices=PARTS)
    arguments.add_argument("inputs", nargs="*", help="the part's model folders and files")
    given = arguments.parse_args()
    torch.set_num_threads(1)
    threadpool_limits(1, "blas")
    print(json.dumps({"gflops": product_rates()} | PARTS[given.part](*given.inputs)))


main()
