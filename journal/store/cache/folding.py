"""Folds records into the cache. The outcome does not depend on the order in which they arrive."""

import json
import sqlite3
from collections.abc import Iterable

from msgspec.structs import replace

from journal.base.strings import one_line
from journal.store.cache import corrections, database, decision_table, views
from journal.store.cache.item_folding import ItemFold
from journal.store.order import Rank
from journal.store.records import (
    LEVELS,
    READ_BY_MODEL,
    Correction,
    Decision,
    Digest,
    Piece,
    Purge,
    Result,
    Stored,
    encode,
    kind_of,
)
from journal.store.remainder import session_id
from journal.text.names import short_id

FIRST_PROMPT_LIMIT = 200
_ABOUT_EVERY_ITEM = ("link:", "run:")


class Fold:
    """Use within one transaction: `add` each new record, then `finish`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.saw_purge = False
        self.saw_twin = False  # a record whose id another has already
        self._sessions: set[str] = set()
        self._results: list[str] = []
        self._digests: set[str] = set()
        self._decided: set[str] = set()
        self._items, self._corrected = ItemFold(db), False
        self._latest: Rank = ()
        self._undone_runs, self._forgotten = self._undone_and_forgotten()

    def add(self, id: str, record: Stored, data: bytes) -> None:
        id = record.was or id
        body = encode(replace(record, turns=[])) if isinstance(record, Piece) else data
        subject = f"{record.day} {record.device}" if isinstance(record, Digest) else record.subject
        about = (record.time, record.device, record.project, record.session, subject)
        row = (id, kind_of(record), *about, body)
        inserted = self.db.execute("INSERT OR IGNORE INTO records VALUES (?,?,?,?,?,?,?,?)", row)
        if not inserted.rowcount:
            self.saw_twin = True
            return
        if isinstance(record, Piece | Result | Decision | Purge):
            self._latest = max(self._latest, record.rank)
        match record:
            case Piece():
                self._add_turns(id, record)
            case Result():
                self._results.append(id)
                self._items.add(id, record)
            case Digest():
                self._digests.add(subject)
            case Decision():
                self._decided.add(subject)
                self._items.add(id, record)
            case Purge():
                self.saw_purge = True
            case _ if kind_of(record) == kind_of(Correction):
                self._sessions.add(record.session)
                self._corrected = True

    def note_unreadable(self, name: str) -> None:
        self.db.execute("INSERT OR IGNORE INTO unreadable VALUES (?)", (name,))

    def note_readable(self, name: str) -> None:
        self.db.execute("DELETE FROM unreadable WHERE name = ?", (name,))

    def count_unreadable(self) -> int:
        return int(database.column(self.db, "SELECT count(*) FROM unreadable")[0])

    def finish(self) -> None:
        database.put(self.db, "latest", json.dumps(max(self._latest, views.latest(self.db))))
        if self._decided:
            self._fold_decisions()
        for id in self._results:
            self._add_result(id)
        for session in self._sessions:
            self._fold_session(session)
        for subject in self._digests:
            self._fold_digest(subject)
        if self._decided or self._results or self._corrected:
            is_general = any(subject.startswith(_ABOUT_EVERY_ITEM) for subject in self._decided)
            self._items.finish(everything=is_general or self._corrected)

    def _add_turns(self, id: str, piece: Piece) -> None:
        """Of the pieces that hold a turn, a transcript's counts, and then the lowest id."""
        self._sessions.add(piece.session)
        level = READ_BY_MODEL if piece.history_only else 0
        session, device = piece.session, piece.device
        self.db.executemany(
            """INSERT INTO turns VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9,
                   max(?10, coalesce((SELECT level FROM readings WHERE turn = ?2), 0)), ?11)
               ON CONFLICT (session, id, part) DO UPDATE SET role = ?4, time = ?5, day = ?6,
                   device = ?7, position = ?8, piece = ?9, level = excluded.level, text = ?11
               WHERE (?10 > 0, ?9) < (
                   SELECT json_extract(CAST(body AS TEXT), '$.history_only') IS 1, id
                   FROM records WHERE id = turns.piece)""",
            (
                (session, t.id, t.part, t.role, t.time, t.day, device, n, id, level, t.text)
                for n, t in enumerate(piece.turns, piece.position)
            ),
        )

    def _fold_session(self, session: str) -> None:
        found = views.records(self.db, Piece, session=session)
        if not found:  # a correction has come first
            return
        self._corrected |= corrections.apply(self.db, session)
        pieces = [piece for _, piece in found]
        if len({piece.history_only for piece in pieces}) > 1:
            # Another tool's account of a session gives way to its transcript.
            retold = [(session, id) for id, piece in found if piece.history_only]
            self.db.executemany("DELETE FROM turns WHERE session = ? AND piece = ?", retold)
            pieces = [piece for piece in pieces if not piece.history_only]
        first = pieces[0]
        query = """SELECT text FROM turns WHERE session = ? AND role = 'user'
                   ORDER BY time, position, id, part LIMIT 1"""
        prompt = self.db.execute(query, (session,)).fetchone()

        def union(lists: Iterable[list[str]]) -> str:
            return json.dumps(list(dict.fromkeys(x for found in lists for x in found)))

        def latest(values: list[str]) -> str:
            return next(filter(None, reversed(values)), "")

        self.db.execute(
            "INSERT OR REPLACE INTO sessions VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
            (
                session,
                session_id(session),
                first.agent,
                first.device,
                *views.places(pieces)[0],
                latest([piece.branch for piece in pieces]),
                latest([piece.title for piece in pieces]),
                one_line(prompt[0], FIRST_PROMPT_LIMIT) if prompt else "",
                min(piece.started_at for piece in pieces),
                pieces[-1].time,
                all(piece.imported for piece in pieces),
                union(piece.files for piece in pieces),
                union(piece.skills for piece in pieces),
                union(piece.commits for piece in pieces),
            ),
        )

    def _add_result(self, id: str) -> None:
        ((_, result),) = views.records(self.db, Result, id=id)
        undone = result.run in self._undone_runs
        if not undone:
            about = (result.session, result.device, result.project, result.day, result.run)
            self.db.execute(
                "INSERT OR IGNORE INTO results VALUES (?,?,?,?,?,?,?,?,?,?)",
                (id, *about, result.origin, result.time, result.summary, len(result.findings)),
            )
        # The turns of an undone run stay read, or the next run would find it all again.
        level = LEVELS[result.origin]
        precedence = f"{not undone:d}{result.precedence}{id}"
        self.db.executemany(
            """INSERT INTO readings VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (turn) DO UPDATE SET
                   result = iif(?3 > precedence, ?2, result), precedence = max(?3, precedence),
                   level = max(?4, level), generation = max(?5, generation)""",
            ((turn, id, precedence, level, result.generation) for turn in result.sources),
        )
        self.db.executemany(
            "UPDATE turns SET level = ?1 WHERE id = ?2 AND level < ?1",
            ((level, turn) for turn in result.sources),
        )

    def _fold_decisions(self) -> None:
        for subject in (subject for subject in self._decided if ":" in subject):
            topic, name = subject.split(":", 1)
            value = views.last_decisions(self.db, subject)[0][1].value
            self.db.execute("DELETE FROM standing WHERE topic = ? AND name = ?", (topic, name))
            if value is not None and (isinstance(value, str) or topic != "link"):
                row = topic, name, json.dumps(value)
                self.db.execute("INSERT INTO standing VALUES (?, ?, ?)", row)
        undone_runs, forgotten = self._undone_and_forgotten()
        if undone_runs != self._undone_runs:
            self.db.execute("DELETE FROM readings")
            self.db.execute("DELETE FROM results")
            self._results = database.column(self.db, "SELECT id FROM records WHERE kind = 'result'")
        if undone_runs != self._undone_runs or forgotten != self._forgotten:
            query = "SELECT subject FROM records WHERE kind = 'digest'"
            self._digests.update(database.column(self.db, query))
        self._undone_runs, self._forgotten = undone_runs, forgotten

    def _undone_and_forgotten(self) -> tuple[dict[str, object], dict[str, object]]:
        return decision_table.values(self.db, "run"), decision_table.values(self.db, "session")

    def _fold_digest(self, subject: str) -> None:
        versions = views.records(self.db, Digest, subject=subject)
        day, device = versions[0][1].day, versions[0][1].device
        self.db.execute("DELETE FROM digests WHERE day = ? AND device = ?", (day, device))
        usable = [
            (digest.generation, digest.precedence, id, digest)
            for id, digest in versions
            if digest.run not in self._undone_runs
            and not any(session_id(s) in self._forgotten for s in digest.sessions)
        ]
        if usable:
            best = max(usable)[-1]
            generation = max(digest.generation for _, digest in versions)
            about = (short_id("digest", subject), day, device, best.origin, generation, best.basis)
            row = (*about, best.text, json.dumps(best.sessions), json.dumps(best.projects))
            self.db.execute("INSERT INTO digests VALUES (?,?,?,?,?,?,?,?,?)", row)
