"""The options by which `memories` and `edit` choose among the memories in force."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import click

from journal.app import location, tidying, usage
from journal.app.usage import Usage
from journal.cli import common, viewpoint
from journal.cli.output import warn
from journal.memory import pins
from journal.memory.visible import Visible
from journal.store.cache.items import Item
from journal.store.journal import Journal
from journal.text import ages, times

_ORDERS: dict[str, Callable[[Usage], Any]] = {
    "age": lambda each: each.said,
    "use": lambda each: (each.uses, each.at_start, each.said),
    "last-used": lambda each: (each.last_used or "", each.at_start, each.said),
    "start": lambda each: not each.at_start,
}

options = common.options(
    common.project_options,
    click.option("--match", metavar="WORDS", help="Only those with all these words."),
    click.option(
        "--unused",
        is_flag=True,
        help="Only those with no use on record, and not in the start text.",
    ),
    click.option("--unused-since", metavar="WHEN", help="The same, since then: 90d, june."),
    click.option("--used", is_flag=True, help="Only those that have been used."),
    click.option(
        "--start/--no-start", default=None, help="Only those in the start text, or not in it."
    ),
    click.option("--pinned", is_flag=True, help="Only the pinned ones."),
    click.option("--older-than", metavar="WHEN", help="Only those last said before: 6m, 2026-06."),
    click.option("--newer-than", metavar="WHEN", help="Only those said since."),
    click.option("--kind", type=click.Choice(["fact", "rule"]), help="Only facts, or only rules."),
    click.option("--path", metavar="FOLDER", help="Only those moved to this folder, or below."),
    click.option(
        "--sort",
        type=click.Choice(list(_ORDERS)),
        metavar="ORDER",
        help="age, use or last-used: the oldest or least first. start: those in it first.",
    ),
    click.option("--reverse", is_flag=True, help="Turn the order round."),
    click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the first so many."),
)


@dataclass(frozen=True)
class Selection:
    items: list[Item]
    usage: dict[str, Usage]  # also of those that the filters left out


def is_given(given: dict[str, Any]) -> bool:
    return any(given.values()) or given["start"] is False


def chosen(journal: Journal, given: dict[str, Any]) -> Selection:
    """Best first, unless another order is asked for."""
    project = viewpoint.chosen_project(journal, given["everywhere"], given["project"])
    visible = Visible(journal, viewpoint.reader(), location.here(journal))
    found = [item for item in visible.listed(project) if item.kind in ("fact", "rule")]
    used = usage.of(journal, found)
    if found and (given["unused"] or given["unused_since"]):
        _warn_if_record_is_short(used[found[0].id], given["unused_since"])
    for test in _tests(journal, given):
        found = [item for item in found if test(item, used[item.id])]
    if given["sort"]:
        found.sort(key=lambda item: _ORDERS[given["sort"]](used[item.id]))
    if given["reverse"]:
        found.reverse()
    return Selection(found[: given["limit"]], used)


def _warn_if_record_is_short(use: Usage, when: str | None) -> None:
    if not use.recorded_since:
        warn("no use has been recorded yet, so none counts as unused; sessions record it")
    elif not use.is_recorded(times.start(when or f"{tidying.DEAD_DAYS}d")):
        outcome = "none counts as unused for longer" if when else "earlier use is not known"
        warn(f"the record of use began {ages.ago(use.recorded_since)}, so {outcome}")


def _tests(journal: Journal, given: dict[str, Any]) -> list[Callable[[Item, Usage], bool]]:
    before, after, since = (
        times.start(given[name]) if given[name] else ""
        for name in ("older_than", "newer_than", "unused_since")
    )
    words = (given["match"] or "").casefold().split()
    pinned = pins.pinned(journal) if given["pinned"] else {}
    folder = ""
    if given["path"]:
        folder = location.find_folder(
            location.checkout_of(journal, given["project"]), given["path"]
        )
    tests: list[tuple[object, Callable[[Item, Usage], bool]]] = [
        (words, lambda item, _: all(word in item.text.casefold() for word in words)),
        (given["unused"] or since, lambda _, use: use.is_unused(since)),
        (given["used"], lambda _, use: use.uses > 0),
        (given["start"] is not None, lambda _, use: use.at_start == given["start"]),
        (given["pinned"], lambda item, _: item.id in pinned),
        (before, lambda _, use: use.said < before),
        (after, lambda _, use: use.said >= after),
        (given["kind"], lambda item, _: item.kind == given["kind"]),
        (folder, lambda item, _: f"{item.folder}/".startswith(f"{folder}/")),
    ]
    return [test for is_wanted, test in tests if is_wanted]
