"""Showing and writing guards."""

from collections.abc import Sequence
from dataclasses import asdict

import click

from journal.base import files, limited
from journal.base.errors import JournalError
from journal.base.files import Json
from journal.base.strings import one_line
from journal.cli import common, editor, items, viewpoint
from journal.cli.output import bold, dim, identifier, indented, on_terminal, say, styled
from journal.guards import deciding, form, replay
from journal.guards.replay import Replay
from journal.guards.state import Guard, Guards
from journal.proposals import queue
from journal.store.cache.items import Item
from journal.store.journal import Journal
from journal.text.counts import counted


def replays(journal: Journal, guards: Sequence[Guard]) -> dict[str, Replay]:
    return replay.replay(viewpoint.visible(journal), guards) if guards else {}


def replay_of(journal: Journal, guard: Guard) -> Replay:
    return replays(journal, [guard])[guard.id]


def summary(guard: Guard) -> Json:
    return {
        "id": guard.id,
        "kind": "guard",
        "project": guard.project,
        "title": guard.title,
        "rule": guard.rule.id,
        "rule_text": guard.rule.text,
        "text": guard.text,
        "description": guard.draft.note,
        "status": guard.status,
        "origin": guard.draft.origin,
        "added": guard.draft.time,
    }


def as_json(journal: Journal, guard: Guard, past: Replay) -> Json:
    """With the keys that every proposal has. The evidence is its rule's."""
    own = {
        "replaces": [],
        "held": guard.held or None,
        "conflicts": [
            {"action": d.action, "device": d.device, "time": d.time, "text": None}
            for d in guard.conflicts
        ],
        "replay": asdict(past) | {"broad": past.is_broad},
    }
    return items.as_json(journal, guard.rule) | summary(guard) | own


def show_text(guard: Guard) -> None:
    where = dim(f"({items.scope_of(guard.rule)})")
    say(identifier(guard.id), bold(f"guard: {one_line(guard.title)}"), where)
    say(dim(f"  for rule {guard.rule.id}:"), one_line(guard.rule.text, 300))
    say(indented(guard.text, "    "))
    if guard.draft.note:
        say(indented(guard.draft.note))


def show(guard: Guard, past: Replay) -> None:
    show_text(guard)
    if guard.held:
        say(styled(f"  Held because {guard.held}.", fg="yellow"))
    _show_replay(past)
    for lost in guard.conflicts:
        say(styled(f"  At the same time {lost.device} chose to {lost.action} it.", fg="yellow"))


def _show_replay(past: Replay) -> None:
    if not past.calls:
        return say(dim("  There is no history to try it on yet."))
    calls = counted(past.calls, "command or edit", "commands and edits")
    sessions = counted(past.sessions, "session")
    history = f"your {sessions}" if past.complete else f"your last {sessions}"
    if past.stopped:
        say(
            f"  It would have stopped {past.stopped:,} of {calls},",
            f"in {past.stopped_sessions:,} of {history}:",
        )
    else:
        say(f"  It would have stopped none of {calls} in {history}.")
    for stop in past.examples:
        say(dim(f"    {stop.day} {stop.session}:"), stop.call)
    if past.is_broad:
        warning = "  That is much of your ordinary work. If these were fine, narrow it first."
        say(styled(warning, fg="yellow"))
    for limit in past.limits:
        say(dim(f"  {limit}"))
    return None


def edit_in_editor(journal: Journal, rule: Item) -> Guard | None:
    """None if nothing was changed. A mistake in the form does not cost the person their text."""
    before = Guards(journal).of(rule)
    template = form.template(rule)

    def store(text: str) -> Guard:
        form.checked(text)  # with the template, so that a mistake's line is the editor's
        return deciding.write(journal, rule, text.removeprefix(template.rstrip()))

    start = f"{before.text}\n" if before else template
    return editor.edit(start, ".txt", store, f"journal guards write {rule.id}")


def write(journal: Journal, rule: Item, file: str | None) -> None:
    deciding.require_in_force(journal, rule)
    if file:
        guard: Guard | None = deciding.write(journal, rule, files.decode(limited.typed(file)))
    else:
        guard = edit_in_editor(journal, rule) or Guards(journal).of(rule)
    if not guard:
        return
    try:
        show(guard, replay_of(journal, guard))
        if guard.status == "pending" and not file and on_terminal() and editor.agrees("Accept it?"):
            deciding.accept(journal, guard)
            say("Accepted", identifier(guard.id))
        elif guard.status == "pending":
            say(f"It is still waiting: `journal accept {guard.id}` puts it in force.")
    finally:
        common.pass_on(journal, can_wait=True)


@click.command("write")
@click.argument("rule_id", metavar="RULE")
@click.option("--file", metavar="F", help="Take the guard from this file; - is standard input.")
def write_command(rule_id: str, file: str | None) -> None:
    """Write a rule's guard yourself. A new one waits for `journal accept`."""
    journal = common.open_to_decide()
    found = queue.find_any(journal, rule_id)
    rule = found.rule if isinstance(found, Guard) else found
    guard = Guards(journal).of(rule)
    # An assistant may only propose: it changes no guard that the person has decided on.
    if viewpoint.reader() == "assistant" and guard and guard.status != "pending":
        raise JournalError(f"{rule.id} has a guard; `journal edit {guard.id}` asks to change it")
    write(journal, rule, file)
