"""Compiling a grammar in a process of its own first, since a few lines can take any time or memory.

Terminals that each repeat the last double at every line, and so does Lark's own lexer on some text.
Nothing can stop that from within. What the trial survives is safe to compile again.
"""

import faulthandler
import json
import subprocess
import sys

from sempar.languages.lark_grammar.sources import Sources
from sempar.languages.lark_grammar.syntax import Syntax

COMPILE_SECONDS = 20
COMPILE_BYTES = 2**30

_COMMAND = f"import json, sys; sys.path, *rest = json.load(sys.stdin); import {__name__} as t; t.run(*rest)"


def compile_safely(sources: Sources) -> Syntax:
    request = [list(map(str, sys.path)), COMPILE_SECONDS, sources.main, sources.texts, sources.folder]
    trial = subprocess.run(
        [sys.executable, "-I", "-c", _COMMAND], input=json.dumps(request).encode(), capture_output=True
    )
    if trial.returncode:
        cause = f"Lark cannot compile the grammar within {COMPILE_SECONDS} s and {COMPILE_BYTES // 2**20} MiB"
        raise sources.fault("", cause)
    return Syntax(sources)


def run(seconds: float, main: str, texts: dict[str, str], folder: str | None) -> None:
    faulthandler.dump_traceback_later(seconds, exit=True)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (COMPILE_BYTES, COMPILE_BYTES))
    try:
        Syntax(Sources(main, texts, folder))
    except Exception as error:  # The caller meets any other error too, and reports it.
        sys.exit(isinstance(error, MemoryError))
