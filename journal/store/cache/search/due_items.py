"""The items to index again. Triggers note them, so that an earlier release's folds do so too."""

import sqlite3
from collections.abc import Iterable

from journal.store.cache.database import column

_CHANGES = {"INSERT": "new", "UPDATE": "new", "DELETE": "old"}


def read(db: sqlite3.Connection) -> list[str] | None:
    """None if nothing has been noting them."""
    if not column(db, "SELECT 1 FROM sqlite_master WHERE name = 'search_due_items'"):
        return None
    return column(db, "SELECT id FROM search_due_items")


def restart(db: sqlite3.Connection, still_due: Iterable[str]) -> None:
    db.execute("CREATE TABLE IF NOT EXISTS search_due_items (id TEXT PRIMARY KEY) WITHOUT ROWID")
    for change, row in _CHANGES.items():
        db.execute(
            f"""CREATE TRIGGER IF NOT EXISTS search_after_{change} AFTER {change} ON items
                BEGIN INSERT INTO search_due_items VALUES ({row}.id) ON CONFLICT DO NOTHING; END"""
        )
    db.execute("DELETE FROM search_due_items")
    db.executemany("INSERT INTO search_due_items VALUES (?)", ((id,) for id in still_due))
