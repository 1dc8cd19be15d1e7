"""Queries on `items` that need no record type, which search has no time to import."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable

from journal.store.cache import decision_table
from journal.store.cache.database import HAS_OTHER_WORDING


def count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM items").fetchone()[0])


def ids(db: sqlite3.Connection, kind: str) -> list[str]:
    return [id for (id,) in db.execute("SELECT id FROM items WHERE kind = ?", (kind,))]


def ids_naming(db: sqlite3.Connection, projects: Iterable[str]) -> list[str]:
    """Of the items in which one of them occurs anywhere, as in an anchor."""
    query = """SELECT items.id FROM items WHERE EXISTS (
                   SELECT 1 FROM json_each(?) WHERE instr(CAST(body AS TEXT), json_quote(value)))"""
    return [id for (id,) in db.execute(query, (json.dumps([*projects]),))]


def with_moved_decisions(db: sqlite3.Connection) -> list[str]:
    query = """SELECT id FROM items WHERE instr(CAST(body AS TEXT), '"moved":[')"""
    return [id for (id,) in db.execute(query)]


def guarded(db: sqlite3.Connection) -> set[str]:
    """The ids, present and earlier, of the items for which a guard has been drafted."""
    query = "SELECT subject, aliases.id FROM records LEFT JOIN aliases ON alias = subject"
    return {id for row in db.execute(f"{query} WHERE kind = 'guard'") for id in row if id}


def active_texts(db: sqlite3.Connection, kind: str, project: str | None) -> list[tuple[str, str]]:
    """The id and text of each, of exactly this project."""
    query = """SELECT id, json_extract(CAST(body AS TEXT), '$.text') FROM items
               WHERE project IS ? AND kind = ? AND status = 'active'"""
    return db.execute(query, (project, kind)).fetchall()


def memories_json(db: sqlite3.Connection, status: str) -> list[str]:
    query = "SELECT CAST(body AS TEXT) FROM items WHERE status = ? AND kind != 'skill'"
    return [body for (body,) in db.execute(query, (status,))]


def folders(db: sqlite3.Connection) -> dict[str | None, list[str]]:
    """By project, the folders that have memories of their own."""
    if not decision_table.values(db, "folder"):
        return {}
    query = """SELECT DISTINCT project, json_extract(CAST(body AS TEXT), '$.folder') AS folder
               FROM items WHERE status = 'active' AND folder IS NOT NULL ORDER BY folder"""
    found = defaultdict(list)
    for project, folder in db.execute(query):
        found[project].append(folder)
    return found


def withheld_json(db: sqlite3.Connection, invalidated: Iterable[str]) -> list[tuple[str, str]]:
    """The status and JSON of each memory that has, or once had, a wording that is not in force."""
    query = f"""SELECT status, CAST(body AS TEXT) FROM items WHERE kind != 'skill' AND id IN (
                    SELECT id FROM items WHERE {HAS_OTHER_WORDING}
                    UNION ALL SELECT value FROM json_each(?))"""
    return [(status, body) for status, body in db.execute(query, (json.dumps([*invalidated]),))]
