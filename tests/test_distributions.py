"""sempar-runtime is sempar with fewer libraries."""

import sys
import tomllib

import pytest

import sempar
from sempar.installation import LEFT_OUT, naming_what_is_missing
from tests.pages import ROOT

WHOLE, RUNTIME = (
    tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]
    for folder in (ROOT, ROOT / "runtime")
)


def test_the_runtime_has_the_same_version_and_libraries_but_for_those_left_out():
    whole = {*WHOLE["dependencies"], *WHOLE["optional-dependencies"]["serve"]}
    assert set(RUNTIME["dependencies"]) == {
        each for each in whole if not each.startswith((*LEFT_OUT, "huggingface_hub"))
    }
    for extra, libraries in RUNTIME["optional-dependencies"].items():
        assert libraries == WHOLE["optional-dependencies"][extra]
    assert (RUNTIME["version"], RUNTIME["requires-python"]) == (WHOLE["version"], WHOLE["requires-python"])


def test_training_without_torch_says_what_to_install(monkeypatch, toy_pairs):
    train = sempar.train
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(sempar.SemparError, match=r"training needs torch.*pip install sempar"):
        train(toy_pairs, language="lambda")


def test_any_other_missing_module_is_left_as_the_bug_that_it_is():
    with pytest.raises(ModuleNotFoundError), naming_what_is_missing("this"):
        import sempar.no_such_module  # noqa: F401
