"""The turns of runs that a program started, which nothing is learnt from."""

from collections import defaultdict

from journal.base import clock
from journal.store.cache import views
from journal.store.journal import Journal
from journal.store.records import Unattended


def turns(journal: Journal, session: str = "") -> dict[str, set[str]]:
    """Ids, by session. `headless` speaks only for this machine's own runs."""
    equal = {"session": session} if session else {}
    found: dict[str, set[str]] = defaultdict(set)
    runs = views.records(journal.db, Unattended, **equal)
    vouched_for = journal.device if runs and journal.settings.headless else None
    for _, run in runs:
        if run.device != vouched_for:
            found[run.session].update(run.turns)
    return found


def marks(
    journal: Journal, session: str, project: str | None, path: str, ids: set[str]
) -> list[Unattended]:
    """The record to add for these turns, if one is needed."""
    if not ids or journal.settings.headless:
        return []
    new = sorted(ids - turns(journal, session)[session])
    run = Unattended(
        time=clock.stamp(),
        device=journal.device,
        project=project,
        path=path,
        session=session,
        turns=new,
    )
    return [run] if new else []
