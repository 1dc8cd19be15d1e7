"""Reads transcripts on from their cursors and stores what is new."""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

from journal import clock, problems
from journal.agents import claude, codex
from journal.agents.reading import READER_VERSION, read_transcript
from journal.agents.transcript import Entry, Reading
from journal.capture import pieces, snapshots
from journal.errors import JournalError
from journal.locks import lock
from journal.projects import Checkout, Checkouts, portable
from journal.redact import redact
from journal.store import cache, decisions, views
from journal.store.journal import Journal
from journal.store.purges import session_id
from journal.store.records import Piece, Record, Turn
from journal.text import counted, one_line

BATCH_RECORDS = 1000
HISTORY_AGE = timedelta(days=30)
_CD = re.compile(r"""\b(?:cd|pushd|git -C) +("[^"\n\0]+"|'[^'\n\0]+'|[^\s;&|)\0]+)""")


@dataclass
class Captured:
    sessions: set[str] = field(default_factory=set)  # those that gained something
    unchanged: set[str] = field(default_factory=set)
    turns: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # files, by reason
    secrets: Counter[str] = field(default_factory=Counter)
    warnings: dict[str, str] = field(default_factory=dict)  # by file


def all_transcripts() -> list[str]:
    return [*claude.transcripts(), *codex.transcripts()]


def unswept(journal: Journal) -> list[str]:
    """Transcripts with something new. Stop does not fire after an interrupt, error or crash."""
    seen = dict(journal.db.execute("SELECT path, signature FROM cursors").fetchall())
    since = journal.setting("capture_since")
    earliest = datetime.fromisoformat(since).timestamp() if since else 0
    found = []
    for path in all_transcripts():
        try:
            status = os.stat(path)
        except OSError:
            continue
        # Compressing an old rollout gives it a new time, but nothing new.
        old = status.st_mtime < earliest or (earliest and path.endswith(".zst"))
        if seen.get(path) != _signature(status) and (path in seen or not old):
            found.append(path)
    return sorted(found)


def _signature(status: os.stat_result) -> str:
    return f"{READER_VERSION} {status.st_size} {status.st_mtime_ns}"


def capture(journal: Journal, paths: Iterable[str], *, importing: bool = False) -> Captured:
    """`importing` reads each file from its start, and marks what it finds as history."""
    with lock(journal.home, "capture"):
        journal.refresh()
        run = _Capture(journal, importing)
        for path in paths:
            run.read(path)
        run.flush()
    warnings = run.report.warnings
    if warnings:
        path, warning = min(warnings.items())
        message = (
            f"{counted(len(warnings), 'transcript')} not fully read, such as {path}: {warning}"
        )
        problems.report(journal.home, "transcripts", redact(message))
    elif run.report.turns:
        problems.clear(journal.home, "transcripts")
    return run.report


def enrol(journal: Journal, checkouts: Checkouts, checkout: Checkout) -> None:
    """Remember a checkout, and link its earlier identity if it has gained or changed a remote."""
    before = checkouts.known.get(checkout.root)
    if before and before.project in checkout.earlier:
        scope = views.scope(journal.db)
        if scope.canonical(before.project) != scope.canonical(checkout.project):
            decisions.set_values(journal, "link", {before.project: checkout.project})
    checkouts.remember(checkout)


class _Capture:
    def __init__(self, journal: Journal, importing: bool) -> None:
        self.report = Captured()
        self._journal, self._importing, self._device = journal, importing, journal.device
        self._checkouts = Checkouts(journal.home)
        self._scope, self._purged = views.scope(journal.db), views.purged(journal.db)
        self._unignored = {} if importing else views.unignored(journal.db)
        self._records: list[Record] = []
        self._cursors: list[tuple[str, str, str]] = []
        self._batched: dict[str, set[str]] = defaultdict(set)
        self._visited: set[str] = set()
        self._names: dict[str, list[str]] = {}

    def read(self, path: str) -> None:
        query = "SELECT signature, cursor FROM cursors WHERE path = ?"
        saved = None if self._importing else self._journal.db.execute(query, (path,)).fetchone()
        known, cursor = saved or ("", "")
        place = json.loads(cursor) if known.startswith(f"{READER_VERSION} ") else {}
        try:
            signature = _signature(os.stat(path))
            if known == signature:
                return
            reading = read_transcript(Path(path), place.get("reader"))
        except FileNotFoundError:
            return
        except OSError as error:
            self._skip(path, "unreadable", error.strerror or "unreadable")
            return
        except JournalError as error:
            self._skip(path, "not a transcript", str(error))
        else:
            if reading.warnings:
                self.report.warnings[path] = reading.warnings[0]
            # Queued text is stamped when it was typed, but belongs where it was delivered.
            latest = place.get("time", "")
            for entry in reading.entries:
                entry.time = latest = max(entry.time, latest)
            position = place.get("position", 0)
            if reading.session and (reading.entries or reading.mentions or reading.title):
                position = self._store(reading, position, latest)
            place = {"reader": reading.cursor, "time": latest, "position": position}
        self._cursors.append((path, signature, json.dumps(place)))
        if len(self._records) >= BATCH_RECORDS:
            self.flush()

    def flush(self) -> None:
        """Records first and cursors second, so that a crash can only cause a second reading."""
        if self._records:
            self._journal.add(self._records)
        if self._cursors:
            with cache.transaction(self._journal.db):
                self._journal.db.executemany("REPLACE INTO cursors VALUES (?,?,?)", self._cursors)
        self._records, self._cursors = [], []
        self._batched.clear()

    def _skip(self, path: str, reason: str, warning: str) -> None:
        self.report.skipped[reason] += 1
        self.report.warnings[path] = warning

    def _store(self, reading: Reading, position: int, latest: str) -> int:
        checkout = self._checkouts.locate(reading.cwd or Path.home(), reading.remote)
        first_visit = checkout.root not in self._visited
        self._visited.add(checkout.root)
        if first_visit:
            enrol(self._journal, self._checkouts, checkout)
        session = one_line(reading.session, 200)
        if self._scope.leaves_out(*checkout.names) or self._scope.ignores(portable(reading.cwd)):
            self.report.skipped["ignored project"] += 1
            return position
        if session_id(session) in self._purged.ids:
            self.report.skipped["purged"] += 1
            return position
        if first_visit:
            self._records += snapshots.changed(self._journal, checkout)
        reading = self._since_unignored(reading)
        turns = self._new_turns(session, reading)
        breadcrumb = self._breadcrumb(session, reading, checkout, turns, latest)
        if breadcrumb is None:
            self.report.unchanged.add(session)
            return position
        breadcrumb.position = position
        cut = list(pieces.cut(breadcrumb, turns))
        self._records += cut
        self.report.sessions.add(session)
        self.report.turns += len(turns)
        return position + sum(len(piece.turns) for piece in cut)

    def _since_unignored(self, reading: Reading) -> Reading:
        """Cursors are only a cache, so they cannot be what keeps an ignored time out."""
        for glob, time in self._unignored.items():
            then = replace(self._scope, ignore=[glob])
            entries = [
                entry
                for entry in reading.entries
                if entry.time > time
                or not then.ignores(*self._names_of(reading.cwd), *self._names_of(entry.cwd))
            ]
            if len(entries) < len(reading.entries):
                reading = replace(reading, entries=entries, mentions=[], title="")
        return reading

    def _new_turns(self, session: str, reading: Reading) -> list[Turn]:
        known = self._batched[session]
        rows = self._journal.db.execute("SELECT id FROM turns WHERE session = ?", (session,))
        known.update(id for (id,) in rows)
        turns = []
        for entry in self._allowed(reading):
            id = pieces.turn_id(entry.id)
            if id in known or id in self._purged.ids or id in self._purged.expired:
                continue
            known.add(id)
            if (turn := pieces.to_turn(entry, self.report.secrets)) and turn.text.strip():
                turns.append(turn)
        return turns

    def _allowed(self, reading: Reading) -> list[Entry]:
        """Without what happened inside an ignored project, or the command that led there."""
        allowed: list[Entry] = []
        inside, visits = False, set()
        for entry in reading.entries:
            was_inside, inside = inside, self._is_left_out(entry.cwd, reading)
            if entry.role == "command" and self._visits_left_out(entry):
                visits.add(f"{entry.id}:failure")
                inside = True
            elif not inside and entry.id not in visits:
                allowed.append(entry)
            elif inside and not was_inside and allowed and allowed[-1].role == "command":
                allowed.pop()
        return allowed

    def _visits_left_out(self, command: Entry) -> bool:
        """The client may undo a `cd` at once, and then only the command tells of it."""
        if not self._scope.ignore:
            return False
        targets = (os.path.expanduser(to.strip("'\"")) for to in _CD.findall(command.text))
        folders = (os.path.normpath(os.path.join(command.cwd, target)) for target in targets)
        return any(self._scope.ignores(*self._names_of(folder)) for folder in folders)

    def _names_of(self, folder: str) -> list[str]:
        if folder not in self._names:
            self._names[folder] = [*self._checkouts.locate(folder).names, portable(folder)]
        return self._names[folder]

    def _is_left_out(self, folder: str, reading: Reading) -> bool:
        if not folder or folder == reading.cwd or not (self._scope.ignore or self._scope.only):
            return False
        # A subfolder outside git has no identity that `only` could name.
        if Path(folder).is_relative_to(reading.cwd):
            return self._scope.ignores(*self._names_of(folder))
        return self._scope.leaves_out(*self._names_of(folder))

    def _breadcrumb(
        self, session: str, reading: Reading, checkout: Checkout, turns: list[Turn], latest: str
    ) -> Piece | None:
        """None when the reading adds nothing to what is stored."""
        query = "SELECT title, files, skills, commits, ended_at FROM sessions WHERE session = ?"
        stored = self._journal.db.execute(query, (session,)).fetchone()
        new: dict[str, list[str]] = {}
        for kind in ("file", "skill", "commit"):
            values = (
                redact(mention.value, self.report.secrets)
                for mention in reading.mentions
                if mention.kind == kind
                and not self._is_left_out(mention.cwd, reading)
                and not (
                    kind == "file" and self._is_left_out(os.path.dirname(mention.value), reading)
                )
            )
            had = json.loads(stored[f"{kind}s"]) if stored else []
            new[kind] = [value for value in dict.fromkeys(values) if value not in had]
        title = one_line(redact(reading.title, self.report.secrets), 200)
        title = "" if stored and stored["title"] == title else title
        if not (turns or any(new.values()) or (stored and title)):
            return None
        # Syncing and consolidating apply `only` to this path, and it may name the main work tree.
        by_main = self._scope.leaves_out(checkout.project, portable(checkout.root))
        time = turns[-1].time if turns else latest or clock.stamp()
        return Piece(
            time=time,
            device=self._device,
            project=checkout.project,
            path=redact(portable(checkout.main if by_main else checkout.root)),
            session=session,
            agent=reading.agent,
            started_at=turns[0].time if turns else time,
            branch=one_line(redact(reading.branch), 200),
            title=title,
            files=new["file"],
            skills=new["skill"],
            commits=new["commit"],
            imported=self._importing or time < clock.stamp(clock.now() - HISTORY_AGE),
        )
