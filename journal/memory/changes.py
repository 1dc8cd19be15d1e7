"""What has become of a memory that an assistant was told."""

from dataclasses import dataclass

from journal.base import clock
from journal.base.strings import one_line
from journal.memory.places import placed
from journal.memory.visible import Visible
from journal.store.cache import views
from journal.store.cache.items import Item
from journal.text.inert import inert

STATED_CHARACTERS = 1_500
NAMED_CHARACTERS = 120  # enough to tell which one is meant
GONE = (
    "- One or more of them are gone from the journal. Before you rely on one, "
    "check that `journal memories` still lists it."
)


@dataclass(frozen=True)
class Change:
    holds: bool
    line: str  # to tell an assistant whose knowledge of it is out of date
    successor: str = ""  # the memory that the line gives in its place


def change_of(visible: Visible, id: str) -> Change | None:
    """None for a project that is left out, of which nothing is said."""
    item = views.item(visible.journal.db, id)
    if not item:
        return Change(holds=False, line=GONE)
    if visible.hides(item.project):
        return None
    if item.status == "pending":  # it may be in other words than those that were told
        return Change(holds=False, line=GONE)
    if item.status == "active" and not "" < item.expires < clock.today():
        return Change(holds=True, line=f"- {_label(item)}, as it stands now: {_words(item)}")
    if successor := _successor(visible, item):
        line = f"- {_label(successor)}, in place of an earlier one: {_words(successor)}"
        return Change(holds=False, line=line, successor=successor.id)
    named = inert(one_line(item.text, NAMED_CHARACTERS))
    return Change(holds=False, line=f"- Withdrawn, so do not rely on it: {named}")


def _successor(visible: Visible, item: Item) -> Item | None:
    """The last of its corrections, if that is served wherever the item was."""
    seen, last = {item.id}, item
    while last.replaced_by and last.replaced_by not in seen:
        seen.add(last.replaced_by)
        last = views.item(visible.journal.db, last.replaced_by) or last
    in_force = visible.items_among([last.id])
    fits = last.kind in ("fact", "rule") and last.project in (None, item.project)
    return last if in_force and fits else None


def _label(item: Item) -> str:
    return "Rule" if item.kind == "rule" else "Fact (background)"


def _words(item: Item) -> str:
    return inert(one_line(placed(item), STATED_CHARACTERS))
