"""What the agents' files may still tell in an outdated form: noted by folds, until propagation.

It holds ids of items, and topics of other decisions, such as `guard:`.
"""

import sqlite3
from collections.abc import Iterable

from journal.store.cache import database

_KEY = "unpropagated"
UNKNOWN = "unknown:"  # a new cache cannot tell what the files hold


def read(db: sqlite3.Connection) -> list[str]:
    noted = database.get(db, _KEY)
    return [UNKNOWN] if noted is None else noted.split()


def add(db: sqlite3.Connection, names: Iterable[str]) -> None:
    """One that is there already is added again, as a propagation may have read it by now."""
    database.put(db, _KEY, " ".join([*read(db), *names]))


def clear(db: sqlite3.Connection, propagated: list[str]) -> None:
    """Given what `read` said before the propagation began. What is newer stays."""
    if propagated:
        with database.transaction(db):
            if (noted := read(db))[: len(propagated)] == propagated:
                database.put(db, _KEY, " ".join(noted[len(propagated) :]))
