"""context, remember and forget."""

import click

from journal.agents.registry import in_agent
from journal.app import location, memories
from journal.base.strings import one_line
from journal.cli import common, items, moments
from journal.cli.output import dim, emit, identifier, on_terminal, say
from journal.proposals.remember import Author
from journal.store.cache import views
from journal.store.journal import Journal
from journal.text.counts import tokens


@click.command("context")
@click.option("--project", metavar="NAME", help="For a session in this project instead.")
@moments.options
@common.json_option
def context_command(project: str | None, as_json: bool, **moment: str | None) -> None:
    """Print exactly what a session here would be told, at its start or later."""
    from journal.hooks import handoffs
    from journal.propagate import start_texts

    journal = Journal.open()
    checkout = location.checkout_of(journal, project)
    name = location.project_of(journal, checkout)
    memories.checked(journal)
    told = start_texts.context_for(journal, checkout, location.folder_in(checkout))
    if any(value is not None for value in moment.values()):
        return moments.show(journal, checkout, moment, told.shown, as_json)
    text = handoffs.preview(str(journal.home.root), checkout.root, told.text)
    if as_json:
        sizes = {"tokens": tokens(text), "left_out": told.left_out}
        emit({"project": name, "text": text, "memories": told.shown, **sizes})
    elif text:
        say(text)
    else:
        click.echo("A session here would be told nothing yet.", err=True)
    return None


@click.command("remember")
@click.argument("text", nargs=-1, required=True)
@click.option("--global", "everywhere", is_flag=True, help="It holds in every project.")
@click.option("--project", metavar="NAME", help="It is about this project instead.")
@click.option(
    "--anchor",
    "places",
    metavar="PATH[#SYMBOL]",
    multiple=True,
    help="It describes this file, symbol or PATH:LINES, in any project's checkout.",
)
@common.json_option
def remember_command(
    text: tuple[str, ...],
    everywhere: bool,
    project: str | None,
    places: tuple[str, ...],
    as_json: bool,
) -> None:
    """Add a memory. One that directs the assistant becomes a proposal."""
    if everywhere and project:
        raise click.UsageError("give --global or --project, not both")
    journal = common.open_to_decide()
    by: Author = "agent" if in_agent() else "person"
    item = memories.add(journal, " ".join(text), by, project, places, everywhere=everywhere)
    if as_json:
        emit(items.as_json(journal, item))
    elif item.status == "active":
        say("Remembered", identifier(item.id), f"for {items.scope_of(item)}.")
        for old in filter(None, (views.item(journal.db, id) for id in item.replaces)):
            say("It replaces", identifier(old.id), one_line(old.text, 100))
    elif item.status != "pending":
        say(f"Not remembered: it was {item.status} before, as", identifier(item.id))
    elif on_terminal() and click.confirm(
        "That is a rule for the assistant. Put it in force?", True
    ):
        from journal.cli import deciding

        deciding.accept(journal, item)
        say(f"To have a command that breaks it stopped: `journal guards write {item.id}`.")
    else:
        say(f"That is a rule, so it waits for a yes: `journal accept {item.id}`.")
    common.pass_on(journal, can_wait=True)


@click.command("forget")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--purge", is_flag=True, help="Also erase it, and what came of it, everywhere.")
@common.yes_option
def forget_command(ids: tuple[str, ...], purge: bool, yes: bool) -> None:
    """Retire memories, rules, skills or sessions."""
    journal = common.open_to_decide()
    if purge:
        from journal.cli import purging
        from journal.store.purge import planning

        plan = planning.Plan()
        for id in ids:
            plan.add(journal, id)
        purging.confirm(journal, plan, yes)
        return purging.purge(journal, plan)
    forgotten = memories.forget(journal, ids)
    for id in forgotten:
        say("Forgot", identifier(id), dim(f"(`journal undo {id}` brings it back)"))
    say("Digests, summaries and handoffs leave it out. The text is kept in the journal: in")
    say("`journal log`, and in the sessions' own turns, which `--raw` shows and a model may read.")
    say(f"`journal forget --purge {' '.join(forgotten)}` erases it.")
    return common.pass_on(journal, can_wait=True)
