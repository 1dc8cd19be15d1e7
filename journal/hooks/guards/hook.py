"""Refusing a call, and keeping what "since the last edit" needs. A guard can do nothing else."""

import os
import time

from journal.hooks import files, prepared, sessions, uses
from journal.hooks.dialect import Event, Reply
from journal.hooks.guards.index import Entry, Index
from journal.hooks.payloads import Payload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from journal.hooks.guards.check import Session

MOST_SHOWN = 3

_NO_WAY_ROUND = (
    "Nothing in this call ran. Keep to the rule, and do not get the same effect in another way."
    " If the rule should not hold here, tell the person why and let them decide."
)


def in_force(home: str, root: str) -> Payload:
    """The checkout's guards, or those of the one it is a worktree of, or else the global ones."""
    folder = os.path.normpath(prepared.git_folder(root))
    for each in (root, folder.partition(f"{os.sep}.git{os.sep}worktrees")[0], ""):
        if built := prepared.read(home, files.GUARDS, each):
            return built
    return {}


def paused_until(home: str) -> float | None:
    text = files.read(f"{home}/{files.PAUSED}", 20).strip()
    return int(text) if text.isdecimal() and int(text) > time.time() else None


def before(home: str, event: Event) -> Reply:
    root = prepared.root_of(event.cwd)
    built = in_force(home, root)
    if not Index(built).may_stop(event.call):
        return Reply()
    session = _session(home, event, root, built)
    stopped = session.stops(event.call)
    if not stopped or paused_until(home):
        return Reply()
    uses.log(home, event.session, uses.GUARD, stopped)
    reasons = [reason(session.index.entry(id)) for id in stopped[:MOST_SHOWN]]
    # Only the person sees the message, so only they are told of the way through.
    return Reply(
        refusal="\n".join([*reasons, _NO_WAY_ROUND]),
        message="journal: a guard stopped this call; `journal guards pause` lets it through",
    )


def reason(entry: Entry) -> str:
    advice = f"\nInstead: {entry.instead}" if entry.instead else ""
    return f"The person's journal stopped this call, for their rule: {entry.rule}{advice}"


def after(home: str, event: Event) -> None:
    if not (event.call.command or event.call.edits):
        return
    root = prepared.root_of(event.cwd)
    built = in_force(home, root)
    if not Index(built).waits:
        return
    session = _session(home, event, root, built)
    known = dict(session.ran)
    session.record(event.call)
    changes = [
        f"{'+' if ran else '-'}{key}\n" for key, ran in session.ran.items() if known.get(key) != ran
    ]
    if changes and sessions.is_name(event.session):
        os.makedirs(sessions.path(home, ""), 0o700, exist_ok=True)
        files.append(_state_file(home, event), "".join(changes))


def _session(home: str, event: Event, root: str, built: Payload) -> "Session":
    """Only for a call that a guard may concern: it loads a dozen modules."""
    from journal.hooks.guards.check import Session
    from journal.hooks.guards.disk import OnDisk

    session = Session(built, OnDisk(root))
    if session.index.waits and sessions.is_name(event.session):
        for line in files.read(_state_file(home, event)).split():
            session.ran[line[1:]] = line[0] == "+"
    return session


def _state_file(home: str, event: Event) -> str:
    return sessions.path(home, f"{event.session}.{sessions.GUARDS}")
