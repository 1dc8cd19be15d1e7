"""project list, link, ignore and unignore."""

from collections import Counter
from contextlib import suppress

import click

from journal.cli import common, purging
from journal.cli.output import dim, emit, json_option, say, table
from journal.errors import JournalError
from journal.projects import Checkouts, holds_home, matches, normalise_glob
from journal.store import activity, decisions, forgetting, views
from journal.store.journal import Journal
from journal.store.purges import project_id
from journal.text import counted


@click.group("project", invoke_without_command=True)
@json_option
@click.pass_context
def project_command(ctx: click.Context, as_json: bool) -> None:
    """List, link or ignore projects."""
    if not ctx.invoked_subcommand:
        ctx.invoke(list_projects, as_json=as_json)


@project_command.command("list")
@json_option
def list_projects(as_json: bool) -> None:
    """List the projects in the journal."""
    journal = Journal.open()
    scope, checkouts = views.scope(journal.db), Checkouts(journal.home).present()
    sessions = Counter(session.project for session in views.sessions(journal.db))
    memories = Counter(item.project for item in views.in_force(journal.db))
    found = [
        {
            "project": project,
            "name": project,
            "sessions": sessions[project],
            "memories": memories[project],
            "ignored": scope.ignores(project),
            "aliases": [name for name in scope.identities(project) if name != project],
            "paths": [c.root for c in checkouts if scope.canonical(c.project) == project],
        }
        for project in views.projects(journal.db)
    ]
    if as_json:
        return emit(found)
    table(
        (
            project,
            counted(sessions[project], "session"),
            counted(memories[project], "memory", "memories"),
            dim("ignored" if scope.ignores(project) else ""),
        )
        for project in views.projects(journal.db)
    )
    for label, globs in (("Ignored", scope.ignore), ("Only", scope.only)):
        if globs:
            say(f"{label}: {', '.join(globs)}")
    return None if found else say("No project has been captured yet.")


@project_command.command("link")
@click.argument("old")
@click.argument("new", required=False)
def link(old: str, new: str | None) -> None:
    """Treat project OLD as project NEW, by default the one here."""
    journal = common.open_to_decide()
    source, target = common.find_project(journal, old), common.chosen_project(journal, False, new)
    if source == target:
        return say(f"Those are one project already: {target}.")
    decisions.set_values(journal, "link", {source: target})
    say(f"{source} is now part of {target}.")
    return common.pass_on(journal)


def _glob_for(journal: Journal, name: str) -> str:
    """A project's identity where the name is one, since that holds on every machine."""
    if not any(wildcard in name for wildcard in "*?["):
        with suppress(JournalError):
            return common.find_project(journal, name)
    return normalise_glob(name)


def _covered(journal: Journal, glob: str) -> set[str]:
    """The stored projects that a glob names, or whose folders it does."""
    scope = views.scope(journal.db)
    places = {(s.project, s.path) for s in views.sessions(journal.db)}
    places |= {(project, "") for project in views.projects(journal.db)}
    places |= {(r.project, r.path) for _, r in activity.current(journal.db) if r.project}
    return {p for p, path in places if matches(glob, [*scope.identities(p), path])}


@project_command.command("ignore")
@click.argument("name", default=".")
@click.option("--purge", is_flag=True, help="Also erase what is stored of it, for good.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask on a terminal before purging.")
def ignore(name: str, purge: bool, yes: bool) -> None:
    """Stop capturing a project: a name, a folder or a glob; by default the one here."""
    journal = common.open_to_decide()
    glob = _glob_for(journal, name)
    stored = _covered(journal, glob)
    others = sorted(stored.difference(views.scope(journal.db).identities(glob)))
    if holds_home(glob) or (others and glob in stored):
        raise JournalError(
            f"{glob} also holds {', '.join(others) or 'other projects'}; name one of them, "
            f"or give '{glob.rstrip('/')}/*' for all"
        )
    plan = forgetting.Plan()
    if purge:
        for project in stored:
            plan.add_project(journal, project)
        purging.confirm(journal, plan, yes)
    decisions.set_values(journal, "ignore", dict.fromkeys([glob, *stored], True))
    covering = f": {', '.join(others)}" if others else "."
    say(f"Ignoring {glob} on every machine{covering}")
    if purge:
        return purging.purge(journal, plan)
    if stored:
        say("What is stored already stays; add --purge to erase it.")
    return common.pass_on(journal)


@project_command.command("unignore")
@click.argument("name", default=".")
def unignore(name: str) -> None:
    """Capture a project again, from now on."""
    journal = common.open_to_decide()
    glob, scope = _glob_for(journal, name), views.scope(journal.db)
    if project_id(glob) in views.purged(journal.db).ids:
        raise JournalError(f"{glob} was purged, so no machine will store it again under that name")
    names = [
        glob,
        *(n for c in Checkouts(journal.home).present() if c.project == glob for n in c.names),
    ]
    inside = _covered(journal, glob)  # `ignore` named these too, for machines with other paths
    lifted = [g for g in scope.ignore if g in names or g in inside or matches(glob, [g])]
    decisions.set_values(journal, "ignore", dict.fromkeys(lifted))
    if wider := [g for g in scope.ignore if g not in lifted and matches(g, names)]:
        raise JournalError(f"{glob} is still covered by {wider[0]!r}; unignore that glob")
    if scope.only and not any(matches(only, names) for only in scope.only):
        decisions.set_values(journal, "only", {glob: True})
    say(f"Capturing {glob} from now on; `journal import` brings in what was left out.")
    common.pass_on(journal)
