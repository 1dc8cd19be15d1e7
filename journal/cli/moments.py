"""The options of `context` that show what a moment inside a session would be told."""

import os
from collections.abc import Callable, Container

import click

from journal.cli.output import dim, emit, identifier, say, table
from journal.hooks import recall
from journal.hooks.recall.table import Table, pack
from journal.memory.visible import Visible
from journal.projects import Checkout
from journal.store.journal import Journal
from journal.text.counts import tokens

_OPTIONS = (
    ("--prompt", "TEXT", "Instead, what this prompt would be told, and why."),
    ("--file", "PATH", "The same for reading this file."),
    ("--command", "TEXT", "The same for running this shell command."),
    ("--failure", "TEXT", "The same for this error, which --command may have printed."),
)


def options(command: Callable[..., None]) -> Callable[..., None]:
    for name, metavar, help in reversed(_OPTIONS):
        command = click.option(name, metavar=metavar, help=help)(command)
    return command


def show(
    journal: Journal,
    checkout: Checkout,
    given: dict[str, str | None],
    at_start: Container[str],
    as_json: bool,
) -> None:
    """`given` holds the options' values, and `at_start` the ids in the session-start text."""
    moment = recall.Moment(
        prompt=given["prompt"] or "",
        command=given["command"] or "",
        paths=[os.path.expanduser(given["file"])] if given["file"] else [],
        failure=given["failure"] or "",
        folder=os.getcwd() if _is_inside(checkout) else checkout.root,
    )
    from journal.recall import index  # `forget` and `remember` load this module too

    is_on = journal.settings.recall
    memories = index.memories(Visible(journal), checkout) if is_on else []
    built = Table(pack(index.entries(memories) | {"root": checkout.root}))
    matched = recall.choose(built, moment)
    told = recall.choose(built, moment, at_start)
    matched += [memory for memory in told if memory.id not in {each.id for each in matched}]
    text = recall.text(told)
    if as_json:
        matches = [{"id": m.id, "why": m.why, "at_start": m.id in at_start} for m in matched]
        ids = [memory.id for memory in told]
        return emit({"text": text, "memories": ids, "matches": matches, "tokens": tokens(text)})
    if text:
        say(f"{text}\n")
    elif matched:
        say("A session would know this from its start:")
        say("\n".join(memory.line for memory in matched) + "\n")
    elif is_on:
        click.echo("That moment would be told nothing.", err=True)
    else:
        click.echo("Recall is off; `journal config recall on` turns it on.", err=True)
    known = "; the session-start text has it already"
    return table(
        (identifier(m.id), dim(m.why + known if m.id in at_start else m.why)) for m in matched
    )


def _is_inside(checkout: Checkout) -> bool:
    """With --project, a relative path starts at that project's checkout."""
    return os.path.join(os.getcwd(), "").startswith(os.path.join(checkout.root, ""))
