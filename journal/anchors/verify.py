"""Keeping the verdicts up to date. With nothing moved, that costs a `stat` for each file."""

from journal.anchors import verdicts
from journal.base.locks import lock
from journal.hooks.files import modified
from journal.projects import Checkouts
from journal.store import scopes
from journal.store.cache import database, decision_table, record_table
from journal.store.journal import Journal
from journal.store.records import Baseline
from journal.text.names import short_id


def refresh(journal: Journal, *, thorough: bool = False, only: str = "") -> None:
    """`thorough` reads every file again, whatever its time says.

    Given `only` one memory's id, it leaves the others to the next call.
    """
    if not thorough and _is_current(journal):
        return
    from journal.anchors.checking import Check
    from journal.anchors.tree import Trees

    with lock(journal.home, "propagate"):
        journal.refresh()
        inputs = _inputs(journal)
        with Trees(Checkouts(journal.home), scopes.local_scope(journal)) as trees:
            Check(journal, trees, thorough).run(inputs, only)


def _is_current(journal: Journal) -> bool:
    if database.get(journal.db, "verified") != _inputs(journal):
        return False
    watched = {entry for times in verdicts.watched(journal).values() for entry in times.items()}
    return all(modified(path) == time for path, time in watched)


def _inputs(journal: Journal) -> str:
    db = journal.db
    baselines = record_table.count(db, Baseline)
    checkouts = Checkouts(journal.home).present()
    undone = sorted(decision_table.values(db, "keep"))
    scope = scopes.local_scope(journal)
    return short_id(repr((database.get(db, "items"), baselines, undone, scope, checkouts)))
