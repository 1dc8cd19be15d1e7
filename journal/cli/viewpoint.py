"""Who ran a command, and what they asked it to look at."""

from typing import Any

from journal.agents.registry import in_agent
from journal.memory.visible import Reader, Visible
from journal.recall.filters import Filters
from journal.store.journal import Journal
from journal.text import times


def reader() -> Reader:
    return "assistant" if in_agent() else "person"


def visible(journal: Journal) -> Visible:
    """What whoever ran this command may see."""
    if reader() == "person":
        return Visible(journal, "person")
    from journal.app.location import here

    return Visible(journal, "assistant", here(journal))


def chosen_project(journal: Journal, everywhere: bool, name: str | None) -> str | None:
    """The project that `--all` and `--project` ask for; None for all of them."""
    if everywhere and not name:
        return None
    from journal.app.location import named_or_here  # slow to import, and `--all` does without

    return named_or_here(journal, name)


def chosen_filters(journal: Journal, given: dict[str, Any], here: str = "") -> Filters:
    """`here` is the current folder's project, if that is wanted and already known."""
    return Filters(
        span=times.between(given["since"], given["until"], given["when"]),
        project=here or chosen_project(journal, given["everywhere"], given["project"]),
        device=given["device"],
        agent=given["agent"].lower(),
        kinds=tuple(kind.strip() for kind in given["kind"].split(",") if kind.strip()),
    )
