"""Reads transcripts on from their cursors and stores what is new."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import chain
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from journal.agents import accounts
from journal.agents.base import Revision
from journal.agents.reader import READER_VERSION
from journal.agents.reading import read_transcript, revision, revisions
from journal.agents.transcript import Reading
from journal.base import clock, problems
from journal.base.errors import JournalError
from journal.base.files import Json
from journal.base.locks import lock
from journal.base.strings import one_line
from journal.capture import pieces, rereading, snapshots, waiting
from journal.capture.crossings import Crossings
from journal.capture.enrolment import bring_up_to_date, enrol
from journal.capture.filing import Filing
from journal.capture.off_record import OffRecord, TooEarly
from journal.projects import Checkout, Checkouts, portable, within
from journal.projects.ignored_sessions import IgnoredSessions
from journal.store import moving, scopes, unattended
from journal.store.cache import queries, views
from journal.store.journal import Journal
from journal.store.records import Piece, Record, Turn
from journal.store.remainder import Purged, session_id
from journal.text.counts import counted
from journal.text.redact import redact

BATCH_RECORDS = 1000
HISTORY_AGE = timedelta(days=30)


class Captured(Struct):
    sessions: set[str] = field(default_factory=set)  # those that gained something
    unchanged: set[str] = field(default_factory=set)
    turns: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # files, by reason
    secrets: Counter[str] = field(default_factory=Counter)
    warnings: dict[str, str] = field(default_factory=dict)  # by file


def unswept(journal: Journal) -> list[str]:
    """Transcripts with something new. Stop does not fire after an interrupt, error or crash."""
    seen = queries.cursor_signatures(journal.db)
    since = journal.settings.capture_since
    earliest = datetime.fromisoformat(since).timestamp() if since else 0
    found = set(waiting.load(journal.home))
    ours = (revisions(agent.name) for agent in accounts.ours(journal.home))
    for name, latest in chain.from_iterable(ours):
        is_due = name in seen or latest.modified >= earliest
        if is_due and seen.get(name) != _signature(latest):
            found.add(name)
    # An earlier reader's, even where they were imported from elsewhere.
    found.update(name for name, known in seen.items() if not _is_current(known))
    return sorted(found)


def _signature(revision: Revision) -> str:
    return f"{READER_VERSION} {revision.signature}"


def _is_current(signature: str) -> bool:
    return signature.startswith(f"{READER_VERSION} ")


def capture(
    journal: Journal, paths: Iterable[str], *, importing: bool = False, copied_from: str = ""
) -> Captured:
    """`importing` reads each file from its start, and marks what it finds as history.

    Files that were `copied_from` a repository with this remote belong to it, and get no cursor.
    """
    with lock(journal.home, "capture"):
        journal.refresh()
        run = _Capture(journal)
        for path in run.off_record.recent_transcripts():
            run.read(path, importing=False)
        run.copied_from = copied_from
        for path in paths:
            run.read(path, importing)
        run.finish()
    if warnings := run.report.warnings:
        path, warning = min(warnings.items())
        count = counted(len(warnings), "transcript")
        message = f"{count} not fully read, such as {path}: {warning}"
        problems.report(journal.home, "transcripts", redact(message))
    elif run.report.turns:
        problems.clear(journal.home, "transcripts")
    return run.report


class _Capture:
    def __init__(self, journal: Journal) -> None:
        self.report, self.copied_from = Captured(), ""
        self._journal, self._device = journal, journal.device
        self._checkouts = Checkouts(journal.home)
        bring_up_to_date(journal, self._checkouts)
        scopes.ignore_claimed(journal)
        self._scope, purged = scopes.local_scope(journal), views.purged(journal.db)
        self._purged = Purged(purged.ids | moving.erased_elsewhere(journal.home), purged.expired)
        self._crossings = Crossings(journal.home, self._checkouts)
        self._unignored = views.unignored(journal.db)
        self._ignored = IgnoredSessions(journal.home)
        self.off_record = OffRecord(journal)
        self._waits = waiting.load(journal.home)
        self._records: list[Record] = []
        self._cursors: list[tuple[str, str, str]] = []
        self._batched: dict[str, set[str]] = defaultdict(set)
        self._enrolled: dict[str, Checkout] = {}
        self._snapshotted: set[str] = set()

    def read(self, path: str, importing: bool) -> None:
        wait = self._waits.pop(path, None)
        importing = importing or bool(wait and wait.importing)
        try:
            if wait:
                checkout = self._checkouts.locate(wait.folder, wait.remote)
                if self._scope.judge(checkout) == "waiting":
                    raise waiting.InDoubt(wait.folder, wait.remote)
            self._read(path, importing)
        except TooEarly:  # its cursor stays
            self.report.skipped["off the record"] += 1
        except waiting.InDoubt as doubt:
            self._waits[path] = waiting.Wait(doubt.folder, doubt.remote, importing)
            self.report.skipped["waiting; `journal status` says why"] += 1
        if len(self._records) >= BATCH_RECORDS:
            self._flush()

    def _read(self, path: str, importing: bool) -> None:
        saved = None if importing else queries.cursor(self._journal.db, path)
        known, cursor = saved or ("", "")
        place = json.loads(cursor) if _is_current(known) else {}
        try:
            signature = _signature(revision(path))
            if known == signature:
                return
            reading = read_transcript(path, place.get("reader"))
        except OSError as error:
            self._give_up(path, known if saved else None)
            if not isinstance(error, FileNotFoundError):
                self._skip(path, "unreadable", error.strerror or "unreadable")
            return
        except JournalError as error:
            self._skip(path, "not a transcript", str(error))
        else:
            reading.remote = reading.remote or self.copied_from
            if reading.warnings:
                self.report.warnings[path] = reading.warnings[0]
            # Queued text is stamped when it was typed, but belongs where it was delivered.
            latest = place.get("time", "") if reading.resumed else ""
            for entry in reading.entries:
                entry.time = latest = max(entry.time, latest)
            if reading.bookkeeping:
                self._pass_over(reading.session)
            elif reading.session and (reading.entries or reading.mentions or reading.title):
                if allowed := self.off_record.allowed(reading):
                    place |= self._store(allowed, place, latest, importing)
                else:
                    self.report.skipped["off the record"] += 1
            place |= {"reader": reading.cursor, "time": latest}
        self._cursors.append((path, signature, json.dumps(place)))

    def finish(self) -> None:
        self._flush()
        self._crossings.save()
        self._ignored.save()
        waiting.save(self._journal.home, self._waits, self._checkouts, self._scope)
        admitted = filter(self._scope.admits, self._checkouts.present())
        snapshots.report_unusable(self._journal.home, admitted)

    def _flush(self) -> None:
        """Records first and cursors second, so that a crash can only cause a second reading."""
        if self._records:
            self._journal.add(self._records)
        if self._cursors and not self.copied_from:
            queries.save_cursors(self._journal.db, self._cursors)
        self._records, self._cursors = [], []
        self._batched.clear()

    def _skip(self, path: str, reason: str, warning: str) -> None:
        self.report.skipped[reason] += 1
        self.report.warnings[path] = warning

    def _give_up(self, path: str, signature: str | None) -> None:
        """So that no further sweep looks for it only because an earlier reader had it."""
        if signature is not None and not _is_current(signature):
            self._cursors.append((path, _signature(Revision("", 0)), "{}"))

    def _pass_over(self, session: str) -> None:
        self.report.skipped["another tool's bookkeeping"] += 1
        for _, piece in views.records(self._journal.db, Piece, session=session)[:1]:
            stored = set(queries.turn_ids(self._journal.db, session))
            self._records += unattended.marks(
                self._journal, session, piece.project, piece.path, stored
            )

    def _enrol(self, checkout: Checkout) -> Checkout:
        if checkout.root not in self._enrolled:
            self._enrolled[checkout.root] = enrol(self._journal, self._checkouts, checkout)
            self._scope = scopes.local_scope(self._journal)  # it may have been linked
        return self._enrolled[checkout.root]

    def _store(self, reading: Reading, place: Json, latest: str, importing: bool) -> Json:
        """Returns what the cursor is to note: the next turn's position, and the last checkout."""
        session = one_line(reading.session, 200)
        if not (own := self._crossings.own_part(reading)):
            self.report.skipped["another profile's"] += 1
            return {}
        if self._crossings.has_crossed(reading.session):  # its memory files are not adopted
            self._ignored.note(session)
        reading = own
        self._enrol(self._checkouts.locate(reading.cwd or Path.home(), reading.remote))
        filing = Filing(self._checkouts, self._scope, reading)
        if self._scope.ignores(filing.start):
            self._ignored.note(session, filing.start.project)
        if self._scope.ignores(self._ignored.started_in(session)) or filing.starts_left_out():
            self.report.skipped["ignored project"] += 1
            return {}
        if session_id(session) in self._purged.ids:
            self.report.skipped["purged"] += 1
            return {}
        allowed = filing.allowed()
        if allowed != reading and not self._scope.leaves_out(filing.start):
            self._ignored.note(session)
        reading = allowed if importing else self._since_unignored(allowed)
        self._records += rereading.corrections(self._journal, session, reading)
        reading = rereading.without_erased(self._journal, session, reading, self._purged)
        position, root = place.get("position", 0), place.get("root", "")
        parts = filing.parts(reading, root)
        if not parts:
            self.report.skipped["ignored project"] += 1
        for found, entries in parts:
            checkout = found if found is filing.start else self._enrol(found)
            if checkout.root not in self._snapshotted and not checkout.doubt:
                self._snapshotted.add(checkout.root)
                self._records += snapshots.changed(self._journal, checkout)
            part, root = replace(reading, entries=entries), checkout.root
            turns = self._new_turns(session, part)
            scripted = set(map(pieces.turn_id, {e.id for e in entries} & set(reading.unattended)))
            path = self._path_of(checkout)
            self._records += unattended.marks(
                self._journal, session, checkout.project, path, scripted
            )
            if breadcrumb := self._breadcrumb(session, part, checkout, turns, latest):
                breadcrumb.position = position
                breadcrumb.imported |= importing
                cut = list(pieces.cut(breadcrumb, turns))
                self._records += cut
                self.report.sessions.add(session)
                self.report.turns += len(turns)
                position += sum(len(piece.turns) for piece in cut)
            else:
                self.report.unchanged.add(session)
            reading = replace(reading, mentions=[], title="")
        return {"position": position, "root": root}

    def _since_unignored(self, reading: Reading) -> Reading:
        """Cursors are only a cache, so they cannot be what keeps an ignored time out."""
        for glob, time in self._unignored.items():
            then = self._scope._replace(ignore=[glob])
            folders = {entry.cwd for entry in reading.entries if entry.time <= time}
            ignored = {
                folder
                for folder in folders and {reading.cwd, *folders}
                if then.ignores(self._checkouts.locate(folder), portable(folder))
            }
            entries = [
                entry
                for entry in reading.entries
                if entry.time > time or ignored.isdisjoint((reading.cwd, entry.cwd))
            ]
            if len(entries) < len(reading.entries):
                reading = replace(reading, entries=entries, mentions=[], title="")
        return reading

    def _new_turns(self, session: str, reading: Reading) -> list[Turn]:
        known = self._batched[session]
        known.update(queries.turn_ids(self._journal.db, session))
        turns = []
        for entry in reading.entries:
            id = pieces.turn_id(entry.id)
            if id in known or id in self._purged.ids or id in self._purged.expired:
                continue
            known.add(id)
            if (turn := pieces.to_turn(entry, self.report.secrets)) and turn.text.strip():
                turns.append(turn)
        return turns

    def _path_of(self, checkout: Checkout) -> str:
        """Syncing and consolidating apply `only` to it, and that may name the main work tree."""
        shared = self._scope._replace(local_only=[])
        by_main = shared.leaves_out(checkout.project, portable(checkout.root))
        return redact(portable(checkout.main if by_main else checkout.root))

    def _breadcrumb(
        self, session: str, reading: Reading, checkout: Checkout, turns: list[Turn], latest: str
    ) -> Piece | None:
        """None when the reading adds nothing to what is stored."""
        stored = queries.session_row(self._journal.db, session)
        secrets = self.report.secrets
        new: dict[str, list[str]] = {}
        for kind in ("file", "skill", "commit"):
            values = (redact(m.value, secrets) for m in reading.mentions if m.kind == kind)
            had = json.loads(stored[f"{kind}s"]) if stored else []
            new[kind] = [value for value in dict.fromkeys(values) if value not in had]
        title = one_line(redact(reading.title, secrets), 200)
        title = "" if stored and stored["title"] == title else title
        if not (turns or any(new.values()) or (stored and title)):
            return None
        time = turns[-1].time if turns else latest or clock.stamp()
        is_recovered = bool(stored and stored["imported"] and time <= stored["ended_at"])
        return Piece(
            time=time,
            device=self._device,
            project=checkout.project,
            path=self._path_of(checkout),
            session=session,
            agent=reading.agent,
            started_at=turns[0].time if turns else time,
            branch=one_line(redact(reading.branch), 200),
            folder=one_line(redact(within(checkout.root, reading.cwd)), 200),
            title=title,
            files=new["file"],
            skills=new["skill"],
            commits=new["commit"],
            imported=is_recovered or time < clock.stamp(clock.now() - HISTORY_AGE),
        )
