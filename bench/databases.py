"""The two databases that a relay can have, each new and empty, and what each has used."""

import sqlite3
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from processes import announcing


def new_folder(stack: ExitStack) -> Path:
    return Path(stack.enter_context(TemporaryDirectory()))


class Sqlite:
    name = "SQLite"
    # It runs inside the relay.
    pids = ()

    def __init__(self, stack: ExitStack) -> None:
        self._home = new_folder(stack)
        self.environment = {"STAPLE_HOME": str(self._home)}

    def stored_bytes(self) -> int:
        size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        with closing(sqlite3.connect(self._home / "staple.db")) as database:
            return database.execute(size).fetchone()[0]


class Postgres:
    name = "PostgreSQL"

    def __init__(self, stack: ExitStack) -> None:
        folder = new_folder(stack)
        script = Path(__file__).parent.parent / "scripts/postgres"
        _, self._url = stack.enter_context(announcing([script, folder, "fsync=on"]))
        self.environment = {"STAPLE_DATABASE": self._url}
        self.pids = (int((folder / "data/postmaster.pid").read_text().split()[0]),)

    def stored_bytes(self) -> int:
        size = "SELECT pg_database_size(current_database())"
        return int(subprocess.check_output(["psql", "-XAtc", size, self._url]))


Database = Sqlite | Postgres
