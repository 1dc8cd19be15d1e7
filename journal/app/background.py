"""What the worker does with the hooks' notes.

Commands and a worker that finds the lock taken need little of it, so the rest is imported late.
"""

import os
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from journal.base import problems
from journal.base.errors import JournalError
from journal.base.home import Home
from journal.base.locks import lock
from journal.hooks import dialects
from journal.hooks.background import PUSH_NOW, leave_note, read_note, start
from journal.hooks.dialect import SETTLE_SECONDS, Event
from journal.hooks.problems import note_loaded

if TYPE_CHECKING:
    from journal.store.journal import Journal

PUSH_SECONDS = 60
MANY_TRANSCRIPTS, SWEEP_SECONDS = 2000, 600
POLL_SECONDS = 0.1
COMMITS_SECONDS = 0.5  # a first pull from many checkouts is spread over several passes
BRIEF_PATIENCE = 5
MANY_ITEMS = 300  # preparing for the agents takes about a millisecond for each


def _notes(home: Home) -> list[Path]:
    return sorted(home.queue.glob("[!.]*.json"))


def _age(path: Path) -> float:
    try:
        age = time.time() - path.stat().st_mtime
    except OSError:
        return float("inf")
    return age if age > -1 else float("inf")  # the clock was set back


def pass_on(journal: "Journal", *, can_wait: bool = False) -> None:
    """Apply a decision here, and push it if that is quick. Otherwise a later sync does.

    One about items or guards `can_wait` for a worker, if applying it would hold the person up.
    What it withdraws is gone all the same.
    """
    from journal.store.cache import item_table

    if can_wait and item_table.count(journal.db) > MANY_ITEMS and _withdraw(journal):
        push_soon(journal.home)
        return
    from journal.app import passes
    from journal.store.sync.exchange import sync

    applied = journal.commit
    passes.propagate(journal, thorough=False)
    with lock(journal.home, "sync", wait=False) as free, suppress(JournalError):
        if free:
            sync(journal, BRIEF_PATIENCE)
        else:
            push_soon(journal.home)
    if journal.commit != applied:
        passes.propagate(journal, thorough=False)


def _withdraw(journal: "Journal") -> bool:
    """False if it takes a whole propagation, which also reports whatever went wrong here."""
    from journal.store.cache import change_list

    if not change_list.read(journal.db):
        return True
    from journal.handoffs import delivery
    from journal.propagate import withdrawals

    with suppress(Exception):
        delivery.prepare(journal, thorough=False)
        return withdrawals.strike(journal)
    return False


def push_soon(home: Home) -> None:
    """Have a worker push at once, without waiting for it."""
    leave_note(str(home.root), PUSH_NOW)
    start_detached(home, "journal.worker")


def start_detached(home: Home, module: str, *arguments: str) -> None:
    start(str(home.root), module.removeprefix("journal."), *arguments)


def wait_until_idle(home: Home) -> None:
    """Have a running worker push now and end. Whatever it leaves is done in this process."""
    leave_note(str(home.root), PUSH_NOW)
    with lock(home, "worker"):
        _work_until_pushed(home)


def load(home: Home) -> None:
    """A broken program ends the process, so that its watcher tells how to mend it."""
    try:
        _load_libgit2()
        for name in ("app.passes", "consolidate.schedule"):
            import_module(f"journal.{name}")
    except Exception as error:
        raise SystemExit(1) from error
    if home.repository.exists():
        with suppress(OSError):
            note_loaded(str(home.root))


def _load_libgit2() -> None:
    """pygit2 parses all the system's certificates as it loads, and only git goes on the network."""
    none = {"SSL_CERT_FILE": os.devnull, "SSL_CERT_DIR": os.path.dirname(__file__)}
    before = {name: os.environ[name] for name in none if name in os.environ}
    os.environ.update(none)
    try:
        import_module("pygit2")
    finally:
        for name in none:
            del os.environ[name]
        os.environ.update(before)


def work(home: Home) -> None:
    # A hook that found the lock taken started nobody, so look again after letting go of it.
    while _notes(home):
        with lock(home, "worker", wait=False) as taken:
            if not taken:
                return
            load(home)
            _work_until_pushed(home)


def _work_until_pushed(home: Home) -> None:
    push_due = False
    while home.repository.exists() and ((notes := _notes(home)) or push_due):
        may_push = _age(home.sync_tried) >= PUSH_SECONDS
        if notes or may_push:
            push_due = handle(home, notes, may_push)
        else:
            time.sleep(POLL_SECONDS)
            push_due = _unpushed(home)  # a command may have synced meanwhile
    for note in [] if home.repository.exists() else _notes(home):
        note.unlink()


def handle(home: Home, paths: list[Path], may_push: bool) -> bool:
    """One pass over these notes. Returns whether something is left to push."""
    from journal.activity import sources
    from journal.app import passes
    from journal.capture.enrolment import enrol_folders
    from journal.consolidate import requests, schedule
    from journal.propagate import own_memories
    from journal.store.journal import Journal

    try:
        notes = [read_note(str(path)) for path in paths]
        events = {note.name for note in notes}
        boundary = bool(events & {"SessionStart", "SessionEnd"})
        journal = Journal.open(home)
        _note_hooks_fired(home, notes)
        with problems.watched(home, "checkouts"):
            enrol_folders(journal, [n.cwd for n in notes if n.cwd and n.name == "SessionStart"])
        if "Stop" in events:
            time.sleep(max(0, SETTLE_SECONDS - min(map(_age, paths))))
        named = [note.transcript for note in notes if note.transcript]
        unnamed = any(note.name == "Stop" and not note.transcript for note in notes)
        passes.capture(
            journal, named, sweep=boundary or unnamed or (may_push and _may_sweep(journal))
        )
    finally:
        for path in paths:  # no note may block the queue; the sweep finds what was missed
            path.unlink(missing_ok=True)
    wrote = any(own_memories.changed_at(home, cwd) for cwd in {n.cwd for n in notes if n.cwd})
    applied = journal.commit
    passes.propagate(journal, thorough=boundary or wrote)
    remembered = False
    with problems.watched(home, "remembering"):  # after the agent's own, fuller note is adopted
        ended = {note.session for note in notes if note.name in ("Stop", "SessionEnd")}
        if remembered := requests.honour(journal, ended):
            passes.propagate(journal, thorough=False)
    with problems.watched(home, "schedule"):
        if schedule.worker_should_start(journal):
            start_detached(home, "journal.operate.scheduled")
    pushing = may_push or remembered or bool(events & {"SessionEnd", PUSH_NOW.name})
    if pushing:
        passes.store_uses(journal, only_if_due=True)
        sources.pull_checkouts(journal, COMMITS_SECONDS)
        if sources.due(home):
            start_detached(home, "journal.worker", "pull")
        passes.try_sync(journal)
        if journal.commit != applied:
            passes.propagate(journal, thorough=False)
    passes.index(journal)
    return not pushing and bool(journal.settings.remote) and _unpushed(home)


def _may_sweep(journal: "Journal") -> bool:
    """A sweep looks at every transcript, so with thousands it is not made for every push."""
    from journal.store.cache import queries

    if queries.count_cursors(journal.db) < MANY_TRANSCRIPTS:
        return True
    if is_due := _age(swept := journal.home.state("swept")) >= SWEEP_SECONDS:
        swept.touch(0o600)
    return is_due


def _note_hooks_fired(home: Home, notes: list[Event]) -> None:
    """For `doctor`."""
    for note in notes:
        if note.session and note.name.isalpha() and dialects.is_name(note.agent):
            home.state(f"fired-{note.agent}-{note.name[:40]}").touch(0o600)


def _unpushed(home: Home) -> bool:
    """Whether the records have changed since a sync last had its chance at them."""
    try:
        tip = (home.repository / "refs/heads/main").read_text().strip()
        return tip != home.sync_tried.read_text()
    except OSError:
        return True


def prepare_start(home: Home, cwd: str) -> None:
    """A session is waiting: give it what is known here first, in case the remote is silent."""
    from journal.app import passes
    from journal.capture.enrolment import enrol_folders
    from journal.store.journal import Journal

    began = time.time()
    journal = Journal.open(home)
    enrol_folders(journal, [cwd])
    passes.propagate(journal, thorough=False)
    with lock(home, "sync"):
        if _age(home.sync_tried) > time.time() - began:
            passes.try_sync(journal)
    passes.propagate(journal, thorough=False)


def pull_sources(home: Home) -> None:
    """In a process of its own, since a source's command may be slow."""
    from journal.activity import sources
    from journal.store.journal import Journal

    if any(pulled.new for pulled in sources.pull_commands(Journal.open(home)).values()):
        push_soon(home)
