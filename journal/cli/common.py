"""What several commands share: options, and passing a decision on."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from journal.agents.registry import sources
from journal.store.journal import Journal

Command = Callable[..., Any]
PATH = click.Path(path_type=Path)
_AGENT_NAMES = ", ".join(agent.name for agent in sources())


def options(*each: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Several options as one decorator."""

    def add(command: Command) -> Command:
        for option in reversed(each):
            command = option(command)
        return command

    return add


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
yes_option = click.option(
    "--yes", "-y", is_flag=True, help="Do not ask on a terminal before purging."
)
project_options = options(
    click.option("--all", "everywhere", is_flag=True, help="Look at every project."),
    click.option("--project", metavar="NAME", help="Look at this project instead."),
)


def _text_option(name: str, metavar: str, help: str) -> Callable[[Command], Command]:
    return click.option(name, metavar=metavar, help=help, default="")


time_options = options(
    _text_option("--since", "WHEN", "From the start of this time."),
    _text_option("--until", "WHEN", "Up to the end of this time."),
    _text_option("--when", "WHEN", "Within: yesterday, last week, monday, 30d, a date."),
)
filter_options = options(
    project_options,
    _text_option("--device", "NAME", "Only what happened on this machine."),
    _text_option("--agent", "NAME", f"Only this agent's work: {_AGENT_NAMES}."),
    _text_option("--kind", "KIND,...", "Such as session, activity, or a source's own kind."),
    time_options,
)


def listing_group(name: str, help: str, *shared: Callable[[Command], Command]) -> click.Group:
    """A group of commands that, given none of them, runs its `list` with the `shared` options."""

    @click.group(name, help=help, invoke_without_command=True)
    @options(*shared, json_option)
    @click.pass_context
    def group(ctx: click.Context, /, **given: Any) -> None:
        if not ctx.invoked_subcommand:
            ctx.invoke(group.commands["list"], **given)

    return group


def open_to_decide() -> Journal:
    """A decision needs the key at once: one that is only set aside would seem to be lost."""
    journal = Journal.open()
    journal.vault.require_key()
    return journal


def pass_on(journal: Journal, *, can_wait: bool = False) -> None:
    from journal.app import background  # too slow to import for `search`

    background.pass_on(journal, can_wait=can_wait)
