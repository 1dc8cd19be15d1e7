"""memories and skills."""

from dataclasses import asdict
from typing import Any

import click

from journal.app import memories
from journal.app.usage import Usage
from journal.base.strings import one_line
from journal.cli import common, items, selecting, viewpoint
from journal.cli.output import bold, dim, emit, identifier, say, table
from journal.memory import pins
from journal.memory.places import placed
from journal.store.cache.items import Item
from journal.store.journal import Journal
from journal.text import ages
from journal.text.counts import counted
from journal.text.names import short_name
from journal.text.words import statement

LONG_LIST = 20


@click.command("memories")
@selecting.options
@click.option("--ids", "ids_only", is_flag=True, help="Print only ids, for pin, move or forget.")
@common.json_option
def memories_command(ids_only: bool, as_json: bool, **given: Any) -> None:
    """List facts and rules by age and use; find the unused ones.

    \b
    age    since it was last said or reworded
    used   how often it was recalled in a session or its guard fired, anywhere
    start  whether it is in the text that a session starts with, where it holds

    `journal edit` takes the same options, and opens all that they choose in one editor.
    """
    journal = Journal.open()
    states = {id: verdict.state for id, verdict in memories.checked(journal).items()}
    selection, pinned = selecting.chosen(journal, given), pins.pinned(journal)
    found, usage = selection.items, selection.usage
    if as_json and ids_only:
        emit([item.id for item in found])
    elif as_json:
        emit([items.as_json(journal, i, pinned) | _usage_json(usage[i.id]) for i in found])
    elif ids_only:
        for item in found:
            say(item.id)
    elif found:
        _show(selection, pinned, states, by_project=not (given["sort"] or given["reverse"]))
    elif usage:
        say(f"None of the {counted(len(usage), 'memory', 'memories')} fits; try fewer options.")
    else:
        where = "yet" if given["everywhere"] else "here yet (`--all` looks at every project)"
        say(f"No memories {where}. `journal remember TEXT` adds one.")


def _usage_json(use: Usage) -> dict[str, object]:
    return asdict(use) | {"age_days": use.age_days, "unused": use.is_unused()}


def _show(
    selection: selecting.Selection,
    pinned: dict[str, list[str]],
    states: dict[str, Any],
    *,
    by_project: bool,
) -> None:
    found, usage = selection.items, selection.usage
    anchored = any(item.id in states for item in found)

    def cells(item: Item) -> dict[str, str]:
        use = usage[item.id]
        row = {
            "id": identifier(item.id),
            "kind": dim(f"{item.kind}, pinned" if item.id in pinned else item.kind),
            "age": ages.briefly(use.said),
            "used": f"{use.uses}x, {ages.briefly(use.last_used)} ago" if use.last_used else "-",
            "start": "yes" if use.at_start else "-",
        }
        if anchored:
            row["code"] = items.mark(states.get(item.id, ""))
        if not by_project:
            row["project"] = short_name(item.project) or "(every)"
        return row | {"": statement(placed(item))}

    for project, group in _by_project(found) if by_project else [("", found)]:
        if project:
            say(bold(project))
        rows = [cells(item) for item in group]
        table([[*map(dim, rows[0])], *([*row.values()] for row in rows)], "  ")
    total = counted(len(usage), "memory", "memories")
    if len(found) < len(usage):
        say(dim(f"{len(found):,} of {total}. `journal edit` with these options opens them all."))
    elif len(found) >= LONG_LIST:
        at_start = sum(use.at_start for use in usage.values())
        unused = sum(use.is_unused() for use in usage.values())
        say(
            dim(f"{total}: {at_start:,} in the start text (--start), {unused:,} unused (--unused).")
        )
        say(dim("`journal memories --help` has more filters; `pin`, `move` and `edit` take ids."))


def _by_project(found: list[Item]) -> list[tuple[str, list[Item]]]:
    return [
        (project or "Every project", [item for item in found if (item.project or "") == project])
        for project in sorted({item.project or "" for item in found})
    ]


@click.command("skills")
@common.project_options
@common.json_option
def skills_command(everywhere: bool, project: str | None, as_json: bool) -> None:
    """List the accepted skills."""
    journal = Journal.open()
    project = viewpoint.chosen_project(journal, everywhere, project)
    found = [item for item in viewpoint.visible(journal).listed(project) if item.kind == "skill"]
    found.sort(key=lambda item: item.title)
    if as_json:
        return emit([items.as_json(journal, item) | {"name": item.title} for item in found])
    for name, group in _by_project(found):
        say(bold(name))
        table([(identifier(i.id), i.title, dim(one_line(i.description, 100))) for i in group], "  ")
    if not found:
        say("No skills yet. A technique is proposed once it recurs on another day.")
    return None
