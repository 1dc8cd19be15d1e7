"""show and digests."""

import json
from dataclasses import asdict, replace

import click

from journal.app import location, memories
from journal.base.errors import JournalError
from journal.base.strings import one_line
from journal.cli import common, guard_views, items, viewpoint
from journal.cli.output import bold, dim, emit, identifier, indented, local_time, say, table
from journal.guards.state import Guards
from journal.memory import distilled
from journal.memory.visible import Visible
from journal.proposals import history, queue
from journal.store.cache import record_table, views
from journal.store.cache.views import DayDigest
from journal.store.journal import Journal
from journal.text import times
from journal.text.counts import counted

DIGESTS_SHOWN = 14


@click.command("show")
@click.argument("id")
@click.option("--raw", is_flag=True, help="Include a session's turns.")
@common.json_option
def show_command(id: str, raw: bool, as_json: bool) -> None:
    """Show a memory, proposal, session or any other record."""
    journal = Journal.open()
    try:
        kind, id = views.resolve(journal.db, id)
    except JournalError:
        events = history.log_for(viewpoint.visible(journal))
        runs = [e for e in events if e.action == "run" and id and e.id.startswith(id)]
        if len(runs) != 1:
            raise
        return _fields(asdict(runs[0]), as_json)
    # An assistant needs the person's yes for `--raw`.
    visible = (
        Visible(journal, "person") if raw and kind == "session" else viewpoint.visible(journal)
    )
    if kind == "session":
        return _session(visible, id, raw, as_json)
    if kind == "digest":
        digest = distilled.digest(visible, id)
        return emit(digest.as_json()) if as_json else _digest(digest)
    if kind == "guard":
        return _guard(visible, id, as_json)
    if kind == "record":
        if visible.reader == "assistant":
            distilled.activity_row(visible, id)
        fields = {"id": id} | record_table.fields(journal.db, id)
        return _fields({k: v for k, v in fields.items() if k != "sources"}, as_json)
    memories.checked(journal)
    item = distilled.item(visible, queue.find(journal, id))
    if as_json:
        return emit(items.as_json(journal, item))
    items.show(journal, item, all_quotes=True)
    status = {"active": "in force", "replaced": f"replaced by {item.replaced_by}"}
    until = f", until {item.expires}" if item.expires else ""
    return say(dim(f"  {status.get(item.status, item.status)}{until}; origin: {item.origin}"))


def _guard(visible: Visible, id: str, as_json: bool) -> None:
    journal = visible.journal
    guard = Guards(journal).find(id)
    guard = replace(guard, rule=distilled.item(visible, guard.rule))
    past = guard_views.replay_of(journal, guard)
    if as_json:
        return emit(guard_views.as_json(journal, guard, past))
    guard_views.show(guard, past)
    status = "in force" if guard.status == "active" else guard.status
    return say(dim(f"  {status}; origin: {guard.draft.origin}"))


def _fields(fields: dict[str, object], as_json: bool) -> None:
    if as_json:
        return emit(fields)
    for name, value in fields.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        say(dim(f"{name}:"), f"\n{indented(text)}" if "\n" in text else text)
    return None


def _session(visible: Visible, name: str, raw: bool, as_json: bool) -> None:
    session, summary = distilled.session(visible, name)
    turns = views.turns(visible.journal.db, name) if raw else []
    if as_json:
        fields = session.as_json() | {"kind": "session", "summary": summary}
        fields |= {"files_touched": fields.pop("files"), "skills_invoked": fields.pop("skills")}
        said = [{"role": t.role, "text": t.text, "time": t.time, "day": t.day} for t in turns]
        return emit(fields | ({"turns": said} if raw else {}))
    say(identifier(session.id), bold(one_line(session.title or session.first_prompt, 100)))
    rows = {
        "project": session.project + (f" ({session.branch})" if session.branch else ""),
        "when": f"{local_time(session.started_at)} to {local_time(session.ended_at)}",
        "where": f"{session.agent} on {session.device}, session {session.session}",
        "files": ", ".join(session.files),
        "skills": ", ".join(session.skills),
        "commits": ", ".join(session.commits),
        "summary": summary,
    }
    table([(dim(label), value) for label, value in rows.items() if value], "  ")
    for turn in turns:
        say(bold(f"\n{'you' if turn.role == 'user' else turn.role}"), dim(local_time(turn.time)))
        say(indented(turn.text))
    return None


def _digest(digest: DayDigest) -> None:
    sessions = dim(counted(len(digest.sessions), "session"))
    say(identifier(digest.id), bold(f"{digest.day} on {digest.device}"), sessions)
    say(indented(digest.text))


@click.command("digests")
@click.argument("period", metavar="[WHEN]", default="")
@common.project_options
@common.time_options
@common.json_option
def digests_command(
    period: str, everywhere: bool, project: str | None, as_json: bool, **given: str
) -> None:
    """Tell what each day was about, machine by machine.

    WHEN is yesterday, last week, monday, 30d or a date.
    A digest covers all projects of its day; --project keeps the days that touch one.
    """
    journal = Journal.open()
    span = times.between(given["since"], given["until"], given["when"])
    span = times.overlap(span, times.between(during=period))
    found = distilled.digests(viewpoint.visible(journal), times.days_of(span))
    if project:
        names = set(views.scope(journal.db).identities(location.find_project(journal, project)))
        found = [digest for digest in found if names.intersection(digest.projects)]
    if as_json:
        return emit([digest.as_json() for digest in found])
    shown = found if everywhere or any(given.values()) else found[:DIGESTS_SHOWN]
    for digest in reversed(shown):
        _digest(digest)
        say()
    if len(shown) < len(found):
        say(dim(f"{len(found) - len(shown)} earlier: `journal digests --all`, or name a day."))
    when = "that time" if any(given.values()) else period
    which = f"for {one_line(when)}" if when else "yet"
    return None if found else say(f"No digest {which}. `journal consolidate` writes them.")
