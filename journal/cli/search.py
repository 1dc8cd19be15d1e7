"""search."""

from typing import Any

import click

from journal.cli import common, finding


# A question may hold `--force` or `-rf`.
@click.command("search", context_settings={"ignore_unknown_options": True})
@click.argument("query", nargs=-1, required=True)
@click.option("--raw", is_flag=True, help="Also search what was said, turn by turn.")
@click.option("--story", is_flag=True, help="Tell the subject in date order.")
@click.option("--limit", type=click.IntRange(1, finding.MOST), metavar="N", help="Results at most.")
@common.filter_options
@common.json_option
def search_command(**given: Any) -> None:
    """Find past work: ask as you would ask a colleague.

    It looks at memories, session summaries, digests and other activity. Words in "double quotes"
    must appear together.
    """
    finding.find(**given)
