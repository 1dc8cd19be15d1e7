"""Notes on new records which command wrote them, and which later times their writer knew of."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from journal.base import clock, files
from journal.base.home import Home
from journal.store import command, order
from journal.store.cache import queries, views
from journal.store.cache.items import Item
from journal.store.order import Rank
from journal.store.records import (
    Decision,
    Evidence,
    Finding,
    GuardDraft,
    Handoff,
    Piece,
    Purge,
    Record,
    Result,
    Snapshot,
)

R = TypeVar("R", bound=Record)


def stamped(db: sqlite3.Connection, device: str, records: Sequence[Record]) -> list[Record]:
    latest = max([views.latest(db), *(r.rank for r in records if isinstance(r, Piece))])
    rivals = _Rivals(db, records)
    return [_stamped(db, rivals.outranking(record), device, latest) for record in records]


def _stamped(db: sqlite3.Connection, record: Record, device: str, latest: Rank) -> Record:
    if isinstance(record, Piece):
        if record.imported:
            return record
        # What is captured long after it was said came after nothing but a clock that is far out.
        age = clock.now() - order.moment(record.time)
        beyond = order.shifted(max(clock.stamp(), record.time), max(age, order.SKEW))
        return replace(record, after=order.ahead_of(beyond, [latest]))
    if isinstance(record, Purge):
        record = replace(record, device=device)
    if _is_imported(record):  # two machines that import the same must write the same bytes
        return record
    if isinstance(record, Snapshot | Handoff):  # each supersedes the last of its file or session
        versions = views.records(db, type(record), subject=record.subject, session=record.session)
        ranks = (version.rank for _, version in versions if version.project == record.project)
        return replace(record, after=order.ahead_of(record.time, ranks))
    is_logged = isinstance(record, Decision | Result | Purge | GuardDraft)
    if not (is_logged or getattr(record, "by", "") == "person"):
        return record
    return replace(record, command=command.current(), after=order.ahead_of(record.time, [latest]))


def note_import(home: Home, db: sqlite3.Connection, ids: list[str]) -> None:
    """Imported records bear no stamp, so the machine that imported them keeps it for `undo`."""
    if ids:
        now, path = clock.stamp(), home.state("imports.json")
        stamp = {"time": now, "after": order.ahead_of(now, [views.latest(db)])}
        noted = dict.fromkeys(ids, stamp | {"command": command.current()})
        files.write_json(path, files.read_json(path) | noted)


def with_import_stamps(home: Home, device: str, found: list[tuple[str, R]]) -> list[tuple[str, R]]:
    noted = files.read_json(home.state("imports.json"))
    return [(id, replace(r, device=device, **noted[id]) if id in noted else r) for id, r in found]


def imports(home: Home) -> list[tuple[Rank, str]]:
    """The rank and the command of each record that was imported here."""
    noted = files.read_json(home.state("imports.json")).values()
    return [((*stamp["after"], stamp["time"]), stamp["command"]) for stamp in noted]


def _is_imported(record: Record) -> bool:
    return record.origin == "import" if isinstance(record, Result) else not record.device


class _Rivals:
    """Ranks a statement only against those it conflicts with, so that no wrong time spreads."""

    def __init__(self, db: sqlite3.Connection, records: Sequence[Record]) -> None:
        self._db = db
        self._said: dict[str, list[Evidence]] = defaultdict(list)
        self._conflicts: dict[str, set[str]] = defaultdict(set)
        for finding in (f for r in records if isinstance(r, Result) for f in r.findings):
            self._said[finding.id] += finding.evidence
            for old in finding.replaces:
                self._conflicts[finding.id].add(old)
                self._conflicts[old].add(finding.id)

    def outranking(self, record: Record) -> Record:
        if isinstance(record, Result) and not _is_imported(record):
            return replace(record, findings=[self._found(f) for f in record.findings])
        if isinstance(record, Decision) and record.item and not _is_imported(record):
            return self._decided(record, record.item)
        return record

    def _stored(self, ids: Iterable[str]) -> list[Item]:
        items = list(filter(None, (views.item(self._db, id) for id in ids)))
        winners = (views.item(self._db, item.replaced_by) for item in items if item.replaced_by)
        return [*items, *filter(None, winners)]

    def _decided(self, decision: Decision, content: Finding) -> Decision:
        rivals = self._stored([content.id, *content.replaces])
        ranks = [rank for item in rivals for rank in (item.said_rank, item.decided_rank)]
        after = order.ahead_of(decision.time, ranks)
        evidence = content.evidence
        if decision.action in ("remember", "edit"):
            stored = [e for item in rivals for e in item.evidence]
            evidence = [
                e if e in stored else replace(e, after=order.ahead_of(e.time, ranks))
                for e in evidence
            ]
        return replace(decision, after_rivals=after, item=replace(content, evidence=evidence))

    def _found(self, finding: Finding) -> Finding:
        ids = {finding.id, *self._conflicts[finding.id]}
        rivals = [e for item in self._stored(ids) for e in item.evidence]
        rivals += [e for id in ids for e in self._said[id]]
        evidence = [replace(e, after=self._after(e, rivals)) for e in finding.evidence]
        return replace(finding, evidence=evidence)

    def _after(self, said: Evidence, rivals: list[Evidence]) -> list[str]:
        """A turn is read long after it was said, so reading it later does not make it later."""
        piece = queries.piece_of(self._db, said.session, said.turn)
        pieces = views.records(self._db, Piece, id=piece) if piece else []
        known = pieces[0][1].after if pieces else []
        future = clock.stamp(clock.now() + order.SKEW)
        ranks: list[Rank] = [tuple(time for time in known if time < future)]
        for rival in (rival for rival in rivals if rival.rank[0] >= future):
            first = rival.rank[0]
            # One machine's own capture tells which came first; between two, the future is wrong.
            was_known = bool(known) and first <= order.shifted(known[0], order.SKEW)
            if was_known or (rival.device != said.device and said.time < future):
                beyond = max(future, order.shifted(said.time, order.SKEW))
                ranks.append(tuple(order.ahead_of(beyond, [rival.rank])))
        return order.ahead_of(said.time, ranks)
