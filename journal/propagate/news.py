"""Prepares for the hook what open sessions have yet to hear about the memories they were told."""

import json
import time
from collections import defaultdict
from collections.abc import Container, Set
from dataclasses import asdict

from journal.base import files
from journal.base.home import Home
from journal.hooks import files as hook_files
from journal.hooks import sessions
from journal.hooks.told import Telling, Told
from journal.memory.visible import Visible
from journal.store.cache.handoffs import LIFETIME
from journal.text.names import short_id


def write(visible: Visible, stamp: str = "", *, only: Set[str] | None = None) -> None:
    """After the other prepared files, so that whoever reads those from here on is up to date.

    `stamp` changes with what is in force. With `only`, no other memory has changed.
    """
    home, news = visible.journal.home, {}
    in_force, reworded = _note_wordings(visible, stamp, only)
    for id, tellings in _told_to_open_sessions(home).items():
        when = reworded.get(id, 0)
        if id in in_force and not any(telling.is_outdated(True, when) for telling in tellings):
            continue
        from journal.memory.changes import change_of  # most passes have no news

        change = change_of(visible, id)
        if change and any(telling.is_outdated(change.holds, when) for telling in tellings):
            news[id] = asdict(change) | {"reworded": when}
    if news:
        files.write(home.news, json.dumps(news), durable=False)
    else:
        home.news.unlink(missing_ok=True)


def _note_wordings(
    visible: Visible, stamp: str, only: Set[str] | None
) -> tuple[Container[str], dict[str, int]]:
    """The ids in force, and when each one's text reached this device, if it had another before."""
    path = visible.journal.home.state("wordings.json")
    state: files.Json = hook_files.read_object(str(path))
    hashes: dict[str, str] = state.get("hashes", {})
    times: dict[str, int] = state.get("times", {})
    if only is not None or state.get("version") != stamp:
        items = visible.items() if only is None else visible.items_among(only)
        present = {} if only is None else {id: was for id, was in hashes.items() if id not in only}
        present |= {item.id: short_id(item.text, length=6) for item in items}
        times = {id: when for id, when in times.items() if id in present}
        times |= {id: time.time_ns() for id, now in present.items() if hashes.get(id, now) != now}
        hashes = present
        state = {"version": stamp, "hashes": hashes, "times": times}
        files.write(path, json.dumps(state), durable=False)
    return hashes, times


def _told_to_open_sessions(home: Home) -> dict[str, list[Telling]]:
    """Also deletes the files of sessions that are remembered no longer."""
    root, found = str(home.root), defaultdict(list)
    earliest = time.time() - LIFETIME.total_seconds()
    for path in home.ours(home.told):
        session, _, subagent = path.name.partition(".")
        is_old = (hook_files.modified(str(path)) or 0) / 1e9 < earliest
        if is_old and not sessions.started(root, session):
            path.unlink(missing_ok=True)
        elif not subagent and not sessions.has(root, session, sessions.ENDED):
            for id, telling in Told(root, session).read().items():
                found[id].append(telling)
    return found
