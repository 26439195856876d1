"""Plug-ins from a real distribution, whose code is that of docs/extending.md."""

import re
import sys
from pathlib import Path

import pytest

import sempar
from sempar import SemparError, registry
from sempar.grammar import Grammar
from sempar.languages import get_language, restore_language
from sempar.registry import installed
from sempar.rerank.features import FEATURES

get_feature = FEATURES.__getitem__
GUIDE = (Path(__file__).parents[1] / "docs" / "extending.md").read_text()
MODULES = {
    "sempar_shell": re.search(r"```python\n# sempar_shell.py\n(.*?)```", GUIDE, re.S)[1],
    "sempar_nearest": re.search(r"```python\n# sempar_nearest.py\n(.*?)```", GUIDE, re.S)[1],
    "shell_faults": "from sempar.extend import *\nclass Nameless(Text): pass\nclass Part(Language): pass\n",
    "shell_crash": "import a_library_that_is_missing\n",
}
ENTRY_POINTS = """
[sempar.languages]
shell = sempar_shell:Shell
python = shell_crash:Python
crash = shell_crash:Crash
nameless = shell_faults:Nameless
partial = shell_faults:Part
twice = sempar_shell:Shell
[sempar.generators]
nearest = sempar_nearest:Nearest
[sempar.features]
flags = sempar_shell:Flags
score = shell_crash:Score
absent = sempar_shell:Absent
wrong = sempar_shell:Shell
my-flags = sempar_shell:Flags
parser = sempar_shell:Flags
"""


@pytest.fixture
def uninstall(tmp_path):
    """Installs two distributions, and gives the function that removes them."""
    site = tmp_path / "site"
    for name, points in {
        "sempar_shell": ENTRY_POINTS,
        "rival": "[sempar.languages]\ntwice = rival:X",
    }.items():
        (info := site / f"{name}-1.0.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(points)
    for name, code in MODULES.items():
        (site / f"{name}.py").write_text(code)
    patch = pytest.MonkeyPatch()
    patch.syspath_prepend(site)
    installed.cache_clear()
    registry.installed.cache_clear()

    def remove():
        patch.undo()
        installed.cache_clear()
        registry.installed.cache_clear()
        for name in MODULES:
            sys.modules.pop(name, None)

    yield remove
    remove()


def test_a_model_uses_plugins_and_says_when_they_are_gone(uninstall, tmp_path):
    lists = [
        {"utterance": f"list {n}", "reference": f"ls {n}", "candidates": [f"ls -l -a {n}", f"ls  '{n}'"]}
        for n in range(12)
    ]
    recipe = tmp_path / "recipe.toml"
    recipe.write_text("[features.flags]\nmark = '-'\n[tuning]\npenalties = [0.1]\nfolds = 2\n")
    sempar.tune(lists, language="Shell", recipe=recipe).save(tmp_path / "both")
    ranked = sempar.load(tmp_path / "both").rank("list x", ["ls -r x", "ls x"])
    assert [(each.program, each.features["flags"]) for each in ranked] == [("ls x", 0), ("ls -r x", 1)]

    uninstall()
    with pytest.raises(SemparError, match="both: unknown feature 'flags': install the package"):
        sempar.load(tmp_path / "both")
    with pytest.raises(SemparError, match="'shell': the model needs the package"):
        restore_language("shell", get_language("text").grammar, {})


@pytest.mark.parametrize("name", ["parser", "near"])
def test_the_guides_generator_trains_alone_or_beside_a_parser(uninstall, name, toy_pairs, tmp_path):
    recipe = tmp_path / "recipe.toml"
    beside = "[parser]\nepochs = 1\nhidden = 8\n[pool.near]"
    recipe.write_text(f"{'[parser]' if name == 'parser' else beside}\nkind = 'nearest'\nbeam = 2")
    sempar.train(toy_pairs, language="lambda", recipe=recipe).save(tmp_path / "model")
    listed = sempar.load(tmp_path / "model").parse("what's the height of bree")
    assert "( height bree )" in [each.program for each in listed if name in each.proposed_by]


def test_a_feature_cannot_take_the_parsers_name(uninstall, toy_pairs):
    with pytest.raises(SemparError, match="and not 'parser'"):
        sempar.train(toy_pairs, language="lambda", settings={"features.parser": True})


def test_built_in_names_win_and_listing_imports_nothing(uninstall):
    assert get_language("python").is_valid("x = 1")
    assert get_feature("score").__module__ == "sempar.rerank.features.score"
    assert [*FEATURES].count("score") == [*FEATURES].count("flags") == 1
    with pytest.raises(SemparError, match=r"unknown language 'bash': choose from .*shell"):
        get_language("bash")
    assert not sys.modules.keys() & MODULES


@pytest.mark.parametrize(
    ("get", "name", "cause"),
    [
        (get_language, "crash", r"of sempar_shell \(shell_crash:Crash\) is broken: ModuleNotFoundError"),
        (get_language, "nameless", "must set name = 'nameless'"),
        (get_language, "partial", "does not define accepts, asdl"),
        (get_language, "twice", "rival and sempar_shell both provide"),
        (get_feature, "absent", "AttributeError"),
        (get_feature, "wrong", "not a subclass of sempar.extend.Feature"),
        (get_feature, "my-flags", "letters, digits and underscores"),
    ],
)
def test_a_broken_plugin_is_explained(uninstall, get, name, cause):
    with pytest.raises(SemparError, match=cause):
        get(name)


@pytest.mark.parametrize(
    "name", ["sempar_shell:Shell", "sempar_shell.Flags", "sempar_shell", "..sempar_shell"]
)
def test_a_model_cannot_name_an_import_path(uninstall, name):
    with pytest.raises(SemparError, match="unknown language"):
        restore_language(name, Grammar("a = A"), {})
    with pytest.raises(SemparError, match="unknown feature"):
        get_feature(name)
    assert "sempar_shell" not in sys.modules
