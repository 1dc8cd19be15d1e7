"""The files from which the hook prints a session-start text. Most passes find them current."""

import json
from pathlib import Path

from journal.anchors import verdicts
from journal.base import clock, files
from journal.hooks import prepared
from journal.hooks.files import read_object
from journal.memory.visible import Visible
from journal.projects import Checkout
from journal.recall.recent import recent
from journal.text.names import short_id

MOST_WATCHED = 2_000  # files for the hook to `stat`; with more, it waits for the worker


def write(visible: Visible, checkouts: list[Checkout], stamp: str) -> None:
    """One file a checkout, one for each folder with memories of its own, and one for elsewhere."""
    journal = visible.journal
    texts = journal.home.make(journal.home.context)
    midnight = clock.midnight(1)
    fresh = journal.settings.fresh_seconds if journal.settings.remote else None
    unwanted = set(journal.home.ours(journal.home.context))
    watched = verdicts.watched(journal)
    narrowed, pending = visible.folders(), None
    for checkout in (None, *checkouts):
        root = checkout.root if checkout else ""
        anchored = watched.get(root, {})
        folders = narrowed.get(visible.scope.project_at(checkout), [])
        header = {
            "git": prepared.git_signature(root),
            "anchored": anchored if len(anchored) <= MOST_WATCHED else None,
            "until": midnight.timestamp(),
            "fresh": fresh,
            "stamp": stamp,
            "folders": folders,
            "recent": short_id(repr(recent(visible, checkout))),
        }
        for folder in (*folders, ""):  # the hook finds the others through the last
            path = texts / prepared.file_name(root, folder)
            head = {"root": root, "folder": folder} | header
            unwanted.discard(path)
            if not _starts_with(path, head):
                from journal.propagate import start_texts

                body = start_texts.prepare(visible, checkout, folder, stamp)
                if (old := read_object(str(path))).get("stamp") == stamp and old.get("until"):
                    body["notice"] = old.get("notice")
                else:
                    from journal.propagate import notices
                    from journal.proposals import queue

                    pending = queue.waiting(journal) if pending is None else pending
                    body["notice"] = notices.notice(pending, visible.scope.project_at(checkout))
                files.write(path, json.dumps(head | body), durable=False)
    for path in unwanted:  # a deleted checkout's text would outlive a purge
        path.unlink(missing_ok=True)


def _starts_with(path: Path, header: files.Json) -> bool:
    try:
        return path.read_text().startswith(json.dumps(header)[:-1])
    except (OSError, ValueError):
        return False
