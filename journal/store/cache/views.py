"""The cache as whole objects: records, sessions, turns, digests and items.

Narrower queries are in `queries`, and in the `_table` modules.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any, TypeVar

import msgspec

from journal.base import clock
from journal.base.errors import JournalError
from journal.base.strings import one_line
from journal.projects import Scope
from journal.store import order
from journal.store.cache import database, decision_table, queries
from journal.store.cache.database import HAS_OTHER_WORDING, LISTED
from journal.store.cache.decision_table import scope as scope
from journal.store.cache.items import Item, heads
from journal.store.cache.queries import LIVE, NOT_FORGOTTEN
from journal.store.records import (
    REFILED,
    Decision,
    Digest,
    Piece,
    Purge,
    Record,
    Result,
    Status,
    Stored,
    Turn,
    kind_of,
)
from journal.store.remainder import Purged
from journal.text.times import ALL_DAYS, Days

R = TypeVar("R", bound=Record)

JUST_NOW = timedelta(minutes=15)  # how long ago a turn that is only now captured may have begun


class _View(msgspec.Struct, frozen=True):
    def as_json(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self)


class Session(_View, frozen=True):
    session: str  # the agent's own id
    id: str
    agent: str
    device: str
    project: str
    path: str
    branch: str
    title: str
    first_prompt: str
    started_at: str
    ended_at: str
    imported: bool
    files: list[str]
    skills: list[str]
    commits: list[str]


class DayDigest(_View, frozen=True):
    id: str
    day: str
    device: str
    origin: str
    generation: int
    basis: str
    text: str
    sessions: list[str]
    projects: list[str]


def records(db: sqlite3.Connection, kind: type[R], **equal: str | list[str]) -> list[tuple[str, R]]:
    """(id, record) of one kind, oldest first. Pieces come without turns.

    `equal` gives the value that a column must have, or a list of those that it may.
    """
    # `+` keeps SQLite off the index on kind when a narrower one is there.
    narrow = "+" if equal.keys() & {"id", "session"} else ""
    conditions, values = "", []
    for column, value in equal.items():
        test = f"IN {LISTED}" if isinstance(value, list) else "= ?"
        conditions += f" AND {column} {test}"
        values.append(json.dumps(value) if isinstance(value, list) else value)
    query = f"SELECT id, body FROM records WHERE {narrow}kind = ?{conditions} ORDER BY time, id"
    found = []
    for id, body in db.execute(query, (kind_of(kind), *values)):
        with suppress(ValueError, RecursionError):  # only kinds that the store does not check
            found.append((id, msgspec.json.decode(body, type=kind)))
    return sorted(found, key=lambda each: each[1].rank)


def last_decisions(db: sqlite3.Connection, subject: str) -> list[tuple[str, Decision]]:
    """Those on a subject that no other follows, the winner first."""
    return heads(records(db, Decision, subject=subject))


def counted_turns(db: sqlite3.Connection, item: Item) -> list[str]:
    """Those from which code drew a lesson or a repeated request. Its evidence names none."""
    ids = (item.id, *item.aliases)
    results = (result for id in ids for _, result in records(db, Result, subject=id))
    drawn = (result for result in results if not any(f.confirms for f in result.findings))
    return sorted({turn for result in drawn for turn in result.borrows})


def latest(db: sqlite3.Connection) -> order.Rank:
    """The highest rank of any record."""
    return tuple(json.loads(database.get(db, "latest") or "[]"))


def is_left_out(record: Stored, scope: Scope) -> bool:
    if isinstance(record, Digest):
        return scope.ignores(*record.projects)
    if record.project is None:
        return False
    if record.path:
        return scope.leaves_out(record.project, record.path)
    return scope.ignores(record.project)


def unignored(db: sqlite3.Connection) -> dict[str, str]:
    """When each glob that was ignored once stopped being so."""
    query = """SELECT DISTINCT substr(subject, 8) FROM records
               WHERE kind = 'decision' AND subject GLOB 'ignore:*'"""
    lifted = {glob for (glob,) in db.execute(query)} - decision_table.values(db, "ignore").keys()
    return {
        glob: max(_when(db, d) for _, d in last_decisions(db, f"ignore:{glob}"))
        for glob in sorted(lifted)
    }


def _when(db: sqlite3.Connection, decision: Decision) -> str:
    """A decision dated in the future was made before whatever knew of it, and before now."""
    if not order.is_future(decision.time):
        return order.not_before(decision.rank)
    query = """SELECT min(time) FROM records WHERE kind IN ('piece', 'result', 'decision')
               AND json_extract(CAST(body AS TEXT), '$.after[0]') >= ? AND time > ?"""
    before = "SELECT coalesce(max(time), '') FROM records WHERE subject = ? AND time < ?"
    (ignored,) = db.execute(before, (decision.subject, clock.stamp())).fetchone()
    (known,) = db.execute(query, (decision.time, ignored)).fetchone()
    return max(str(ignored), order.shifted(min(known or decision.time, clock.stamp()), -JUST_NOW))


def purged(db: sqlite3.Connection) -> Purged:
    purges = [purge for _, purge in records(db, Purge)]
    return Purged(
        frozenset(id for purge in purges for id in purge.ids),
        frozenset(id for purge in purges for id in purge.expired),
    )


def sessions(
    db: sqlite3.Connection,
    *,
    project: str | None = None,
    since: str = "",
    named: Iterable[str] | None = None,
    limit: int = -1,
) -> list[Session]:
    """Newest first. `since` is compared with a session's end; `named` holds agents' own ids."""
    return list(each_session(db, project, since, named, limit))


def each_session(
    db: sqlite3.Connection,
    project: str | None = None,
    since: str = "",
    named: Iterable[str] | None = None,
    limit: int = -1,
) -> Iterator[Session]:
    """As `sessions`, for a reader who may not need them all."""
    links = scope(db)
    conditions, values = [NOT_FORGOTTEN, "ended_at >= ?"], [since]
    for column, wanted in (("project", project and links.identities(project)), ("session", named)):
        if wanted is not None:
            conditions.append(f"{column} IN {LISTED}")
            values.append(json.dumps(list(wanted)))
    where = " AND ".join(conditions)
    query = f"SELECT * FROM sessions WHERE {where} ORDER BY ended_at DESC, session LIMIT ?"
    for row in db.execute(query, (*values, limit)):
        fields = _fields(row, "files", "skills", "commits")
        fields["project"] = links.canonical(fields["project"] or "")
        fields["imported"] = bool(fields["imported"])
        yield Session(**fields)


def projects(db: sqlite3.Connection) -> list[str]:
    return sorted(set(map(scope(db).canonical, queries.projects(db))))


def places(pieces: Sequence[Piece]) -> list[tuple[str | None, str]]:
    """The project and path of each of a session's pieces. The first is the session's.

    What was said in a folder that only holds checkouts goes with the first that was worked in.
    """
    refiled = {piece.path: piece.project for piece in pieces if piece.subject == REFILED}
    found = [(refiled.get(piece.path, piece.project), piece.path) for piece in pieces]
    project, folder = start = found[0]
    if project != folder:
        return found
    inside = next((place for place in found if place[1].startswith(f"{folder}/")), start)
    return [inside if place == start else place for place in found]


def _fields(row: sqlite3.Row, *lists: str) -> dict[str, Any]:
    return dict(row) | {name: json.loads(row[name]) for name in lists}


def turns(db: sqlite3.Connection, session: str) -> list[Turn]:
    """A session's turns in order, long ones joined up again."""
    whole: dict[str, Turn] = {}
    query = """SELECT id, role, time, day, text FROM turns WHERE session = ?
               ORDER BY time, part, position, id"""
    for row in db.execute(query, (session,)):
        if row["id"] in whole:
            whole[row["id"]].text += row["text"]
        else:
            whole[row["id"]] = Turn(**row)
    return list(whole.values())


def summary(db: sqlite3.Connection, session: str) -> str:
    query = f"SELECT summary FROM results WHERE session = ? AND {LIVE} ORDER BY day, time, id"
    return "\n".join(dict.fromkeys(filter(None, database.column(db, query, session))))


def digests(db: sqlite3.Connection, days: Days = ALL_DAYS) -> list[DayDigest]:
    """Newest first."""
    query = "SELECT * FROM digests WHERE day BETWEEN ? AND ? ORDER BY day DESC, device"
    return [DayDigest(**_fields(row, "sessions", "projects")) for row in db.execute(query, days)]


def items(db: sqlite3.Connection, *statuses: Status, project: str | None = None) -> list[Item]:
    """Items of these statuses (or any): one project's and the global ones, or everybody's."""
    # An index holds those that are not in force, which are few.
    indexed = f"AND {HAS_OTHER_WORDING}" if statuses and "active" not in statuses else ""
    rows = db.execute(
        f"""SELECT body FROM items WHERE (?1 = '[]' OR status IN (SELECT value FROM json_each(?1)))
            AND (?2 IS NULL OR project IS NULL OR project = ?2) {indexed} ORDER BY id""",
        (json.dumps(statuses), project and scope(db).canonical(project)),
    )
    return [msgspec.json.decode(body, type=Item) for (body,) in rows]


def in_force(db: sqlite3.Connection, project: str | None = None) -> list[Item]:
    return _unexpired(items(db, "active", project=project))


def in_force_among(db: sqlite3.Connection, ids: Iterable[str]) -> list[Item]:
    """An item also answers to its aliases."""
    query = f"""SELECT body FROM items WHERE status = 'active'
                AND id IN (SELECT id FROM aliases WHERE alias IN {LISTED}) ORDER BY id"""
    bodies = database.column(db, query, json.dumps(list(ids)))
    return _unexpired([msgspec.json.decode(body, type=Item) for body in bodies])


def _unexpired(found: list[Item]) -> list[Item]:
    today = clock.today()
    return [item for item in found if (item.expires or today) >= today]


def item(db: sqlite3.Connection, id: str) -> Item | None:
    query = "SELECT body FROM aliases JOIN items USING (id) WHERE alias = ?"
    row = db.execute(query, (id,)).fetchone()
    return msgspec.json.decode(row[0], type=Item) if row else None


def resolve(db: sqlite3.Connection, prefix: str) -> tuple[str, str]:
    """What an id or its prefix names: (`item`, `session`, `digest`, `guard` or `record`; its id).

    A session comes back under the agent's own id.
    """
    named = """SELECT 'item', id, alias FROM aliases WHERE alias BETWEEN ?1 AND ?2
        UNION SELECT 'session', session, id FROM sessions WHERE id BETWEEN ?1 AND ?2
        UNION SELECT 'session', session, session FROM sessions WHERE session BETWEEN ?1 AND ?2
        UNION SELECT 'digest', id, id FROM digests WHERE id BETWEEN ?1 AND ?2
        UNION SELECT 'guard', name, name FROM (
            SELECT json_extract(CAST(body AS TEXT), '$.id') AS name FROM records
            WHERE kind = 'guard') WHERE name BETWEEN ?1 AND ?2"""
    stored = "SELECT 'record', id, id FROM records WHERE id BETWEEN ?1 AND ?2"
    span = (prefix, prefix + "\U0010ffff")
    rows = db.execute(named, span).fetchall() or db.execute(stored, span).fetchall()
    found = {(kind, id) for kind, id, name in rows if name == prefix}
    found = found or {(kind, id) for kind, id, _ in rows}
    shown = one_line(prefix, 60)
    if not found or not prefix:
        raise JournalError(
            f"nothing has the id {shown!r}; `journal memories`, `proposals` and `timeline` list ids"
        )
    if len(found) > 1:
        raise JournalError(f"{len(found)} ids start with {shown!r}; give more of the id")
    return found.pop()
