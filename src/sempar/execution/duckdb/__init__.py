"""DuckDB files."""

from pathlib import Path

from sempar.execution.sql.executor import SqlExecutor, require
from sempar.execution.sql.process import Limits


class DuckdbExecutor(SqlExecutor):
    dialect = "duckdb"
    engine = Path(__file__).with_name("connection.py")

    def __init__(self, database: str | Path, limits: Limits | None = None) -> None:
        require("duckdb", "duckdb")
        self.path = Path(database).absolute()
        super().__init__(limits or Limits(memory_bytes=2**30))  # It joins and groups in memory.

    def _place(self, database: str | None) -> str:
        return str(self.path)
