"""The unread turns, in passages small enough to read at once."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby, pairwise

from msgspec import Struct
from msgspec.structs import replace

from journal.base import clock
from journal.consolidate.abridging import abridged
from journal.store import scopes, unattended
from journal.store.cache import queries, record_table, views
from journal.store.cache.views import Session
from journal.store.journal import Journal
from journal.store.records import READ_BY_MODEL, Origin, Piece, Result, Turn
from journal.text.times import NO_DAYS, Days

PASSAGE_CHARACTERS = 40_000
QUIET = timedelta(minutes=5)
BREAK = timedelta(hours=3)  # between two sittings
HISTORY_AGE = timedelta(days=30)


class Passage(Struct, frozen=True):
    """Turns of one session, from one device, checkout and day; a model reads on past midnight."""

    session: Session
    device: str
    turns: list[Turn]
    earlier: list[Turn]  # all that precedes it in the session
    generation: int
    folder: str = ""  # where in the checkout the session was started

    @property
    def day(self) -> str:
        return self.turns[0].day

    def blank_result(self, origin: Origin, run: str, model: str, ran_on: str) -> Result:
        return Result(
            time=clock.stamp(),
            device=self.device,
            project=self.session.project,
            path=self.session.path,
            session=self.session.session,
            origin=origin,
            run=run,
            day=self.day,
            model=model,
            ran_on=ran_on,
        )


def unread_sessions(
    journal: Journal,
    level: int,
    *,
    days: Days = NO_DAYS,
    automatic: bool = False,
    among: set[str] | None = None,
) -> list[Session]:
    """Sessions with turns that nothing at `level` has read, or with any on `days`. Newest first."""
    named = queries.unread_sessions(journal.db, level, days)
    scope = scopes.sending_scope(journal)
    sessions = views.sessions(journal.db, named=named if among is None else named & among)
    found = [session for session in sessions if not scope.leaves_out(session.project, session.path)]
    if scope.ignore:  # all that is unread may be from a project that it moved into
        found = [
            s
            for s in found
            if record_table.count_projects(journal.db, s.session) < 2
            or any(of(journal, s, level, days))
        ]
    scripted = unattended.turns(journal)
    found = [s for s in found if s.session not in scripted or _wanted(journal, s, level, days)]
    if not automatic:
        return found
    now = clock.now()
    busy = clock.stamp(now - QUIET), clock.stamp(now + QUIET)
    return [
        session
        for session in found
        if not busy[0] < session.ended_at < busy[1]
        and not (session.imported and session.ended_at < clock.stamp(now - HISTORY_AGE))
    ]


def _wanted(
    journal: Journal, session: Session, level: int, days: Days
) -> dict[str, tuple[str, int]]:
    unread = queries.unread_turns(journal.db, session.session, session.ended_at, level, days)
    scripted = unattended.turns(journal, session.session)[session.session]
    return {id: about for id, about in unread.items() if id not in scripted}


def of(journal: Journal, session: Session, level: int, days: Days = NO_DAYS) -> Iterator[Passage]:
    wanted = _wanted(journal, session, level, days)
    if not wanted:
        return
    pieces = views.records(journal.db, Piece, session=session.session)
    filed = _as_filed(journal, session, pieces)
    filed |= dict.fromkeys(unattended.turns(journal, session.session)[session.session])
    turns = [t for t in views.turns(journal.db, session.session) if filed.get(t.id, session)]
    numbered = [(number, turn) for number, turn in enumerate(turns) if turn.id in wanted]
    by_model = level == READ_BY_MODEL
    days_of = _sittings(turns) if by_model else [turn.day for turn in turns]
    groups = groupby(numbered, lambda n: (wanted[n[1].id][0], days_of[n[0]], filed.get(n[1].id)))
    for (device, _, there), group in groups:
        folder = "" if there else next((piece.folder for _, piece in pieces), "")
        for run in _sized(list(group), abridging=by_model):
            generation = max(wanted[turn.id][1] for _, turn in run)
            said = [turn for _, turn in run]
            yield Passage(there or session, device, said, turns[: run[0][0]], generation, folder)


def _sittings(turns: list[Turn]) -> list[str]:
    """For each turn its day, or the day before if the work has had no break since."""
    days = [turn.day for turn in turns[:1]]
    for last, turn in pairwise(turns):
        pause = datetime.fromisoformat(turn.time) - datetime.fromisoformat(last.time)
        days.append(days[-1] if pause < BREAK else turn.day)
    return days


def _as_filed(
    journal: Journal, session: Session, pieces: list[tuple[str, Piece]]
) -> dict[str, Session | None]:
    """For each turn said in another project, the session as it is there; None if ignored."""
    if len({piece.project for _, piece in pieces}) < 2:
        return {}
    scope, elsewhere = scopes.sending_scope(journal), {}
    places = views.places([piece for _, piece in pieces])
    for (id, _), (project, path) in zip(pieces, places, strict=True):
        if project and scope.canonical(project) != session.project:
            there = replace(session, project=scope.canonical(project), path=path)
            elsewhere[id] = None if scope.leaves_out(project, path) else there
    rows = queries.turn_pieces(journal.db, session.session)
    return {turn: elsewhere[piece] for turn, piece in rows if piece in elsewhere}


def _sized(turns: list[tuple[int, Turn]], *, abridging: bool) -> Iterator[list[tuple[int, Turn]]]:
    """Cuts before a prompt where it can, so that a question stays with its answer."""
    start = size = 0
    said = [turn for _, turn in turns]
    for index, turn in enumerate(abridged(said) if abridging else said):
        limit = PASSAGE_CHARACTERS * (0.75 if turn.role == "user" else 1)
        if size and size + len(turn.text) > limit:
            yield turns[start:index]
            start, size = index, 0
        size += len(turn.text) + 30 if turn.text else 0
    yield turns[start:]
