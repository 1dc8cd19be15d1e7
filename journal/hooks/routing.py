"""Sends an event to the profile that owns its folder. It loads only where there are several.

A context cannot unlearn, so a session that has been in two profiles is told nothing more.
"""

import os
import time

from journal.hooks import background, files, prepared, profiles, sessions, settings
from journal.hooks.dialect import Dialect, Event, Reply
from journal.hooks.payloads import field, part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

WAIT_SHARE = 0.75  # of `start_wait`, which leaves a start some time for its sync
_CAPTURING = ("SessionStart", "Stop", "PreCompact", "SessionEnd")
_SHOWING = ("SessionStart", "UserPromptSubmit")  # every agent shows their messages
_UNKNOWN = (
    "journal: it is not known yet which profile owns this folder, so the session was told nothing;"
    " if that lasts, `journal status` here says why"
)


def handle(
    first: str, dialect: Dialect, event: Event, answer: "Callable[[str, Dialect, Event], Reply]"
) -> tuple[str, Reply]:
    """With the data folder that it comes from. `answer` handles the event in one profile."""
    owner = _owner(first, event)
    visited = profiles.visited(first, event.session) if sessions.is_name(event.session) else []
    if owner and owner not in visited:
        visited.append(owner)
        if sessions.is_name(event.session):
            profiles.visit(first, event.session, owner)
    if visited == [owner]:
        home = _installed(first, owner)
        return home or first, answer(home, dialect, event) if home else Reply()
    if event.name in _CAPTURING:
        concerned = visited if owner else [profiles.FIRST, *profiles.claims(first)]
        for home in filter(None, (_installed(first, name) for name in concerned)):
            background.notify(home, event)
    if event.name == "PreToolUse" and visited and (home := _installed(first, visited[0])):
        return home, answer(home, dialect, event)  # the guards that it began with still hold
    if not owner:
        return first, Reply(message=_UNKNOWN if event.name == "SessionStart" else "")
    message = (
        f"journal: this session has been in the profiles {' and '.join(visited)}, so it is told"
        " nothing more, and only your prompts are kept; start a new one to have memories"
    )
    is_due = event.name in _SHOWING and files.create(
        f"{profiles.sessions_folder(first)}/{event.session}.told"
    )
    return first, Reply(message=message if is_due or event.name == "SessionStart" else "")


def _installed(first: str, name: str) -> str:
    """Its data folder, or nothing."""
    home = profiles.named(first, name)
    is_there = os.path.isdir(f"{home}/{files.REPOSITORY}")
    return home if is_there and not os.path.exists(f"{home}/{profiles.UNINSTALLED}") else ""


def _owner(first: str, event: Event) -> str:
    """Empty where that cannot be told."""
    root = prepared.root_of(event.cwd)
    if (noted := _noted(first, root)) is None:
        from journal.hooks import program

        # Never less than the default, since no guard holds without an owner. Only a start has
        # time for more.
        chosen = settings.start_wait(first) if event.name == "SessionStart" else 0
        program.route(first, root, event.received + WAIT_SHARE * max(chosen, settings.START_WAIT))
        noted = _noted(first, root)
    return noted or ""


def _noted(first: str, root: str) -> str | None:
    note = files.read_object(f"{profiles.routes_folder(first)}/{prepared.file_name(root)}")
    until = note.get("until")
    if note.get("root") != root or not isinstance(until, float) or time.time() > until:
        return None
    return None if files.have_changed(part(note, "watched")) else field(note, "profile")
