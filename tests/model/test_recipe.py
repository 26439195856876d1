import pytest

from sempar import SemparError
from sempar.data.benchmarks import BENCHMARKS
from sempar.model.recipe import load_recipe, recipe_names


@pytest.mark.parametrize("name", recipe_names())
def test_every_packaged_recipe_is_valid_for_every_benchmark(name):
    assert all("score" in load_recipe(name, benchmark).features for benchmark in BENCHMARKS)


def test_a_file_extends_a_recipe_and_settings_come_last(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('extends = "paper"\n[parser]\nhidden = 64\ndropout = 0.1\n', encoding="utf-8-sig")
    recipe = load_recipe(
        path, "geo", {"parser.dropout": 0.2, "features.matching": False, "features.rank": True}
    )
    assert (recipe.parser.beam, recipe.parser.hidden, recipe.parser.dropout) == (5, 64, 0.2)
    assert list(recipe.features) == ["score", "reconstruction", "token_count", "rank"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"parser.hiden": 1}, "parser.hiden: there is no such setting"),
        ({"parser.beam": 0}, "parser.beam: Input should be greater"),
        ({"features.magic": True}, "unknown feature 'magic'"),
        ({"features.matching.negative": "worst"}, "features.matching.negative"),
        ({"features": 3}, "features"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(SemparError, match=message):
        load_recipe("paper", settings=settings)


def test_a_recipe_adapts_to_the_number_of_pairs_but_never_overrules_the_user(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(
        'extends = "default"\nparser.epochs = 7\n'
        "[from_pairs.1000]\nparser.beam = 3\n[from_pairs.200]\nparser.beam = 2\n"
    )
    parsers = [load_recipe(path, pairs=count).parser for count in (199, 200, 100_000)]
    assert [(parser.beam, parser.epochs) for parser in parsers] == [(10, 7), (2, 7), (3, 7)]
    assert parsers[0].batch_size < parsers[2].batch_size
    assert load_recipe(path, settings={"parser.beam": 9}, pairs=100_000).parser.beam == 9
