"""Finds past work from a question as people type it."""

from __future__ import annotations

import sqlite3
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from journal.base.strings import one_line
from journal.memory.visible import Reader, Visible
from journal.recall.filters import Filters
from journal.recall.search import query
from journal.recall.search.excerpts import Mark, Matcher
from journal.recall.search.ranking import SHORTLIST, Scored, rank
from journal.store.cache import database, decision_table, queries
from journal.store.cache.search import index, lookup
from journal.text import times
from journal.text.terms import words

if TYPE_CHECKING:
    from journal.projects import Checkout, Scope
    from journal.store.journal import Journal

RESULTS, STORY_RESULTS = 10, 25
LONGEST_QUESTION = 2000
TITLE_LIMIT = 100
# A digest repeats its sessions, and a commit's title says less than the session behind it.
WORTH = {"digest": 0.5, "activity": 0.8}
STALE_WORTH, MENTIONED_TIME_WORTH = 0.5, 2.0
# What scores under this share of the best result is noise.
FLOOR, STORY_FLOOR = 0.1, 0.25


class Result(NamedTuple):
    id: str
    kind: str  # memory, skill, session, digest or activity
    type: str  # of a memory: fact, rule or instructions; of an activity row: its own kind
    project: str | None
    title: str
    excerpt: str
    highlights: list[Mark]  # in the excerpt
    title_highlights: list[Mark]
    session: str | None  # a memory's is the first that it was drawn from
    sessions: list[str]
    time: str
    devices: list[str]
    stale: bool


class Answer(NamedTuple):
    reading: str  # how the question was understood
    loosened: list[str]
    results: list[Result]
    elsewhere: bool  # nothing is within the filters, but something is outside them

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"results": [result._asdict() for result in self.results]}


def search(
    journal: Journal,
    question: str,
    filters: Filters,
    *,
    raw: bool = False,
    story: bool = False,
    limit: int = 0,
    reader: Reader = "assistant",
    checkout: Checkout | None = None,
    progress: index.Progress | None = None,
) -> Answer:
    """Best first, or as a `story` oldest first. Staleness is judged in `checkout`."""
    db, visible = journal.db, Visible(journal, reader, checkout)
    index.prepare(db, raw=raw, progress=progress)
    question = one_line(question[:LONGEST_QUESTION])
    period, subject = times.mentioned(question)
    with database.snapshot(db):  # the worker may index meanwhile
        terms, loosened = query.read(subject, query.Vocabulary(db, raw))
        if period and query.is_empty(subject):
            terms, loosened = [], []
            filters = filters._replace(span=times.overlap(filters.span, times.span(period)))
        literal = "" if period or words(question) else question
        listing = bool(literal) or (not loosened and not terms and bool(period))
        # A scope is slow to import, and only links call for one.
        scope = decision_table.scope(db) if decision_table.values(db, "link") else None

        def find(filters: Filters) -> list[Scored]:
            within = _selection(db, filters, scope)
            if listing:  # there is no word to look up: a time alone, or signs such as `=>`
                newest = within.newest(literal, raw, SHORTLIST)
                found = [Scored(*each, score=1, whole=True) for each in newest]
            else:
                found = rank(db, terms, raw, within) if terms else []
            return _permitted(visible, found, filters)

        scored = find(filters)
        if not scored and any(term.required for term in terms):
            terms, _ = query.read(query.unquoted(subject), query.Vocabulary(db, raw))
            loosened.append("nothing has the quoted words together, so they were tried apart")
            scored = find(filters)
        if scored and not any(each.whole for each in scored):
            loosened.append("nothing has every word, so these have some")
        skipped = "digest" if story and not filters.kinds else ""
        rows = _ordered(visible, scored, period, STORY_FLOOR if story else FLOOR, skipped)
        matcher = Matcher(terms, literal)
        with_turns = Visible(journal, "person") if raw else None  # only the person may allow it
        found = filter(None, (_result(visible, with_turns, matcher, scope, row) for row in rows))
        results = list(islice(found, limit or (STORY_RESULTS if story else RESULTS)))
        # A question about a period alone has nothing to find outside it.
        widest = Filters(span=filters.span) if listing and period else Filters()
        elsewhere = not scored and filters != widest and bool(find(widest))
    if story:
        results.sort(key=lambda result: result.time)
    sought = literal or ", ".join(dict.fromkeys(t.typed for t in terms if t.weight == 1))
    time = period and (f"from {period}" if listing else f"preferring {period}")
    return Answer("; ".join(filter(None, (sought, time, *loosened))), loosened, results, elsewhere)


def _selection(db: sqlite3.Connection, filters: Filters, scope: Scope | None) -> lookup.Selection:
    projects = [filters.project] if filters.project else []
    if scope and filters.project:
        projects = scope.identities(filters.project)
    return lookup.Selection(
        db, filters.span, projects, filters.kinds, filters.device, filters.agent
    )


def _permitted(visible: Visible, scored: list[Scored], filters: Filters) -> list[Scored]:
    db = visible.journal.db
    subjects = lookup.subjects(db, [each.row for each in scored])
    has_sessions = not filters.kinds or "session" in filters.kinds
    digests = [subjects[each.row][0] for each in scored if each.kind == "digest"]
    repeats = lookup.one_session_digests(db, digests) if has_sessions else set()

    def is_hidden(each: Scored) -> bool:
        id, project = subjects[each.row]
        if each.kind == "digest":
            return id in repeats or visible.hides_digest(id)
        return visible.hides(project) or visible.is_invalidated(id)

    return [each for each in scored if not is_hidden(each)]


def _ordered(
    visible: Visible, scored: list[Scored], period: str, floor: float, skipped: str
) -> list[int]:
    """The documents' rows, best first, without those of the `skipped` kind."""
    subjects = lookup.subjects(visible.journal.db, [each.row for each in scored])
    start, end = times.span(period) if period else ("", "")

    def worth(each: Scored) -> float:
        timely = MENTIONED_TIME_WORTH if start <= each.end < end else 1
        doubted = STALE_WORTH if visible.state(subjects[each.row][0]) == "stale" else 1
        return each.score * WORTH.get(each.kind, 1) * timely * doubted

    best = sorted(scored, key=lambda each: (worth(each), each.end), reverse=True)
    least = floor * max((each.score for each in best), default=0)
    return [e.row for e in best if e.kind != skipped and (e.whole or e.score >= least)]


def _result(
    visible: Visible, with_turns: Visible | None, matcher: Matcher, scope: Scope | None, row: int
) -> Result | None:
    """None if all that matched is withheld. `with_turns` is the reader of a raw search."""
    document = lookup.document(visible.journal.db, row)
    kind, sessions, project = document["kind"], document["sessions"], document["project"]
    title, text = document["title"] or document["prompt"], document["text"]
    passages = text.split("\n") if kind in ("session", "digest") else [text]
    if with_turns and kind == "session":
        said = [said for _, said in queries.said(visible.journal.db, sessions[0])]
        passages = said + [with_turns.scrub(each, sessions) for each in passages]
        chosen = safe = [with_turns.scrub(title, sessions), *matcher.likeliest(passages)]
    else:
        chosen = safe = [title, *matcher.likeliest(passages)]
        if kind in ("session", "digest"):
            safe = [visible.scrub_strictly(each, sessions) for each in chosen]
    excerpt = matcher.excerpt(safe[1:])
    title = one_line(safe[0] or f"A {kind} on {document['devices'][0]}", TITLE_LIMIT)
    marks, title_marks = matcher.marks(excerpt), matcher.marks(title)
    if not marks and not title_marks and any(map(matcher.marks, {*chosen} - {*safe})):
        return None
    if project == lookup.SEVERAL_PROJECTS:
        project = None
    elif project and scope:
        project = scope.canonical(project)
    return Result(
        id=document["id"],
        kind=kind,
        type=document["type"],
        project=project,
        title=title,
        excerpt=excerpt,
        highlights=marks,
        title_highlights=title_marks,
        session=sessions[0] if sessions and kind != "digest" else None,
        sessions=sessions,
        time=document["start"],
        devices=document["devices"],
        stale=visible.state(document["id"]) == "stale",
    )
