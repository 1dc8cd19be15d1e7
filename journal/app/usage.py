"""How old each memory is, how much it is used, and whether a session is told it at its start."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from journal.app import location
from journal.base import clock
from journal.guards.state import Guards
from journal.memory.visible import Visible
from journal.projects import Checkout, Checkouts
from journal.store import uses
from journal.store.cache.items import Item
from journal.store.journal import Journal


@dataclass(frozen=True)
class Usage:
    said: str  # when it was last said or reworded
    uses: int  # how often it was recalled in a session or its guard fired, on all devices
    last_used: str | None
    at_start: bool  # of a session where it holds; for a global one, of a session here
    recorded_since: str | None  # the journal's first record of any use; before it nothing is known

    @property
    def age_days(self) -> int:
        return max(0, (clock.now() - datetime.fromisoformat(self.said)).days)

    def is_unused(self, since: str = "") -> bool:
        """What a session starts with is never recalled, so it does not count as unused."""
        was_used = self.last_used and self.last_used >= since
        return self.is_recorded(since) and not self.at_start and not was_used

    def is_recorded(self, since: str = "") -> bool:
        """Whether the record of use goes back that far, or without a time, whether there is one."""
        return self.recorded_since is not None and (not since or self.recorded_since <= since)


def of(journal: Journal, items: Sequence[Item]) -> dict[str, Usage]:
    """By id."""
    history = list(uses.history(journal))
    times, at_start = _times_used(journal, history), _at_start(journal, items)
    first = clock.stamp(min(use.time for use in history)) if history else None
    found = {}
    for item in items:
        used = [time for id in (item.id, *item.aliases) for time in times[id]]
        last = clock.stamp(max(used)) if used else None
        found[item.id] = Usage(_said(item), len(used), last, item.id in at_start, first)
    return found


def _said(item: Item) -> str:
    said = max((evidence.time for evidence in item.evidence), default=item.added)
    return max(said, item.reworded)


def _times_used(journal: Journal, history: list[uses.Use]) -> dict[str, list[datetime]]:
    rules = {guard.id: guard.rule.id for guard in Guards(journal).all()}
    times = defaultdict(list)
    for use in history:
        if use.route not in uses.OPENING:
            times[rules.get(use.id, use.id)].append(use.time)
    return times


def _at_start(journal: Journal, items: Sequence[Item]) -> set[str]:
    from journal.propagate import start_texts  # an edit by id does without

    visible, here = Visible(journal), location.here(journal)
    checkouts = [*reversed(Checkouts(journal.home).present()), here]
    by_project = {visible.scope.canonical(each.project): each for each in checkouts}

    @cache
    def told(project: str | None, folder: str) -> set[str]:
        if not project:
            return start_texts.known_at_start(visible, here, location.folder_in(here))
        checkout = by_project.get(project, Checkout("", "", project))
        inside = location.folder_in(checkout)
        is_deeper = not folder or inside.startswith(f"{folder}/")
        return start_texts.known_at_start(visible, checkout, inside if is_deeper else folder)

    return {item.id for item in items if item.id in told(item.project, item.folder)}
