"""pin, unpin and move: which sessions are told a memory."""

import click

from journal.app import location
from journal.base.errors import JournalError
from journal.base.strings import one_line
from journal.cli import common, items
from journal.cli.output import dim, identifier, say, warn
from journal.memory import pins, places
from journal.propagate import start_texts
from journal.proposals import queue
from journal.store.cache import views
from journal.store.cache.items import Item
from journal.store.journal import Journal

_IDS = click.argument("ids", metavar="ID...", nargs=-1, required=True)


@click.command("pin")
@_IDS
def pin_command(ids: tuple[str, ...]) -> None:
    """Keep memories in every session-start text, on every machine.

    `journal memories --pinned` lists them, and `journal unpin` lets them go.
    """
    journal = common.open_to_decide()
    chosen, before = items.named(journal, ids), pins.pinned(journal)
    pins.pin(journal, chosen)
    for item in chosen:
        outcome = "Was already pinned:" if item.id in before else "Pinned"
        say(outcome, identifier(item.id), one_line(item.title))
    here = location.here(journal)
    if crowded := start_texts.crowded_out(journal, here, location.folder_in(here)):
        warn(
            f"the text here cannot hold all rules and pins, and leaves out {', '.join(crowded)}; "
            "unpin or shorten some, or raise `journal config context_tokens`"
        )
    common.pass_on(journal, can_wait=True)


@click.command("unpin")
@_IDS
def unpin_command(ids: tuple[str, ...]) -> None:
    """Let pinned memories compete for room again."""
    journal = common.open_to_decide()
    chosen, before = items.named(journal, ids), pins.pinned(journal)
    pins.unpin(journal, chosen)
    for item in chosen:
        outcome = "Unpinned" if item.id in before else "Was not pinned:"
        say(outcome, identifier(item.id), one_line(item.title))
    common.pass_on(journal, can_wait=True)


@click.command("move")
@_IDS
@click.option("--project", metavar="NAME", help="They hold in this project.")
@click.option("--global", "everywhere", is_flag=True, help="They hold in every project.")
@click.option("--path", metavar="FOLDER", help="They hold only in this folder of the project.")
def move_command(
    ids: tuple[str, ...], project: str | None, everywhere: bool, path: str | None
) -> None:
    """Narrow or widen memories: to a folder, a project or all.

    With --path alone they stay in their project, and global ones come to the project here.
    With --project alone they hold in the whole of it.
    """
    if everywhere and (project is not None or path is not None):
        raise click.UsageError("--global goes without --project and --path")
    if not (everywhere or project or path):
        raise click.UsageError("say where to: --path FOLDER, --project NAME or --global")
    journal = common.open_to_decide()
    chosen = items.named(journal, ids)
    target = None if everywhere else _project(journal, project, chosen)
    folder = ""
    if target and path:
        checkout = location.here(journal)
        if location.project_of(journal, checkout) != target:
            checkout = location.checkout_of(journal, target)
        folder = location.find_folder(checkout, path)
        if folder and not checkout.root:
            warn(f"{target} has no checkout here, so {folder}/ was not looked for")
    places.move(journal, chosen, target, folder)
    moved = {item.id for item in chosen if (item.project, item.folder) != (target, folder)}
    for item in chosen:
        outcome = "Now for" if item.id in moved else "Was already for"
        where = items.scope_of(queue.find(journal, item.id))
        say(f"{outcome} {where}:", identifier(item.id), one_line(item.title))
    if moved:
        say(dim("`journal undo` takes it back."))
    common.pass_on(journal, can_wait=True)


def _project(journal: Journal, name: str | None, chosen: list[Item]) -> str:
    own = {item.project for item in chosen if item.project}
    if not name and len(own) > 1:
        raise JournalError("those are of several projects; say which to move them to, by --project")
    project = own.pop() if own and not name else location.named_or_here(journal, name)
    if views.scope(journal.db).ignores(project):
        raise JournalError(f"{project} is ignored; see `journal project list`")
    return project
