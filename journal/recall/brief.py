"""A short recap of recent days. No model writes it, so the same records give the same lines."""

import json
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby
from typing import NamedTuple

from journal.base import clock
from journal.base.strings import one_line
from journal.memory.visible import Visible
from journal.projects import Checkout
from journal.recall.filters import Filters
from journal.recall.timeline import Entry, timeline
from journal.store.cache import queries, views
from journal.text import times
from journal.text.sentences import sentences

DAYS, LINES = 7, 12
UPCOMING_LINES = 3
TEXT_LIMIT = 140
START_LINES = 3
FILES_NAMED = 3
OUTCOME = "Outcome"  # labels the last part of a summary that no model wrote
SHORT_PROSE = 80  # leaves room for the files
# Most titles are imperatives. These verbs name one piece of work, and never a standing rule.
_TASK = re.compile(
    "^(?:fix|debug|diagnose|investigate|implement|refactor|migrate|upgrade|rename|set up) ", re.I
)
_PROMISE = re.compile(r"\b(?:['’]ll|will|won['’]t|noted|remember\w*|saved)\b", re.I)


@dataclass(frozen=True)
class Line:
    day: str
    kind: str  # `session`, `activity`, `upcoming`, or `more` for what the cap left out
    project: str | None
    where: str  # the device and agent, or the source
    text: str
    command: str  # tells more


def brief(
    visible: Visible, project: str | None, *, days: int = DAYS, limit: int | None = LINES
) -> list[Line]:
    """At most `limit` lines: the next events, and then what happened, newest first."""
    now = clock.stamp()
    span = times.Span(_midnight(1 - days), _midnight(DAYS + 1))
    entries = timeline(visible, Filters(project, span=span))
    coming = [[entry] for entry in entries if entry.kind == "activity" and entry.time > now]
    past = _grouped([entry for entry in entries if entry.kind == "session" or entry.time <= now])
    shown, complete = coming + past, True
    if limit:
        shown = coming[: min(UPCOMING_LINES, limit // 2) if past else limit] + past
        complete = len(shown) == len(coming) + len(past) <= limit
        shown = shown if complete else shown[: limit - 1]
    first_day = clock.local_day(span.start)
    scope = f"--project {shlex.quote(project)}" if project else "--all"
    lines = [_line(visible, group, now, scope) for group in shown]
    if not complete:
        rest = f"{len(entries) - sum(map(len, shown)):,} more"
        command = f"journal timeline {scope} --since {first_day}"
        lines.append(Line(first_day, "more", project, "", rest, command))
    return lines


def _midnight(days_ahead: int) -> str:
    return times.span(str(date.fromisoformat(clock.today()) + timedelta(days=days_ahead))).start


def _grouped(entries: list[Entry]) -> list[list[Entry]]:
    """Newest first. A day's rows of one kind share a line, or commits would crowd out the rest."""

    def key(e: Entry) -> tuple[str, ...]:
        day = clock.local_day(e.time)
        return (e.id,) if e.session else (day, e.project or "", e.source, e.type)

    groups = [list(group) for _, group in groupby(sorted(entries, key=key), key)]
    return sorted(groups, key=lambda g: (g[-1].ended_at or g[-1].time, g[-1].id), reverse=True)


def _line(visible: Visible, group: list[Entry], now: str, scope: str) -> Line:
    last = group[-1]
    day, command = clock.local_day(last.ended_at or last.time), f"journal show {last.id}"
    if last.session:
        told = (views.summary(visible.journal.db, last.session), last.title)
        text = next(filter(None, (visible.scrub_strictly(t, [last.session]) for t in told)), "")
        text = one_line(text or _touched(last.files) or "a session", TEXT_LIMIT)
        return Line(day, "session", last.project, f"{last.device}, {last.agent}", text, command)
    text = f"{last.type}: {last.title}"
    if len(group) > 1:
        text = f"{last.type} ×{len(group)}, last: {last.title}"
        command = f"journal timeline {scope} --when {day}"
    kind = "upcoming" if last.time > now else "activity"
    return Line(day, kind, last.project, last.source, one_line(text, TEXT_LIMIT), command)


def _touched(files: Sequence[str]) -> str:
    named = ", ".join(one_line("/".join(name.split("/")[-2:]), 50) for name in files[:FILES_NAMED])
    more = " and more" if len(files) > FILES_NAMED else ""
    return named and f"touched {named}{more}"


class Recent(NamedTuple):
    """Changes only when a session's line would, so that most turns render nothing again."""

    id: str
    session: str
    origin: str  # the day, agent, device and branch
    title: str
    did: str  # from its summary, once a run has read it
    touched: str


def recent(visible: Visible, checkout: Checkout | None) -> list[Recent]:
    """Its project's last few sessions of the past days: one indexed query for each name."""
    db, since, project = visible.journal.db, _midnight(1 - DAYS), visible.scope.project_at(checkout)
    identities = visible.scope.identities(project) if project else []
    rows = [
        row for name in identities for row in queries.newest_sessions(db, name, since, START_LINES)
    ]
    rows.sort(key=lambda row: (row["ended_at"], row["id"]), reverse=True)
    found = []
    for row in rows[:START_LINES]:
        origin = f"{clock.local_day(row['ended_at'])}: {row['agent']} on {row['device']}"
        if row["branch"]:
            origin += f", branch {one_line(row['branch'], 50)}"
        # An untitled session is named after its first prompt by some clients.
        title = "" if row["first_prompt"].startswith(row["title"][:30]) else row["title"]
        touched = _touched(json.loads(row["files"]))
        did = _what_it_did(*queries.last_summary(db, row["session"]))
        found.append(Recent(row["id"], row["session"], origin, title, did, touched))
    return found


def _what_it_did(origin: str, summary: str) -> str:
    """Without a model a summary quotes the prompts, so only its outcome is of use here."""
    if origin == "model":
        return next(iter(sentences(summary)), "")
    _, label, outcome = summary.rpartition(f"{OUTCOME}: ")
    return outcome if label and len(outcome.split()) > 3 and not _PROMISE.search(outcome) else ""


def start_lines(
    sessions: Sequence[Recent], visible: Visible, directs: Callable[[str], bool]
) -> list[str]:
    """For a session's start, which is read unasked: what each did, and no prompt.

    The prose is the start of its summary, or else its title. Either is left out if it `directs`
    the assistant, or if anything that its session said is not in force.
    """
    lines = []
    for each in sessions:
        wordings = () if visible.withholds_from(each.session) else (each.did, each.title)
        safe = (visible.scrub(text, []) for text in wordings if not directs(_TASK.sub("", text)))
        prose = one_line(next(filter(None, safe), ""), TEXT_LIMIT)
        touched = each.touched if len(prose) <= SHORT_PROSE else ""
        facts = filter(None, (each.origin, prose and f"“{prose}”", touched))
        lines.append(f"{', '.join(facts)} (`journal show {each.id}`)")
    return lines
