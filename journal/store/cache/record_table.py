"""Queries on `records`, which holds every record of every kind. `views.records` decodes them."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from journal.base import clock
from journal.store.cache.database import LISTED, column
from journal.store.records import (
    Piece,
    Record,
    Spend,
    Turn,
    Unreadable,
    decode,
    encode,
    kind_of,
    record_id,
)

_BY_OWN_CLOCK = "kind IN ('piece', 'decision', 'spend')"  # `device` and `time` are the writer's


def ids(db: sqlite3.Connection) -> set[str]:
    return set(column(db, "SELECT id FROM records"))


def has(db: sqlite3.Connection, id: str) -> bool:
    return bool(column(db, "SELECT id FROM records WHERE id = ?", id))


def ids_holding(
    db: sqlite3.Connection, kinds: list[type[Record]], texts: list[str], since: str = "~"
) -> list[str]:
    """Of the records whose JSON holds one of the texts, or whose time is `since` or later."""
    holds = "".join(" OR instr(CAST(body AS TEXT), ?)" for _ in texts)
    query = f"SELECT id FROM records WHERE kind IN {LISTED} AND (time >= ?{holds})"
    return column(db, query, json.dumps(list(map(kind_of, kinds))), since, *texts)


def last_of_runs(db: sqlite3.Connection) -> dict[str, str]:
    """For each run that has not been undone, the id of its latest result."""
    query = "SELECT run, id, max(time) FROM results GROUP BY run"
    return {run: id for run, id, _ in db.execute(query)}


def last_subjects(db: sqlite3.Connection, kind: type[Record], limit: int) -> list[str]:
    query = "SELECT subject FROM records WHERE kind = ? ORDER BY time DESC LIMIT ?"
    return column(db, query, kind_of(kind), limit)


def subjects_by_id(db: sqlite3.Connection, kind: type[Record], prefix: str) -> list[str]:
    query = "SELECT subject FROM records WHERE +kind = ? AND id BETWEEN ? AND ?"
    return column(db, query, kind_of(kind), prefix, prefix + "\U0010ffff")


def count(db: sqlite3.Connection, kind: type[Record]) -> int:
    return int(column(db, "SELECT count(*) FROM records WHERE kind = ?", kind_of(kind))[0])


def counts_by_project(db: sqlite3.Connection) -> dict[str | None, int]:
    """Of the records that bring or take turns and instruction files. A purge has no project."""
    query = """SELECT project, count(*) FROM records
               WHERE kind IN ('piece', 'snapshot', 'purge') GROUP BY project"""
    return dict(db.execute(query).fetchall())


def fields(db: sqlite3.Connection, id: str) -> dict[str, Any]:
    return dict(json.loads(column(db, "SELECT body FROM records WHERE id = ?", id)[0]))


def all_but_purges(db: sqlite3.Connection) -> list[tuple[str, str, bytes]]:
    """The id, kind and body of each."""
    return db.execute("SELECT id, kind, body FROM records WHERE kind != 'purge'").fetchall()


def mentions_item(db: sqlite3.Connection, id: str) -> bool:
    query = "SELECT id FROM records WHERE kind IN ('result', 'decision') AND instr(body, ?) LIMIT 1"
    return bool(column(db, query, f'"id":"{id}"'.encode()))


def places(db: sqlite3.Connection) -> list[tuple[str, str]]:
    """Each project with each path that its records name."""
    query = """SELECT DISTINCT project, coalesce(json_extract(CAST(body AS TEXT), '$.path'), '')
               FROM records WHERE project IS NOT NULL"""
    return [(project, path) for project, path in db.execute(query)]


def count_projects(db: sqlite3.Connection, session: str) -> int:
    query = "SELECT count(DISTINCT project) FROM records WHERE session = ? AND +kind = 'piece'"
    return int(column(db, query, session)[0])


def subjects(db: sqlite3.Connection, kind: type[Record], projects: list[str]) -> list[str]:
    query = """SELECT subject FROM records
               WHERE kind = ? AND project IN (SELECT value FROM json_each(?))"""
    return column(db, query, kind_of(kind), json.dumps(projects))


def spends(db: sqlite3.Connection, start: str, end: str) -> list[Spend]:
    query = "SELECT body FROM records WHERE kind = 'spend' AND time BETWEEN ? AND ?"
    return [msgspec.json.decode(body, type=Spend) for body in column(db, query, start, end)]


def first_decided(db: sqlite3.Connection) -> str:
    """When a device first decided anything. Now, if none has."""
    query = "SELECT min(time) FROM records WHERE kind = 'decision' AND device != ''"
    return column(db, query)[0] or clock.stamp()


def clock_times(db: sqlite3.Connection, start: str, end: str) -> list[tuple[str, str]]:
    """Devices, and what their clocks showed when they wrote."""
    query = f"SELECT device, time FROM records WHERE {_BY_OWN_CLOCK} AND time BETWEEN ? AND ?"
    return db.execute(query, (start, end)).fetchall()


def devices(db: sqlite3.Connection) -> list[tuple[str, str, int]]:
    """The name of each, the time of its newest record, and its number of sessions."""
    return db.execute(
        f"""SELECT device, max(time), (SELECT count(*) FROM sessions s WHERE s.device = r.device)
            FROM records r WHERE {_BY_OWN_CLOCK} AND device != '' GROUP BY device"""
    ).fetchall()


def salvage(db: sqlite3.Connection, but: Container[str] = ()) -> Iterator[bytes]:
    """The cache holds every record, so it is a second copy on this device.

    A turn that two pieces share is kept once. The piece without it comes back as a new record.
    """
    query = "SELECT piece, id, role, time, day, text, part FROM turns ORDER BY position"
    turns = defaultdict(list)
    for piece, id, role, time, day, text, part in db.execute(query):
        if piece not in but:
            turns[piece].append(Turn(id=id, role=role, time=time, day=day, text=text, part=part))
    for id, data in db.execute("SELECT id, body FROM records").fetchall():
        if id in but:
            continue
        with suppress(Unreadable):
            record = decode(data)
            if isinstance(record, Piece):
                data = encode(replace(record, turns=turns[id], was=""))
                decode(data)
            if isinstance(record, Piece) or record.was or record_id(data) == id:
                yield data
