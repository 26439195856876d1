from contextlib import ExitStack

import pytest

from tests.pages import ROOT, run_page


@pytest.mark.tutorial
@pytest.mark.parametrize("page", sorted((ROOT / "docs").glob("tutorial-*.md")), ids=lambda page: page.stem)
def test_a_tutorial_runs_as_written(page, tmp_path):
    with ExitStack() as stack:
        run_page(page, tmp_path, stack)
