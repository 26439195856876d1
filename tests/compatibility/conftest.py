import sqlite3
from contextlib import closing

import pytest

from tests.compatibility.helpers import FIXTURES


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """The database of the SQL fixtures."""
    path = tmp_path_factory.mktemp("shop") / "shop.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((FIXTURES / "shop.sql").read_text("utf-8"))
    return path
