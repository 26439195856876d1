import json
import shutil
from pathlib import Path

import pytest
from lark import Lark

import sempar
from sempar import SemparError
from sempar.errors import ProgramError
from sempar.grammar import Grammar
from sempar.languages import get_language, restore_language
from sempar.languages.lark_grammar import reading, terminals, trial
from sempar.languages.lark_grammar.sources import Sources
from sempar.languages.lark_grammar.syntax import Syntax

FILES = {
    "main.lark": 'start: "say" ESCAPED_STRING | "set" NAME amount\n%import .parts.grammar (amount, NAME)\n'
    "%import common (ESCAPED_STRING, WS)\n%ignore WS\n",
    "parts/grammar.lark": "amount: INT\n%import common.INT\n%import .names.NAME\n",
    "parts/names.lark": "\ufeff// Saved on Windows.\r\nNAME: /[a-z]+/\r\n",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return str(folder / "main.lark")


@pytest.mark.parametrize(
    ("grammar", "place", "cause"),
    [
        ('start: a\n\na: ("x"\n', "main.lark:3", "ends too soon"),
        ('start: a\na "x"\n', "main.lark:2", "unexpected '\"x\"'"),
        ("start: a\na: 'x'\n", "main.lark:2:4", "unexpected"),
        ('// item is next\nstart: "item" a\na: item\n', "main.lark:3", "'item' used but not defined"),
        ('start: A\nA: "a"\nB: "b"\nA: "c"\n', "main.lark:4", "more than once"),
        ('start: A\nA: "a" B\n', "main.lark:2", "not defined: B"),
        ('start: A\n\nA: "a" A\n', "main.lark:3", "Recursion"),
        ("start: A\n\nA: /[a-/\n", "main.lark:3", "unterminated character set"),
        ('start: a\na: ""\n', "main.lark:2", "Empty terminals"),
        ('start: A\nA: "z".."a"\n', "main.lark:2", "a range goes"),
        ('start: A\nA: "a" -> b\n', "main.lark:2", "cannot have an alias"),
        ('start: A\nA: b\nb: "x"\n', "main.lark:2", "aren't allowed inside terminals"),
        ('start: A\n%declare B\nA: B "x"\n', "main.lark:2", "only declared"),
        ("start: A\nA: /a*/\n", "main.lark:2", "can match nothing"),
        ('start: a\na: "x"~3..1\n', "main.lark:2", "Bad Range"),
        ('start: "x" | a\na: "(" a ")"\n', "main.lark:2", "no text matches the rule a"),
        ("start: _INDENT\n%declare _INDENT\n", "main.lark:1", "post-lexer"),
        ("start: A\n%import .gone.A\n", "main.lark:2", "cannot import gone"),
        ("start: INTEGER\n%import common.INTEGER\n", "main.lark:1", "'INTEGER' used but not defined"),
        ("start: a\n%import .main.a\n", "main.lark:2", "in a circle"),
        ("start: A\n%import .broken.A\n", "broken.lark:2", "ends too soon"),
        ("start: b\n%import .other.b\n", "other.lark:2", "used but not defined"),
        ('start: t{"a"}\nt{x}: x | t{t{x}}\n', "main.lark:2", "over 3,000 rules"),
        ("start: " + "(" * 2000 + '"a"' + ")" * 2000, "main.lark", "nests too deeply"),
        ('A: "a"\n', "main.lark", "has no rule"),
        ('start: "a"\n// café\n'.encode("latin-1"), "main.lark:2", "not UTF-8"),
        ("//" * 100_001, "main.lark", "over the limit"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_mistake_is_given_with_its_file_and_line(tmp_path, grammar, place, cause):
    write(tmp_path, {"main.lark": grammar, "broken.lark": '\nA: ("a"\n', "other.lark": "\nb: c\n"})
    with pytest.raises(SemparError) as caught:
        Syntax(Sources("main.lark", {}, str(tmp_path)))
    assert str(caught.value).startswith(f"{tmp_path / place}:")
    assert cause in str(caught.value)


def test_a_missing_grammar_is_named(tmp_path):
    with pytest.raises(SemparError, match=r"My\.lark: no such file"):
        get_language(str(tmp_path / "My.lark"))


def test_a_stored_grammar_reads_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"main.lark": 'start: "a"', "names.lark": 'NAME: "a"'})
    grammar = Grammar("program0 = Program0_0")
    assert restore_language("lark", grammar, {"source": 'start: "a"', "imports": {}}).is_valid("a")
    for statement in ("%import .names.NAME", "%import names.NAME"):
        with pytest.raises(SemparError, match="cannot import names"):
            restore_language("lark", grammar, {"source": f"start: NAME\n{statement}", "imports": {}})
    with pytest.raises(SemparError, match="unknown language"):
        restore_language("main.lark", grammar, {})
    for stored in ({}, {"source": "", "imports": {"a": 1}}, {"source": 'start: "a" | "b"', "imports": {}}):
        with pytest.raises(SemparError, match="damaged"):
            restore_language("lark", grammar, stored)


def test_a_grammar_that_lark_would_never_finish_compiling_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(trial, "COMPILE_SECONDS", 0.5)
    doubling = "".join(f"T{n}: T{n + 1} T{n + 1}\n" for n in range(60))
    with pytest.raises(SemparError, match=r"main\.lark: Lark cannot compile the grammar within"):
        get_language(write(tmp_path, {"main.lark": f'start: T0\n{doubling}T60: "a"'}))


def test_the_derived_grammar_is_the_one_that_stored_models_have():
    stored = """
        program0 = value1
        value1 = Value1_0(object4? f0)
            | Value1_1(array5? f0)
            | escapedstring2
            | Value1_3(signednumber2_token f0)
            | Value1_4
            | Value1_5
        escapedstring2 = ESCAPEDSTRING0_TOKEN(escapedstring0_token* f0)
            | ESCAPEDSTRING1_TOKEN(escapedstring1_token f0)
        separated3 = Separated3_0(escapedstring2 f0, value1 f1)
        object4 = Object4_0(escapedstring2 f0, value1 f1, separated3* f2)
        array5 = Array5_0(value1 f0, value1* f1)
    """
    path = Path(__file__).with_name("grammars") / "json.lark"
    assert get_language(str(path)).grammar.text.split() == stored.split()


@pytest.mark.parametrize(
    ("grammar", "program", "message"),
    [
        ('start: start start | "a"', "a" * 5000, "Lark takes over"),
        ("".join(f"r{n}: r{n + 1} r{n + 1}\n" for n in range(40)) + "r40:", "", "Lark takes over"),
        ("start: SLOW\nSLOW: /(a|aa|a)+(?<!a)$/", "a" * 200, "terminal SLOW takes over"),
    ],
    ids=["cubic", "exponential tree", "backtracking"],
)
def test_parsing_that_would_never_end_is_stopped(monkeypatch, grammar, program, message):
    syntax = Syntax(Sources("main.lark", {"main.lark": grammar}))
    monkeypatch.setattr(reading, "PARSE_SECONDS", 0.1)
    monkeypatch.setattr(terminals, "MATCH_SECONDS", 0.1)
    with pytest.raises(ProgramError, match=message):
        syntax.read(program)


@pytest.mark.parametrize("kind", ["tree", "sequence"])
def test_a_model_copies_new_literals_after_its_grammar_is_gone(tmp_path, toy_settings, kind):
    names = ["".join(letters) for letters in zip("bcdfghjklmnp", "aeiouaeiouae", "zyxwvtsrqpnm", strict=True)]
    pairs = [(f"make {name} equal {7 * n}", f"set {name} {7 * n}") for n, name in enumerate(names)]
    pairs += [(f'tell them "{name} is here"', f'say "{name} is here"') for name in names]
    path = write(tmp_path / "grammar", FILES)
    off = {"features.reconstruction": False, "features.matching": False, "holdout.folds": 2}
    settings = {key: value for key, value in toy_settings.items() if not key.startswith("features")}
    settings |= off | {"parser.kind": kind, "parser.min_count": 3, "parser.batch_size": 4}
    sempar.train(pairs, language=path, recipe="paper", settings=settings).save(tmp_path / "model")
    shutil.rmtree(tmp_path / "grammar")

    model = sempar.load(tmp_path / "model")
    assert json.loads((tmp_path / "model" / "manifest.json").read_text())["language"] == "lark"
    plain = Lark.open(write(tmp_path / "plain", FILES | {"parts/names.lark": "NAME: /[a-z]+/"}))
    for utterance, program in [
        ("make volume equal 9041", "set volume 9041"),
        ("tell them “it’s 5 o’clock, Zoë”", 'say "it’s 5 o’clock, Zoë"'),
    ]:
        programs = model.parse(utterance, k=8, rerank=False).programs
        assert programs[0] == program
        assert all(map(plain.parse, programs))
