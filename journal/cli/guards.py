"""`guards`: listing them, trying a command against them, and pausing them."""

import os
import re
import shlex
import time
from datetime import datetime

import click

from journal.agents.registry import unasking_caller
from journal.base.errors import JournalError
from journal.cli import common, guard_views, viewpoint
from journal.cli.output import dim, emit, identifier, say
from journal.guards.state import Guards
from journal.hooks import files, prepared
from journal.hooks.calls import Call
from journal.hooks.guards import hook
from journal.hooks.guards.check import Session
from journal.hooks.guards.disk import OnDisk
from journal.store import uses
from journal.store.journal import Journal
from journal.text.counts import counted

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_LONGEST_PAUSE = 7 * _SECONDS["d"]


guards_command = common.listing_group(
    "guards", "List, write, try and pause the guards that hold your rules.", common.project_options
)
guards_command.add_command(guard_views.write_command)


@guards_command.command("list")
@common.project_options
@common.json_option
def list_command(as_json: bool, everywhere: bool, project: str | None) -> None:
    """List the guards in force here, with how often each has stopped a call."""
    journal = Journal.open()
    visible = viewpoint.visible(journal)
    found = Guards(journal).all(project=viewpoint.chosen_project(journal, everywhere, project))
    found = [guard for guard in found if not visible.hides(guard.project)]
    in_force = [guard for guard in found if guard.status == "active"]
    fired = uses.counts(journal, routes=uses.STOPPED)
    if as_json:
        return emit([guard_views.summary(guard) | {"fired": fired[guard.id]} for guard in in_force])
    for guard in in_force:
        guard_views.show_text(guard)
        say(dim(f"  stopped {counted(fired[guard.id], 'call')}\n"))
    if not in_force:
        say("No guard is in force here. With a model, `journal consolidate` drafts them;")
        say("`journal guards write RULE` lets you write one.")
    if waiting := sum(guard.status == "pending" for guard in found):
        say(f"{counted(waiting, 'guard')} to decide: `journal review`.")
    if until := hook.paused_until(str(journal.home.root)):
        say(f"Guards are paused until {_shown(until)}; `journal guards resume` ends that.")
    return None


@guards_command.command("try", context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True)
@click.option("--edited", metavar="PATH", multiple=True, help="As though this was just edited.")
@common.json_option
def try_command(command: tuple[str, ...], edited: tuple[str, ...], as_json: bool) -> None:
    """Say whether a guard would stop a shell command here. Nothing is run.

    Quote the command as one argument. To try an edit: "echo TEXT >> PATH".
    """
    if len(command) == 2 and command[1] == "--json":
        command, as_json = command[:1], True
    home, root = str(Journal.open().home.root), prepared.root_of(os.getcwd())
    session = Session(hook.in_force(home, root), OnDisk(root))
    edit, call = Call(os.getcwd()), Call(os.getcwd())
    edit.edits = {edit.path(name): "" for name in edited}
    session.record(edit)
    call.command = command[0] if len(command) == 1 else shlex.join(command)
    entries = [session.index.entry(id) for id in session.stops(call)]
    until = hook.paused_until(home)
    if as_json:
        found = [{"id": each.id, "rule": each.rule, "instead": each.instead} for each in entries]
        emit({"stopped": bool(entries), "guards": found, "paused": bool(until)})
        return
    for entry in entries:
        say("Stopped by", identifier(entry.id), entry.rule)
        if entry.instead:
            say("  Instead:", entry.instead)
    if not entries:
        say("No guard stops it.")
    elif until:
        say(f"Guards are paused until {_shown(until)}, so it would run for now.")


@guards_command.command("pause")
@click.argument("length", metavar="[FOR]", default="30m")
def pause_command(length: str) -> None:
    """Let every call through on this machine, for 30m or as long as you say: 90s, 10m, 2h, 1d."""
    if agent := unasking_caller():
        raise JournalError(
            f"only the person may pause guards, and {agent} would not ask them;"
            " they can run `journal guards pause` in a terminal of their own"
        )
    until = int(time.time()) + _seconds(length)
    files.write(str(Journal.open().home.root / files.PAUSED), str(until))
    say(f"Guards are paused on this machine until {_shown(until)}.")
    say("`journal guards resume` ends the pause.")


@guards_command.command("resume")
def resume_command() -> None:
    """End a pause."""
    root = Journal.open().home.root
    was_paused = hook.paused_until(str(root))
    (root / files.PAUSED).unlink(missing_ok=True)
    say("Guards hold again." if was_paused else "Guards were not paused.")


def _seconds(length: str) -> int:
    units = "s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?"
    found = re.fullmatch(rf"(\d{{1,7}}) ?({units})?", length.strip().lower())
    seconds = int(found[1]) * _SECONDS[(found[2] or "m")[0]] if found else 0
    if not 0 < seconds <= _LONGEST_PAUSE:
        raise JournalError(f"cannot pause for {length!r}; give a time such as 10m or 2h, up to 7d")
    return seconds


def _shown(moment: float) -> str:
    return datetime.fromtimestamp(moment).strftime("%a %H:%M")
