"""timeline and brief."""

from dataclasses import asdict
from datetime import date
from itertools import groupby
from typing import Any

import click

from journal.base import clock
from journal.base.strings import one_line
from journal.cli import common, viewpoint
from journal.cli.output import bold, dim, emit, identifier, local_time, say, table
from journal.recall import brief, recent
from journal.recall.timeline import timeline
from journal.store.journal import Journal
from journal.text.names import short_name

ENTRIES_SHOWN = 40
_HERE_ONLY = " in this project (`--all` looks at every one)"


def _heading(day: str) -> str:
    heading = f"{date.fromisoformat(day):%a} {day}"
    return bold(f"{heading} (upcoming)" if day > clock.today() else heading)


@click.command("timeline")
@common.filter_options
@common.json_option
def timeline_command(as_json: bool, **given: Any) -> None:
    """List sessions and other activity in order of time."""
    journal = Journal.open()
    filters = viewpoint.chosen_filters(journal, given)
    entries = timeline(viewpoint.visible(journal), filters)
    if as_json:
        return emit([asdict(entry) for entry in entries])
    past = sum(entry.time <= clock.stamp() for entry in entries)
    hidden = 0 if filters.span.start else max(0, past - ENTRIES_SHOWN)
    if hidden:
        say(dim(f"{hidden:,} earlier: `--since WHEN` lists them."))
    for day, group in groupby(entries[hidden:], lambda entry: clock.local_day(entry.time)):
        say(_heading(day))
        rows = [
            (
                local_time(e.time)[-5:],
                identifier(e.id),
                *([] if filters.project else [short_name(e.project)]),
                dim(one_line(f"{e.device}, {e.agent}" if e.session else f"{e.source}, {e.type}")),
                one_line(e.title, 80),
            )
            for e in group
        ]
        table(rows, "  ")
    elsewhere = _HERE_ONLY if filters.project else ""
    return None if entries else say(f"Nothing to list{elsewhere}.")


@click.command("brief")
@click.option(
    "--days", type=click.IntRange(1, 3650), default=recent.DAYS, metavar="N", help="Days to cover."
)
@click.option(
    "--limit",
    type=click.IntRange(2),
    metavar="N",
    help=f"Lines at most: {brief.LINES}, or all with --json.",
)
@common.project_options
@common.json_option
def brief_command(
    days: int, limit: int | None, everywhere: bool, project: str | None, as_json: bool
) -> None:
    """Recap the last days across machines, and what is coming up."""
    journal = Journal.open()
    project = viewpoint.chosen_project(journal, everywhere, project)
    limit = limit or (None if as_json else brief.LINES)
    lines = brief.brief(viewpoint.visible(journal), project, days=days, limit=limit)
    if as_json:
        return emit([asdict(line) for line in lines])
    for line in lines:
        day = f"{date.fromisoformat(line.day):%a %d %b}"
        if line.kind == "upcoming":
            day = f"Upcoming {day}"
        where = ", ".join(filter(None, ("" if project else short_name(line.project), line.where)))
        lead = (bold(day), dim(one_line(f"({where})"))) if line.kind != "more" else ()
        say(*lead, line.text, dim("→"), identifier(line.command))
    elsewhere = _HERE_ONLY if project else ""
    return None if lines else say(f"Nothing in the last {days} days{elsewhere}.")
