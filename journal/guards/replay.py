"""What guards would have stopped in the person's own history."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from journal.base import clock
from journal.base.strings import one_line
from journal.guards.state import Guard
from journal.hooks.calls import Call
from journal.hooks.guards import Clause, check, form, index
from journal.memory.visible import Visible
from journal.store.cache import command_table, views
from journal.store.cache.views import Session

MOST_CALLS = 5_000  # the newest; a session that has been begun is finished
EXAMPLES, EXAMPLE_LIMIT = 3, 160
# A guard is called broad once it stops this many calls, and one of these shares.
BROAD_CALLS, BROAD_SHARE, BROAD_SESSIONS, BROAD_SESSION_SHARE = 5, 0.05, 3, 1 / 3

_Past = tuple[str, str, Call]  # its day, how it is shown, and the call
_BLIND_SPOTS = {
    "adds": "History does not keep the text that edits added, so only shell commands were tried.",
    "unless ran": "History does not keep when a file was edited, so there may have been more.",
    "only": "History does not keep whether a file was new, so each counts as changed.",
    "read": "History does not keep what tools read, so only shell commands were tried.",
    "in": "History does not keep a command's folder, so each starts at the checkout's top.",
    "branch": "History keeps only a session's last branch.",
}


@dataclass(frozen=True)
class Stop:
    day: str
    session: str
    call: str


@dataclass
class Replay:
    calls: int = 0  # commands, and each file that a session edited
    sessions: int = 0
    stopped: int = 0
    stopped_sessions: int = 0
    complete: bool = True  # false if older sessions were left out
    examples: list[Stop] = field(default_factory=list)  # the newest, from different sessions
    limits: list[str] = field(default_factory=list)

    @property
    def is_broad(self) -> bool:
        many_sessions = max(BROAD_SESSIONS, self.sessions * BROAD_SESSION_SHARE)
        many = self.stopped >= self.calls * BROAD_SHARE or self.stopped_sessions >= many_sessions
        return self.stopped >= BROAD_CALLS and many


def replay(visible: Visible, guards: Sequence[Guard]) -> dict[str, Replay]:
    """By id. All at once, since parsing the commands is most of the work."""
    found = {guard.id: Replay(limits=_limits(guard)) for guard in guards}
    players: dict[tuple[str, ...], _Player] = {}
    projects = {guard.project for guard in guards}
    only = projects.pop() if len(projects) == 1 else None
    for session in views.each_session(visible.journal.db, only) if guards else []:
        if not any(each.complete for each in found.values()):
            break
        if visible.scope.ignores(session.project, session.path) or visible.hides(session.project):
            continue
        due = []
        for guard in (each for each in guards if each.project in (None, session.project)):
            if found[guard.id].calls < MOST_CALLS:
                due.append(guard)
            else:
                found[guard.id].complete = False
        if ids := tuple(guard.id for guard in due):
            if ids not in players:
                players[ids] = _Player(due)
            _count(visible, session, players[ids], {id: found[id] for id in ids})
    return found


class _Player:
    def __init__(self, guards: list[Guard]) -> None:
        folders = {guard.id: guard.rule.folder for guard in guards}
        self._built = index.build([(guard.id, "", guard.text) for guard in guards], folders)
        clauses = [clause for guard in guards for clause in _clauses(guard)]
        lines = [line for c in clauses for line in (*c.get("run", []), *c.get("unless ran", []))]
        names = {name.rpartition("/")[2] for line in lines for name in line[0].split("|")}
        # A command need not be parsed if it names none of these. Any may touch a file.
        by_program = all("run" in clause for clause in clauses)
        self._programs = {name.partition("*")[0] for name in names} if by_program else {""}

    def stops(self, session: Session, calls: list[_Past]) -> Iterator[tuple[str, Stop]]:
        root, home = os.path.expanduser(session.path), os.path.expanduser("~")
        played = check.Session(self._built, check.Checkout(root, session.branch, home))
        for day, shown, call in calls:
            if call.edits or any(name in call.command for name in self._programs):
                for id in played.stops(call):
                    yield id, Stop(day, session.id, one_line(shown, EXAMPLE_LIMIT))
                played.record(call)


def _count(visible: Visible, session: Session, player: _Player, replays: dict[str, Replay]) -> None:
    calls = list(_calls(visible, session))
    stops: dict[str, list[Stop]] = {id: [] for id in replays}
    for id, stop in player.stops(session, calls):
        stops[id].append(stop)
    for id, result in replays.items():
        result.calls += len(calls)
        result.sessions += 1
        result.stopped += len(stops[id])
        result.stopped_sessions += bool(stops[id])
        known = {example.call for example in result.examples}
        new = [stop for stop in stops[id] if stop.call not in known]
        if new and len(result.examples) < EXAMPLES:
            result.examples.append(new[-1])


def _calls(visible: Visible, session: Session) -> Iterator[_Past]:
    """The edits come first, which makes the fewest commands seem to have come too early."""
    root = os.path.expanduser(session.path)
    for name in session.files:
        call = Call(root)
        path = call.path(_as_here(name, session, root))
        call.edits = {path: ""}
        shown = f"an edit of {path.removeprefix(f'{root}/')}"
        yield clock.local_day(session.started_at), shown, call
    for day, command in command_table.of_session(visible.journal.db, session.session):
        call = Call(root)
        call.command = _as_here(command, session, root)
        yield day, command, call


def _as_here(text: str, session: Session, root: str) -> str:
    """On the session's machine, the checkout may have lain under another home folder."""
    below_home = session.path.removeprefix("~")
    if below_home in ("", session.path) or below_home not in text:
        return text
    return re.sub(
        rf"(?<![^\s'\"=])/[^\s'\"]*?{re.escape(below_home)}(?![\w.-])", lambda _: root, text
    )


def _clauses(guard: Guard) -> list[Clause]:
    try:
        return form.parse(guard.text).clauses
    except form.FormError:
        return []


def _limits(guard: Guard) -> list[str]:
    if not (keys := {key for clause in _clauses(guard) for key in clause}):
        return ["This release cannot read the guard, so it stops nothing here; upgrade `journal`."]
    return [limit for key, limit in _BLIND_SPOTS.items() if key in keys]
