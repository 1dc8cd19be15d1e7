"""Reading a question: its terms, their other forms, and what to try for one that is not found."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from journal.store.cache.search import lookup
from journal.text.terms import FILLER, humps, is_unspaced, stem, words

MOST_TERMS = 16
LONGEST_WORD = 40
# What a match counts for when it is not the very word.
RELATED, RESPELLED, PART = 0.6, 0.8, 0.4
SHORTEST_ROOT = 4
MOST_RELATED = 3
PLENTY = 200  # with more matches than this, a word needs no help from related ones
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


class Term(NamedTuple):
    typed: str
    phrases: dict[str, float]  # any of these runs of index terms, and what each counts for
    weight: float = 1.0  # under 1: it helps, and is not missed
    required: bool = False


class Vocabulary:
    """What the index holds."""

    def __init__(self, db: sqlite3.Connection, raw: bool) -> None:
        self._db, self._tables = db, lookup.tables(raw)

    def has(self, phrase: str, more_than: int = 0) -> bool:
        return any(table.has(self._db, lookup.any_of(phrase), more_than) for table in self._tables)

    def starting_with(self, start: str) -> list[str]:
        return _commonest_first(table.terms_starting(self._db, start) for table in self._tables)

    def related(self, root: str) -> list[str]:
        """The terms that begin with it, or with which it begins."""
        starts = {root[:end] for end in range(SHORTEST_ROOT, len(root))}
        longer = [table.terms_starting(self._db, root) for table in self._tables]
        shorter = [table.terms_among(self._db, starts) for table in self._tables]
        return [term for term in _commonest_first(longer + shorter) if term != root]

    def among(self, candidates: set[str]) -> list[str]:
        return _commonest_first(table.terms_among(self._db, candidates) for table in self._tables)


def _commonest_first(found: Iterable[Iterable[tuple[str, int]]]) -> list[str]:
    ordered = sorted((-count, term) for terms in found for term, count in terms)
    return list(dict.fromkeys(term for _, term in ordered))


def read(question: str, vocabulary: Vocabulary) -> tuple[list[Term], list[str]]:
    """The terms that the index has something for, and how the question had to be loosened."""
    typed = list({term.typed.lower(): term for term in _typed(question)}.values())
    telling = [term for term in typed if term.required or not _is_filler(term.typed)] or typed
    notes = [f"used the first {MOST_TERMS} words"] if len(telling) > MOST_TERMS else []
    telling = telling[:MOST_TERMS]
    found = [each for term in telling for each in _settled(term, vocabulary, notes, telling)]
    for first, second in pairwise(typed[: 2 * MOST_TERMS]):  # `time zone` may be `timezone`
        joined = first.typed + second.typed
        wanted = first in telling and joined.isascii() and joined.isalpha()
        if wanted and vocabulary.has(stem(joined)):
            found.append(Term(joined, {stem(joined): 1}, RESPELLED))
    return found[: 2 * MOST_TERMS], notes


def is_empty(question: str) -> bool:
    """Whether it names no subject, as in "what did we work on"."""
    return all(
        word.lower() in FILLER or stem(word) in ("work", "happen") for word in words(question)
    )


def unquoted(question: str) -> str:
    return re.sub('["“”]', " ", question)


def _typed(question: str) -> Iterator[Term]:
    for in_quotes, chunk in re.findall(r'["“]([^"“”]+)["”]|(\S+)', question):
        if in_quotes and (parts := words(in_quotes)):
            yield Term(f'"{in_quotes}"', _spellings(parts), required=True)
        # `didn't` and `Ada's` are their first parts.
        parts = words(chunk := re.sub(r"(?i)(?<=\w)['’](s|t|d|m|ll|re|ve)\b", "", chunk))
        for unspaced, group in groupby(parts, lambda part: is_unspaced(part[0])):
            run = list(group)
            if unspaced:  # with no dictionary, each pair of signs may be a word
                for at in range(max(1, len(run) - 1)):
                    yield Term("".join(run[at : at + 2]), {" ".join(run[at : at + 2]): 1})
            else:
                whole = chunk.strip(".,;:!?'\"`()“”‘’") if run == parts else " ".join(run)
                yield Term(whole, _spellings(run))


def _spellings(parts: list[str]) -> dict[str, float]:
    """`user_id`, `userId` and `userid` find one another."""
    as_indexed = [piece for part in parts for piece in (part, *humps(part))]
    apart = [piece for part in parts for piece in humps(part) or [part]]
    ways = (as_indexed, parts, apart, ["".join(parts)])
    return {" ".join(map(stem, way)): 1 for way in ways}


def _is_filler(typed: str) -> bool:
    """`IT` and `US` are names."""
    return typed.lower() in FILLER and not (len(typed) > 1 and typed.isupper())


def _settled(term: Term, vocabulary: Vocabulary, notes: list[str], all: list[Term]) -> list[Term]:
    phrases = {phrase: 1.0 for phrase in term.phrases if vocabulary.has(phrase)}
    parts = [piece for word in words(term.typed) for piece in humps(word) or [word]]
    if not parts:
        return []
    if len(parts) > 1:
        if phrases and (term.required or len(all) == 1 or is_unspaced(parts[0][0])):
            return [term._replace(phrases=phrases)]
        if is_unspaced(parts[0][0]) and not term.required and len(all) > 1:
            return []
        if not phrases:
            notes.append(f"nothing has {term.typed} as written, so its parts were tried")
        pieces = [
            Term(part, {stem(part): 1}, PART if phrases else 1)
            for part in parts[:MOST_TERMS]
            if not _is_filler(part)
        ]
        found = [each for piece in pieces for each in _word(piece, vocabulary, [], False)]
        return [term._replace(phrases=phrases), *found] if phrases else found
    return _word(term._replace(typed=parts[0]), vocabulary, notes, len(all) == 1)


def _word(term: Term, vocabulary: Vocabulary, notes: list[str], alone: bool) -> list[Term]:
    word, root = term.typed.lower(), stem(term.typed)
    phrases = {root: 1.0} if vocabulary.has(root) else {}
    if phrases and (term.required or vocabulary.has(root, PLENTY)):
        return [term._replace(phrases=phrases)]
    workable = SHORTEST_ROOT <= len(word) <= LONGEST_WORD and not word.isdigit()
    if workable and not phrases and (respelled := _respelled(word, vocabulary, alone)):
        notes.append(f"read {term.typed} as {respelled[0][1]}")
        phrases = {other: RESPELLED for other, _ in respelled[:2]}
    # `config` and `configuration`, `fail` and `failure`
    related = vocabulary.related(root) if workable and len(root) >= SHORTEST_ROOT else []
    phrases = dict.fromkeys(related[:MOST_RELATED], RELATED) | phrases
    if not phrases:
        notes.append(f"nothing has the word {term.typed}")
    return [term._replace(phrases=phrases, required=False)] if phrases else []


def _respelled(word: str, vocabulary: Vocabulary, alone: bool) -> list[tuple[str, str]]:
    """(index term, spelling) of what is one slip away, or two in a long word; the best first."""
    if not word.isalpha():
        return []
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    slips = [left + right[1] + right[0] + right[2:] for left, right in cuts if len(right) > 1]
    slips += [left + right[0] + right for left, right in cuts if right]
    # Among other words, a short unknown one is more often a real word than a slip.
    if alone or len(word) > 5:
        slips += [left + right[1:] for left, right in cuts if right]
        slips += [
            left + letter + right[dropped:]
            for dropped in (0, 1)
            for left, right in cuts[not alone :]
            for letter in _LETTERS
        ]
    spellings = {stem(slip): slip for slip in reversed(slips)}
    if found := vocabulary.among(set(spellings)):
        return [(term, spellings[term]) for term in found]
    if len(word) < 8 or not (near := vocabulary.starting_with(stem(word)[:SHORTEST_ROOT])):
        return []
    from difflib import get_close_matches

    return [(term, f"{term}…") for term in get_close_matches(stem(word), near, 2, 0.8)]
