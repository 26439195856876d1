import os
from pathlib import Path

import pytest
from hypothesis import settings

import sempar
from sempar.execution.python import Limits, Sandbox

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    """The benchmark data. Tests that ask for it are skipped without it."""
    if "SEMPAR_DATA" not in os.environ:
        pytest.skip("SEMPAR_DATA is not set")
    return Path(os.environ["SEMPAR_DATA"]).resolve()


@pytest.fixture(scope="session")
def sandbox(tmp_path_factory):
    """Also keeps runs out of the user's cache. Without a sandbox, the test is skipped."""
    with pytest.MonkeyPatch.context() as patch:
        path = tmp_path_factory.mktemp("runs") / "runs.sqlite"
        patch.setattr("sempar.execution.python.cache.cache_path", lambda: path)
        try:
            made = Sandbox(Limits(seconds=0.2, megabytes=512))
        except sempar.SemparError as error:
            pytest.skip(str(error))
        yield made


@pytest.fixture(scope="session")
def toy_pairs():
    """Questions about places and their lambda-calculus forms, simple enough to learn in seconds."""
    pairs = []
    for place in ["avon", "bree", "cole", "dale", "eden", "fife", "glen", "holt", "iona", "jura"]:
        for measure in ["area", "height", "population"]:
            pairs.append((f"what is the {measure} of {place}", f"( {measure} {place} )"))
        for kind in ["lake", "road"]:
            things = f"( and ( {kind} $0 ) ( in $0 {place} ) )"
            pairs.append((f"list every {kind} in {place}", f"( lambda $0 e {things} )"))
            pairs.append((f"count each {kind} in {place}", f"( count $0 {things} )"))
    return pairs


@pytest.fixture(scope="session")
def toy_settings():
    """The `paper` recipe, shrunk."""
    network = {"embedding": 16, "hidden": 32, "min_updates": 0, "batch_size": 8, "learning_rate": 0.01}
    settings = {"parser.beam": 4, "parser.max_actions": 30, "parser.min_count": 8, "tuning.penalties": [3]}
    for part, epochs in {"parser": 20, "features.reconstruction": 5, "features.matching": 3}.items():
        settings |= {f"{part}.{key}": value for key, value in (network | {"epochs": epochs}).items()}
    return settings | {"parser.dropout": 0.1, "parser.source_dropout": 0.0, "tuning.folds": 2}


@pytest.fixture(scope="session")
def toy_model(toy_pairs, toy_settings):
    return sempar.train(toy_pairs, language="lambda", recipe="paper", settings=toy_settings)


@pytest.fixture(scope="session")
def toy_folder(toy_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy") / "model"
    toy_model.save(folder)
    return folder
