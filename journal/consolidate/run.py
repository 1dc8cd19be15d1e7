"""A consolidation run: its model, its cost, and whether anything is due.

Many runs find nothing to do, so what does the work is imported late.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache, partial

from journal.base import problems
from journal.base.errors import JournalError
from journal.base.locks import lock
from journal.base.settings import Settings
from journal.consolidate import choice, cues, digests, passages, schedule
from journal.consolidate.backends import checked, open_model
from journal.consolidate.habits import update as habits
from journal.consolidate.report import RunReport as RunReport
from journal.models import asking
from journal.models.asking import Asker
from journal.models.base import Model, Unavailable
from journal.store.journal import Journal
from journal.store.records import READ_BY_MODEL, READ_OFFLINE
from journal.store.sync import lease
from journal.store.sync.exchange import sync
from journal.text.times import NO_DAYS, Days

TYPICAL_OUTPUT_TOKENS = 1_500


@dataclass(frozen=True)
class Estimate:
    sessions: int
    requests: int
    input_tokens: int
    usd: float | None


def chosen_model(journal: Journal, name: str = "") -> Model | None:
    """None stands for `offline`."""
    if not name and (given := os.environ.get(Settings.model.variable)):
        name = checked(given, Settings.model.variable)
    name = name or journal.settings.model
    if name == "offline":
        return None
    model = open_model(name, openai_url=journal.settings.openai_url)
    return choice.held_to_choice(journal, model)


def level_of(model: Model | None) -> int:
    return READ_BY_MODEL if model else READ_OFFLINE


def estimate(journal: Journal, model: Model | None, days: Days = NO_DAYS) -> Estimate:
    level = level_of(model)
    sessions = passages.unread_sessions(journal, level, days=days)
    if not model:
        return Estimate(len(sessions), 0, 0, 0)
    from journal.consolidate import extract
    from journal.guards import drafting

    instructions = cache(partial(extract.instruction_files, journal))
    sizes = [
        asking.input_tokens(request)
        for session in sessions
        for passage in passages.of(journal, session, level, days)
        if not extract.is_trivial(passage)
        for request in extract.requests(passage, instructions(session.project))
    ]
    sizes += sizes[::2]  # reconciling and digests add about one request for every two
    prices = [model.price(size, TYPICAL_OUTPUT_TOKENS) for size in sizes]
    for batch in cues.due(journal):
        sizes.append(asking.input_tokens(cues.request(batch)))
        prices.append(model.price(sizes[-1], len(batch) * cues.OUTPUT_TOKENS))
    for request in drafting.requests(journal):
        sizes.append(asking.input_tokens(request))
        prices.append(model.price(sizes[-1], drafting.OUTPUT_TOKENS))
    usd = None if None in prices else sum(filter(None, prices))
    return Estimate(len(sessions), len(sizes), sum(sizes), usd)


def consolidate(
    journal: Journal,
    model: Model | None,
    *,
    days: Days = NO_DAYS,
    automatic: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> RunReport:
    """Distil what is unread, and all of `days`. The caller has synced; the results are pushed."""
    report = RunReport(model.name if model else "offline")
    with lock(journal.home, "consolidate"):
        journal.refresh()
        journal.vault.require_key()
        if habits.update(journal, report.run):  # first, since it needs no model and no lease
            with suppress(JournalError):
                sync(journal)
        unread = partial(
            passages.unread_sessions, journal, level_of(model), days=days, automatic=automatic
        )
        memories_due = model and _memories_due(journal)
        if memories_due or unread() or digests.any_due(journal, with_model=bool(model)):
            from journal.consolidate.rounds import Rounds

            try:
                with _asking(journal, model, report, automatic) as asker:
                    Rounds(journal, asker, report, days).read(unread(), progress)
            except lease.Leased as taken:
                report.waiting = str(taken)
                return report
        if report.problem:
            problems.report(journal.home, "consolidation", report.problem)
        else:
            problems.clear(journal.home, "consolidation")
        if not report.fatal and not report.awaiting:
            schedule.note_success(journal, report.resumes)
    return report


def _memories_due(journal: Journal) -> bool:
    from journal.guards import drafting

    return bool(cues.due(journal) or drafting.due(journal))


@contextmanager
def _asking(
    journal: Journal, model: Model | None, report: RunReport, automatic: bool
) -> Iterator[Asker | None]:
    """Under the lease, if there is a model. The results are pushed before it is given back."""
    if model and (obstacle := model.obstacle()):
        raise Unavailable(obstacle)
    with lease.held(journal) if model else nullcontext(lambda: None) as renew:
        if model:
            with suppress(JournalError):  # whoever had the lease before may have done the work
                sync(journal)
        try:
            yield Asker(journal, model, report, renew, automatic=automatic) if model else None
        finally:
            with suppress(JournalError):  # reported, and tried again by every later pass
                sync(journal)
