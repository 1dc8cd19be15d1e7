"""Queries on `verdicts`: how each memory's anchors fare in each checkout on this machine."""

import sqlite3
from typing import Any, Literal

from journal.store.cache import database
from journal.text.names import short_id


def stamp(db: sqlite3.Connection) -> str | None:
    """Changes whenever a state does. None until the first check has made the table."""
    return database.get(db, "verdicts")


def replace(db: sqlite3.Connection, rows: list[tuple[str, str, Any, bytes]], only: str) -> None:
    """All, or `only` one item's. A row is a checkout's root, an item, its state and its verdict."""
    db.execute("CREATE TABLE IF NOT EXISTS verdicts (root, item, state, body, UNIQUE (root, item))")
    db.execute("DELETE FROM verdicts WHERE ? IN ('', item)", (only,))
    db.executemany("INSERT INTO verdicts VALUES (?,?,?,?)", rows)
    states = sorted(map(tuple, db.execute("SELECT root, item, state FROM verdicts")))
    database.put(db, "verdicts", short_id(repr(states)))


def by_item(
    db: sqlite3.Connection, root: str, column: Literal["state", "body"], item: str = ""
) -> dict[str, Any]:
    """Where the checkout at `root` has no verdict of its own, the project's main one counts."""
    if not stamp(db):
        return {}
    among = "AND item = :item" if item else ""
    query = f"SELECT item, {column} FROM verdicts WHERE root IN ('', :root) {among} ORDER BY root"
    return dict(db.execute(query, {"root": root, "item": item}).fetchall())


def invalidated_anywhere(db: sqlite3.Connection) -> set[str]:
    query = "SELECT item FROM verdicts WHERE state = 'invalidated'"
    return set(database.column(db, query)) if stamp(db) else set()
