"""A short recap of recent days. No model writes it, so the same records give the same lines."""

import shlex
from dataclasses import dataclass
from itertools import groupby

from journal.base import clock
from journal.base.strings import one_line
from journal.memory.visible import Visible
from journal.recall.filters import Filters
from journal.recall.recent import DAYS, TEXT_LIMIT, name_files
from journal.recall.timeline import Entry, timeline
from journal.store.cache import views
from journal.text import times

LINES, UPCOMING_LINES = 12, 3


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
    span = times.Span(clock.stamp(clock.midnight(1 - days)), clock.stamp(clock.midnight(DAYS + 1)))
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
        text = one_line(text or name_files(last.files) or "a session", TEXT_LIMIT)
        return Line(day, "session", last.project, f"{last.device}, {last.agent}", text, command)
    text = f"{last.type}: {last.title}"
    if len(group) > 1:
        text = f"{last.type} ×{len(group)}, last: {last.title}"
        command = f"journal timeline {scope} --when {day}"
    kind = "upcoming" if last.time > now else "activity"
    return Line(day, kind, last.project, last.source, one_line(text, TEXT_LIMIT), command)
