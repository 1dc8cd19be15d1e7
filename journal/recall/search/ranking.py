"""Ranking: FTS5's BM25 for each term, with credit for holding many of them, and close together.

Only the documents that hold the most telling terms are scored, which bounds the work.
"""

import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from journal.recall.search.index import VERSION_BITS
from journal.recall.search.query import Term, quoted

SHORTLIST = 100
COMMON = 2000  # a term in more documents than this, and in most, picks no candidates
NEAR_WORDS, NEAR_CREDIT = 8, 0.25


class _Table(NamedTuple):
    name: str
    columns: str  # what a match counts for in each
    shift: int  # from its row ids to the documents'


_TEXT = _Table("search_text", "2, 1, 0.6", 0)
_RAW = _Table("search_raw", "1.5, 1, 0.6", VERSION_BITS)


class Scored(NamedTuple):
    row: int
    kind: str
    end: str
    score: float
    whole: bool  # it holds every word


def rank(
    db: sqlite3.Connection, terms: Sequence[Term], raw: bool, where: str, values: dict[str, str]
) -> list[Scored]:
    """In no order. `where` is a condition on `search_documents`."""
    indexes = [_Index(db, table) for table in ((_TEXT, _RAW) if raw else (_TEXT,))]
    shortlist = _shortlist(db, indexes, terms, where, values)
    wanted = json.dumps(list(shortlist))
    scores: dict[int, float] = defaultdict(float)
    held: dict[int, set[int]] = defaultdict(set)
    for index in indexes:
        for row, (score, numbers) in index.scores(terms, wanted).items():
            # A session's summary repeats its turns.
            repeated = raw and index.table is _TEXT and shortlist[row][0] == "session"
            scores[row] += score / 2 if repeated else score
            held[row] |= numbers
    shares = [term.weight * indexes[-1].rarity(term) for term in terms]
    every = {number for number, term in enumerate(terms) if term.weight == 1}
    return [
        Scored(
            *(row, *shortlist[row]),
            score=score * (1 + sum(shares[number] for number in held[row]) / sum(shares)),
            whole=every <= held[row],
        )
        for row, score in scores.items()
    ]


class _Index:
    def __init__(self, db: sqlite3.Connection, table: _Table) -> None:
        self._db, self.table = db, table
        self._from = f"FROM {table.name} WHERE {table.name} MATCH ?"
        self._counts: dict[str, int] = {}
        self.size: int = db.execute(f"SELECT count(*) FROM {table.name}_docsize").fetchone()[0]

    def count(self, phrase: str) -> int:
        if phrase not in self._counts:
            rows = self._db.execute(f"SELECT count(*) {self._from}", (quoted(phrase),))
            self._counts[phrase] = rows.fetchone()[0]
        return self._counts[phrase]

    def spread(self, term: Term) -> int:
        """How many documents hold the term as it was typed, or else its commonest other form."""
        return max((weight, n) for p, weight in term.phrases.items() for n in [self.count(p)])[1]

    def rarity(self, term: Term) -> float:
        return math.log(1 + self._odds(self.spread(term)))

    def _odds(self, count: int) -> float:
        return (self.size - count + 0.5) / (count + 0.5)

    def rows(self, term: Term) -> list[int]:
        query = f"SELECT json_group_array(rowid >> {self.table.shift}) {self._from}"
        (found,) = self._db.execute(query, (_any_of(term),)).fetchone()
        return list(json.loads(found))

    def scores(self, terms: Sequence[Term], wanted: str) -> dict[int, tuple[float, set[int]]]:
        """For each wanted document, its score and the numbers of the terms that it holds."""
        name, columns, shift = self.table
        among = f"{self._from} AND rowid >> {shift} IN (SELECT value FROM json_each(?))"
        query = f"SELECT rowid >> {shift}, -bm25({name}, {columns}) {among}"
        earned: dict[int, dict[int, float]] = defaultdict(dict)
        telling = any(not self.is_common(term) for term in terms)
        for number, term in enumerate(terms):
            if telling and self.is_common(term):  # worth too little to score
                holding = self._db.execute(
                    f"SELECT rowid >> {shift} {among}", (_any_of(term), wanted)
                )
                for (row,) in holding:
                    earned[row][number] = self.rarity(term)
                continue
            for phrase, weight in term.phrases.items():
                if not (count := self.count(phrase)):
                    continue
                # FTS5 gives no weight to a word in half the documents, which a young journal is
                # full of. Its rarity is divided out for one that stays above zero.
                built_in = math.log(self._odds(count))
                rarity = min(math.log(1 + self._odds(count)), self.rarity(term))
                scale = term.weight * weight * rarity / (built_in if built_in > 0 else 1e-6)
                for row, score in self._db.execute(query, (quoted(phrase), wanted)):
                    earned[row][number] = max(earned[row].get(number, 0), scale * score)
        near: dict[int, float] = defaultdict(float)
        for first, second in pairwise(term for term in terms if term.weight == 1):
            if self.is_common(first) or self.is_common(second):
                continue
            pair = (quoted(max(t.phrases, key=t.phrases.__getitem__)) for t in (first, second))
            match = f"NEAR({' '.join(pair)}, {NEAR_WORDS})"
            found = self._db.execute(f"SELECT DISTINCT rowid >> {shift} {among}", (match, wanted))
            for (row,) in found:
                near[row] += NEAR_CREDIT * (self.rarity(first) + self.rarity(second))
        return {row: (sum(each.values()) + near[row], set(each)) for row, each in earned.items()}

    def is_common(self, term: Term) -> bool:
        return self.spread(term) > max(COMMON, self.size / 2)


def _any_of(term: Term) -> str:
    return " OR ".join(map(quoted, term.phrases))


def _shortlist(
    db: sqlite3.Connection,
    indexes: list[_Index],
    terms: Sequence[Term],
    where: str,
    values: dict[str, str],
) -> dict[int, tuple[str, str]]:
    """Kind and time of the documents within the filters that hold most; on a tie, the newer."""
    main = indexes[-1]
    by_rarity = sorted(terms, key=main.spread)
    rare = [term for term in by_rarity if term.required or not main.is_common(term)]
    found: dict[int, tuple[str, str]] = {}
    for picking in (rare, by_rarity[:3]):
        holding: dict[int, float] = {}
        needed = []
        for term in picking:
            rows, worth = (
                {r for i in indexes for r in i.rows(term)},
                term.weight * main.rarity(term),
            )
            needed += [rows] if term.required else []
            holding |= {row: holding.get(row, 0) + worth for row in rows}
        candidates = sorted(set(holding).intersection(*needed), reverse=True)
        candidates.sort(key=holding.__getitem__, reverse=True)
        for start in range(0, len(candidates), SHORTLIST):
            passed = db.execute(
                "SELECT row, kind, end FROM search_documents "
                f"WHERE row IN (SELECT value FROM json_each(:rows)) AND {where}",
                values | {"rows": json.dumps(candidates[start : start + SHORTLIST])},
            )
            found |= {row: (kind, end) for row, kind, end in passed}
            if len(found) >= SHORTLIST:
                break
        if found or needed or len(rare) == len(terms):
            break
    return found
