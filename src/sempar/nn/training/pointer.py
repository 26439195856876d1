"""Training a pointer transducer: first over the frozen encoder, which is cheap, then with its top layers."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count, cycle, islice, starmap

import numpy as np
from torch import Tensor

from sempar.grammar import Tree
from sempar.languages import Language
from sempar.nn.hardware import repeatable
from sempar.nn.options import PointerOptions
from sempar.nn.pointer.anchors import Anchoring, Mentions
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

_Read = tuple[Mentions, Tree]

_NAME_DROPOUT, _MAX_UNNAMED = 0.25, 3
_SWAPS_PER_PAIR = 2  # in one epoch
_UNKNOWN_SHARE, _RENAMED_SHARE = 0.5, 0.2  # in one epoch, for each pair with a value; more costs the others
_SIDE_LOSSES = 0.5  # the weight of tagging the words, and of attending to a subtree's first value
_RATE_WHILE_TUNING = 0.3  # of the rest of the network, as a share of its first
_TUNING_EPOCHS = 4  # so that there are checkpoints


def train_pointer(
    language: Language,
    options: PointerOptions,
    encoder: PretrainedEncoder | None,
    samples: Sequence[Sample],
    unknown: Sequence[Sample],
    renamed: Sequence[Sample],
    run: Run,
) -> PointerTransducer:
    """`unknown` has some of the samples again, with words for their slots. In `renamed` those are made up."""
    anchoring = Anchoring.learn(language, samples, unknown)
    words = frequent((word.lower() for text, _ in samples for word in text.words), options.min_count)
    transducer = PointerTransducer(options, anchoring, words, encoder)
    with repeatable(run.seed_for("start")):
        network = PointerNetwork(options, len(transducer.words), transducer.outputs)
    draws = random.Random(run.seed_for("swaps"))
    read = [(anchoring.mentions(text), tree) for text, tree in samples]
    real = _prepared(transducer, read)
    unslotted, named = (
        _prepared(
            transducer, [(anchoring.mentions(text)._replace(is_loose=True), tree) for text, tree in own]
        )
        for own in (unknown, renamed)
    )
    swaps = swapped(anchoring, samples, options.swaps, draws)
    made = _prepared(transducer, [(anchoring.mentions(text), tree) for text, tree in swaps])
    made += _prepared(transducer, _unnamed(read, options.swaps - len(made) // 2, draws))

    def items(rng: random.Random) -> list[Pair]:
        swaps = rng.sample(made, min(len(made), _SWAPS_PER_PAIR * len(real)))
        plain = rng.sample(unslotted, int(_UNKNOWN_SHARE * len(unslotted)))
        return real + swaps + plain + rng.sample(named, min(len(named), int(_RENAMED_SHARE * len(unslotted))))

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
        language.reader,
        anchoring.store(),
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


def _unnamed(read: Sequence[_Read], count: int, rng: random.Random) -> list[_Read]:
    """Pairs again, as if some values of closed sets were called by other names.

    A parser that could always point at such a value writes it over and over where it cannot.
    """
    made = {}
    for index, (mentions, tree) in islice(cycle(enumerate(read)), min(count, _MAX_UNNAMED * len(read))):
        named = {token: spans for token, spans in mentions.named.items() if rng.random() > _NAME_DROPOUT}
        if len(named) < len(mentions.named):
            made[index, *named] = mentions._replace(named=named), tree
    return list(made.values())


def _prepared(transducer: PointerTransducer, read: Sequence[_Read]) -> list[Pair]:
    sources = transducer.sources([mentions for mentions, _ in read])
    return list(map(Pair, sources, starmap(transducer.target, read)))
