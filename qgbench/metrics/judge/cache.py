"""A judge's replies, each saved as it comes, so that no finished call is made again."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from qgbench.base.errors import QGBenchError
from qgbench.io.files import home

_SECONDS_TO_WAIT = 60  # for another process that is writing


class Replies:
    """One judge's replies, by their prompts. Only a digest of the judge and the prompt is kept."""

    def __init__(self, database: sqlite3.Connection, judge: str) -> None:
        self._database = database
        self._judge = judge

    def get(self, prompt: str) -> str | None:
        """Give the saved reply to a prompt, if there is one."""
        query = "SELECT reply FROM replies WHERE digest = ?"
        found = self._database.execute(query, [self._digest(prompt)]).fetchone()
        return str(found[0]) if found else None

    def save(self, prompt: str, reply: str) -> None:
        """Save a reply at once."""
        statement = "INSERT OR REPLACE INTO replies VALUES (?, ?)"
        self._database.execute(statement, [self._digest(prompt), reply])

    def _digest(self, prompt: str) -> bytes:
        return hashlib.sha256(json.dumps([self._judge, prompt]).encode()).digest()


@contextmanager
def saved_replies(judge: str) -> Iterator[Replies]:
    """Open the replies of the judge that this text identifies."""
    path = home() / "judge" / "replies-v1.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        # Each statement commits by itself. One thread at a time uses the connection.
        database = sqlite3.connect(
            path, _SECONDS_TO_WAIT, isolation_level=None, check_same_thread=False
        )
        with closing(database):
            database.execute("CREATE TABLE IF NOT EXISTS replies (digest BLOB PRIMARY KEY, reply)")
            yield Replies(database, judge)
    except sqlite3.Error as error:
        raise QGBenchError(
            f"The judge's saved replies in {path} can't be used: {error}. If the file is damaged, "
            "delete it, and the judge will be asked again."
        ) from None
