"""The question before a purge, and the account of it afterwards."""

import click

from journal import passes
from journal.cli.output import on_terminal, say
from journal.errors import JournalError
from journal.store import views
from journal.store.forgetting import Plan
from journal.store.journal import Journal
from journal.text import counted


def confirm(journal: Journal, plan: Plan, yes: bool) -> None:
    if on_terminal() and not yes:
        sessions = counted(len(plan.sessions_affected(journal)), "session")
        say(f"This erases {counted(len(plan.turns), 'turn')} of {sessions}, with every memory,")
        say("proposal and digest that rests on them, from every machine. It cannot be undone.")
        click.confirm("Go on?", abort=True)


def purge(journal: Journal, plan: Plan) -> None:
    before = len(views.items(journal.db))
    plan.carry_out(journal)
    lost = counted(
        before - len(views.items(journal.db)), "memory or proposal", "memories and proposals"
    )
    failure = passes.full_pass(journal).failure
    say(f"Purged {counted(len(plan.turns), 'turn')} and {lost}.")
    if failure:
        raise JournalError(f"the purge ends with the next sync that works: {failure}")
    if journal.setting("remote"):
        say("The remote's history is replaced, and your other machines follow at their next sync.")
        say(
            "The host may keep the old, encrypted objects in its backups or until it collects them."
        )
    say("The agents' own transcripts are untouched, and will not be captured again.")
