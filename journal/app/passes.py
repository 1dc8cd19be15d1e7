"""One pass of the loop: capture, sync, propagate. The worker and the commands share it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING

from msgspec import Struct, field

from journal.activity import sources
from journal.agents import reading
from journal.base import clock, problems, settings
from journal.capture import transcripts
from journal.capture.transcripts import Captured
from journal.handoffs import delivery
from journal.propagate import update
from journal.store import command, order, uses
from journal.store.cache import views
from journal.store.cache.search import index as search_index
from journal.store.journal import Journal
from journal.store.purge import retention
from journal.store.sync.exchange import Exchange, sync
from journal.text.times import NO_DAYS, Days

if TYPE_CHECKING:
    from journal.consolidate.run import RunReport
    from journal.models.base import Model


class Pass(Struct):
    captured: Captured = field(default_factory=Captured)
    exchange: Exchange = field(default_factory=Exchange)
    failure: str = ""  # the first; later steps ran all the same


def capture(journal: Journal, paths: Iterable[str] = (), *, sweep: bool = False) -> Captured:
    named = reading.with_subagents(paths)

    def step() -> Captured:
        # Set while the clock was ahead, it would keep every transcript out until that day.
        if order.is_future(journal.settings.capture_since):
            since = clock.stamp(clock.now() - views.JUST_NOW)
            settings.store_local(journal.home, capture_since=since)
        swept = transcripts.unswept(journal) if sweep else []
        return transcripts.capture(journal, dict.fromkeys([*named, *swept]))

    with problems.watched(journal.home, "capture"), command.automatic():
        return journal.mending(step)
    return Captured()


def store_uses(journal: Journal, *, only_if_due: bool = False) -> None:
    with problems.watched(journal.home, "record of use"):
        uses.store(journal, only_if_due=only_if_due)


def try_sync(journal: Journal) -> Exchange | None:
    """None if it failed; `sync` has reported why."""
    with suppress(Exception):
        return sync(journal)
    return None


def propagate(journal: Journal, *, thorough: bool = True) -> None:
    with problems.watched(journal.home, "handoffs"):
        delivery.prepare(journal, thorough=thorough)
    with problems.watched(journal.home, "propagation"), command.automatic():
        journal.mending(lambda: update.propagate(journal, thorough=thorough))


def index(journal: Journal) -> None:
    """So that a search has nothing to catch up on, even where it may not write."""
    with problems.watched(journal.home, "search index"):
        search_index.update(journal.db)


def full_pass(journal: Journal, *, every_source: bool = False) -> Pass:
    captured = capture(journal, sweep=True)
    store_uses(journal)
    sources.pull_checkouts(journal)
    sources.pull_commands(journal, everything=every_source)
    exchanged = try_sync(journal)
    before = journal.commit
    propagate(journal)
    if exchanged and journal.commit != before:  # a propagated file had been edited
        try_sync(journal)
    index(journal)
    current = problems.current(journal.home)
    if exchanged:
        current.pop("sync", None)
    unexplained = "" if exchanged else f"sync failed; check free space at {journal.home.root}"
    failures = (current[s] for s in ("key", "capture", "sync", "propagation") if s in current)
    return Pass(captured, exchanged or Exchange(), next(failures, unexplained))


def consolidate(
    journal: Journal,
    model: Model | None,
    *,
    days: Days = NO_DAYS,
    automatic: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> RunReport:
    """What follows a full pass in a run. It goes ahead without the remote."""
    from journal.consolidate import run

    with command.automatic() if automatic else nullcontext():
        report = run.consolidate(journal, model, days=days, automatic=automatic, progress=progress)
    if retention.expire_old_turns(journal):
        try_sync(journal)
    propagate(journal, thorough=False)
    index(journal)
    return report
