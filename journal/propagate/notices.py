"""The lines about waiting proposals that come with a session's start."""

from journal.base.strings import one_line
from journal.proposals import queue
from journal.store.cache.items import Item
from journal.text.counts import counted

ANNOUNCED = 3


def notice(pending: list[queue.Proposal], project: str | None) -> str:
    """For the person's eyes only: the assistant must not take a proposal for an instruction."""
    best = sorted(pending, key=lambda item: item.project not in (None, project))
    if not best:
        return ""
    lines = [f"journal: {counted(len(best), 'proposal')} to review"]
    lines += [f"  {each.id}  {_announced(each)}" for each in best[:ANNOUNCED]]
    return "\n".join([*lines, "Decide with /journal accept|skip|edit ID, or `journal review`."])


def _announced(item: queue.Proposal) -> str:
    title = one_line(item.title, 70)
    if not isinstance(item, Item):
        return f"guard: {title}"
    support = f"{counted(len(item.sessions), 'session')}, {counted(len(item.days), 'day')}"
    return f"{item.proposal_kind}: {title}" + (f" ({support})" if item.sessions else "")
