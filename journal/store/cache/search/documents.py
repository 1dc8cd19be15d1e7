"""What search can find: memories in force, sessions, digests and activity rows."""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from journal.base.strings import one_line
from journal.store.cache import activity, cues, queries, views
from journal.store.cache.search.lookup import SEVERAL_PROJECTS
from journal.store.remainder import session_id
from journal.text import times as when
from journal.text.names import short_name


class Document(NamedTuple):
    id: str
    kind: str
    project: str | None
    devices: list[str]
    start: str
    end: str
    title: str
    text: str
    type: str = ""  # a second kind that it answers to
    sessions: Sequence[str] = ()  # the agents' own ids; a memory's in the order that they said it
    agents: Sequence[str] = ()
    cues: str = ""  # finds it, and is not shown
    expires: str = ""
    prompt: str = ""  # stands in for a missing title


def sessions(db: sqlite3.Connection, named: list[str] | None) -> Iterator[tuple[str, Document]]:
    """Each generator gives (the subject under which it is indexed, the document)."""
    for s in reversed(views.sessions(db, named=named)):
        root = s.path.removeprefix("~") + "/"
        listed = {
            "Files": [name.partition(root)[2] or name for name in s.files],
            "Branch": [s.branch] if s.branch not in ("", "main", "master", "HEAD") else [],
            "Skills": s.skills,
            "Commits": s.commits,
        }
        lines = [views.summary(db, s.session), s.first_prompt]
        lines += [f"{label}: {', '.join(names)}" for label, names in listed.items() if names]
        document = Document(
            id=session_id(s.session),
            kind="session",
            project=s.project,
            sessions=[s.session],
            devices=[s.device],
            agents=[s.agent],
            start=s.started_at,
            end=s.ended_at,
            title=s.title,
            text="\n".join(filter(None, lines)),
            cues=" ".join([short_name(s.project), *(commit[:7] for commit in s.commits)]),
            prompt=s.first_prompt,
        )
        yield s.session, document


def memories(db: sqlite3.Connection, ids: list[str] | None) -> Iterator[tuple[str, Document]]:
    if ids is None:
        active = views.items(db, "active")
    else:  # an id may have become another item's alias
        found_by_id = ((id, views.item(db, id)) for id in ids)
        active = [i for id, i in found_by_id if i and i.id == id and i.status == "active"]
    written = cues.by_item(db, active)
    for item in active:
        times = [evidence.time for evidence in item.evidence] or [item.added]
        # The quotes behind an edited memory hold the wording that was corrected.
        quotes = [] if item.origin == "person" else [e.quote for e in item.evidence[-3:]]
        if found := written.get(item.id):
            quotes += [*found.requests, *found.words, *found.commands, *found.errors]
        where = f"In {item.folder}/: " if item.folder else ""
        rows = filter(None, (queries.session_row(db, session) for session in item.sessions))
        document = Document(
            id=item.id,
            kind="skill" if item.kind == "skill" else "memory",
            type=item.kind,
            project=item.project,
            sessions=item.sessions,
            devices=sorted({evidence.device for evidence in item.evidence}),
            agents=sorted({row["agent"] for row in rows}),
            start=min(times),
            end=max(times),
            title=item.title,
            text=f"{item.description}\n{where}{item.text}".strip(),
            cues=" ".join([short_name(item.project), *quotes, *(a.path for a in item.anchors)]),
            expires=item.expires,
        )
        yield item.id, document


def digests(db: sqlite3.Connection) -> Iterator[tuple[str, Document]]:
    for d in reversed(views.digests(db)):
        project = d.projects[0] if len(d.projects) == 1 else SEVERAL_PROJECTS
        start = when.span(d.day).start
        document = Document(
            id=d.id,
            kind="digest",
            project=project,
            sessions=d.sessions,
            devices=[d.device],
            start=start,
            end=start,
            title=f"{d.day} on {d.device}",
            text=d.text,
        )
        yield d.id, document


def activities(db: sqlite3.Connection, subjects: list[str]) -> Iterator[tuple[str, Document]]:
    for subject, versions in activity.versions(db, subjects).items():
        id, row = versions[-1]
        if not row.withdrawn:
            fields = [str(value) for value in row.fields.values() if isinstance(value, str | int)]
            document = Document(
                id=id[:10],
                kind="activity",
                type=row.type,
                project=row.project,
                devices=[row.device],
                start=row.time,
                end=row.time,
                title=one_line(row.title),
                text=f"{row.body}\n{row.url}".strip(),
                cues=" ".join([short_name(row.project), row.source, row.type, *fields]),
            )
            yield subject, document
