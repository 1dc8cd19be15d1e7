"""init and join."""

import os
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from journal.agents import accounts, launcher, mcp_config, registry
from journal.app import choosing, passes, profiles, setup
from journal.app.access import is_key_saved
from journal.app.setup import Options
from journal.base import settings
from journal.base.errors import JournalError
from journal.base.home import Home
from journal.base.strings import one_line
from journal.capture.enrolment import enrol_folders
from journal.capture.survey import survey
from journal.cli import access, common, importing, loop, onboarding, schedule
from journal.cli.output import bold, dim, indented, on_terminal, progress, say, warn
from journal.consolidate import run
from journal.operate import timers
from journal.projects import work_tree
from journal.proposals import queue
from journal.store.cache import decision_table
from journal.store.journal import Journal
from journal.store.keys import Key
from journal.store.sync.exchange import sync
from journal.store.sync.remote import shown
from journal.store.sync.setup import create, join
from journal.text.counts import counted

PREVIEW_LINES = 12

_options = common.options(
    click.option("--device", metavar="NAME", help="This machine's name; by default its host name."),
    loop.model_option,
    click.option(
        "--ignore", metavar="GLOB", multiple=True, help="Never capture these paths or remotes."
    ),
    click.option(
        "--only", metavar="GLOB", multiple=True, help="On this machine, capture nothing but these."
    ),
    click.option("--no-import", is_flag=True, help="Leave existing transcripts alone."),
    click.option(
        "--no-hooks", is_flag=True, help="Wire no agent, as on a server that only consolidates."
    ),
    click.option("--yes", "-y", is_flag=True, help="Ask nothing, though git may ask for a login."),
)


@click.command("init")
@click.option("--remote", metavar="URL", help="An empty, private git repository to sync with.")
@_options
def init_command(remote: str | None, **given: Any) -> None:
    """Create the journal, wire the agents and import their history.

    It is safe to run again, for instance to add a remote.
    """
    options, home = Options(**given), Home.find()
    url = settings.Settings.remote.parse(remote, "--remote") if remote else ""
    profiles.require_apart(home, url)
    setup.hold_sweep(home, options)
    with onboarding.logged_in(home, url or settings.Settings(home).remote):
        set_up(create(home, url), options, joined=False)


@click.command("join")
@click.argument("url")
@_options
@click.option(
    "--no-save-key", is_flag=True, help="Keep the key off the disk; it stays in JOURNAL_KEY."
)
def join_command(url: str, no_save_key: bool, **given: Any) -> None:
    """Add this machine to the journal at a git URL.

    The key comes from JOURNAL_KEY, or is asked for.
    """
    options, home, url = Options(**given), Home.find(), settings.Settings.remote.parse(url, "URL")
    key = given_key(home, url, yes=options.yes, may_ask=not no_save_key)
    setup.hold_sweep(home, options)
    with onboarding.logged_in(home, url):
        set_up(join(home, url, key, save_key=not no_save_key), options, joined=True)


def given_key(home: Home, url: str, *, yes: bool, may_ask: bool = True) -> Key:
    """The key to join with, once it is clear that joining mixes nothing by mistake."""
    text = os.environ.get("JOURNAL_KEY")
    if not text and not (may_ask and on_terminal()):
        raise JournalError(
            "no key; set JOURNAL_KEY to what `journal key` prints on another machine"
        )
    key = Key.parse(text) if text else _asked_key()
    profiles.require_apart(home, url, key)
    if on_terminal() and not yes and (held := profiles.carried_over(home, url, key)):
        what = counted(held, "session or memory", "sessions and memories")
        say(f"This machine has a journal already, with {what}. Joining sends all of it to")
        say(f"{shown(url)}, for whoever has that key. To keep the two apart, answer no and run")
        say(f"`journal profile join NAME {shlex.quote(shown(url))} --for GLOB`.")
        click.confirm("Merge the two?", abort=True)
    return key


def _asked_key() -> Key:
    while True:
        try:
            question = "Key (`journal key` prints it on another machine)"
            return Key.parse(click.prompt(question, hide_input=True))
        except JournalError as error:
            warn(str(error))


def set_up(
    journal: Journal,
    options: Options,
    *,
    joined: bool,
    before_import: Callable[[Journal], None] = lambda journal: None,
) -> None:
    ask = on_terminal() and not options.yes
    setup.configure(journal, options, lambda: _first_sync(journal, options))
    say(f"The journal is in {journal.home.root}, and this machine is {journal.device}.")
    if not joined and not is_key_saved(journal):
        access.offer_backup(journal, ask=ask)
    before_import(journal)
    if not options.no_import:
        _import_history(journal, ask=ask)
    failures = [] if options.no_hooks else list(_wire(journal))
    if ask and not options.model:
        onboarding.choose_model(journal)
    if work_tree(Path.cwd()):
        enrol_folders(journal, [str(Path.cwd())])
    if not options.no_hooks:
        _consolidate(journal)
    failures += filter(None, [passes.full_pass(journal).failure])
    if failures:
        raise JournalError("; ".join(failures))
    if remote := journal.settings.remote:
        say(f"Synced with {shown(remote)}.")
    if ask and not timers.installed(journal.home.first):
        schedule.offer_timer(journal)
    if not options.no_hooks:
        _preview(journal)
        importing.mention_other_tools(journal)
        _next_steps(journal)


def _first_sync(journal: Journal, options: Options) -> None:
    timers.refresh(journal.home)
    try:
        with progress("Syncing"):
            sync(journal)
    except JournalError:
        # Installing again has to mend the hooks of a machine that is offline too.
        if journal.home.launcher.exists() and not options.no_hooks:
            for failure in _wire(journal):
                warn(failure)
        raise


def _import_history(journal: Journal, *, ask: bool) -> None:
    paths = setup.transcripts_to_import(journal)
    with progress("Looking for projects"):
        found = survey(journal, paths)
    onboarding.choose_projects(journal, found, ask=ask)
    with progress("Importing") as advance:
        captured = setup.import_transcripts(journal, paths, advance)
    if captured.sessions:
        secrets = sum(captured.secrets.values())
        redacted = f", with {counted(secrets, 'secret')} redacted" if secrets else ""
        say(f"Imported {counted(len(captured.sessions), 'session')}{redacted}.")
    for path, warning in list(captured.warnings.items())[:3]:
        warn(f"{path}: {warning}")


def _wire(journal: Journal) -> Iterator[str]:
    """Yields what went wrong. One agent's broken settings do not stop the rest."""
    home = journal.home.first
    agents = accounts.to_wire(home)
    launcher.write(home)
    journal.home.uninstalled.unlink(missing_ok=True)
    for agent in registry.installed():
        if agent not in agents:
            say(f"{agent.label} stays with the journal that it is wired to.")
            continue
        wiring = agent.wiring()
        try:
            wiring.wire(home)
            distrust = wiring.distrust(home)
        except JournalError as error:
            yield f"{agent.label} is not wired: {error}"
        else:
            say(f"{agent.label} is wired", dim(f"({wiring.file})"))
            if distrust:
                say(f"  {distrust}.")
    for failure in mcp_config.register(home):
        warn(failure)


def _consolidate(journal: Journal) -> None:
    model = run.chosen_model(journal)
    if model and (obstacle := model.obstacle()):
        return warn(f"consolidation is left to a machine that can run {model.name}: {obstacle}")
    report, counts = loop.consolidate(journal, model)
    if report.sessions or report.waiting:
        loop.tell(report, counts)
    return warn(report.problem) if report.problem else None


def _preview(journal: Journal) -> None:
    context, checkout = setup.preview(journal)
    if not context.text:
        say("\nThe next session will be told nothing yet. Try saying “remember that …” in one.")
        return
    lines = [one_line(line, 96) for line in context.text.split("\n") if line]
    say(bold(f"\nThe next session in {checkout.project} will be told:"))
    say(dim(indented("\n".join(lines[:PREVIEW_LINES]))))
    if len(lines) > PREVIEW_LINES:
        say(dim("  … `journal context` there prints all of it."))


def _next_steps(journal: Journal) -> None:
    if pending := len(queue.waiting(journal)):
        say(f"\n{counted(pending, 'proposal')} for you to decide: `journal review`.")
    remote = shown(journal.settings.remote)
    remote = remote and shlex.quote(remote)
    alone = len(decision_table.values(journal.db, "device")) < 2
    say(bold(f"\nTo add {'a second' if alone else 'another'} machine:"))
    init, key = (choosing.spelt(journal.home, words) for words in ("init --remote URL", "key"))
    if not remote:
        say(f"  make an empty, private git repository and run `{init}` here, then")
    say(f"  run `journal join {remote or 'URL'}` there, and give it what `{key}` prints here.")
    if journal.home != journal.home.first:
        say("  Where there is a journal already, use `journal profile join` instead.")
