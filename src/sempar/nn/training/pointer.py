"""Training a pointer transducer: first over the frozen encoder, which is cheap, then with its top layers."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count, islice

import numpy as np
from torch import Tensor

from sempar.languages import Language
from sempar.nn.hardware import repeatable
from sempar.nn.options import PointerOptions
from sempar.nn.pointer.anchors import Anchoring
from sempar.nn.pointer.batch import Pair, Sources, Targets
from sempar.nn.pointer.swaps import Sample, swapped
from sempar.nn.pointer.transducer import PointerTransducer
from sempar.nn.pretrained.encoder import PretrainedEncoder
from sempar.nn.run import Run
from sempar.nn.training.bert import top_layers
from sempar.nn.training.loop import Task, fit
from sempar.nn.training.pointer_network import PointerNetwork
from sempar.nn.training.tensors import on, weights_of
from sempar.nn.vocabulary import frequent

_SWAPS_PER_PAIR = 2  # in one epoch
_SIDE_LOSSES = 0.5  # the weight of tagging the words, and of attending to a subtree's first value
_RATE_WHILE_TUNING = 0.3  # of the rest of the network, as a share of its first
_TUNING_EPOCHS = 4  # so that there are checkpoints


def train_pointer(
    language: Language,
    options: PointerOptions,
    encoder: PretrainedEncoder | None,
    samples: Sequence[Sample],
    unknown: Sequence[Sample],
    run: Run,
) -> PointerTransducer:
    """`unknown` has some of the samples again, with words in the place of their slots."""
    anchoring = Anchoring.learn(language, [*samples, *unknown])
    words = frequent((word.lower() for text, _ in samples for word in text.words), options.min_count)
    transducer = PointerTransducer(options, anchoring, words, encoder)
    with repeatable(run.seed_for("start")):
        network = PointerNetwork(options, len(transducer.words), transducer.outputs)
    real = _prepared(transducer, samples)
    unslotted = _prepared(transducer, unknown)
    made = _prepared(
        transducer, swapped(anchoring, samples, options.swaps, random.Random(run.seed_for("swaps")))
    )

    def items(rng: random.Random) -> list[Pair]:
        swaps = rng.sample(made, min(len(made), _SWAPS_PER_PAIR * len(real)))
        return real + swaps + rng.sample(unslotted, len(unslotted) // 2)

    def tuning_items(rng: random.Random) -> list[Pair]:
        shuffled = (rng.sample(own := items(rng), len(own)) for _ in count())
        updates = -(-options.tuning_updates // _TUNING_EPOCHS)
        return list(islice(chain.from_iterable(shuffled), updates * options.batch_size))

    def losses(batch: Sequence[Pair]) -> Tensor:
        memory = network.encode(on(network.device, Sources.of([pair.source for pair in batch])))
        forced = network(memory, on(network.device, Targets.of([pair.target for pair in batch])))
        return -forced.actions.lerp(forced.uniform, options.label_smoothing) - _SIDE_LOSSES * (
            forced.tags + forced.focus
        )

    inputs = (
        language.grammar.text,
        [(text.text, text, tree) for text, tree in samples],
        encoder and encoder.digest,
    )
    task = Task(items, lambda pair: len(pair.target.symbol), losses, inputs)
    transducer.curve = fit(network, task, options, run)
    rest = list(network.parameters())
    if encoder and options.tuning_updates:
        network.top.extend(top_layers(encoder.bert, transducer.top))
        rate = options.learning_rate * _RATE_WHILE_TUNING
        schedule = options.model_copy(
            update={"epochs": _TUNING_EPOCHS, "min_updates": 0, "learning_rate": rate}
        )
        rates = [(rest, 1.0), (list(network.top.parameters()), options.tuning_rate / rate)]
        transducer.curve += fit(
            network, replace(task, items=tuning_items, rates=rates), schedule, run.stage("encoder")
        )
    transducer.load({name: array.astype(np.float16) for name, array in weights_of(network).items()})
    return transducer


def _prepared(transducer: PointerTransducer, samples: Sequence[Sample]) -> list[Pair]:
    read = [transducer.anchoring.mentions(text) for text, _ in samples]
    targets = map(transducer.target, read, (tree for _, tree in samples))
    return list(map(Pair, transducer.sources(read), targets))
