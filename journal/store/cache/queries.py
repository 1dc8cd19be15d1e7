"""Narrow queries on sessions, turns, results, digests and cursors.

None needs a record type, which search has no time to import. Projects are as stored:
`views.sessions` is what follows links.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby

from journal.store.cache.database import column, transaction
from journal.text.times import NO_DAYS, Days

NOT_FORGOTTEN = "sessions.id NOT IN (SELECT name FROM standing WHERE topic = 'session')"
LIVE = "EXISTS (SELECT 1 FROM readings WHERE result = results.id)"


def session_row(db: sqlite3.Connection, session: str) -> sqlite3.Row | None:
    return next(db.execute("SELECT * FROM sessions WHERE session = ?", (session,)), None)


def newest_sessions(
    db: sqlite3.Connection, project: str, since: str, limit: int
) -> list[sqlite3.Row]:
    query = f"""SELECT * FROM sessions WHERE project = ? AND ended_at >= ? AND {NOT_FORGOTTEN}
                ORDER BY ended_at DESC LIMIT ?"""
    return db.execute(query, (project, since, limit)).fetchall()


def session_projects(db: sqlite3.Connection) -> dict[str, str]:
    return dict(db.execute("SELECT session, project FROM sessions").fetchall())


def projects(db: sqlite3.Connection) -> list[str]:
    """Those with a session or an item."""
    # Steps through an index from one project to the next, where DISTINCT would read it all.
    query = """WITH RECURSIVE found(name) AS (SELECT '' UNION ALL
                   SELECT (SELECT min(project) FROM {} WHERE project > name)
                   FROM found WHERE name IS NOT NULL)
               SELECT name FROM found WHERE length(name)"""
    tables = ("sessions", "items")
    return sorted({project for table in tables for project in column(db, query.format(table))})


def places(db: sqlite3.Connection, *, with_imported: bool) -> list[tuple[str, str]]:
    """Each project and path that a session was in."""
    query = "SELECT DISTINCT project, path FROM sessions WHERE ? OR NOT imported"
    return db.execute(query, (with_imported,)).fetchall()


def turn_ids(db: sqlite3.Connection, session: str) -> list[str]:
    return column(db, "SELECT id FROM turns WHERE session = ?", session)


def turn_pieces(db: sqlite3.Connection, session: str) -> list[tuple[str, str]]:
    """The ids of each turn and of its piece."""
    return db.execute("SELECT id, piece FROM turns WHERE session = ?", (session,)).fetchall()


def piece_of(db: sqlite3.Connection, session: str, turn: str) -> str | None:
    found = column(db, "SELECT piece FROM turns WHERE id = ? AND session = ?", turn, session)
    return found[0] if found else None


def said(db: sqlite3.Connection, session: str) -> list[tuple[str, str]]:
    """The role and text of each part, in order."""
    query = "SELECT role, text FROM turns WHERE session = ? ORDER BY time, part, position"
    return db.execute(query, (session,)).fetchall()


def turn_texts(db: sqlite3.Connection) -> Iterator[tuple[str, str, str]]:
    """The session, id and whole text of every turn."""
    rows = db.execute("SELECT session, id, text FROM turns ORDER BY session, id, part")
    for (session, id), parts in groupby(rows, lambda row: (row["session"], row["id"])):
        yield session, id, "".join(part["text"] for part in parts)


def days_after(db: sqlite3.Connection, day: str) -> list[tuple[str, str]]:
    """Each session with each later day on which it has a turn."""
    return db.execute("SELECT DISTINCT session, day FROM turns WHERE day > ?", (day,)).fetchall()


def first_prompt(db: sqlite3.Connection, session: str) -> str:
    """As it was typed; of a very long one, its first part. Empty once it has expired."""
    query = """SELECT text FROM turns WHERE session = ? AND role = 'user'
               ORDER BY time, position, id, part LIMIT 1"""
    return "".join(column(db, query, session))


def sessions_holding(db: sqlite3.Connection, turns: Iterable[str]) -> list[str]:
    query = "SELECT session FROM turns WHERE id IN (SELECT value FROM json_each(?))"
    return column(db, query, json.dumps(list(turns)))


def unread_sessions(db: sqlite3.Connection, level: int, days: Days) -> set[str]:
    """Those with turns that nothing at `level` has read, or with any on `days`."""
    # `level < 2` lets SQLite use the partial index.
    query = "SELECT DISTINCT session FROM turns WHERE level < 2 AND level = ?"
    found = {session for lower in range(level) for session in column(db, query, lower)}
    if days != NO_DAYS:
        query = "SELECT DISTINCT session FROM turns WHERE day BETWEEN ? AND ? AND level <= ?"
        found.update(column(db, query, days.first, days.last, level))
    return found


def unread_prompts(db: sqlite3.Connection, session: str) -> list[str]:
    query = "SELECT text FROM turns WHERE session = ? AND role = 'user' AND +level = 0"
    return column(db, query, session)


def unread_turns(
    db: sqlite3.Connection, session: str, ended_at: str, level: int, days: Days
) -> dict[str, tuple[str, int]]:
    """By id, the device of each such turn and the generation of its next result.

    A turn that a fork repeats is read once, in the session that had it first.
    """
    rows = db.execute(
        f"""SELECT id, device, coalesce((SELECT generation + 1 FROM readings WHERE turn = t.id), 0)
            FROM turns t WHERE session = ?1
            AND (level < ?2 OR (level = ?2 AND day BETWEEN ?4 AND ?5))
            AND NOT EXISTS (
                SELECT 1 FROM turns other JOIN sessions USING (session)
                WHERE other.id = t.id AND other.session != ?1 AND {NOT_FORGOTTEN}
                AND (other.time, ended_at, other.session) < (t.time, ?3, ?1))""",
        (session, level, ended_at, days.first, days.last),
    )
    return {id: (device, generation) for id, device, generation in rows}


def expirable_turns(db: sqlite3.Connection, before: str, level: int) -> list[tuple[str, str, str]]:
    """The id, time and piece of turns that were read at `level`, less sessions' first prompts."""
    return db.execute(
        """SELECT id, time, piece FROM turns t JOIN readings r ON turn = id
           WHERE time < ? AND r.level >= ? AND id IS NOT (
               SELECT id FROM turns WHERE session = t.session AND role = 'user'
               ORDER BY time, position, id LIMIT 1)""",
        (before, level),
    ).fetchall()


def live_results(db: sqlite3.Connection) -> Iterable[sqlite3.Row]:
    """With their sessions' places, in the order that the sessions began."""
    return db.execute(
        f"""SELECT day, results.device, results.id, sessions.project, path, session, summary, origin
            FROM results JOIN sessions USING (session) WHERE {LIVE} AND {NOT_FORGOTTEN}
            ORDER BY started_at, session, results.time, results.id"""
    )


def turns_read_by(db: sqlite3.Connection, results: Iterable[str]) -> list[str]:
    """The turns for which one of these results counts."""
    query = "SELECT turn FROM readings WHERE result = ?"
    return sorted(turn for result in results for turn in column(db, query, result))


def last_summary(db: sqlite3.Connection, session: str) -> tuple[str, str]:
    """The origin and text of the summary of a session's last passage; empty if there is none."""
    query = f"""SELECT origin, summary FROM results WHERE session = ? AND summary != '' AND {LIVE}
                ORDER BY day DESC, time DESC, id LIMIT 1"""
    origin, summary = db.execute(query, (session,)).fetchone() or ("", "")
    return origin, summary


def last_result_time(db: sqlite3.Connection, origin: str = "") -> str:
    """Empty if there is none."""
    query = f"SELECT max(time) FROM results WHERE ? IN ('', origin) AND {LIVE}"
    return column(db, query, origin)[0] or ""


def digest_projects(db: sqlite3.Connection, id: str) -> list[str]:
    rows = db.execute("SELECT projects FROM digests WHERE id = ?", (id,))
    return [project for (projects,) in rows for project in json.loads(projects)]


def cursor_signatures(db: sqlite3.Connection) -> dict[str, str]:
    return dict(db.execute("SELECT path, signature FROM cursors").fetchall())


def count_cursors(db: sqlite3.Connection) -> int:
    return int(column(db, "SELECT count(*) FROM cursors")[0])


def cursor(db: sqlite3.Connection, path: str) -> tuple[str, str] | None:
    """The signature of a transcript, and how far it has been captured on this machine."""
    row = db.execute("SELECT signature, cursor FROM cursors WHERE path = ?", (path,)).fetchone()
    return (row["signature"], row["cursor"]) if row else None


def save_cursors(db: sqlite3.Connection, cursors: Iterable[tuple[str, str, str]]) -> None:
    """Each is a path, its signature and its cursor."""
    with transaction(db):
        db.executemany("REPLACE INTO cursors VALUES (?,?,?)", cursors)


def clear_cursors(db: sqlite3.Connection) -> None:
    """The next sweep then reads every transcript from its start."""
    db.execute("DELETE FROM cursors")
