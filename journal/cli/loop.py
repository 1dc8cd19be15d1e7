"""consolidate, and what every command that asks a model shares."""

from dataclasses import asdict
from pathlib import Path

import click

from journal.app import passes
from journal.base import problems
from journal.base.errors import JournalError
from journal.base.files import Json
from journal.cli import common
from journal.cli.output import emit, progress, say, warn
from journal.consolidate import backends, passages, run
from journal.models.answers import Answers
from journal.models.base import Model
from journal.propagate import exports
from journal.proposals import queue
from journal.store.cache import views
from journal.store.journal import Journal
from journal.text import times
from journal.text.counts import counted

AWAITING_ANSWERS = 75  # the exit status

model_option = click.option("--model", metavar="M", help=f"{backends.usage()}.")
_answers_option = click.option(
    "--answers",
    type=common.PATH,
    metavar="DIR",
    help="Be the model: answer the requests written here, and run again. Exits 75 until done.",
)
asking_options = common.options(model_option, _answers_option, common.json_option)


def describe_cost(report: run.RunReport) -> str:
    return f"{counted(report.calls, 'call')}, ${report.usd:.2f}."


def describe_estimate(estimate: run.Estimate) -> str:
    cost = "at an unknown price" if estimate.usd is None else f"for about ${estimate.usd:.2f}"
    return (
        f"{counted(estimate.sessions, 'session')} to read, in about "
        f"{counted(estimate.requests, 'request')} ({estimate.input_tokens:,} tokens in), {cost}"
    )


def chosen_model(journal: Journal, name: str | None, answers: Path | None) -> Model | None:
    """None stands for `offline`."""
    _refuse_both(name, answers)
    if answers:
        return Answers(answers.absolute())
    if (name or journal.settings.model) != "offline":
        passes.try_sync(journal)  # another machine may have changed the model or its destination
    return run.chosen_model(journal, backends.checked(name, "--model") if name else "")


def _refuse_both(name: str | None, answers: Path | None) -> None:
    if name and answers:
        raise click.UsageError("give --model or --answers, not both")


def exit_status(report: run.RunReport, answers: Path | None, as_json: bool) -> int:
    if report.awaiting and not as_json:
        say(f"{counted(report.awaiting, 'request')} open in {answers}. For each NAME.request.json,")
        say("write the JSON that it asks for to NAME.answer.json, then run this again.")
    if report.problem and not report.awaiting:
        raise JournalError(report.problem)
    if report.problem:
        warn(report.problem)
    return AWAITING_ANSWERS if report.awaiting else 0


def consolidate(
    journal: Journal, model: Model | None, days: times.Days = times.NO_DAYS, automatic: bool = False
) -> tuple[run.RunReport, Json]:
    """A full run, and the counts of what it changed."""

    def ids() -> tuple[set[str], set[str]]:
        return {i.id for i in views.in_force(journal.db)}, {i.id for i in queue.waiting(journal)}

    with progress("Consolidating") as step:
        passes.full_pass(journal)
        commit, before = journal.commit, ids()
        report = passes.consolidate(journal, model, days=days, automatic=automatic, progress=step)
    after = before if journal.commit == commit else ids()
    memories, proposals = (len(now - then) for now, then in zip(after, before, strict=True))
    unread = len(passages.unread_sessions(journal, run.level_of(model)))
    counts = {"sessions": len(report.sessions), "memories": memories, "proposals": proposals}
    return report, asdict(report) | counts | {"unread": unread}


def tell(report: run.RunReport, counts: Json) -> None:
    if report.sessions or report.digests:
        found = [
            counted(counts["memories"], "new memory", "new memories"),
            counted(counts["proposals"], "new proposal"),
            counted(report.digests, "digest"),
        ]
        read = counted(len(report.sessions), "session")
        cost = describe_cost(report) if report.usd else ""
        say(f"Read {read} ({report.model}): {', '.join(found)}.", cost)
    elif not (report.awaiting or report.waiting or report.problem):
        say("Nothing is unread.")
    if report.guards:
        say(f"Drafted {counted(report.guards, 'guard')}; `journal review` shows each.")
    if report.cues:
        say(f"Wrote cues for {counted(report.cues, 'memory', 'memories')}.")
    if report.waiting:
        left = counted(counts["unread"], "session") if counts["unread"] else "Some work is"
        say(f"{left} left: {report.waiting}.")


@click.command("consolidate")
@model_option
@click.option(
    "--date", metavar="WHEN", help="Also read these days again, and update their results."
)
@click.option("--dry-run", is_flag=True, help="Only estimate the cost.")
@_answers_option
@click.option(
    "--automatic", is_flag=True, help="Like a scheduled run, leave busy and old imported sessions."
)
@common.json_option
def consolidate_command(
    model: str | None,
    date: str | None,
    dry_run: bool,
    answers: Path | None,
    automatic: bool,
    as_json: bool,
) -> int:
    """Distil everything unread into digests, facts and proposals."""
    _refuse_both(model, answers)
    journal, days = Journal.open(), times.days(date) if date else times.NO_DAYS
    chosen = chosen_model(journal, model, answers)
    if dry_run:
        passes.capture(journal, sweep=True)
        estimate = run.estimate(journal, chosen, days)
        emit(asdict(estimate)) if as_json else say(f"{describe_estimate(estimate)}.")
        return 0
    report, counts = consolidate(journal, chosen, days, automatic)
    if answers:
        exports.note(journal, answers)
    emit(counts) if as_json else tell(report, counts)
    if message := problems.current(journal.home).get("sync"):
        warn(message)
    return exit_status(report, answers, as_json)
