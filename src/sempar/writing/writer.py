"""`write`: plans the requests within a budget, makes them in rounds, and keeps the sound pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import Field, ValidationError

from sempar.answering.context import open_context
from sempar.answering.pairs import Pairs, to_dataset
from sempar.component import Context
from sempar.errors import SemparError, list_nearest
from sempar.generators.llm.options import LlmOptions
from sempar.installation import require
from sempar.languages import SchemaSource, configured, get_language
from sempar.languages.json.schema import Schema
from sempar.languages.json.turns import name_tools
from sempar.progress import log
from sempar.recipes.recipe import load_recipe
from sempar.records import Example
from sempar.settings import explain
from sempar.values.days import assign_days
from sempar.values.reading import Reader
from sempar.writing.calls import Calls
from sempar.writing.file import add_pairs, check_destination
from sempar.writing.queries import Queries
from sempar.writing.replies import Correspondent
from sempar.writing.sieve import Sieve
from sempar.writing.subject import TODAY, Subject

_LATER = 5  # prompts of the first round for each of the second


class WritingOptions(LlmOptions):
    """`budget` is the most requests. The second of two `rounds` asks for what a trial parser gets wrong."""

    about: str = Field(default="", max_length=4000)
    budget: int = Field(default=100, ge=1, le=1000)
    rounds: int = Field(default=2, ge=1, le=2)
    timeout: float = Field(default=1800, gt=0, le=3600)
    cache: Path | None = Field(default_factory=lambda: platformdirs.user_cache_path("sempar") / "replies")


class Writer:
    """Knows the first round's `prompts` as soon as it is made, and sends nothing until `write` is called."""

    def __init__(
        self,
        *,
        schema: SchemaSource | None = None,
        database: str | Path | None = None,
        pairs: Pairs | None = None,
        tools: Sequence[str] = (),
        briefly: Sequence[str] = (),
        locale: str | None = None,
        today: date | None = None,
        recipe: str | Path = "default",
        settings: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        try:
            self.options = WritingOptions(**options)
        except ValidationError as error:
            raise SemparError(explain(error)) from None
        self._recipe = load_recipe(
            recipe, settings={**(settings or {}), **({"locale": locale} if locale else {})}
        )
        context = _open_context(schema, database, Reader(self._recipe.locale))
        given = to_dataset(() if pairs is None else pairs).train
        valid = [x for x in given if context.analyse(x).program(x.program).is_valid]
        if given and not valid:
            raise SemparError(
                f"{given[0].origin}: none of these pairs fits the {'schema' if schema else 'database'}"
            )
        if unknown := [x for x in tools if database or x not in context.language.schema.tools]:
            near = "" if database else list_nearest(unknown[0], context.language.schema.tools)
            raise SemparError(
                f"no tool is named {unknown[0]}; " + (f"choose from {near}" if near else "leave out --tool")
            )
        known = (
            context,
            assign_days(context.language.reader, valid, today),
            self.options.about,
            today or TODAY,
        )
        self.subject: Subject = (
            Queries(*known, self.options.values) if database else Calls(*known, tools, briefly)
        )
        self.prompts, self._later = self._plan()

    def write(self, out: str | Path | None = None, adds: bool = False) -> list[Example]:
        """Makes the paid requests. If it `adds` to a file that exists, it may find nothing to add."""
        options, subject = self.options, self.subject
        if not (options.endpoint and options.llm):
            raise SemparError(
                "name the LLM, as in --endpoint http://localhost:11434/v1 --llm NAME: there is no default"
            )
        if out is not None:
            check_destination(Path(out), adds)
        if self._later:
            require("torch", "the second round of writing, which --rounds 1 leaves out,")
        correspondent, sieve = Correspondent(options), Sieve(subject.context.language, subject.given)
        log.info("%s", self.describe())
        subject.collect(self.prompts, correspondent.ask, sieve)
        if self._later and sieve.pairs:
            from sempar.writing.mistakes import find_mistakes

            mistakes = find_mistakes(subject.context, self._recipe, sieve.pairs, subject.given)
            if prompts := subject.plan_more(sieve.pairs, mistakes, self._later):
                log.info("a trial parser got %d pairs wrong, so the LLM is asked for more", len(mistakes))
                subject.collect(prompts, correspondent.ask, sieve)
        subject.finish(sieve)
        usage = correspondent.usage
        tokens = f"{usage.prompt_tokens:,} sent and {usage.completion_tokens:,} received"
        log.info(f"tokens: {tokens}; requests: {usage.requests:,}")
        if not sieve.pairs and not adds:
            raise SemparError(f"the LLM wrote nothing of use, so try a more capable one: {sieve.describe()}")
        log.info("%s", sieve.describe())
        if isinstance(subject, Calls) and (gaps := subject.find_gaps(sieve.pairs)):
            log.warning("no pair shows %d parts of the schema: %s", len(gaps), "; ".join(map(str, gaps[:10])))
        if out is None or not sieve.pairs:
            return [replace(pair, origin=f"written[{index}]") for index, pair in enumerate(sieve.pairs)]
        add_pairs(Path(out), sieve.pairs, as_values=isinstance(subject, Calls))
        log.info("the pairs are in %s", out)
        return list(to_dataset(out).train[-len(sieve.pairs) :])

    def describe(self) -> str:
        """Says how many requests it will make."""
        count = (len(self.prompts) + self._later) * self.subject.requests_per_prompt
        return f"this takes up to {count} requests to the LLM, less any whose replies are cached"

    def _plan(self) -> tuple[list[str], int]:
        """Gives the first round's prompts, and the most that the second may have."""
        (essential, rest), each = self.subject.plan(), self.subject.requests_per_prompt
        if (room := self.options.budget // each) < len(essential):
            raise SemparError(
                f"it takes {len(essential) * each} requests to cover everything once: raise --budget"
            )
        has_two = self.options.rounds > 1
        wanted = len(essential) + len(rest)
        later = -(-wanted // _LATER) * has_two
        if wanted + later > room:
            log.warning(
                "the budget leaves some wordings out: the whole plan takes %d requests",
                (wanted + later) * each,
            )
            later = min(room // (_LATER + 1), room - len(essential)) * has_two
        return [*essential, *rest][: room - later], later


def write(*, out: str | Path | None = None, **options: Any) -> list[Example]:
    """Has the `llm` at an `endpoint` write pairs for a `schema` or a `database`, and gives the sound ones.

    `out` is a new file to keep them in. `about` describes the app, and `locale` its users' language. The LLM
    sees some of the `pairs`, and follows their conventions. `tools` names the only ones to write for.
    `budget` is the most requests. With `rounds=1`, no trial parser is trained from `recipe` and `settings`.
    The other options are `today`, and those of `Asker`: `values`, `temperature`, `max_tokens`, `timeout`,
    `retries`, `concurrency`, and `cache`, which is by default a folder in the user's own cache.
    """
    return Writer(**options).write(out)


def write_or_reuse(
    given: Sequence[Example],
    schema: SchemaSource | None,
    database: str | Path | None,
    out: str | Path | None = None,
    **options: Any,
) -> list[Example]:
    """As `write`, but if the file is there, it gives those pairs, and adds only the tools that they lack."""
    if out is None or not Path(out).exists():
        return write(out=out, pairs=given, schema=schema, database=database, **options)
    log.info("the pairs in %s are used again: delete it to have them written afresh", out)
    earlier = list(to_dataset(out).train)
    shown = {name for pair in earlier for name in name_tools(pair.program)}
    if lacking := [name for name in (Schema.read(schema).tools if schema else ()) if name not in shown]:
        options["tools"] = lacking
        writer = Writer(schema=schema, pairs=[*given, *earlier], **options)
        return earlier + writer.write(out, adds=True)
    return earlier


def _open_context(schema: SchemaSource | None, database: str | Path | None, reader: Reader) -> Context:
    if (schema is None) == (not database):
        raise SemparError("say what to write pairs for, with either --schema or --database")
    context = open_context(configured(get_language("sql" if database else "json"), schema, False), database)
    context.language.reader = reader
    if context.executor and context.executor.databases():
        raise SemparError(f"{database}: pairs are written for one database, and this is a folder of them")
    if context.executor and not context.executor.schema():
        raise SemparError("the database has no tables")
    return context
