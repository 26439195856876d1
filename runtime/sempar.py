"""Imports sempar-runtime's copy of the source as `sempar`.

Python prefers a package to a module of the same name, so this is unused where sempar is installed too.
"""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

spec = spec_from_file_location("sempar", Path(__file__).with_name("_sempar_runtime") / "__init__.py")
sys.modules["sempar"] = module_from_spec(spec)
spec.loader.exec_module(sys.modules["sempar"])

if __name__ == "__main__":
    import sempar.__main__  # noqa: F401
