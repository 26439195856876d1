"""Training a transducer: its vocabularies, then its network."""

import math
import random
from collections.abc import Callable, Sequence

from sempar.grammar import Kind, TransitionSystem, Tree
from sempar.languages import Language, Utterance
from sempar.nn.batch import Pair
from sempar.nn.hardware import repeatable
from sempar.nn.options import NetworkOptions
from sempar.nn.run import Run
from sempar.nn.training.loop import Task, fit
from sempar.nn.transducer import Transducer
from sempar.nn.vocabulary import frequent

Sample = tuple[Utterance, tuple[Tree, ...]]
"""An input and the trees to give for it, one after another. Only recombination makes more than one."""


def train_transducer(
    language: Language,
    options: NetworkOptions,
    samples: Sequence[Sample],
    run: Run,
    dev: Sequence[Sample] = (),
    extra: Callable[[random.Random], Sequence[Sample]] = lambda _: (),
) -> Transducer:
    """With `dev`, keeps the epoch of lowest perplexity. `extra` makes more samples for each epoch."""
    system = TransitionSystem(language.grammar)
    actions = (step.action for _, trees in samples for tree in trees for step in system.steps(tree))
    tokens = frequent((value for kind, value in actions if kind is Kind.TOKEN), options.min_count)
    seen = [word.lower() for text, _ in samples for word in text.words]
    made = [word.lower() for text, _ in extra(random.Random(0)) for word in text.words]
    # Repeating a rare name does not make it frequent, but words that only `extra` has must be known.
    new = set(made).difference(seen)
    words = frequent(seen + [word for word in made if word in new], options.min_count)
    with repeatable(run.seed_for("start")):
        transducer = Transducer(language, options, words, tokens)
    pairs, dev_pairs = ([transducer.pair(*sample) for sample in part] for part in (samples, dev))

    def perplexity() -> float:
        mean = -sum(transducer.score_pairs(dev_pairs)) / sum(pair.steps for pair in dev_pairs)
        return math.exp(min(mean, 700))  # more would overflow

    task = Task[Pair](
        items=lambda rng: pairs + [transducer.pair(*sample) for sample in extra(rng)],
        length=lambda pair: pair.steps,
        losses=lambda batch: -transducer.log_probabilities(batch, options.label_smoothing),
        inputs=(language.grammar.text, samples, dev),
        dev_error=perplexity if dev else None,
    )
    transducer.curve = fit(transducer.network, task, options, run)
    return transducer
