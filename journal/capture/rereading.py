"""A transcript that is read from the top again: what it may add, and what it puts right."""

from collections.abc import Iterator

from msgspec.structs import replace

from journal.agents.transcript import Entry, Reading
from journal.base import clock
from journal.capture.pieces import turn_id
from journal.store.cache import queries, views
from journal.store.journal import Journal
from journal.store.records import Correction, Purge
from journal.store.remainder import Purged, title_id
from journal.text.redact import redact


def without_erased(journal: Journal, session: str, reading: Reading, purged: Purged) -> Reading:
    """What an earlier reader missed has no id that a purge could name, so its neighbours decide."""
    if reading.resumed or not purged:
        return reading
    erased = purged.ids | purged.expired
    known = set(queries.turn_ids(journal.db, session))
    ids = [turn_id(entry.id) for entry in reading.entries]
    dropped: set[str] = set()
    previous, missed = "", list[str]()
    for id in ids:
        if id not in known and id not in erased:
            missed.append(id)
            continue
        if id in erased or previous in erased:
            dropped.update(missed)
        previous, missed = id, []
    # A plan or a subagent's command may repeat, anywhere, what was purged from its session.
    purged_until = ""
    if title_id(session) in purged.ids or not purged.ids.isdisjoint(ids):
        purged_until = max(p.time for _, p in views.records(journal.db, Purge) if p.ids)

    def stays(id: str, entry: Entry) -> bool:
        may_repeat = entry.role != "user" and entry.time < purged_until
        return id in known or not (id in dropped or may_repeat)

    entries = [entry for id, entry in zip(ids, reading.entries, strict=True) if stays(id, entry)]
    return replace(reading, entries=entries)


def corrections(journal: Journal, session: str, reading: Reading) -> Iterator[Correction]:
    """For the stored prompts that hold more than the person typed."""
    stored = None if reading.resumed else queries.session_row(journal.db, session)
    if not stored:
        return
    typed = dict.fromkeys(map(turn_id, reading.not_typed), "")
    typed |= {turn_id(e.id): e.text if e.role == "user" else "" for e in reading.entries}
    done = {made.subject for _, made in views.records(journal.db, Correction, session=session)}
    for turn in views.turns(journal.db, session):
        if turn.role != "user" or turn.id in done or typed.get(turn.id, turn.text) == turn.text:
            continue
        own = redact(typed[turn.id]).strip()
        start = turn.text.rfind(own)
        if start >= 0 and own != turn.text.strip():
            yield Correction(
                time=clock.stamp(),
                device=journal.device,
                project=stored["project"],
                path=stored["path"],
                session=session,
                subject=turn.id,
                length=len(turn.text),
                typed=(start, start + len(own)) if own else None,
            )
