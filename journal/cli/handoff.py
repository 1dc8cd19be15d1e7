"""`journal handoff`: carrying unfinished work to another context, agent or machine."""

import math
import sys
from pathlib import Path

import click

from journal.app.location import here
from journal.base import files, limited
from journal.cli import common, viewpoint
from journal.cli.output import emit, identifier, say, warn
from journal.handoffs import choosing, writing
from journal.handoffs.rendering import RenderedHandoff
from journal.handoffs.writing import Draft
from journal.store.journal import Journal
from journal.text.counts import counted


@click.group("handoff", no_args_is_help=False)
def handoff_command() -> None:
    """Carry unfinished work to another context, agent or machine."""


@handoff_command.command("write")
@click.option("--session", default="", metavar="ID", help="Another session than this one.")
@common.json_option
def write(session: str, as_json: bool) -> None:
    """Write a handoff, with the agent's notes from stdin on top.

    It goes to this client after /clear, or else to the next new session in this project on any
    machine, within 18 hours.
    """
    journal = Journal.open()
    notes = files.decode(limited.typed("-")) if sys.stdin and not sys.stdin.isatty() else ""
    handoff = writing.write(journal, Path.cwd(), session=session, notes=notes)
    common.pass_on(journal)
    rendered = RenderedHandoff(viewpoint.visible(journal), Draft.of(handoff))
    if as_json:
        emit(_described(rendered, rendered.text()))
        return
    size = f"{counted(len(rendered.rules), 'rule')}, {len(rendered.text().encode()):,} bytes"
    say("Wrote handoff", identifier(handoff.id), f"({size}).")
    say("It is delivered once: after /clear, or to the next new session in this project.")
    for line in rendered.warnings:
        warn(f"{line.removeprefix('Warning: ').rstrip('.')}; a handoff carries no files")


@handoff_command.command("show")
@click.argument("id", default="")
@click.option("--rules", is_flag=True, help="Print only the person's standing instructions.")
@click.option("--bytes", "limit", type=click.IntRange(1000), help="Cut the text to this size.")
@click.option("--compacted", is_flag=True, hidden=True)
@common.json_option
def show(id: str, rules: bool, limit: int | None, compacted: bool, as_json: bool) -> None:
    """Print a handoff without using it up.

    ID names a handoff or any session. Without it: the handoff that waits in this project, or else
    the last session.
    """
    journal = Journal.open()
    rendered = RenderedHandoff(viewpoint.visible(journal), _chosen(journal, id, compacted))
    if rules:
        text = "\n".join(f"- {rule}" for rule in rendered.rules)
    else:
        text = rendered.text(limit or math.inf)
    if as_json:
        emit(_described(rendered, text))
    elif text:
        say(text)


@handoff_command.command("take")
@click.argument("id", default="")
@common.json_option
def take(id: str, as_json: bool) -> None:
    """Print a handoff and use it up. ID is as for `show`."""
    journal = Journal.open()
    draft = _chosen(journal, id)
    rendered = RenderedHandoff(viewpoint.visible(journal), draft)
    try:
        if choosing.take(journal, draft, id):
            common.pass_on(journal)
    except choosing.StillWaits as reason:
        warn(str(reason))
    emit(_described(rendered, rendered.text())) if as_json else say(rendered.text())


def _chosen(journal: Journal, id: str, compacted: bool = False) -> Draft:
    if id:
        return choosing.named(journal, id, here(journal), compacted=compacted)
    return choosing.obvious(journal, here(journal))


def _described(rendered: RenderedHandoff, text: str) -> files.Json:
    session = rendered.session
    return {
        "id": rendered.id,
        "session": session.session,
        "agent": session.agent,
        "device": session.device,
        "project": session.project,
        "written_at": rendered.written_at,
        "rules": rendered.rules,
        "warnings": rendered.warnings,
        "text": text,
    }
