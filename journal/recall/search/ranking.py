"""Ranking: FTS5's BM25 for each term, with credit for holding many of them, and close together.

Only the documents that hold the most telling terms are scored, which bounds the work.
"""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from journal.recall.search.query import Term
from journal.store.cache.search import lookup
from journal.store.cache.search.lookup import Selection, any_of

SHORTLIST = 100
COMMON = 2000  # a term in more documents than this, and in most, picks no candidates
NEAR_WORDS, NEAR_CREDIT = 8, 0.25


class Scored(NamedTuple):
    row: int
    kind: str
    end: str
    score: float
    whole: bool  # it holds every word


def rank(
    db: sqlite3.Connection, terms: Sequence[Term], raw: bool, within: Selection
) -> list[Scored]:
    """In no order."""
    indexes = [_Index(db, table) for table in lookup.tables(raw)]
    shortlist = _shortlist(indexes, terms, within)
    scores: dict[int, float] = defaultdict(float)
    held: dict[int, set[int]] = defaultdict(set)
    for index in indexes:
        for row, (score, numbers) in index.scores(terms, list(shortlist)).items():
            # A session's summary repeats its turns.
            repeated = raw and index.table is lookup.TEXT and shortlist[row][0] == "session"
            scores[row] += score / 2 if repeated else score
            held[row] |= numbers
    shares = [term.weight * indexes[-1].rarity(term) for term in terms]
    every = {number for number, term in enumerate(terms) if term.weight == 1}
    return [
        Scored(
            row,
            *shortlist[row],
            score=score * (1 + sum(shares[number] for number in held[row]) / sum(shares)),
            whole=every <= held[row],
        )
        for row, score in scores.items()
    ]


class _Index:
    def __init__(self, db: sqlite3.Connection, table: lookup.Table) -> None:
        self._db, self.table = db, table
        self._counts: dict[str, int] = {}
        self.size = table.size(db)

    def count(self, phrase: str) -> int:
        if phrase not in self._counts:
            self._counts[phrase] = self.table.count_matches(self._db, any_of(phrase))
        return self._counts[phrase]

    def frequency(self, term: Term) -> int:
        """How many documents hold the term as it was typed, or else its commonest other form."""
        return max((weight, n) for p, weight in term.phrases.items() for n in [self.count(p)])[1]

    def rarity(self, term: Term) -> float:
        return math.log(1 + self._odds(self.frequency(term)))

    def _odds(self, count: int) -> float:
        return (self.size - count + 0.5) / (count + 0.5)

    def rows(self, term: Term) -> list[int]:
        return self.table.rows(self._db, any_of(*term.phrases))

    def scores(self, terms: Sequence[Term], wanted: list[int]) -> dict[int, tuple[float, set[int]]]:
        """For each wanted document, its score and the numbers of the terms that it holds."""
        earned: dict[int, dict[int, float]] = defaultdict(dict)
        telling = any(not self.is_common(term) for term in terms)
        for number, term in enumerate(terms):
            if telling and self.is_common(term):  # worth too little to score
                for row in self.table.rows_among(self._db, any_of(*term.phrases), wanted):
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
                for row, score in self.table.bm25(self._db, any_of(phrase), wanted):
                    earned[row][number] = max(earned[row].get(number, 0), scale * score)
        near: dict[int, float] = defaultdict(float)
        for first, second in pairwise(term for term in terms if term.weight == 1):
            if self.is_common(first) or self.is_common(second):
                continue
            one, other = (max(t.phrases, key=t.phrases.__getitem__) for t in (first, second))
            for row in self.table.rows_among(self._db, lookup.near(one, other, NEAR_WORDS), wanted):
                near[row] += NEAR_CREDIT * (self.rarity(first) + self.rarity(second))
        return {row: (sum(each.values()) + near[row], set(each)) for row, each in earned.items()}

    def is_common(self, term: Term) -> bool:
        return self.frequency(term) > max(COMMON, self.size / 2)


def _shortlist(
    indexes: list[_Index], terms: Sequence[Term], within: Selection
) -> dict[int, tuple[str, str]]:
    """Kind and time of the documents within the filters that hold most; on a tie, the newer."""
    main = indexes[-1]
    by_rarity = sorted(terms, key=main.frequency)
    rare = [term for term in by_rarity if term.required or not main.is_common(term)]
    found: dict[int, tuple[str, str]] = {}
    for picking in (rare, by_rarity[:3]):
        holding: dict[int, float] = defaultdict(float)
        needed = []
        for term in picking:
            rows = set[int]().union(*(index.rows(term) for index in indexes))
            worth = term.weight * main.rarity(term)
            if term.required:
                needed.append(rows)
            for row in rows:
                holding[row] += worth
        candidates = sorted(set.intersection(*needed) if needed else holding, reverse=True)
        candidates.sort(key=holding.__getitem__, reverse=True)
        for start in range(0, len(candidates), SHORTLIST):
            passed = within.among(candidates[start : start + SHORTLIST])
            found |= {row: (kind, end) for row, kind, end in passed}
            if len(found) >= SHORTLIST:
                break
        if found or needed or len(rare) == len(terms):
            break
    return found
