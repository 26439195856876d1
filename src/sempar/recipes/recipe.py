"""Recipes: TOML files that say what to train, and how."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import partial, reduce
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, ValidationError, field_validator

from sempar.component import Component, Context
from sempar.data.dataset import BENCHMARKS
from sempar.data.text import read_text
from sempar.errors import SemparError
from sempar.generators import GENERATORS
from sempar.generators.generator import GeneratorOptions
from sempar.generators.options import ParserOptions, PointerParserOptions
from sempar.nn.options import PretrainedOptions
from sempar.nn.pretrained.encoders import BILSTM, MULTILINGUAL, chosen_encoder
from sempar.progress import log
from sempar.rerank.features import FEATURES
from sempar.rerank.features.running import Running
from sempar.rerank.tuning import TuningOptions
from sempar.settings import Settings, explain
from sempar.values.reading import Reader

MAX_POOL = 32
PARSER = "parser"  # the name of the generator that `[parser]` describes

_RECIPES = Path(__file__).parent
_NETWORKS: dict[str, type[Settings]] = {"pointer": PointerParserOptions, "tree": ParserOptions}

Table = dict[str, Any]


class HoldoutOptions(Settings):
    """Where the lists for tuning come from: the dev set, then folds of train until there are `lists`.

    `train_on_dev` adds the dev set to train.
    Without a dev set, `retrain` trains the final parser on all the pairs; otherwise the first fold's stays.
    With `new_kinds`, one more parser goes without some kinds of program, to give the confidence errors.
    With `drills`, harder requests are made from the held-out ones: with new names, as follow-ups, and spoilt.
    An unlabelled utterance becomes a pair if its pick has a confidence of `sure_from`.
    """

    lists: int = Field(default=1, ge=1)
    folds: int = Field(default=5, ge=2, le=100)
    train_on_dev: bool = False
    retrain: bool = True
    new_kinds: bool = False
    drills: bool = False
    sure_from: float = Field(default=0.4, gt=0, le=1)


def _validate_generator(table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    options = GENERATORS[kind := str(table.get("kind", "tree"))].Options
    if not issubclass(options, GeneratorOptions):
        raise GENERATORS.broken(kind, "its Options must be a subclass of Generator.Options")
    return options.model_validate(table | {"kind": kind})


AnyGenerator = Annotated[SerializeAsAny[GeneratorOptions], BeforeValidator(_validate_generator)]


class Recipe(Settings):
    """`parser` and `pool` are generators of any kind.

    `encoder` is `bilstm`, a Hugging Face encoder's name or folder, or `auto` for one that suits the pairs.
    `locale` says how utterances write numbers and dates, as `en_GB` or `de` do.
    """

    encoder: str = Field(default=BILSTM, min_length=1)
    fell_back: bool = Field(default=False, exclude=True)  # on the BiLSTM, since the download failed
    locale: str = "en"
    parser: AnyGenerator | None = None
    pool: Mapping[str, AnyGenerator] = Field(default={}, max_length=MAX_POOL)
    holdout: HoldoutOptions = HoldoutOptions()
    features: Mapping[str, Mapping[str, Any]] = {"score": {}}
    tuning: TuningOptions = TuningOptions()

    @field_validator("pool", "features")
    @classmethod
    def _check_names(cls, tables: Mapping[str, Any]) -> Mapping[str, Any]:
        for name in tables:
            if name == PARSER or not re.fullmatch(r"\w{1,40}", name, re.ASCII):
                raise ValueError(f"{name!r}: a name is up to 40 letters, digits or _, and not {PARSER!r}")
        return tables

    @field_validator("locale")
    @classmethod
    def _check_locale(cls, locale: str) -> str:
        Reader(locale).check()
        return locale

    @property
    def generators(self) -> dict[str, GeneratorOptions]:
        return ({PARSER: self.parser} if self.parser else {}) | dict(self.pool)

    def options(self, feature: str) -> Any:
        try:
            return FEATURES[feature].Options.model_validate(self.features[feature])
        except ValidationError as error:
            raise SemparError(explain(error, "features", feature)) from None

    def keeping(self, features: list[str]) -> Self:
        """With only those features, and their options written out, so that new defaults cannot alter them."""
        kept = {name: self.options(name).model_dump(mode="json") for name in features}
        return self.model_copy(update={"features": kept})

    def check_pretrained(self) -> None:
        for options in [*self.generators.values(), *map(self.options, self.features)]:
            if isinstance(options, PretrainedOptions):
                from sempar.nn.language_models.loading import check_available  # torch

                check_available(options.model)

    def with_encoder_for(self, pairs: Sequence[tuple[str, str]]) -> Self:
        """With `auto` decided and the encoder fetched, or with none if nothing would use it."""
        kinds: list[type[Component]] = [GENERATORS[own.kind] for own in self.generators.values()]
        used = any(kind.encodes for kind in [*kinds, *map(FEATURES.__getitem__, self.features)])
        encoder = chosen_encoder(self.encoder, pairs) if used else BILSTM
        if encoder == MULTILINGUAL and "locale" not in self.model_fields_set:
            log.warning("numbers and dates are read as in English: give a locale, as in --set locale=de")
        return self.model_copy(
            update={"encoder": encoder, "fell_back": used and encoder == BILSTM != self.encoder}
        )

    @property
    def search_margin(self) -> float | None:
        """That of its one generator. Several generators' scores are averaged, so no margin holds for them."""
        own = [x.margin if isinstance(x, PointerParserOptions) else None for x in self.generators.values()]
        return own[0] if len(own) == 1 else None

    @property
    def running(self) -> list[str]:
        """The features that run Python."""
        return [name for name in self.features if issubclass(FEATURES[name], Running)]

    def suited_to(self, context: Context, run_python: bool = False) -> Self:
        """Without the features of other languages, and those that execute where they cannot or may not."""

        def suits(name: str) -> bool:
            kind = FEATURES[name]
            may_run = (context.executor or not kind.executes) and (run_python or name not in self.running)
            return bool(may_run) and context.language.name in (kind.languages or [context.language.name])

        return self.keeping(list(filter(suits, self.features)))


def recipe_names() -> list[str]:
    return sorted(path.stem for path in _RECIPES.glob("*.toml"))


def read_prior(conditions: Sequence[str] = ()) -> dict[str, float]:
    """Reads the default recipe's weights without the rest of it, whose networks are slow to import."""
    return dict(_read("default", conditions=conditions)["tuning"]["prior"])


def load_recipe(
    recipe: str | Path = "default",
    benchmark: str | None = None,
    settings: Mapping[str, Any] | None = None,
    pairs: int = 0,
    conditions: Sequence[str] = (),
) -> Recipe:
    """Loads a packaged recipe or a TOML file, as it is for a `benchmark` and that number of `pairs`.

    `conditions` name the tables under `when` that apply. The `settings`, by dotted keys, come last.
    """
    table = _read(str(recipe), benchmark, pairs, conditions)
    changes = (_nest(key.split("."), value) for key, value in (settings or {}).items())
    try:
        checked = Recipe.model_validate(_expand(_extend(table, reduce(_overlay, changes, {}))))
        return checked.keeping(list(checked.features))
    except ValidationError as error:
        advice = ""
        if (fault := error.errors()[0])["type"] == "extra_forbidden":
            near = suggest_setting(".".join(map(str, fault["loc"])))
            advice = f". Did you mean {near}?" if near else ". `sempar recipe` prints them all"
        raise SemparError(f"recipe {recipe}: {explain(error)}{advice}") from None
    except SemparError as error:
        raise SemparError(f"recipe {recipe}: {error}") from None


def suggest_setting(name: str) -> str | None:
    """Finds the key of the default recipe that has that name, in any table, or is spelt much like it."""
    tables = {key: dict(x) if isinstance(x, Settings) else () for key, x in load_recipe()}
    keys = [each for key, own in tables.items() for each in [f"{key}.{inner}" for inner in own] or [key]]
    return next(
        iter([key for key in keys if key.endswith(f".{name}")] + get_close_matches(name, keys, 1, 0.8)), None
    )


def _nest(keys: list[str], value: Any) -> Any:
    return {keys[0]: _nest(keys[1:], value)} if keys else value


def _expand(table: Table) -> Table:
    """Writes the short forms out. A pool's generators start from the parser's settings."""
    parser = _expand_switches({PARSER: table.get(PARSER, True)}).get(PARSER)
    pool, features = table.get("pool", {}), table.get("features", {"score": True})
    complete = partial(_complete_generator, _take_tables(table, "kinds"))
    if isinstance(pool, dict) and isinstance(features, dict):
        members = _expand_switches(pool).items()
        pool = {name: complete(f"pool.{name}", _inherit(parser, own)) for name, own in members}
        parser = complete(PARSER, parser)
        kinds = [GENERATORS[own["kind"]] for own in (parser, *pool.values()) if isinstance(own, dict)]
        if len(kinds) > 1:
            features.setdefault("pool", True)
            features.setdefault("proposed_by", not all(kind.scores for kind in kinds))
        features = _expand_switches(features)
    return table | {PARSER: parser, "pool": pool, "features": features}


def _complete_generator(starts: Mapping[str, Table], name: str, own: Any) -> Any:
    """Settles a generator's kind, and puts its settings over those that the kind starts with."""
    if not isinstance(own, dict):
        return own
    kind = _named_kind(own) or ("tree" if "recombination" in own else next(iter(starts), "tree"))
    for key in sorted(own.keys() - GENERATORS[kind].Options.model_fields.keys()):
        if owner := next((each for each, options in _NETWORKS.items() if key in options.model_fields), None):
            raise SemparError(
                f"{name}.{key}: the kind {kind} has no such setting, but {owner} has: set {name}.kind={owner}"
            )
    start = next((x for each, x in starts.items() if GENERATORS[each] is GENERATORS[kind]), {})
    return start | own | {"kind": kind}


def _named_kind(table: Any) -> str:
    return str(table.get("kind", "pretrained" if "model" in table else "")) if isinstance(table, dict) else ""


def _inherit(base: Any, changes: Any) -> Any:
    """Puts one generator's settings over another's. One of another class starts afresh."""
    old, new = _named_kind(base), _named_kind(changes)
    if not new or (old and GENERATORS[old] is GENERATORS[new]):
        return _overlay(base, changes)
    if old or not isinstance(base, dict) or (options := GENERATORS[new].Options) not in _NETWORKS.values():
        return changes
    # A table that names no kind serves any network, with the settings that the network has.
    return {key: value for key, value in base.items() if key in options.model_fields} | changes


def _extend(base: Table, changes: Table) -> Table:
    named = PARSER in changes and _named_kind(base.get(PARSER))
    return _overlay(base, changes) | ({PARSER: _inherit(base[PARSER], changes[PARSER])} if named else {})


def _expand_switches(tables: Mapping[str, Any]) -> Table:
    """`true` stands for an empty table, and `false` for none."""
    return {name: {} if on is True else on for name, on in tables.items() if on is not False}


def _read(recipe: str, benchmark: str | None = None, pairs: int = 0, conditions: Sequence[str] = ()) -> Table:
    if not (path := _RECIPES / f"{recipe}.toml" if recipe in recipe_names() else Path(recipe)).is_file():
        raise SemparError(f"{recipe}: no such file, and not a recipe ({', '.join(recipe_names())})")
    table = _read_toml(path)
    sizes, cases = (_take_tables(table, key, f"{recipe}: ") for key in ("from_pairs", "when"))
    if not all(map(str.isdecimal, sizes)):
        raise SemparError(f"{recipe}: `from_pairs` holds tables named by a count, such as [from_pairs.5000]")
    reached = [sizes[count] for count in sorted(sizes, key=int) if pairs >= int(count)]
    table = reduce(_overlay, [*reached, *(cases[name] for name in conditions if name in cases)], table)
    if (base := table.pop("extends", None)) is not None:
        if base not in recipe_names():
            raise SemparError(f"{recipe}: `extends` must name one of {', '.join(recipe_names())}")
        table = _extend(_read(base, benchmark, pairs, conditions), table)
    if benchmark and (adjustments := BENCHMARKS[benchmark].adjustments).is_file():
        table = _overlay(table, _read_toml(adjustments).get(recipe, {}))
    return table


def _take_tables(table: Table, key: str, origin: str = "") -> dict[str, Table]:
    tables = table.pop(key, {})
    if not (isinstance(tables, dict) and all(isinstance(each, dict) for each in tables.values())):
        raise SemparError(f"{origin}`{key}` holds only tables, each written as [{key}.NAME]")
    return tables


def _read_toml(path: Path) -> Table:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SemparError(f"{path}: {error}") from None


def _overlay(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, Mapping)):
        return changes
    return base | {key: _overlay(base.get(key), value) for key, value in changes.items()}
