"""The checkout and project that a command or an MCP tool is run in.

`search` has little time to start, so each function imports what it needs.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from journal.projects import Checkout
    from journal.store.journal import Journal


def here(journal: Journal) -> Checkout:
    from journal.projects import Checkouts

    return Checkouts(journal.home).locate(Path.cwd())


def project_of(journal: Journal, checkout: Checkout) -> str:
    from journal.store import standing

    scope = standing.scope(journal.db)
    if checkout.earlier and not set(checkout.earlier) & scope.links.keys():
        from journal import passes

        passes.enrol(journal, [checkout.root])  # it has just gained or changed its remote
        scope = standing.scope(journal.db)
    return scope.canonical(checkout.project)


def project_here(journal: Journal) -> str:
    return project_of(journal, here(journal))
