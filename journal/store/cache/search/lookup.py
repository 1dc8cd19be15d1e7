"""Queries on the index. A document is named by its row in `search_documents`."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from journal.base import clock
from journal.store.cache.database import LISTED, column

SEVERAL_PROJECTS = "*"
# A raw row's id is its document's, then a version: FTS5 cannot delete text that it does not keep.
VERSION_BITS = 20

Found = tuple[int, str, str]  # a document's row, kind and end


class Table(NamedTuple):
    """A full-text table. `match` is made by `any_of` or `near`."""

    name: str
    vocabulary: str
    weights: str  # what a match counts for in each column
    shift: int  # from its row ids to the documents'

    def size(self, db: sqlite3.Connection) -> int:
        return int(column(db, f"SELECT count(*) FROM {self.name}_docsize")[0])

    def count_matches(self, db: sqlite3.Connection, match: str) -> int:
        return int(column(db, self._select("count(*)"), match)[0])

    def has(self, db: sqlite3.Connection, match: str, more_than: int) -> bool:
        return bool(column(db, f"{self._select('1')} LIMIT 1 OFFSET ?", match, more_than))

    def rows(self, db: sqlite3.Connection, match: str) -> list[int]:
        (found,) = column(db, self._select(f"json_group_array(rowid >> {self.shift})"), match)
        return list(json.loads(found))

    def rows_among(self, db: sqlite3.Connection, match: str, rows: list[int]) -> list[int]:
        return column(db, self._among(f"DISTINCT rowid >> {self.shift}"), match, json.dumps(rows))

    def bm25(
        self, db: sqlite3.Connection, match: str, rows: list[int]
    ) -> Iterable[tuple[int, float]]:
        query = self._among(f"rowid >> {self.shift}, -bm25({self.name}, {self.weights})")
        return db.execute(query, (match, json.dumps(rows)))

    def terms_starting(self, db: sqlite3.Connection, start: str) -> Iterable[tuple[str, int]]:
        """Each with its number of documents."""
        query = f"SELECT term, doc FROM {self.vocabulary} WHERE term BETWEEN ? AND ?"
        return db.execute(query, (start, start + "\U0010ffff"))

    def terms_among(self, db: sqlite3.Connection, terms: set[str]) -> Iterable[tuple[str, int]]:
        among = "term IN (SELECT value FROM json_each(?))"
        query = f"SELECT term, doc FROM {self.vocabulary} WHERE {among}"
        return db.execute(query, (json.dumps(list(terms)),))

    def _select(self, what: str) -> str:
        return f"SELECT {what} FROM {self.name} WHERE {self.name} MATCH ?"

    def _among(self, what: str) -> str:
        return f"{self._select(what)} AND rowid >> {self.shift} IN (SELECT value FROM json_each(?))"


TEXT = Table("search_text", "search_vocabulary", "2, 1, 0.6", 0)
RAW = Table("search_raw", "search_raw_vocabulary", "1.5, 1, 0.6", VERSION_BITS)


def tables(raw: bool) -> list[Table]:
    return [TEXT, RAW] if raw else [TEXT]


def any_of(*phrases: str) -> str:
    """Index terms hold no quotation mark, so nothing typed can be syntax."""
    return " OR ".join(f'"{phrase}"' for phrase in phrases)


def near(first: str, second: str, words: int) -> str:
    return f'NEAR("{first}" "{second}", {words})'


class Selection:
    """The unexpired documents within a time. The other limits count where they are not empty."""

    def __init__(
        self,
        db: sqlite3.Connection,
        span: tuple[str, str],
        projects: Sequence[str],
        kinds: Sequence[str],
        device: str,
        agent: str,
    ) -> None:
        listed = "(SELECT value FROM json_each(:kinds))"
        asked = {
            "(project IS NULL OR project IN (SELECT value FROM json_each(:projects)))": projects,
            f"(kind IN {listed} OR type IN {listed})": kinds,
            "instr(devices, :device)": device,
            "instr(agents, :agent)": agent,
        }
        always = "end >= :start AND start < :end AND (expires = '' OR expires >= :today)"
        where = " AND ".join([always, *(sql for sql, given in asked.items() if given)])
        self._db, self._query = db, f"SELECT row, kind, end FROM search_documents WHERE {where}"
        self._values = {
            "projects": json.dumps(projects),
            "kinds": json.dumps(kinds),
            "device": json.dumps(device),
            "agent": json.dumps(agent),
            "start": span[0],
            "end": span[1],
            "today": clock.today(),
        }

    def among(self, rows: list[int]) -> Iterable[Found]:
        query = f"{self._query} AND row IN (SELECT value FROM json_each(:rows))"
        return self._db.execute(query, self._values | {"rows": json.dumps(rows)})

    def newest(self, literal: str, raw: bool, limit: int) -> Iterable[Found]:
        """Those that hold `literal` exactly, if it is given."""
        holds = """(SELECT instr(json_extract(shown, '$.title'), :literal)
                        OR instr(json_extract(shown, '$.text'), :literal)
                    FROM search_text WHERE rowid = row)"""
        said = "EXISTS (SELECT 1 FROM turns WHERE session = subject AND instr(text, :literal))"
        if raw:
            holds += f" OR {said}"
        query = f"{self._query} AND (:literal = '' OR {holds}) ORDER BY row DESC LIMIT {limit}"
        return self._db.execute(query, self._values | {"literal": literal})


def document(db: sqlite3.Connection, row: int) -> dict[str, Any]:
    """The fields of a `documents.Document`, which is slow to import."""
    return dict(json.loads(column(db, "SELECT shown FROM search_text WHERE rowid = ?", row)[0]))


def one_session_digests(db: sqlite3.Connection, ids: list[str]) -> set[str]:
    """Those written from a single session's summary. An imported one may say more than that."""
    query = f"""SELECT id FROM digests
                WHERE id IN {LISTED} AND origin != 'import' AND json_array_length(sessions) = 1"""
    return set(column(db, query, json.dumps(ids)))


def subjects(db: sqlite3.Connection, rows: list[int]) -> dict[int, tuple[str, str | None]]:
    """What each document is about, and its project."""
    query = """SELECT row, subject, project FROM search_documents
               WHERE row IN (SELECT value FROM json_each(?))"""
    return {row: (id, project) for row, id, project in db.execute(query, (json.dumps(rows),))}
