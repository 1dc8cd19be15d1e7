"""proposals, accept, skip, log and undo."""

from dataclasses import asdict

import click

from journal.app import location
from journal.base.errors import JournalError
from journal.base.strings import one_line
from journal.cli import common, editor, guard_views, items, viewpoint
from journal.cli.output import dim, emit, identifier, local_time, say
from journal.guards.state import Guard
from journal.proposals import queue, wording
from journal.proposals.queue import Proposal
from journal.store.cache import views
from journal.store.cache.items import Item
from journal.store.journal import Journal
from journal.text import times
from journal.text.counts import counted

LOG_SHOWN, CHANGES_SHOWN = 30, 8


@click.command("proposals")
@common.project_options
@common.json_option
def proposals_command(everywhere: bool, project: str | None, as_json: bool) -> None:
    """List what waits for your decision, in every project."""
    journal = Journal.open()
    waiting = queue.waiting(journal, project and location.find_project(journal, project))
    past = guard_views.replays(journal, [each for each in waiting if isinstance(each, Guard)])
    if as_json:
        return emit(
            [
                guard_views.as_json(journal, p, past[p.id])
                if isinstance(p, Guard)
                else items.as_json(journal, p)
                for p in waiting
            ]
        )
    for item in waiting:
        if isinstance(item, Guard):
            guard_views.show(item, past[item.id])
        else:
            items.show(journal, item)
        say()
    hint = "Decide with `journal review`, or `journal accept|skip|edit ID`."
    return say(hint if waiting else "No proposals are waiting.")


def _title(item: Proposal) -> str:
    return one_line(f"guard: {item.title}" if isinstance(item, Guard) else item.title)


def accept(journal: Journal, item: Proposal) -> None:
    changed = queue.accept(journal, item)
    outcome = "Already in force:" if item.status == "active" else "Accepted"
    say(outcome, identifier(item.id), _title(item))
    if changed:
        say(f"Changed {changed}. Commit it when you are ready.")


@click.command("accept")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
def accept_command(ids: tuple[str, ...]) -> None:
    """Put proposals in force, on every machine."""
    journal = common.open_to_decide()
    chosen = {item.id: item for item in (queue.find_any(journal, id) for id in ids)}
    try:
        for item in chosen.values():
            accept(journal, item)
    finally:
        common.pass_on(journal, can_wait=True)


def _cutoff(ctx: click.Context, param: click.Parameter, text: str | None) -> str | None:
    if text is None:
        return None
    try:
        return times.start(text)
    except JournalError as error:
        raise click.BadParameter(str(error)) from None


@click.command("skip")
@click.argument("ids", metavar="ID...", nargs=-1)
@click.option(
    "--older-than",
    metavar="WHEN",
    callback=_cutoff,
    help="All with no evidence since: 30d, monday.",
)
def skip_command(ids: tuple[str, ...], older_than: str | None) -> None:
    """Turn proposals down. They do not come back."""
    if not ids and older_than is None:
        raise click.UsageError("give an id or --older-than")
    journal = common.open_to_decide()
    chosen = {item.id: item for item in (queue.find_any(journal, id) for id in ids)}
    if older_than is not None:
        for item in queue.waiting(journal):
            if queue.last_supported(item) < older_than:
                chosen[item.id] = item
    queue.skip(journal, chosen.values())
    for item in chosen.values():
        say("Skipped", identifier(item.id), _title(item))
    if not chosen:
        say("No proposal is that old.")
    common.pass_on(journal, can_wait=True)


def edit_in_editor(journal: Journal, item: Item) -> Item:
    def store(text: str) -> Item:
        return queue.edit(journal, item, wording.from_file(item, text))

    return editor.edit(wording.to_file(item), ".md", store, f"journal edit {item.id}") or item


@click.command("log")
@click.option("--all", "everything", is_flag=True, help=f"Go beyond the last {LOG_SHOWN}.")
@common.json_option
def log_command(everything: bool, as_json: bool) -> None:
    """List runs, decisions and erasures, with what each changed."""
    from journal.proposals import history

    events = history.log_for(viewpoint.visible(Journal.open()))
    if as_json:
        return emit([asdict(event) for event in events])
    for event in events if everything else events[:LOG_SHOWN]:
        when = dim(f"{local_time(event.time)} {event.device}")
        undone = dim("(undone)") if event.action in history.VOIDABLE and not event.stands else ""
        say(identifier(event.id), when, f"{event.action}:", event.summary, undone)
        changes = event.changes if event.action == "run" else []
        shown = changes if everything else changes[:CHANGES_SHOWN]
        for change in shown:
            say("   ", identifier(change.id), dim(change.kind), one_line(change.title))
        if more := len(changes) - len(shown):
            say(dim(f"    and {counted(more, 'other')}: `journal log --all`"))
    return None if events else say("Nothing has been run or decided yet.")


@click.command("undo")
@click.argument("id", required=False)
def undo_command(id: str | None) -> None:
    """Take back this machine's last command, or what ID names.

    That is a decision or a run from `journal log`, or a memory's last change.
    """
    from journal.proposals import history

    if id == "":  # a script's empty variable must not undo something else
        raise JournalError("the id is empty; give one from `journal log`")
    journal = common.open_to_decide()
    for event in [history.undo(journal, id)] if id else history.undo_last_command(journal):
        say("Undid", identifier(event.id), f"{event.action}:", event.summary)
        for change in event.changes if event.action == "edit" else []:
            if item := views.item(journal.db, change.id):
                say(" ", dim("It is back to:"), one_line(item.text, 100))
    common.pass_on(journal, can_wait=True)
