"""Snapshots of a project's instruction files, so that any device can consolidate against them."""

import os
from collections.abc import Iterator
from pathlib import Path

from journal import clock, files
from journal.projects import INSTRUCTION_FILES, Checkout, portable
from journal.redact import redact
from journal.store import views
from journal.store.journal import Journal
from journal.store.records import Snapshot

LIMIT = 100_000


def changed(journal: Journal, checkout: Checkout) -> Iterator[Snapshot]:
    root = Path(checkout.root)
    if not root.is_dir():
        return
    for name in INSTRUCTION_FILES:
        path = root / name
        try:
            # A link is another name for a file that is read anyway, or leads out of the project.
            text = (
                "" if os.path.realpath(path) != str(path) else redact(files.read_text(path))[:LIMIT]
            )
        except OSError:
            text = ""
        where = {"project": checkout.project, "device": journal.device}
        earlier = views.records(journal.db, Snapshot, subject=name, **where)
        if text != (earlier[-1][1].text if earlier else ""):
            yield Snapshot(
                time=clock.stamp(),
                device=journal.device,
                project=checkout.project,
                path=redact(portable(root)),
                subject=name,
                text=text,
            )
