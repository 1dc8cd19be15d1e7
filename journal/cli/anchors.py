"""verify and seed."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path

import click

from journal.anchors.verdicts import BEST_FIRST, State
from journal.app import location, passes
from journal.app.memories import checked
from journal.app.seeding import admit, documentation, named
from journal.base.errors import JournalError
from journal.base.strings import one_line
from journal.cli import common, items, loop, viewpoint
from journal.cli.output import dim, emit, identifier, say, table, warn
from journal.consolidate import recheck, run
from journal.consolidate.seed import Seeding
from journal.projects import portable
from journal.store.cache import views
from journal.store.journal import Journal
from journal.text.counts import counted
from journal.text.words import statement

MOST_DOCUMENTS = 30


def _conclude(report: run.RunReport, answers: Path | None, as_json: bool) -> int:
    if report.usd and not as_json:
        say(dim(loop.describe_cost(report)))
    if report.waiting:
        warn(report.waiting)
    return loop.exit_status(report, answers, as_json)


@click.command("verify")
@common.project_options
@click.option("--recheck", "again", is_flag=True, help="Ask the model about each stale memory.")
@loop.asking_options
def verify_command(
    everywhere: bool,
    project: str | None,
    again: bool,
    model: str | None,
    answers: Path | None,
    as_json: bool,
) -> int:
    """Check memories against the code that they describe."""
    if (model or answers) and not again:
        raise click.UsageError("--model and --answers go with --recheck")
    journal = common.open_to_decide() if again else Journal.open()
    chosen = loop.chosen_model(journal, model, answers) if again else None
    if again and not chosen:
        raise JournalError("--recheck needs a model; give --model, or decide in `journal review`")
    project, report = viewpoint.chosen_project(journal, everywhere, project), run.RunReport("")
    found = checked(journal, thorough=True)
    memories = [item for item in views.in_force(journal.db, project) if item.id in found]
    asked: dict[str, recheck.Rechecked] = {}
    if chosen:
        stale = [(item, found[item.id]) for item in memories if found[item.id].state == "stale"]
        done = recheck.recheck(journal, chosen, report, stale, location.here(journal))
        asked, found = {each.id: each for each in done}, checked(journal)
    if asked:
        common.pass_on(journal)
    else:
        passes.propagate(journal, thorough=False)
    memories.sort(key=lambda item: BEST_FIRST.index(found[item.id].state))
    if as_json:
        rechecks = {id: asdict(each) for id, each in asked.items()}
        reasons = {id: each.reason or "; ".join(each.explanations) for id, each in found.items()}
        emit(
            [
                items.as_json(journal, i) | {"reason": reasons[i.id], "recheck": rechecks.get(i.id)}
                for i in memories
            ]
        )
        return _conclude(report, answers, as_json)
    for item in memories:
        verdict = found[item.id]
        say(identifier(item.id), items.mark(verdict.state), one_line(statement(item.text), 110))
        rechecked = [f"rechecked: {asked[item.id].reason}"] if item.id in asked else []
        table([(dim(reason),) for reason in (*verdict.explanations, *rechecked)], "    ")
    _summarise(Counter(found[item.id].state for item in memories))
    return _conclude(report, answers, as_json)


def _summarise(counts: Counter[State]) -> None:
    if not counts:
        return say("No memory here is anchored to code. `journal remember --anchor` makes one.")
    total = counted(counts.total(), "anchored memory", "anchored memories")
    say(f"{total}: {', '.join(f'{number:,} {state}' for state, number in counts.items())}.")
    if counts["stale"] or counts["invalidated"]:
        say("`journal review` lets you keep, edit or forget what the code has outgrown.")
    return None


@click.command("seed")
@click.argument("paths", metavar="[FILE]...", nargs=-1, type=common.PATH)
@click.option("--global", "everywhere", is_flag=True, help="The notes hold in every project.")
@click.option("--project", metavar="NAME", help="For this project instead.")
@loop.asking_options
def seed_command(
    paths: tuple[Path, ...],
    everywhere: bool,
    project: str | None,
    model: str | None,
    answers: Path | None,
    as_json: bool,
) -> int:
    """Propose memories from the documentation, or from notes."""
    if everywhere and (project or not paths):
        raise click.UsageError("--global goes with named files, and without --project")
    journal = common.open_to_decide()
    chosen = loop.chosen_model(journal, model, answers)
    checkout = location.checkout_of(journal, project)
    admit(journal, checkout)
    read = named(journal, paths, checkout) if paths else documentation(checkout)
    if not paths and len(read) > MOST_DOCUMENTS:
        warn(f"reading {MOST_DOCUMENTS} of {len(read):,} documents; name any others to read them")
        read = read[:MOST_DOCUMENTS]
    report = run.RunReport(chosen.name if chosen else "offline")
    name = None if everywhere else location.project_of(journal, checkout)
    seeding = Seeding(journal, name, portable(checkout.root) if checkout.root else "", report)
    try:
        seeding.with_model(read, chosen) if chosen else seeding.offline(read, named=bool(paths))
    finally:
        common.pass_on(journal)
    if as_json:
        emit([items.as_json(journal, item) for item in seeding.proposed])
    elif seeding.proposed or not report.awaiting:
        table([(identifier(item.id), one_line(item.text, 110)) for item in seeding.proposed])
        new = counted(len(seeding.proposed), "new proposal")
        known = f", {seeding.repeated:,} known or turned down before" if seeding.repeated else ""
        hint = " Decide with `journal review`." if seeding.proposed else ""
        say(f"{counted(len(read), 'document')} ({report.model}): {new}{known}.{hint}")
    return _conclude(report, answers, as_json)
