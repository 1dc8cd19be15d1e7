"""The sessions in OpenCode's databases. A transcript is one of them, with its subagents'.

It is named `opencode:SESSION`, with `@PATH` for any database but the usual one. Rows change in
place, so each is read whole, and needs no cursor.
"""

import sqlite3
import weakref
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from journal.agents.base import Revision, TranscriptStore
from journal.agents.fields import integer, mapping
from journal.agents.lines import value_in
from journal.agents.opencode import tables
from journal.agents.reader import State
from journal.agents.transcript import Reading
from journal.base.files import Json
from journal.text.counts import counted

_PREFIX = "opencode:"
_ENDINGS = (".db", ".sqlite", ".sql")
# A subagent whose parent was deleted stays out: nothing in it was typed.
_ROOTS = "SELECT id FROM session WHERE parent_id IS NULL ORDER BY time_created"
# Only the newest parts can still change, and a long session has thousands.
_CHANGES = """
    SELECT (SELECT time_updated FROM session WHERE id = :id),
        count(*), max(time_updated),
        (SELECT max(time_updated) FROM
            (SELECT time_updated FROM part WHERE session_id = :id ORDER BY rowid DESC LIMIT 20))
    FROM message WHERE session_id = :id
"""
_PARTS = "SELECT message_id, data FROM part WHERE session_id = ? ORDER BY id"
_MESSAGES = "SELECT id, time_created, data FROM message WHERE session_id = ?"


class Databases(TranscriptStore):
    def __init__(self, usual: Path) -> None:
        self._usual = usual
        self._open: dict[Path, sqlite3.Connection] = {}  # a sweep asks about every session

    def holds(self, transcript: str) -> bool:
        return transcript.startswith(_PREFIX)

    def transcripts(self, path: Path) -> list[str]:
        """A file that cannot be read gets a name too, so that capture reports it."""
        try:
            return self._names(path)
        except OSError:
            return [f"{_PREFIX}@{path}"]

    def among(self, paths: Sequence[str]) -> list[str]:
        """One file alone may have any name, if it is a database."""
        found = []
        for path in paths:
            with suppress(OSError):
                if Path(path).match("opencode*.db"):  # even if empty: no other importer may copy it
                    found += self.transcripts(Path(path)) or [f"{_PREFIX}@{path}"]
                elif path.lower().endswith(_ENDINGS) or (
                    len(paths) == 1 and tables.is_database(Path(path))
                ):
                    found += self._names(Path(path))
        return found

    def revision(self, transcript: str) -> Revision:
        if transcript.startswith(f"{_PREFIX}@"):
            return Revision("", self._located(transcript)[1].stat().st_mtime)
        with self._session(transcript) as (db, session):
            changes = [db.execute(_CHANGES, {"id": id}).fetchone() for id in _family(db, session)]
        times = (integer(value) or 0 for row in changes for value in row)
        return Revision(repr(changes), max(times) / 1000)

    def start(self, transcript: str) -> Reading:
        with self._session(transcript) as (_, session):
            return _reading(session, [])

    def read(self, transcript: str, cursor: Json | None) -> Reading:
        messages, damaged = [], 0
        with self._session(transcript) as (db, session):
            for id in _family(db, session):
                rows = db.execute(_MESSAGES, [id]).fetchall()  # first, as their parts are older
                parts = defaultdict(list)
                for message, data in db.execute(_PARTS, [id]):
                    parts[message].append(part := value_in(data))
                    damaged += not isinstance(part, dict)
                for message, created, data in rows:
                    info = {"time": {"created": created}} | mapping(value_in(data))
                    info |= {"id": message, "sessionID": id}
                    place = integer(created) or 0, str(message)
                    messages.append((place, {"info": info, "parts": parts[message]}))
        messages.sort(key=lambda pair: pair[0])
        return _reading(session, [message for _, message in messages], damaged)

    def _names(self, path: Path) -> list[str]:
        place = "" if path == self._usual else f"@{path}"
        with self._connected(path) as db:
            return [f"{_PREFIX}{id}{place}" for (id,) in db.execute(_ROOTS)]

    def _located(self, transcript: str) -> tuple[str, Path]:
        session, _, path = transcript.removeprefix(_PREFIX).partition("@")
        return session, Path(path) if path else self._usual

    @contextmanager
    def _session(self, transcript: str) -> Iterator[tuple[sqlite3.Connection, Json]]:
        id, path = self._located(transcript)
        with self._connected(path) as db:
            rows = db.execute("SELECT * FROM session WHERE id = ?", [id])
            if not (found := rows.fetchall()):
                raise FileNotFoundError(transcript)
            session = dict(zip((name for name, *_ in rows.description), found[0], strict=True))
            for name in ("permission", "revert"):
                session[name] = value_in(session.get(name))
            yield db, session

    @contextmanager
    def _connected(self, path: Path) -> Iterator[sqlite3.Connection]:
        try:
            if path not in self._open:
                self._open[path] = tables.connect(path)
                weakref.finalize(self, self._open[path].close)
                self._open[path].execute(_PARTS, [""])  # other programs have a table `session` too
            yield self._open[path]
        except (sqlite3.Error, UnicodeDecodeError) as error:  # the latter for a damaged name
            cause = f"OpenCode's sessions cannot be read ({error}); upgrade journal, or restore it"
            raise OSError(0, cause) from None


def _family(db: sqlite3.Connection, session: Json) -> list[str]:
    family = [session["id"]]
    for parent in family:
        children = db.execute("SELECT id FROM session WHERE parent_id = ?", [parent])
        family += [child for (child,) in children if child not in family]
    return family


def _reading(session: Json, messages: list[Json], damaged: int = 0) -> Reading:
    from journal.agents.opencode.session import OpenCodeReader  # every pass loads this store

    reader = OpenCodeReader(State())
    reader.read({"info": session, "messages": messages})
    reading = reader.reading()
    if missed := damaged + reader.unrecognised:
        reading.warnings.append(f"skipped {counted(missed, 'row')}: damaged, or in an unknown form")
    return reading
