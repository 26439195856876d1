import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    """The benchmark data. Tests that ask for it are skipped without it."""
    if "SEMPAR_DATA" not in os.environ:
        pytest.skip("SEMPAR_DATA is not set")
    return Path(os.environ["SEMPAR_DATA"]).resolve()
