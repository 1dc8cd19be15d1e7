"""Keeping the index current: it catches up from the records that came since its last look.

Raw turns have a table of their own, which only a search with `--raw` fills.
"""

from __future__ import annotations

import json
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from journal.base.databases import InPlace
from journal.store.cache import database, queries
from journal.store.cache.search.lookup import VERSION_BITS
from journal.text.terms import terms

if TYPE_CHECKING:
    from journal.store.cache.search.documents import Document

VERSION = 2  # of the tables, the documents and the terms
SESSIONS_A_TRANSACTION = 200  # so that capture never waits long
PATIENCE_MS = 3000

_TABLES = ("search_vocabulary", "search_raw_vocabulary", "search_text", "search_raw")
_SCHEMA = """
CREATE TABLE {0}.search_state (version INT, record INT, items TEXT);
CREATE TABLE {0}.search_documents (
    row INTEGER PRIMARY KEY AUTOINCREMENT, family TEXT, subject TEXT, signature INT, kind TEXT,
    type TEXT, project TEXT, devices TEXT, agents TEXT, start TEXT, end TEXT, expires TEXT,
    raw_due INT DEFAULT 0, raw_version INT DEFAULT 0, UNIQUE (family, subject));
CREATE INDEX {0}.search_raw_due ON search_documents (row) WHERE raw_due;
CREATE VIRTUAL TABLE {0}.search_text USING fts5(title, text, cues, shown UNINDEXED, tokenize=ascii);
CREATE VIRTUAL TABLE {0}.search_raw USING fts5(user, assistant, tools, content='', tokenize=ascii);
CREATE VIRTUAL TABLE {0}.search_vocabulary USING fts5vocab(search_text, row);
CREATE VIRTUAL TABLE {0}.search_raw_vocabulary USING fts5vocab(search_raw, row);
INSERT INTO {0}.search_state VALUES ({1}, 0, '')"""

Progress = Callable[[int, int], None]


def update(db: sqlite3.Connection) -> None:
    """Index what was distilled since the last call."""
    if _state(db) != _wanted(db):
        with database.transaction(db):
            _catch_up(db, "main")


def is_raw_due(db: sqlite3.Connection) -> bool:
    return _state(db) != _wanted(db) or bool(_raw_due(db))


def prepare(db: sqlite3.Connection, *, raw: bool, progress: Progress | None = None) -> None:
    """Make the index current. If the cache cannot be written, build one in memory instead."""
    (patience,) = db.execute("PRAGMA busy_timeout").fetchone()
    db.execute(f"PRAGMA busy_timeout = {PATIENCE_MS}")
    try:
        update(db)
        total = len(_raw_due(db)) if raw else 0
        for done in range(0, total, SESSIONS_A_TRANSACTION):
            with database.transaction(db):
                _add_raw(db, _raw_due(db)[:SESSIONS_A_TRANSACTION])
            if progress:
                progress(done, total)
    except sqlite3.OperationalError:  # read-only or busy, or a full disk
        if isinstance(db, InPlace):  # a copy has only to catch up
            raise
        # Temporary tables hide the stored ones of the same names.
        db.execute("PRAGMA query_only = OFF")
        db.execute("PRAGMA temp_store = MEMORY")
        with database.snapshot(db):
            _create(db, "temp")
            _catch_up(db, "temp")
            _add_raw(db, _raw_due(db) if raw else [])
    finally:
        db.execute(f"PRAGMA busy_timeout = {patience}")


def _wanted(db: sqlite3.Connection) -> tuple[int, int, str]:
    """Records are only ever appended: whatever removes one drops these tables too."""
    (last,) = db.execute("SELECT max(rowid) FROM records").fetchone()
    return VERSION, last or 0, database.get(db, "items") or ""


def _state(db: sqlite3.Connection) -> tuple[int, int, str]:
    try:
        version, record, items = db.execute("SELECT * FROM search_state").fetchone()
    except sqlite3.OperationalError:
        return 0, 0, ""
    return version, record, items


def _create(db: sqlite3.Connection, schema: str) -> None:
    for table in (*_TABLES, "search_documents", "search_state"):
        db.execute(f"DROP TABLE IF EXISTS {schema}.{table}")
    for statement in _SCHEMA.format(schema, VERSION).split(";\n"):
        db.execute(statement)


def _catch_up(db: sqlite3.Connection, schema: str) -> None:
    from journal.store.cache.search import documents, due_items

    if _state(db)[0] != VERSION:
        _create(db, schema)
    (_, seen, items), wanted = _state(db), _wanted(db)
    new: dict[str, set[str]] = defaultdict(set)
    query = "SELECT kind, iif(kind IN ('piece', 'result'), session, subject) FROM records"
    for kind, about in db.execute(f"{query} WHERE rowid > ?", (seen,)):
        new[kind].add(about)
    # Forgetting a session or undoing a run changes views without naming the sessions.
    redo = not seen or any(s.startswith(("session:", "run:")) for s in new["decision"])
    named = None if redo else sorted(new["piece"] | new["result"])
    if named != []:
        _replace(db, "session", named, documents.sessions(db, named))
        db.executemany(
            "UPDATE search_documents SET raw_due = 1 WHERE family = 'session' AND subject = ?",
            ((session,) for session in new["piece"]),
        )
    if redo or new["digest"]:
        _replace(db, "digest", None, documents.digests(db))
    if items != wanted[2] or new["cues"]:
        due = due_items.read(db) if seen else None
        ids = None if due is None else sorted({*due, *new["cues"]})
        memories = list(documents.memories(db, ids))
        _replace(db, "item", ids, memories)
        if schema == "main":  # a memory's agent is not known until its session has been captured
            known = partial(queries.session_row, db)
            due_items.restart(db, [id for id, d in memories if not all(map(known, d.sessions))])
    if subjects := sorted(new["activity"]):
        _replace(db, "activity", subjects, documents.activities(db, subjects))
    db.execute("UPDATE search_state SET version = ?, record = ?, items = ?", wanted)


def _replace(
    db: sqlite3.Connection,
    family: str,
    subjects: list[str] | None,
    documents: Iterable[tuple[str, Document]],
) -> None:
    """Of these subjects (None: all of the family), only those with a document stay indexed."""
    among = "" if subjects is None else "AND subject IN (SELECT value FROM json_each(:subjects))"
    rows = db.execute(
        f"SELECT subject, row, signature FROM search_documents WHERE family = :family {among}",
        {"family": family, "subjects": json.dumps(subjects)},
    )
    before = {subject: (row, signature) for subject, row, signature in rows}
    outdated, texts = [], []
    for subject, d in documents:
        shown = json.dumps(d._asdict() | {"cues": ""}, ensure_ascii=False)
        signature = zlib.crc32((shown + d.cues).encode())
        row, had = before.pop(subject, (None, None))
        if signature == had:
            continue
        if row:
            outdated.append(row)
        about = (d.kind, d.type, d.project, json.dumps(d.devices), json.dumps(d.agents))
        inserted = db.execute(
            """INSERT INTO search_documents VALUES (NULL,?,?,?,?,?,?,?,?,?,?,?,?,0)
               ON CONFLICT (family, subject) DO UPDATE SET
                   (signature, kind, type, project, devices, agents, start, end, expires)
                   = (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)""",
            (family, subject, signature, *about, d.start, d.end, d.expires, family == "session"),
        )
        texts.append((row or inserted.lastrowid, *map(terms, (d.title, d.text, d.cues)), shown))
    gone = [(row,) for row, _ in before.values()]
    db.executemany("DELETE FROM search_documents WHERE row = ?", gone)
    db.executemany("DELETE FROM search_text WHERE rowid = ?", [*gone, *((r,) for r in outdated)])
    # In order of their ids, or FTS5 writes a segment for each.
    db.executemany(
        "INSERT INTO search_text (rowid, title, text, cues, shown) VALUES (?,?,?,?,?)",
        sorted(texts),
    )


def _raw_due(db: sqlite3.Connection) -> list[sqlite3.Row]:
    query = "SELECT row, subject, raw_version FROM search_documents WHERE raw_due ORDER BY row"
    return db.execute(query).fetchall()


def _add_raw(db: sqlite3.Connection, due: list[sqlite3.Row]) -> None:
    """A session's older version may stay: it holds nothing that the newer one lacks."""
    db.executemany(
        "UPDATE search_documents SET raw_due = 0, raw_version = raw_version + 1 WHERE row = ?",
        ((row,) for row, _, _ in due),
    )
    for row, session, version in due:
        said: dict[str, list[str]] = {"user": [], "assistant": [], "tools": []}
        for role, text in queries.said(db, session):
            said.get(role, said["tools"]).append(text)
        db.execute(
            "INSERT INTO search_raw (rowid, user, assistant, tools) VALUES (?,?,?,?)",
            (row << VERSION_BITS | version, *(terms("\n".join(each)) for each in said.values())),
        )
