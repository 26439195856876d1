import os
import shutil
import socket
import sqlite3
import subprocess
from contextlib import closing
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import duckdb
import psycopg
import pytest


class Server(NamedTuple):
    """A PostgreSQL on loopback. It may read and write in `folder`."""

    folder: Path
    port: int
    password: str = "hunter2"

    def url(self, database="postgres"):
        return f"postgresql://boss:{self.password}@127.0.0.1:{self.port}/{database}"

    def command(self, *arguments):
        user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
        subprocess.run(arguments, cwd=self.folder, user=user, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -F -c timezone=Asia/Tokyo -c autovacuum=off"
        self.command("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        self.command("pg_ctl", "stop", "-D", "data", "-m", "fast")


@pytest.fixture(scope="session")
def server():
    if not shutil.which("initdb"):
        pytest.skip("PostgreSQL's initdb is not on the PATH")
    with TemporaryDirectory() as folder:
        with socket.create_server(("127.0.0.1", 0)) as free:
            server = Server(Path(folder), free.getsockname()[1])
        (server.folder / "password").write_text(server.password)
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
        access = ["-U", "boss", "-A", "scram-sha-256", "--pwfile", "password"]
        server.command("initdb", "data", *access, "-E", "UTF8", "--no-locale", "--no-sync")
        server.start()
        yield server
        server.stop()


class Database(NamedTuple):
    engine: str
    place: str

    def write(self, script):
        if self.engine == "sqlite":
            with closing(sqlite3.connect(self.place)) as connection:
                connection.executescript(script)
        elif self.engine == "postgres":
            with psycopg.connect(self.place, autocommit=True) as connection:
                connection.execute(script)
        else:
            with duckdb.connect(self.place) as connection:
                connection.execute(script)


@pytest.fixture(scope="session")
def make(request, tmp_path_factory):
    """Makes a new database on an engine, from a script."""
    names = map("database_{}".format, count())

    def make(engine, script):
        name = next(names)
        if engine == "postgres":
            server = request.getfixturevalue("server")
            Database(engine, server.url()).write(f"CREATE DATABASE {name}")
            database = Database(engine, server.url(name))
        else:
            database = Database(engine, str(tmp_path_factory.mktemp(name) / f"{name}.{engine}"))
        database.write(script)
        return database

    return make
