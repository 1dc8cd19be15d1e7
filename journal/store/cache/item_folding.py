"""Keeps the `items` table up to date, folding again only what new records can bear on.

`ties` holds every way in which `items.fold` lets one finding or decision affect another. So what is
tied together, folded alone, comes out as it would among all the rest.
"""

import json
import re
import secrets
import sqlite3
from collections.abc import Iterable
from functools import partial

from msgspec.structs import replace

from journal.projects import Scope
from journal.store.cache import (
    change_list,
    corrections,
    database,
    decision_table,
    items,
    record_table,
    views,
)
from journal.store.cache.database import LISTED
from journal.store.cache.item_ids import first_id, second_id, wording
from journal.store.records import Decision, Evidence, Finding, Result, encode
from journal.store.remainder import session_id

_ITEM_ID, _PLAIN = re.compile("[0-9a-f]{10}"), re.compile("[A-Za-z0-9_.:-]+")
MOST_SOUGHT = 20  # sessions; for more it is quicker to fold everything


class ItemFold:
    """`add` each new result and decision, then `finish` once the other tables are folded."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._touched: set[str] = set()
        self._topics: set[str] = set()
        self._sessions: set[str] = set()  # those forgotten or brought back, by their short ids

    def add(self, id: str, record: Result | Decision) -> None:
        if isinstance(record, Result):
            self._touched.update(record.sources)  # it may outrank what read these turns before
            for finding in record.findings:
                self._tie_finding(finding)
                # One way only, since a result's findings need have nothing to do with each other.
                self._insert([(finding.id, id)])
        elif _ITEM_ID.fullmatch(record.subject):
            self._tie(record.subject, [id, *record.follows])
            if record.item:
                self._tie_finding(record.item, record.subject)
        elif not record.subject.startswith("pin:"):  # which withdraws nothing
            topic, _, name = record.subject.partition(":")
            self._topics.add(f"{topic}:")
            if topic == "folder":
                self._touched.add(name)
            elif topic == "session":
                self._sessions.add(name)

    def _tie_finding(self, finding: Finding, *others: str) -> None:
        alike = first_id(finding), second_id(finding), wording(finding)
        turns = (evidence.turn for evidence in finding.evidence if evidence.turn)
        self._tie(finding.id, [*alike, *turns, *finding.replaces, *others])

    def _tie(self, name: str, others: list[str]) -> None:
        self._touched.add(name)
        self._insert(pair for other in set(others) for pair in ((name, other), (other, name)))

    def _insert(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO ties VALUES (?, ?)", pairs)

    def finish(self, *, everything: bool) -> None:
        db = self._db
        if everything or not self._touch_sessions():
            self._touched.update(database.column(db, "SELECT name FROM ties"))
        query = f"""WITH RECURSIVE tied (name) AS (
                        SELECT name FROM ties WHERE name IN {LISTED}
                        UNION SELECT other FROM tied JOIN ties USING (name))
                    SELECT name FROM tied"""
        tied = database.column(db, query, json.dumps(list(self._touched)))
        listed, decisions = json.dumps(tied), views.records(db, Decision, id=tied)
        folded = items.fold(
            self._findings(set(tied), {decision.subject for _, decision in decisions}),
            [(id, d) for id, d in decisions if _ITEM_ID.fullmatch(d.subject)],
            Scope([], [], decision_table.values(db, "link")).canonical,
            decision_table.values(db, "folder"),
        )
        bodies = {item.id: encode(item) for item in folded}
        before = db.execute(f"SELECT id, body FROM items WHERE id IN {LISTED}", (listed,))
        changed = [id for id, body in before if body != bodies.get(id)]
        change_list.add(db, [*changed, *self._topics])
        db.execute(f"DELETE FROM items WHERE id IN {LISTED}", (listed,))
        db.execute(f"DELETE FROM aliases WHERE alias IN {LISTED}", (listed,))
        db.executemany(
            "INSERT INTO items VALUES (?,?,?,?,?)",
            ((i.id, i.kind, i.status, i.project, bodies[i.id]) for i in folded),
        )
        db.executemany(
            "INSERT INTO aliases VALUES (?,?)",
            ((alias, item.id) for item in folded for alias in (item.id, *item.aliases)),
        )
        database.put(db, "items", secrets.token_hex(8))

    def _touch_sessions(self) -> bool:
        """What they are evidence for. False if one has no name that is sure to be found as text."""
        query = f"SELECT session FROM sessions WHERE id IN {LISTED}"
        names = database.column(self._db, query, json.dumps([*self._sessions]))
        if len(names) != len(self._sessions) or not all(map(_PLAIN.fullmatch, names)):
            return False
        if len(names) > MOST_SOUGHT:
            return False
        quoting = record_table.ids_holding(self._db, [Result], names) if names else []
        for _, result in views.records(self._db, Result, id=quoting):
            self._touched.update(finding.id for finding in result.findings)
        return True

    def _findings(self, tied: set[str], decided: set[str]) -> list[items.ResultFindings]:
        db = self._db
        undone = decision_table.values(db, "run")
        results = list(views.records(db, Result, id=[*tied]))
        void = {id for id, result in results if result.run in undone}
        typed = corrections.typed_words(db) if results else {}
        for id, r in results:
            r.findings = [corrections.reweighed(f, typed) for f in r.findings if f.id in tied]
            if id in void:  # a decision outlasts the run, and what it kept must not be found anew
                kept = (f for f in r.findings if f.id in decided and f.evidence)
                r.findings = [replace(finding, replaces=[]) for finding in kept]
        query = f"SELECT turn, result FROM readings WHERE turn IN {LISTED}"
        readers = dict(db.execute(query, (json.dumps([*tied]),)).fetchall())
        forgotten = decision_table.values(db, "session")

        def is_live(result: str, evidence: Evidence) -> bool:
            if result in void or (forgotten and session_id(evidence.session) in forgotten):
                return False
            return bool(readers.get(evidence.turn, result) == result)

        return [items.ResultFindings(r.time, r.findings, partial(is_live, id)) for id, r in results]
