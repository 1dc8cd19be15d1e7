"""edit: one item's text, or many in one sheet."""

from typing import Any

import click

from journal.app import memories
from journal.base import files, limited
from journal.base.errors import JournalError
from journal.base.strings import one_line
from journal.cli import common, deciding, editor, guard_views, items, selecting
from journal.cli.output import dim, identifier, say
from journal.guards.state import Guard, Guards
from journal.proposals import queue, sheet, wording
from journal.store.cache.items import Item
from journal.store.journal import Journal


@click.command("edit")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--file", metavar="F", help="Take the new text from this file; - is standard input.")
@click.option(
    "--print", "only_print", is_flag=True, help="Print them, to change and give to --file."
)
@selecting.options
def edit_command(ids: tuple[str, ...], file: str | None, only_print: bool, **given: Any) -> None:
    """Reword one memory, or many at once in one editor.

    Give ids, or choose with the options of `journal memories`. One `journal undo` takes it all
    back. An id may also be that of a proposal, a skill or, alone, a guard.

    \b
    journal edit 1e9e 35f0 ceff
    journal edit --unused --older-than 6m
    journal edit --match redis --print > sheet.md; ...; journal edit --file sheet.md
    """
    is_filtered = selecting.is_given(given)
    if ids and is_filtered:
        raise click.UsageError("give ids or options that choose memories, not both")
    if not (ids or is_filtered or file):
        raise click.UsageError("give ids, or choose memories with an option such as --match")
    if any(len(id.split()) > 1 for id in ids):
        raise click.UsageError(
            "that is no id; to give a text: echo TEXT | journal edit ID --file -"
        )
    if file and only_print:
        raise click.UsageError("give --print or --file, not both")
    journal = common.open_to_decide()
    memories.checked(journal)
    if len(ids) == 1 and isinstance(guard := queue.find_any(journal, ids[0]), Guard):
        if only_print:
            return say(guard.text)
        return guard_views.write(journal, guard.rule, file)
    if is_filtered:
        if not (chosen := selecting.chosen(journal, given).items):
            raise JournalError("no memory fits those options; try them on `journal memories`")
    elif only_print:
        chosen = items.named(journal, ids)
    else:
        chosen = list({item.id: item for item in (queue.find(journal, id) for id in ids)}.values())
    if only_print:
        return click.echo(sheet.write(chosen, items.scope_of), nl=False)
    text = files.decode(limited.typed(file)) if file else None
    try:
        if len(ids) == 1 and not (text and sheet.is_sheet(text)):
            _edit_one(journal, chosen[0], text)
        elif text is not None:
            _store(journal, text, chosen)
        else:
            before = sheet.write(chosen, items.scope_of)
            editor.edit(before, ".md", lambda new: _store(journal, new, chosen), "journal edit")
    finally:
        common.pass_on(journal, can_wait=True)
    return None


def _edit_one(journal: Journal, before: Item, text: str | None) -> None:
    verdict = memories.checked(journal).get(before.id)
    if text is None:
        item = deciding.edit_in_editor(journal, before)
    else:
        item = queue.edit(journal, before, wording.from_file(before, text))
    if item is not before:
        memories.keep(journal, item, verdict, edited=True)
    items.show(journal, item)
    _say_if_guard_is_off(Guards(journal), item)
    if item.status == "pending" and text is None and editor.agrees("Accept it?"):
        deciding.accept(journal, item)
    elif item.status == "pending":
        say(f"It is still waiting: `journal accept {item.id}` puts it in force.")


def _store(journal: Journal, text: str, offered: list[Item]) -> None:
    journal.refresh()  # the editor may have been open for long
    verdicts = memories.checked(journal)
    changes = sheet.read(text, lambda id: queue.find(journal, id), offered)
    sheet.store(journal, changes)
    if changes.forgotten:
        memories.drop_dashboards(journal)
    guards = Guards(journal)
    for item in (queue.find(journal, before.id) for before, _ in changes.edits):
        memories.keep(journal, item, verdicts.get(item.id), edited=True)
        say("Reworded", identifier(item.id), one_line(item.text, 100))
        _say_if_guard_is_off(guards, item)
    for item in changes.forgotten:
        say("Forgot", identifier(item.id), one_line(item.text, 100))
    has_changed = changes.edits or changes.forgotten
    say(dim("`journal undo` takes it all back.") if has_changed else "Nothing was changed.")


def _say_if_guard_is_off(guards: Guards, rule: Item) -> None:
    if (guard := guards.of(rule)) and guard.held:
        say(f"Its guard is off until you check it and run `journal accept {guard.id}`.")
