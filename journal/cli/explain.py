"""explain."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import click

from journal.activity import commit_hook
from journal.base.errors import JournalError
from journal.base.strings import one_line
from journal.cli import common, viewpoint
from journal.cli.output import bold, dim, emit, identifier, indented, local_time, say, styled
from journal.projects import work_tree
from journal.recall.explain import Explanation, explain
from journal.store.journal import Journal
from journal.text.counts import counted
from journal.text.words import statement

COMMITS_SHOWN, SPANS_SHOWN, MESSAGE_LINES = 12, 6, 8


@click.command("explain")
@click.argument("target", metavar="FILE[:LINES]", required=False)
@click.option("--install-hook", is_flag=True, help="Note the session behind each new commit here.")
@click.option("--remove-hook", is_flag=True, help="Take that post-commit hook out again.")
@common.json_option
def explain_command(
    target: str | None, install_hook: bool, remove_hook: bool, as_json: bool
) -> None:
    """Tell which sessions made these lines, and why.

    LINES is one line (pay.py:42) or a range (pay.py:40-60).
    """
    if [target is not None, install_hook, remove_hook].count(True) != 1:
        raise click.UsageError("give one of FILE[:LINES], --install-hook and --remove-hook")
    journal = Journal.open()
    with suppress(OSError, JournalError):  # the next pass tries again, and reports it
        commit_hook.collect(journal)
    if target is None:
        return _set_hook(journal, install_hook, as_json)
    found = explain(journal, target, Path.cwd(), viewpoint.reader())
    if as_json:
        return emit([asdict(explanation) for explanation in found])
    newest = sorted(found, key=lambda e: (e.time is None, e.time), reverse=True)[:COMMITS_SHOWN]
    told: set[str] = set()
    for number, explanation in enumerate(e for e in found if e in newest):
        if number:
            say()
        _tell(explanation, told)
    if older := len(found) - len(newest):
        say(dim(f"\n{counted(older, 'older commit')} left out: name lines, or add --json."))
    return None if found else say("The file is empty.")


def _set_hook(journal: Journal, install: bool, as_json: bool) -> None:
    if not (root := work_tree(Path.cwd().resolve())):
        raise JournalError("this folder is not in a git checkout; run the command inside one")
    if install:
        hook = commit_hook.install(journal.home, root)
        outcome = f"Commits that an agent makes here are now claimed for its session, by {hook}."
    elif commit_hook.remove(journal.home, root):
        outcome = "Removed the post-commit hook. The claims made so far stay."
    else:
        outcome = "The post-commit hook is not installed here."
    emit({"installed": install}) if as_json else say(outcome)


def _tell(explanation: Explanation, told: set[str]) -> None:
    spans = [
        str(first) if first == last else f"{first}-{last}" for first, last in explanation.lines
    ]
    more = ",…" if len(spans) > SPANS_SHOWN else ""
    place = bold(f"{one_line(explanation.file)}:{','.join(spans[:SPANS_SHOWN])}{more}")
    if explanation.commit and explanation.time:
        by = dim(f"({explanation.author}, {local_time(explanation.time)})")
        say(place, styled(explanation.commit[:7], fg="yellow"), explanation.title, by)
    else:
        say(place, "not committed yet")
    if lines := explanation.message.splitlines():
        shown = [*lines[:MESSAGE_LINES], "…"] if len(lines) > MESSAGE_LINES else lines
        say(indented("\n".join(shown)))
    if not explanation.sessions:
        return say(dim(f"  {explanation.basis.capitalize()}."))
    guess = explanation.evidence == "guess"
    for maker in explanation.sessions:
        where = dim(f"({maker.agent} on {maker.device}, {local_time(maker.started_at)})")
        label = "  Probably session" if guess else "  Session"
        say(label, identifier(maker.id), one_line(maker.title, 70), where)
        if maker.id in told:
            continue
        told.add(maker.id)
        summary = maker.summary or "No summary; `journal consolidate` writes those that are due."
        say(indented(summary, "    "))
        for memory in maker.memories:
            say("    Memory", identifier(memory.id), one_line(statement(memory.text), 200))
    colour = "yellow" if guess else "green"
    return say(dim("  Evidence:"), styled(f"{explanation.basis}.", fg=colour))
