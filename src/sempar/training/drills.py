"""Harder held-out requests, made from the ordinary ones, so that tuning meets the errors that an app will."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from random import Random
from typing import NamedTuple

from sempar.augment import AUGMENTERS, Corpus
from sempar.augment.calls import gather_wordings
from sempar.languages.analysis import analyse
from sempar.records import CandidateList, Example
from sempar.rerank.associations import Associations, list_parts
from sempar.rerank.features.mood import judge_command, weigh_commands
from sempar.rerank.outline import outline_of
from sempar.rerank.tuning import Kind
from sempar.text.questions import find_question
from sempar.training.plan import Split
from sempar.values.substitution import substitute_words

_MOST = 120  # lists of one kind for one split
_TURNS = {"follow_ups": 0.3, "omissions": 0.15, "lists": 0.05}  # for each pair
_WONDERED = 0.5  # the share of the clearest commands that also become questions
_TELLING = 0.4  # how strongly a word must call for a part for that part to be lost with it


class Drills(NamedTuple):
    """`pairs` are made-up turns for the features to learn from. `lists` await candidates, by kind."""

    pairs: Sequence[Example] = ()
    lists: Sequence[tuple[Kind, CandidateList]] = ()


def make_drills(split: Split) -> Drills:
    """Each list keeps the origin of the held-out pair that it was made from."""
    if not split.setup.recipe.holdout.drills or not split.pairs:
        return Drills()
    context, rng = split.setup.context, Random(split.run.seed_for("drills"))
    known = Corpus(context.language, split.pairs[:: 1 + len(split.pairs) // 2000], context.encoder)
    pairs = list(_make_turns(known, rng))
    usable = [pair for pair in split.dev if context.analyse(pair).program(pair.program).tree]
    if not usable or split.new_kinds:
        return Drills(pairs)
    held = Corpus(context.language, rng.sample(usable, min(len(usable), _MOST)), context.encoder, known)
    # A made-up name finds no rows in a database, and so every query with it would count as right.
    renamed = 0 if context.executor else len(held.pairs) // 2
    made: dict[Kind, Iterable[Example]] = {
        Kind.NEW_VALUES: AUGMENTERS["names"](held, renamed, rng),
        Kind.TURNS: _make_turns(held, rng),
        Kind.SPOILT: chain(_spoil(held, known, rng), _wonder(held, known, rng)),
    }
    return Drills(
        pairs,
        [
            (kind, CandidateList.of(replace(x.request), reference=x.program, origin=x.origin))
            for kind, own in made.items()
            for x in own
        ],
    )


def _make_turns(corpus: Corpus, rng: Random) -> Iterator[Example]:
    for name, share in _TURNS.items():
        for pair in AUGMENTERS[name](corpus, int(share * len(corpus.pairs)), rng):
            if analyse(corpus.language, pair).program(pair.program).tree:
                yield pair


def _spoil(held: Corpus, known: Corpus, rng: Random) -> Iterator[Example]:
    """Requests that their programs no longer answer: each is negated, gains a clause or changes its topic."""
    language, wordings = held.language, gather_wordings(held)
    pairs = [(analyse(language, pair), pair.program) for pair in known.pairs]
    associations = Associations.learn(pairs, None)
    strange = held.encoder.words[500:5000] if held.encoder else []
    for pair in held.pairs:
        analysis, (other, program) = analyse(language, pair), rng.choice(pairs)
        text, outline, way = analysis.text, outline_of(analysis, pair.program), rng.random()
        parts = [associations.parts[x] for x in list_parts(analysis, pair.program) if x in associations.parts]
        values, others = (
            [i for i, role in enumerate(each.roles) if role] for each in (outline, outline_of(other, program))
        )
        if pair.request.history or not text.places:
            continue
        if way < 0.15:
            said = rng.choice(wordings["refuse"]).format(value=pair.utterance[0].lower() + pair.utterance[1:])
        elif way < 0.3 and values:
            word = text.typed(values[0], values[0] + 1)
            said = substitute_words(
                text,
                {(values[0], values[0] + 1): rng.choice(wordings["except"]).format(value=word, phrase=word)},
            )
        elif way < 0.55 and others:
            start = max(others[-1] - 1, 0)
            while start in others or other.text.words[start].startswith("<"):
                if not (start := start - 1) > 0:
                    break
            clause = other.text.typed(max(start, 0), others[-1] + 1)
            if clause.casefold().split()[-1] in pair.utterance.casefold():
                continue
            said = f"{pair.utterance.rstrip('.?! ')} {rng.choice(['', *wordings['or']])} {clause}"
        else:
            calls_for = associations.interpret(analysis).calls_for[:, parts]
            calls_for *= [
                [not role and word.isalpha()] for role, word in zip(outline.roles, text.words, strict=False)
            ]
            if not (strange and (telling := [x for x in calls_for.T if x.max() > _TELLING])):
                continue
            words = (rng.choice(telling) > _TELLING).nonzero()[0].tolist()
            said = substitute_words(
                text, {(i, i + 1): "" if n else rng.choice(strange) for n, i in enumerate(words)}
            )
        yield replace(pair, utterance=" ".join(said.split()))


def _wonder(held: Corpus, known: Corpus, rng: Random) -> Iterator[Example]:
    """Questions about commands, which must not carry them out."""
    if not (language := held.language).converses:
        return
    commands, wordings = weigh_commands(known.language, known.pairs), gather_wordings(held)["wonder"]
    for pair in held.pairs:
        said, chance = pair.utterance.rstrip(".?! "), _WONDERED * judge_command(commands, pair.program)
        if (rest := said.partition(" ")[2]) and not pair.request.history and rng.random() < chance:
            asked = rng.choice(wordings).format(value=said[0].lower() + said[1:], rest=rest)
            if find_question(language.read(asked).words, language.reader.locale):
                yield replace(pair, utterance=asked)
