"""Working out what a purge has to name, and the retention period."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta

from journal import clock
from journal.errors import JournalError
from journal.store import views
from journal.store.items import Item, statement
from journal.store.journal import Journal
from journal.store.purges import project_id, session_id, title_id
from journal.store.records import (
    READ_BY_MODEL,
    READ_OFFLINE,
    Decision,
    Finding,
    Piece,
    Purge,
    Result,
)
from journal.text import folded, likeness

SHORTEST_ECHO = 20
IDS_A_RECORD = 100_000
# Expiring re-sends the whole journal, so it waits until the oldest turn is this far overdue.
RETENTION_SLACK = timedelta(days=7)


@dataclass
class Plan:
    sessions: set[str] = field(default_factory=set)
    turns: set[str] = field(default_factory=set)
    items: set[str] = field(default_factory=set)
    projects: set[str] = field(default_factory=set)
    records: set[str] = field(default_factory=set)

    def add(self, journal: Journal, prefix: str) -> None:
        kind, id = views.resolve(journal.db, prefix)
        if kind == "session":
            self._add_sessions(journal, [id])
        elif item := views.item(journal.db, id):
            self._add_item(journal, item)
        else:
            raise JournalError(f"{prefix} is a {kind}; purge the session or memory that it is from")

    def add_project(self, journal: Journal, project: str) -> None:
        identities = views.scope(journal.db).identities(project)
        self.projects.update(identities)
        # By subject, since an earlier version of a row may not have named the project.
        rows = """SELECT subject FROM records WHERE kind = 'activity'
                  AND project IN (SELECT value FROM json_each(?))"""
        self.items.update(_column(journal, rows, json.dumps(identities)))
        query = "SELECT session FROM sessions WHERE project IN (SELECT value FROM json_each(?))"
        self._add_sessions(journal, _column(journal, query, json.dumps(identities)))

    def _add_sessions(self, journal: Journal, sessions: Iterable[str]) -> None:
        for session in sessions:
            self.sessions.add(session)
            self.turns.update(_column(journal, "SELECT id FROM turns WHERE session = ?", session))
            for _, piece in views.records(journal.db, Piece, session=session):
                self.turns.update(piece.sources)  # expired, but results still rest on them
        # An edited item may no longer carry the evidence that would tie it to its session.
        for item in views.items(journal.db):
            if item.decided and item.sessions and self.sessions.issuperset(item.sessions):
                self.items.update([item.id, *item.aliases])

    def _add_item(self, journal: Journal, item: Item) -> None:
        """With the exchanges in which it was said, and any turn that repeats it."""
        self.items.update([item.id, *item.aliases])
        quoted = {evidence.turn for evidence in item.evidence}
        for session in item.sessions:
            inside = False
            for turn in views.turns(journal.db, session):
                inside = turn.id in quoted or (inside and turn.role != "user")
                self.turns.update([turn.id] if inside else [])
        self.turns |= quoted - {""}
        # An edit leaves the earlier wording in the turns, and in the decisions before it.
        wordings = {item.text} | {
            decision.item.text
            for id in (item.id, *item.aliases)
            for _, decision in views.records(journal.db, Decision, subject=id)
            if decision.item
        }
        echoes = [folded(statement(text)).rstrip(".") for text in wordings]
        if echoes := [echo for echo in echoes if len(echo) >= SHORTEST_ECHO]:
            self._add_echoes(journal, echoes)

    def _add_echoes(self, journal: Journal, echoes: list[str]) -> None:
        """Other kinds, such as a handoff's notes, can repeat words that no turn holds."""
        others = """SELECT id, CAST(body AS TEXT) FROM records
                    WHERE kind NOT IN ('piece', 'result', 'decision', 'purge')"""
        for found, query in ((self.turns, "SELECT id, text FROM turns"), (self.records, others)):
            for id, text in journal.db.execute(query):
                if any(map(folded(text).__contains__, echoes)):
                    found.add(id)

    def decided_in_purged_words(self, journal: Journal) -> list[tuple[Item, str]]:
        """Items that other sessions support too, each with a decision that has to go.

        A decision holds the text that the person saw, which one of the sessions supplied.
        """
        wordings: dict[str, list[tuple[str, bool]]] = defaultdict(list)
        for _, result in views.records(journal.db, Result):
            borrows = not self.turns.isdisjoint(result.borrows)
            for finding in result.findings:
                wordings[finding.id].append((_words(finding), borrows or self._quoted_by(finding)))
        found = []
        for item in views.items(journal.db):
            ids = {item.id, *item.aliases}
            read = [wording for id in ids for wording in wordings[id]]
            if not item.decided or not any(purged for _, purged in read):
                continue
            made = [d for id in ids for d in views.records(journal.db, Decision, subject=id)]
            if any(decision.action == "remember" for _, decision in made):
                continue  # the person's own words
            for id, decision in made:
                seen = _words(decision.item) if decision.item else ""
                source, purged = max(read, key=lambda w: (likeness(seen, w[0]), not w[1]))
                if decision.item and purged and (seen == source or self._quoted_by(decision.item)):
                    found.append((item, id))
        return found

    def _quoted_by(self, finding: Finding) -> bool:
        return any(evidence.turn in self.turns for evidence in finding.evidence)

    def sessions_affected(self, journal: Journal) -> set[str]:
        """A fork shares its parent's turns, and loses them too."""
        query = "SELECT session FROM turns WHERE id IN (SELECT value FROM json_each(?))"
        return self.sessions.union(_column(journal, query, json.dumps(list(self.turns))))

    def carry_out(self, journal: Journal) -> None:
        """The next sync finishes it: on the remote, and in this device's packs and cache."""
        ids = {*map(session_id, self.sessions), *map(project_id, self.projects)}
        for item, decision in self.decided_in_purged_words(journal):
            # Without its decision, what was turned down would come back.
            turned_down = item.status in ("skipped", "forgotten")
            ids.update([item.id, *item.aliases] if turned_down else [decision])
        for session in self.sessions_affected(journal) - self.sessions:
            ids.add(title_id(session))
            # An imported account that gave way to the transcript is stored but cannot be searched.
            pieces = views.records(journal.db, Piece, session=session)
            if not all(piece.history_only for _, piece in pieces):
                ids.update(id for id, piece in pieces if piece.history_only)
        chunks = _chunks(ids | self.turns | self.items | self.records)
        journal.add(Purge(time=clock.stamp(), ids=chunk) for chunk in chunks)


def expire_old_turns(journal: Journal) -> int:
    """Drop consolidated turns past the retention period, but for each session's first prompt."""
    if not (days := min(journal.setting("retention_days"), 36_500)):  # dates have a range
        return 0
    cutoff = clock.now() - timedelta(days=days)
    level = READ_OFFLINE if journal.setting("model") == "offline" else READ_BY_MODEL
    rows = journal.db.execute(
        """SELECT id, time FROM turns t JOIN readings r ON turn = id
           WHERE time < ? AND r.level >= ? AND id IS NOT (
               SELECT id FROM turns WHERE session = t.session AND role = 'user'
               ORDER BY time, position, id LIMIT 1)""",
        (clock.stamp(cutoff), level),
    ).fetchall()
    slack = min(RETENTION_SLACK, timedelta(days=days) / 4)
    if not any(time < clock.stamp(cutoff - slack) for _, time in rows):
        return 0
    chunks = _chunks({id for id, _ in rows})
    journal.add(Purge(time=clock.stamp(), expired=chunk) for chunk in chunks)
    return len(rows)


def _words(finding: Finding) -> str:
    return f"{finding.title} {finding.description} {finding.text}"


def _chunks(ids: set[str]) -> list[list[str]]:
    ordered = sorted(ids)
    return [ordered[start : start + IDS_A_RECORD] for start in range(0, len(ordered), IDS_A_RECORD)]


def _column(journal: Journal, query: str, value: str) -> list[str]:
    return [row[0] for row in journal.db.execute(query, (value,))]
