"""Storing a history, and reading back what was kept.

No record holds the time of the import or the device that ran it, so a repeat gives the same bytes.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from journal.agents.transcript import private_in, scrub
from journal.base.locks import lock
from journal.base.strings import one_line, printable, well_formed
from journal.capture import pieces
from journal.capture.transcripts import BATCH_RECORDS
from journal.hooks import off_record
from journal.importers.history import History, ImportedDigest, ImportedSession, Report, Skipped
from journal.importers.notes import NoteWriter
from journal.importers.project_names import Places
from journal.store.cache import decision_table, views
from journal.store.journal import Journal
from journal.store.records import Digest, Piece, Record, Result, Turn
from journal.store.remainder import project_id, session_id
from journal.text.names import short_id
from journal.text.redact import redact

SUMMARY_CHARACTERS = 6_000  # then a further result begins
EXCERPT_CHARACTERS = 400


def store(journal: Journal, history: History, format: str, project: str | None) -> Report:
    with lock(journal.home, "capture"):
        journal.refresh()
        report = Report(skipped=list(history.skipped))
        places = Places(journal, history, project)
        names = [*(s.id for s in history.sessions), *(note.key for note in history.notes)]
        run = short_id(format, project or "", ascii(sorted(names)))
        writer = _SessionWriter(journal, places, report, format, run)
        writer.sessions(history.sessions)
        writer.digests(history)
        NoteWriter(journal, places, report, format, run).store()
    for place in places.matches:
        if isinstance(place, str) and not places.is_left_out(place):
            report.projects[one_line(redact(place))] = places.project(place) or ""
    report.skipped = [Skipped(one_line(redact(s.name)), s.reason) for s in report.skipped]
    return report


class _SessionWriter:
    def __init__(self, journal: Journal, places: Places, report: Report, format: str, run: str):
        self._journal, self._db, self._places, self._report = journal, journal.db, places, report
        self._format, self._run = format, run
        self._purged = views.purged(journal.db)
        self._forgotten = decision_table.values(journal.db, "session")
        self._kept: dict[str, list[str]] = {}  # each session's turns

    def sessions(self, sessions: list[ImportedSession]) -> None:
        batch: list[Record] = []
        outcomes: dict[str, bool] = {}
        # The last account of a session is its newest.
        for id, session in {one_line(redact(s.id), 200): s for s in sessions}.items():
            if reason := self._obstacle(session.place, id):
                self._report.skip(id, reason)
                continue
            records = list(self._records(id, session))
            outcomes[id] = bool(records)
            batch += records
            if len(batch) >= BATCH_RECORDS:
                self._journal.add(batch)
                batch = []
        self._journal.add(batch)
        kept = {session.session for session in views.sessions(self._db, named=outcomes)}
        for id, new in outcomes.items():
            self._count("sessions", id, new, id in kept)

    def _count(self, what: str, name: str, new: bool, there: bool) -> None:
        if there:
            (self._report.imported if new else self._report.already_there)[what] += 1
        else:
            self._report.skip(name, "purged or undone here")

    def _obstacle(self, place: str, session: str = "") -> str:
        if self._places.is_left_out(place):
            return "ignored project"
        if off_record.holds(str(self._journal.home.root), session):
            return "off the record"
        ids = {session_id(session), project_id(self._places.project(place) or "")}
        if not self._purged.ids.isdisjoint(ids):
            return "purged"
        return "forgotten here" if session_id(session) in self._forgotten else ""

    def _clean(self, text: str) -> str:
        return one_line(redact(text, self._report.secrets), 1000)

    def _turns(self, id: str, session: ImportedSession) -> Iterator[tuple[Turn, bool]]:
        """Each turn, and whether it is the tool's own writing. Days are UTC, as in the source."""
        repeats: Counter[str] = Counter()
        for entry in session.entries:
            text = well_formed(entry.text).strip()
            # These sources have no ids, and a tail loses its start as it grows.
            name = f"{self._format} {id} {entry.role} {text}"
            repeats[name] += 1
            role = "assistant" if entry.role == "summary" else entry.role
            made = replace(entry, id=f"{name} {repeats[name]}", role=role, text=text)
            if text and (turn := pieces.to_turn(made, self._report.secrets)):
                turn.day = turn.time[:10]
                yield turn, entry.role == "summary"

    def _records(self, id: str, session: ImportedSession) -> Iterator[Record]:
        private = private_in(session.entries)
        scrub(session.entries, private)
        if private.may_be_in(session.title):
            session.title = ""
        stored = [piece for _, piece in views.records(self._db, Piece, session=id)]
        real = next((piece for piece in stored if not piece.history_only), None)
        # Beside a real transcript, only what the tool wrote about the session is news.
        said = [(turn, own) for turn, own in self._turns(id, session) if own or not real]
        self._kept[id] = [turn.id for turn, _ in said]
        had = {t for _, r in views.records(self._db, Result, session=id) for t in r.sources}
        gone = self._purged.ids, self._purged.expired, had
        new = [(turn, own) for turn, own in said if not any(turn.id in ids for ids in gone)]
        first = real or next(iter(stored), None)
        breadcrumb = Piece(
            time=session.ended_at,
            device=self._clean(session.device),
            project=first.project if first else self._places.project(session.place),
            path=first.path if first else self._places.path(session.place),
            session=id,
            agent=session.agent,
            started_at=session.started_at,
            title=self._clean(session.title),
            files=list(dict.fromkeys(map(self._clean, session.files))),
            skills=list(dict.fromkeys(map(self._clean, session.skills))),
            position=len(had),
            imported=True,
            history_only=True,
        )
        # Two tools' accounts of one session would double it just as well.
        if any(p.device != breadcrumb.device for p in stored) and had.isdisjoint(self._kept[id]):
            new = [(turn, own) for turn, own in new if own]
        if not real and (new or not stored):
            yield from pieces.cut(breadcrumb, [turn for turn, _ in new])
        yield from self._summaries(breadcrumb, new)

    def _summaries(self, breadcrumb: Piece, said: list[tuple[Turn, bool]]) -> Iterator[Result]:
        """Search reads summaries, and consolidation never writes one for these turns."""
        chunks: dict[tuple[str, int], list[tuple[Turn, str]]] = defaultdict(list)
        size = 0
        for turn, own in said:
            text = one_line(turn.text, 0 if own else EXCERPT_CHARACTERS)
            chunks[turn.day, size // SUMMARY_CHARACTERS].append((turn, text))
            size += len(text)
        for (day, _), chunk in chunks.items():
            yield Result(
                time=chunk[-1][0].time,
                device=breadcrumb.device,
                project=breadcrumb.project,
                path=breadcrumb.path,
                session=breadcrumb.session,
                sources=[turn.id for turn, _ in chunk],
                origin="import",
                run=self._run,
                day=day,
                model=self._format,
                summary="\n".join(text for _, text in chunk),
            )

    def digests(self, history: History) -> None:
        days: dict[tuple[str, str], list[ImportedSession]] = defaultdict(list)
        for session in history.sessions:
            days[session.started_at[:10], session.device].append(session)
        current = {(d.day, d.device): d for d in views.digests(self._db)}
        made: list[tuple[str, Digest, bool]] = []
        for digest in history.digests:
            sessions = days[digest.day, digest.device]
            obstacles = [self._obstacle(place) for place in digest.places]
            obstacles += [self._obstacle(session.place, session.id) for session in sessions]
            if reason := next(filter(None, obstacles), ""):
                self._report.skip(digest.name, reason)
                continue
            record = self._digest(digest, sessions)
            earlier = [d for _, d in views.records(self._db, Digest, subject=record.subject)]
            ours = current.get((record.day, record.device))
            new = all(other.text != record.text for other in earlier)
            fuller = ours and (ours.origin == "model" or set(ours.sessions) - set(record.sessions))
            if new and fuller:
                self._report.skip(digest.name, "that day has a fuller digest")
                continue
            record.generation = max((other.generation + 1 for other in earlier), default=0)
            made.append((digest.name, record, new))
        self._journal.add(record for _, record, new in made if new)
        kept = {(digest.day, digest.device) for digest in views.digests(self._db)}
        for name, record, new in made:
            self._count("digests", name, new, (record.day, record.device) in kept)

    def _digest(self, digest: ImportedDigest, sessions: list[ImportedSession]) -> Digest:
        device, ids = self._clean(digest.device), [one_line(redact(s.id), 200) for s in sessions]
        places = {*digest.places, *(session.place for session in sessions)}
        return Digest(
            time=f"{digest.day}T23:59:59.000Z",
            device=device,
            subject=f"{digest.day} {device}",
            sources=sorted(turn for id in ids for turn in self._kept.get(id, [])),
            origin="import",
            run=self._run,
            day=digest.day,
            model=self._format,
            text=redact(printable(digest.text), self._report.secrets),
            sessions=list(dict.fromkeys(ids)),
            projects=sorted({self._places.project(place) or "" for place in places}),
        )
