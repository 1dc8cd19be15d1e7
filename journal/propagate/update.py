"""Brings every checkout's session-start text, memory folder and skills up to date.

Most passes change none of them, so what only writes is imported late.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from journal.agents import registry
from journal.anchors import verify
from journal.base import clock, problems
from journal.base.locks import lock
from journal.memory.visible import Visible
from journal.projects import Checkout, Checkouts
from journal.propagate import exports, news, own_memories, start_files, written
from journal.recall import INDEX_VERSION
from journal.store.cache import change_list, database, record_table, verdict_table, views
from journal.store.journal import Journal
from journal.store.records import Cues, GuardDraft
from journal.text.names import short_id


class _State(NamedTuple):
    visible: Visible
    checkouts: list[Checkout]
    stamp: str  # changes with whatever decides what is served


def propagate(journal: Journal, *, thorough: bool = True) -> None:
    """Unless `thorough`, the agents' folders are only looked at when the journal has changed."""
    with lock(journal.home, "propagate"):
        journal.refresh()
        changes = change_list.read(journal.db)
        state = _write_start_texts(journal)
        exports.remind(journal)
        if thorough or state.stamp != database.get(journal.db, "propagated"):
            _fill_folders(journal, state)
        change_list.clear(journal.db, changes)


def _fill_folders(journal: Journal, state: _State) -> None:
    from journal.propagate import adoption, edits, profile_folders
    from journal.propagate.agent_folders import AgentFolders

    folders, failures = AgentFolders(*state), dict[Path, Exception]()
    targets, touched, purged = {}, False, views.purged(journal.db).ids
    for folder in folders.foreign.intersection(written.folders(journal.home)):
        with _noted_in(failures, folder):
            profile_folders.withdraw(journal.home, folder)
    for folder in folders.paths:
        with _noted_in(failures, folder):
            target = written.Written(journal.home, folder)
            touched |= edits.take_back(journal, target, purged)
            targets[folder] = target
    restored = {folder for folder, target in targets.items() if target.restored}
    readable = {f: checkout for f, checkout in folders.memory_folders.items() if f in targets}
    if adoption.adopt(journal, readable, restored) or touched:
        folders = AgentFolders(*_write_start_texts(journal))
    for folder, target in targets.items():
        with _noted_in(failures, folder):
            folders.fill(target)
    for folder, failure in failures.items():
        if not folders.is_left_out(folder):
            raise failure
    database.put(journal.db, "propagated", folders.stamp)
    problems.clear(journal.home, "propagation")


def _write_start_texts(journal: Journal) -> _State:
    """Returns the state from which to fill the folders too."""
    home = journal.home
    with problems.watched(home, "verification"):
        verify.refresh(journal)
    visible, checkouts = Visible(journal, stores=True), Checkouts(home).present()
    budget = journal.settings.context_tokens
    known = (database.get(journal.db, "items"), clock.today(), budget, visible.scope)
    drafts = record_table.count(journal.db, GuardDraft)  # a decision changes "items" too
    folders = [agent.folder() for agent in registry.AGENTS]
    wired = [each.is_wired() for each in (home, *home.others())]
    theirs = wired, folders, own_memories.stamp(home)
    stamp = short_id(
        repr((known, drafts)), repr(checkouts), repr(theirs), str(verdict_table.stamp(journal.db))
    )
    start_files.write(visible, checkouts, stamp)
    with _outdated(journal, home.guards, stamp) as is_due:
        if is_due:
            from journal.propagate import guard_files

            guard_files.write(visible, checkouts)
    recall = repr(
        (stamp, INDEX_VERSION, journal.settings.recall, record_table.count(journal.db, Cues))
    )
    with _outdated(journal, home.recall, recall) as is_due:
        if is_due:
            from journal.propagate import recall_indexes

            recall_indexes.write(visible, checkouts)
    news.write(visible, stamp)
    return _State(visible, checkouts, stamp)


@contextmanager
def _outdated(journal: Journal, folder: Path, stamp: str) -> Iterator[bool]:
    """False if the folder is as the block last left it, under the same stamp."""

    def state() -> str:
        found = ((path.name, path.stat()) for path in journal.home.ours(folder))
        return short_id(stamp, *(f"{name} {s.st_size} {s.st_mtime_ns}" for name, s in found))

    yield (is_due := database.get(journal.db, folder.name) != state())
    if is_due:
        database.put(journal.db, folder.name, state())


@contextmanager
def _noted_in(failures: dict[Path, Exception], folder: Path) -> Iterator[None]:
    """One folder must not hold up the others."""
    try:
        yield
    except (OSError, UnicodeError) as error:
        failures[folder] = error


def withdraw(journal: Journal) -> None:
    """Remove every file and line that propagation wrote and nobody has changed."""
    from journal.propagate import profile_folders

    with lock(journal.home, "propagate"):
        for folder in sorted(written.folders(journal.home), reverse=True):
            profile_folders.withdraw(journal.home, folder)
