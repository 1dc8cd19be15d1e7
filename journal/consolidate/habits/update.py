"""Brings the stored lessons and repeated requests into line with each project's sessions."""

from journal.store import scopes
from journal.store.cache import database, decision_table, record_table
from journal.store.journal import Journal
from journal.text.names import short_id


def update(journal: Journal, run: str) -> bool:
    """Whether anything was stored. A project is looked at only if its records have changed."""
    db, scope, stored = journal.db, scopes.sending_scope(journal), False
    counts = record_table.counts_by_project(db)
    shared = repr((scope, decision_table.values(db, "session"), counts.get(None)))
    for project in sorted({scope.canonical(name) for name in counts if name}):
        basis = short_id(shared, repr([counts.get(name) for name in scope.identities(project)]))
        if database.get(db, f"habits {short_id(project)}") != basis and not scope.ignores(project):
            from journal.consolidate.habits.project import Project

            stored |= bool(journal.add(Project(journal, project, run).results()))
            database.put(db, f"habits {short_id(project)}", basis)
    return stored
