"""Prepares waiting handoffs for the hook, and records the ones that it has delivered."""

import json
import time
from datetime import UTC, datetime

from journal.base import clock, files
from journal.base.files import Json
from journal.base.locks import lock
from journal.base.program import own_command
from journal.base.strings import one_line
from journal.hooks import prepared, processes, sessions, settings
from journal.hooks.files import COMMAND, modified, read_object, remove, write
from journal.hooks.payloads import field
from journal.memory.visible import Visible
from journal.projects import Checkouts
from journal.store import scopes
from journal.store.cache import decision_table, handoffs, record_table, views
from journal.store.cache.handoffs import LIFETIME
from journal.store.journal import Journal
from journal.store.records import Delivery, Handoff, Purge
from journal.store.remainder import session_id
from journal.text.names import short_id

LARGEST_DELIVERED = 10_000  # characters; the hook works out what fits beside the session's text


def prepare(journal: Journal, *, thorough: bool = True) -> None:
    home = str(journal.home.root)
    with lock(journal.home, "propagate"):
        journal.refresh()
        _record_claims(journal)
        _write_waiting(journal)
        _mark_left_out(journal)
        if thorough:
            _drop_old_sessions(journal)
        if settings.command(home) != own_command():
            write(f"{home}/{COMMAND}", own_command())


def _record_claims(journal: Journal) -> None:
    """A claim is `claims/SESSION.HANDOFF`, and holds the session that carries on.

    It stays for as long as its handoff could wait, so that no stale file is delivered again.
    """
    for path in journal.home.ours(journal.home.claims):
        session, _, subject = path.name.partition(".")
        claimed = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        if not views.records(journal.db, Delivery, session=session, subject=subject):
            journal.add(
                Delivery(
                    time=clock.stamp(claimed),
                    device=journal.device,
                    project=stored.project,
                    path=stored.path,
                    session=session,
                    subject=subject,
                    to=one_line(files.read_text(path), 200),
                )
                for stored in views.sessions(journal.db, named=[session])
            )
        if clock.now() - claimed > 2 * LIFETIME:
            path.unlink()


def _write_waiting(journal: Journal) -> None:
    """One file for each checkout in which something waits, and no other."""
    folder, wanted = journal.home.handoffs, set()
    if waiting := handoffs.waiting(journal.db):
        for checkout in Checkouts(journal.home).present():
            visible = Visible(journal, "assistant", checkout)
            names = visible.scope.identities(checkout.project)
            here = [h for h in waiting if h.project in names and not visible.hides(h.project)]
            if here and not visible.scope.leaves_out(checkout):
                wanted.add(path := folder / prepared.file_name(checkout.root))
                stamp = _stamp(journal, here)
                if read_object(str(path)).get("stamp") != stamp:
                    entries = [_prepared(visible, handoff) for handoff in here]
                    body = {"root": checkout.root, "stamp": stamp, "waiting": entries}
                    files.write(path, json.dumps(body), durable=False)
    for path in set(journal.home.ours(folder)) - wanted:
        path.unlink()


def _stamp(journal: Journal, waiting: list[Handoff]) -> str:
    """Changes when a session goes on after its handoff, and with whatever takes something away."""
    stored = views.sessions(journal.db, named=[handoff.session for handoff in waiting])
    purges = record_table.count(journal.db, Purge)
    forgotten = sorted(decision_table.values(journal.db, "session"))
    forgotten += [item.id for item in views.items(journal.db, "forgotten")]
    return short_id(repr(([handoff.id for handoff in waiting], stored, purges, forgotten)))


def _prepared(visible: Visible, handoff: Handoff) -> Json:
    from journal.handoffs.rendering import RenderedHandoff
    from journal.handoffs.writing import Draft

    rendered = RenderedHandoff(visible, Draft.of(handoff))
    text = rendered.text()
    return {
        "id": handoff.id,
        "session": handoff.session,
        "until": (datetime.fromisoformat(handoff.time) + LIFETIME).timestamp(),
        "origin": rendered.origin,
        "topic": rendered.topic,
        "rules": rendered.rules,
        "text": text if len(text) <= LARGEST_DELIVERED else "",
    }


def _mark_left_out(journal: Journal) -> None:
    """The hook must not point at a session, or ask for its handoff, when none can be made."""
    home = str(journal.home.root)
    if not (unsettled := sessions.unsettled(home)):
        return
    scope, checkouts = scopes.local_scope(journal), Checkouts(journal.home).known
    gone = views.purged(journal.db).ids | decision_table.values(journal.db, "session").keys()
    for session in unsettled:
        checkout = checkouts.get(field(sessions.started(home, session), "root"))
        if session_id(session) in gone or (checkout and scope.leaves_out(checkout)):
            sessions.mark(home, session, sessions.LEFT_OUT)


def _drop_old_sessions(journal: Journal) -> None:
    """An ended session is remembered while its client lives, whose MCP server may still name it."""
    home, earliest = str(journal.home.root), time.time() - LIFETIME.total_seconds()
    for path in sorted(journal.home.ours(journal.home.sessions), reverse=True):  # marks first
        session = path.name.partition(".")[0]
        if (modified(str(path)) or 0) / 1e9 >= earliest:
            continue
        facts = sessions.started(home, session)
        named = not facts.get("shared") and processes.lives(field(facts, "client"))
        recent = sessions.last_active(home, session) >= earliest
        if not (named or recent or sessions.is_running(home, session)):
            remove(str(path))
