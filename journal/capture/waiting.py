"""Transcripts that are left unread while it cannot be told whether their project is ignored."""

import shlex

import msgspec

from journal.agents import reading
from journal.base import files, problems
from journal.base.home import Home
from journal.projects import Checkout, Checkouts, Scope, portable
from journal.text.counts import counted
from journal.text.redact import redact

_STATE = "waiting.json"
_UNREADABLE = "cannot be read by git (try `git status` there, and check its permissions)"
_CAUSES = {
    "gone": "is gone, and may have been part of an ignored project",
    "unreadable": _UNREADABLE,
    "unchecked": _UNREADABLE,
    "": "has the former address of an ignored project",
}


class Wait(msgspec.Struct, frozen=True):
    folder: str
    remote: str = ""
    importing: bool = False


class InDoubt(Exception):
    def __init__(self, folder: str, remote: str = "") -> None:
        self.folder, self.remote = folder, remote


def load(home: Home) -> dict[str, Wait]:
    """By transcript."""
    saved = files.read_json(home.state(_STATE))
    return {path: Wait(**wait) for path, wait in saved.items() if reading.exists(path)}


def save(home: Home, waits: dict[str, Wait], checkouts: Checkouts, scope: Scope) -> None:
    """Also tells the person of them, and of the checkouts that git cannot read."""
    saved = {path: msgspec.structs.asdict(wait) for path, wait in waits.items()}
    if saved != files.read_json(home.state(_STATE)):
        files.write_json(home.state(_STATE), saved)
    held = [checkouts.locate(wait.folder, wait.remote) for wait in waits.values()]
    unread = [c for c in checkouts.present() if c.doubt and not scope.ignores(c)]
    if held:
        others = len({checkout.root for checkout in held}) - 1
        message = f"capture waits with {counted(len(held), 'transcript')}: {_cause(held[0])}"
        message += f". Decide with `journal project ignore|allow {shlex.quote(held[0].root)}`"
        if others:
            message += f"; `journal status` names {counted(others, 'more folder')}"
    elif unread:
        folder = shlex.quote(unread[0].root)
        message = f"{_cause(unread[0])}; mend it, or `journal project ignore {folder}`"
    else:
        return problems.clear(home, "waiting")
    return problems.report(home, "waiting", redact(message))


def folders(home: Home) -> list[str]:
    return sorted({portable(wait.folder) for wait in load(home).values()})


def _cause(checkout: Checkout) -> str:
    return f"{portable(checkout.root)} {_CAUSES[checkout.doubt]}"
