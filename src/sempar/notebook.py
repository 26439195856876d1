"""How results and progress show in a notebook. IPython is imported only where it is already running."""

import sys
import time
from collections.abc import Mapping
from html import escape
from typing import Any

_ROWS_SHOWN, _COLUMNS_SHOWN, _CHARACTERS_SHOWN = 20, 12, 500
_REDRAW_SECONDS = 0.5


def brief(text: str, width: int = 80) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


class Tabular:
    """A result that shows as a table, with its `repr` as the caption."""

    __slots__ = ()

    def to_dicts(self) -> list[dict[str, Any]]:
        """Its rows, as `pandas.DataFrame` and `polars.DataFrame` take them."""
        raise NotImplementedError

    def _repr_html_(self) -> str:
        rows = self.to_dicts()
        names = list(dict.fromkeys(name for row in rows[:_ROWS_SHOWN] for name in row))
        shown = names[:_COLUMNS_SHOWN]
        lines = ["".join(f"<th>{escape(name)}</th>" for name in shown)]
        lines += ["".join(_cell(row.get(name)) for name in shown) for row in rows[:_ROWS_SHOWN]]
        cut = len(rows) > _ROWS_SHOWN or names != shown
        note = f"<p>to_dicts() gives all {len(rows):,} rows and {len(names):,} columns.</p>" if cut else ""
        table = "".join(f"<tr>{line}</tr>" for line in lines)
        # The classes keep Jupyter from reading what stands between two dollar signs as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><code>{escape(repr(self))}</code></p>'
            f"<table>{table}</table>{note}</div>"
        )


def _cell(value: Any) -> str:
    if isinstance(value, str):
        text = escape(brief(value, _CHARACTERS_SHOWN))
        return f'<td style="text-align: left; white-space: pre-wrap">{text}</td>'
    text = "" if value is None else str(round(value, 3) if isinstance(value, float) else value)
    return f"<td>{escape(brief(text, _CHARACTERS_SHOWN))}</td>"


def in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


class Bars:
    """Progress bars in one output that is redrawn. They need no widgets, and last in a saved notebook."""

    def __init__(self) -> None:
        self._counts: dict[str, tuple[int, int]] = {}
        self._output: Any = None
        self._drawn = 0.0

    def show(self, title: str, done: int, total: int) -> None:
        self._counts[title] = done, total
        if self._output is None or time.monotonic() > self._drawn + _REDRAW_SECONDS:
            self.draw()

    def draw(self) -> None:
        if self._output is not None:
            self._output.update(_drawing(self._counts), raw=True)
        elif self._counts:
            display = sys.modules["IPython"].display.display
            self._output = display(_drawing(self._counts), raw=True, display_id=True)
        self._drawn = time.monotonic()


def _drawing(counts: Mapping[str, tuple[int, int]]) -> dict[str, str]:
    lines = {f"{title}: {done:,}/{total:,}": (done, total) for title, (done, total) in counts.items()}
    bars = (f'<progress value="{x}" max="{n}"></progress> {escape(line)}' for line, (x, n) in lines.items())
    return {"text/plain": "\n".join(lines), "text/html": "<br>".join(bars)}
