"""The pointer parser: where values come from, and that its search and its scores agree."""

import json
import math
import random
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest
import torch

import sempar
from sempar.augment import Corpus
from sempar.augment.swaps import swap_values
from sempar.errors import SemparError
from sempar.languages import get_language
from sempar.languages.analysis import analyse
from sempar.nn.options import PointerOptions
from sempar.nn.pointer.batch import Sources, Targets
from sempar.nn.pointer.decoder import PointerDecoder
from sempar.nn.pointer.transducer import PointerTransducer
from sempar.nn.pretrained import encoders
from sempar.nn.pretrained.encoder import PretrainedEncoder
from sempar.nn.training.bert import top_layers
from sempar.nn.training.pointer_network import PointerNetwork
from sempar.nn.training.tensors import on, weights_of
from sempar.nn.vocabulary import Symbols
from sempar.records import Example
from sempar.values.aligner import anchors, without_anchors
from tests.nn.test_encoder import saved

NAMES = ["Ana", "Ben Ray", "Cy", "Dee-Dee Fox", "eve", "Flo O'Hara", "Gus", "hal jones", "Ida B. Wells", "Jo"]
SMALL = {"parser.hidden": 32, "parser.min_updates": 150, "parser.swaps": 100, "parser.learning_rate": 0.01}
SMALL |= {"holdout.lists": 1, "holdout.retrain": False, "holdout.new_kinds": False}
SMALL |= {"tuning.penalties": [10], "tuning.folds": 2}


def call(name, **arguments):
    return json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)


PAIRS = [
    *((f"please call {name} now", call("call", who=name)) for name in NAMES),
    *((f"tell {name} that I am late", call("text", who=name)) for name in NAMES),
    *((f"a timer for {n} minutes", call("timer", minutes=n)) for n in (2, 5, 7, 10, 12, 20, 25, 40, 45, 50)),
    *((f"wake me at {h} pm", call("alarm", time=f"{h + 12}:00")) for h in range(1, 11)),
]


def learned(pairs, name="json"):
    language = get_language(name).fit([Example(*pair) for pair in pairs])
    corpus = Corpus(language, [Example(*pair) for pair in pairs])
    return corpus.aligner, corpus


def sources_of(aligner, text, program):
    utterance = aligner.language.read(text)
    tree = aligner.language.parse(program)
    anchored = aligner.anchor(aligner.find_names(analyse(aligner.language, text).mentions), tree)
    assert aligner.language.key(aligner.language.unparse(without_anchors(anchored))) == aligner.language.key(
        program
    )
    return [utterance.typed(*each.span) for each in anchors(anchored)]


@pytest.mark.parametrize(
    ("text", "program", "source"),
    [
        ("please call McDonald's  No.5 now", call("call", who="McDonald's  No.5"), "McDonald's  No.5"),
        ("请给张伟打电话", call("call", who="张伟"), "张伟"),
        ("a timer for half an hour", call("timer", minutes=30), "half an hour"),
        ("a timer for twenty-five minutes", call("timer", minutes=25), "twenty-five minutes"),
        ("a timer for 2 hours", call("timer", minutes=120), "2 hours"),
        ("wake me at quarter to seven am", call("alarm", time="06:45"), "quarter to seven am"),
    ],
)
def test_a_new_value_comes_from_one_stretch_of_the_utterance(text, program, source):
    assert sources_of(learned(PAIRS)[0], text, program) == [source]


@pytest.mark.parametrize(
    ("language", "form"), [("json", '{"degrees": %s}'), ("brackets", "freeze(degrees=%s)")]
)
def test_a_negative_number_keeps_its_sign(language, form):
    aligner, _ = learned([(f"set it to {n} degrees", form % n) for n in (1, 2, 3, -18, -0.5)], language)
    assert sources_of(aligner, "set it to -7 degrees", form % -7) == ["-7"]


def test_a_value_of_a_long_enum_is_copied_and_spelt_as_the_enum_has_it():
    towns = [first + last for first in ("Mc", "Bad ", "new_") for last in ("Allen", "Ems", "Ulm")]
    town = {"enum": [*towns, "St Ives", *(f"Town {number}" for number in range(2_000))]}
    tools = [{"name": "go", "parameters": {"properties": {"town": town}, "required": ["town"]}}]
    wordings = ("drive to %s now", "take me to %s", "how far is %s")
    pairs = [(x % each.lower(), call("go", town=each)) for each in towns[1:] for x in wordings]
    model = sempar.train(pairs, schema=tools, settings=SMALL, workers=1)
    for said, meant in [("mcallen", "McAllen"), ("st ives", "St Ives"), ("TOWN 1234", "Town 1234")]:
        assert model.parse(f"drive to {said} now")[0].program == call("go", town=meant)
    assert not any("atlantis" in each.lower() for each in model.parse("drive to Atlantis now").programs)


def test_a_slot_that_keeps_numbers_as_typed_converts_none():
    words = ["one", "two", "three", "4", "5", "six"]
    aligner, _ = learned([(f"rate it {word} stars", call("rate", stars=word)) for word in words])
    assert not aligner.conversions


@pytest.mark.parametrize(("unit", "written"), [("dollars", 0.99), ("cents", 99)])
def test_cents_are_hundredths_unless_the_pairs_count_in_them(unit, written):
    aligner, _ = learned([(f"tip {n} {unit}", call("tip", amount=n)) for n in (5, 20, 35)])
    conversion = next(iter(aligner.conversions.values()))
    mentions = analyse(aligner.language, "tip 99 cents").mentions
    assert next(iter(conversion.values(mentions, (1, 2)))) == str(written)


@pytest.mark.parametrize(("ordinal", "number"), [("fifth", 5), ("twenty-first", 21), ("33rd", 33)])
def test_an_ordinal_fills_a_slot_that_has_only_seen_numbers(ordinal, number):
    floors = {"two": 2, "seven": 7, "twelve": 12}
    aligner, _ = learned([(f"go to floor {word}", call("lift", floor=n)) for word, n in floors.items()])
    assert sources_of(aligner, f"go to the {ordinal} floor", call("lift", floor=number)) == [ordinal]


def test_a_slot_with_few_values_is_a_closed_set_and_a_name_is_not():
    sizes = ["small", "large"] * 10
    pairs = [
        (f"a {s} one for {n}", call("order", size=s.upper(), who=n))
        for s, n in zip(sizes, NAMES, strict=False)
    ]
    aligner, _ = learned(pairs)
    assert list(aligner.tokens) == ["LARGE", "SMALL"]


def test_a_swapped_pair_is_one_that_could_have_been_written():
    aligner, corpus = learned(PAIRS[:5] + PAIRS[15:20])
    made = swap_values(corpus, 50, random.Random(0))
    written = {(pair.utterance, aligner.language.key(pair.program)) for pair in made}
    right = {(text, aligner.language.key(program)) for text, program in PAIRS[5:15]}
    assert written and written <= right


def untrained(aligner, encoder=None, **options):
    """A transducer with random weights, and the torch network that has them too."""
    torch.manual_seed(0)
    transducer = PointerTransducer(PointerOptions(hidden=8, **options), aligner, ["call", "a"], encoder)
    network = PointerNetwork(transducer.options, len(transducer.words), transducer.outputs)
    if transducer.options.tuning_updates:
        network.top.extend(top_layers(encoder.bert, transducer.top))
    for parameter in network.parameters():
        parameter.data += torch.randn_like(parameter) / 10
    network.symbol_bias.data[Symbols.UNKNOWN] = -100  # which training may ask for, but no search writes
    transducer.load(weights_of(network))
    return transducer, network.eval()


@pytest.mark.parametrize("reads_with", ["bilstm", "frozen", "tuned"])
def test_scores_are_the_training_networks_whatever_the_batch(reads_with, tmp_path):
    orders = [
        (f"a {size} one for {name}", call("order", size=size.upper(), who=name))
        for size, name in zip(["small", "large"] * 5, NAMES, strict=True)
    ]
    aligner, corpus = learned(PAIRS + orders)
    saved(tmp_path)
    encoder = None if reads_with == "bilstm" else PretrainedEncoder.load(str(tmp_path))
    transducer, network = untrained(aligner, encoder, tuning_updates=reads_with == "tuned", tuned_layers=1)
    texts = [analyse(aligner.language, pair) for pair in corpus.pairs[::7]]
    given = [tree for _, tree in corpus.samples[::7]]
    searched = transducer.search(texts, 100, 30)
    assert sum(map(len, searched)) > len(texts)
    for found in (searched, transducer.score(texts, [given] * len(texts))):
        for text, own in filter(all, zip(texts, found, strict=True)):
            mentions, trees = aligner.find_names(text.mentions), [each.tree for each in own]
            sources = Sources.of(transducer.sources([mentions]) * len(trees))
            anchored = [aligner.anchor(mentions, tree) for tree in trees]
            targets = Targets.of(list(map(transducer.target, anchored)))
            forced = network(network.encode(on(network.device, sources)), on(network.device, targets))
            odds = [sum(each.odds for each in anchors(tree)) for tree in anchored]
            actions = (forced.actions + torch.tensor(odds)).tolist()
            for scored in (own, transducer.score([text], [trees])[0]):
                assert [each.actions for each in scored] == pytest.approx(actions, 1e-5, 1e-3)
                assert [each.tags for each in scored] == pytest.approx(forced.tags.tolist(), abs=1e-3)


def test_a_search_that_keeps_everything_sums_to_one_and_agrees_with_teacher_forcing():
    pairs = [("go to a b", '"a b"'), ("go c", '"c"'), ("d e", '"d e"')]
    aligner, _ = learned(pairs)
    transducer, _ = untrained(aligner)
    network, text = transducer.network, analyse(aligner.language, "x y z")
    (source,) = transducer.sources([said := aligner.find_names(text.mentions)])
    found = list(PointerDecoder(network, network.encode(source)).search(transducer.limits(said), 50, 10))
    assert sum(math.exp(each.score) for each in found) == pytest.approx(1, abs=1e-4)
    (scored,) = transducer.search([text], 50, 10)
    programs = {json.loads(aligner.language.unparse(each.tree)) for each in scored}
    assert programs == {"x", "y", "z", "x y", "y z", "x y z"}
    (scored,) = transducer.score([text], [[each.tree for each in scored]])
    assert [each.actions for each in scored] == pytest.approx([each.score for each in found], abs=1e-4)


@pytest.fixture(scope="module", params=["bilstm", "folder"])
def model(request, tmp_path_factory):
    settings = SMALL | {"encoder": "bilstm"}
    if request.param == "folder":
        saved(folder := tmp_path_factory.mktemp("encoder"))
        settings = SMALL | {"encoder": str(folder), "parser.tuning_updates": 8, "parser.tuned_layers": 1}
    return sempar.train(PAIRS, settings=settings, workers=1)


@pytest.mark.parametrize(
    ("text", "program"),
    [
        ("please call Zoë van Dam now", call("call", who="Zoë van Dam")),
        ("a timer for thirty minutes", call("timer", minutes=30)),
        ("wake me at 7:30 pm", call("alarm", time="19:30")),
    ],
)
def test_it_parses_values_that_it_has_never_seen(model, text, program):
    assert model.parse(text)[0].program == program


def test_a_margin_drops_only_what_is_far_behind_and_k_brings_it_back_with_the_same_confidence():
    model = sempar.train(PAIRS, settings=SMALL | {"encoder": "bilstm", "parser.margin": 4}, workers=1)
    texts, dropped = ["please call Al Bo now", "a timer for 3 minutes", "wake me at 7 pm"], 0
    for few, all_ten in zip(model.parse_all(texts), model.parse_all(texts, k=10), strict=True):
        floor = max(each.score for each in all_ten) - 4
        assert {*few.programs} == {each.program for each in all_ten if each.score >= floor}
        assert few[0].program == all_ten[0].program
        assert few.confidence == pytest.approx(all_ten.confidence, abs=1e-5)
        dropped += len(all_ten) - len(few)
    assert dropped >= len(texts)


def test_a_model_searches_as_far_as_its_held_out_lists_ask_and_is_tuned_on_lists_like_its_own(tmp_path):
    settings = SMALL | {"encoder": "bilstm", "parser.margin": 30}
    texts, sizes = ["please call Al Bo now", "a timer for 3 minutes", "wake me at 7 pm"], {}
    for prunes in (False, True):
        own = settings | {"tuning.prunes": prunes}
        sempar.train(PAIRS, settings=own, workers=1, checkpoints=tmp_path).save(tmp_path / "model")
        model = sempar.load(tmp_path / "model")
        margin, lists = model.metadata.ranking.search_margin, list(model.parse_all(texts, rerank=False))
        assert 4 <= margin < 30 if prunes else margin is None
        assert all(each[0].score - each[-1].score <= (margin or 30) for each in lists)
        sizes[prunes] = sum(map(len, lists)), model.metadata.ranking.calibration.terms[" programs"]
    assert sizes[True][0] < sizes[False][0]
    assert sizes[True][1] != sizes[False][1]


def test_it_ranks_candidates_for_an_utterance_with_no_words(model):
    ranked = model.rank("", ["{", PAIRS[0][1]])
    assert ranked.programs == [PAIRS[0][1], "{"]
    assert ranked[0].features["account_unmet"] == 0


def test_a_saved_model_needs_nothing_else_and_a_score_does_not_depend_on_the_batch(
    model, tmp_path, monkeypatch
):
    model.save(tmp_path / "model")
    monkeypatch.setattr("sempar.nn.pretrained.encoder.PretrainedEncoder.load", None)
    texts = ["please call Al now", "a timer for 3 minutes and then tell Bo that I am very late"]
    together = list(sempar.load(tmp_path / "model").parse_all(texts))
    for text, listed in zip(texts, together, strict=True):
        alone = model.parse(text)
        assert alone.programs[:3] == listed.programs[:3]
        assert [c.score for c in alone][:3] == pytest.approx([c.score for c in listed][:3], abs=1e-3)
        scores = model.pool.members["parser"].score([listed])[0]
        assert scores == pytest.approx([candidate.score for candidate in listed], abs=1e-3)


def test_answering_and_tuning_need_no_torch(model, tmp_path):
    model.save(tmp_path / "model")
    lists = [
        {"utterance": text, "reference": program, "candidates": [PAIRS[index - 1][1], program]}
        for index, (text, program) in enumerate(PAIRS)
    ]
    code = f"""
import sys
sys.modules.update(torch=None, transformers=None)
import sempar
model = sempar.load({str(tmp_path / "model")!r})
best = model.parse("please call Al now")[0].program
assert model.alignments("please call Al now", best)
model.correct("ring Al", best)
settings = {{"encoder": model.metadata.recipe.encoder, "tuning.cross_fit_from": 10}}
assert "parts_fit" in sempar.tune({lists!r}, language="json", settings=settings).weights
old = sempar.load({str(Path(__file__).parents[1] / "fixtures" / "format-1" / "model")!r})
assert {{"matching", "reconstruction"}} <= old.parse("what is the area of avon")[0].features.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_encoder_that_is_there_and_broken_is_an_error(monkeypatch, tmp_path):
    saved(tmp_path)
    (tmp_path / "tokenizer.json").write_text("{}")
    monkeypatch.setattr(encoders, "ENGLISH", str(tmp_path))
    with pytest.raises(SemparError, match="not usable as an encoder"):
        sempar.train(PAIRS)


def test_an_encoder_that_was_named_must_be_there(tmp_path):
    with pytest.raises(SemparError, match="not usable as an encoder"):
        sempar.train(PAIRS, settings={"encoder": str(tmp_path)})


def test_names_stay_free_text_however_often_they_recur():
    aligner, _ = learned(
        [(f"{verb} {name}", call("call", who=name)) for name in ("Al", "Bo") for verb in "uvwxyz"]
    )
    assert sources_of(aligner, "ring Cy", call("call", who="Cy")) == ["Cy"]


def test_another_locale_does_not_resume_from_the_checkpoints_of_the_first(tmp_path):
    pairs = [(f"zahle {n}.500 Euro", call("pay", sum=1000 * n + 500)) for n in range(1, 13)]
    quick = SMALL | {"encoder": "bilstm", "parser.epochs": 1, "parser.min_updates": 1}

    def curve(locale, checkpoints):
        return sempar.train(
            pairs, settings=quick | {"locale": locale}, checkpoints=checkpoints, workers=1
        ).curves

    curve("en", tmp_path)
    assert curve("de", tmp_path) == curve("de", None)


def test_training_scores_a_source_alike_beside_a_longer_one_however_steep_its_spans():
    aligner, corpus = learned([*PAIRS, ("please " * 40 + PAIRS[0][0], PAIRS[0][1])])
    transducer, network = untrained(aligner)
    network.keys.weight.data *= -20_000
    said = [(aligner.find_names(mentions), tree) for mentions, tree in corpus.samples]

    def score(read):
        sources = Sources.of(transducer.sources([each for each, _ in read]))
        targets = Targets.of([transducer.target(aligner.anchor(*each)) for each in read])
        memory = network.encode(on(network.device, sources))
        return network(memory, on(network.device, targets)).actions.tolist()

    assert score(said) == pytest.approx([score([each])[0] for each in said], rel=1e-3)


def test_a_run_resumes_though_the_clock_has_moved_on(tmp_path):
    pairs = [(f"ring {name} in 20 minutes", call("call", who=name)) for name in NAMES]
    quick = SMALL | {"encoder": "bilstm", "parser.epochs": 1, "parser.min_updates": 1}
    saved = []
    for minute in (0, 1):
        now = datetime(2031, 3, 11, 9, minute)
        sempar.train(pairs, settings=quick, checkpoints=tmp_path, workers=1, today=now)
        saved.append({*tmp_path.glob("*.checkpoint")})
    assert saved[0] and saved[0] == saved[1]
