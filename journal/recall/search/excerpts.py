"""The part of a result to show, and the words in it to highlight."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from journal.base.strings import one_line
from journal.recall.search.query import Term
from journal.text.terms import is_unspaced, terms

WIDTH = 240
LEAD = 60  # characters before the first match
PASSAGES_TRIED = 4

Mark = tuple[int, int]


class Matcher:
    def __init__(self, wanted: Sequence[Term], literal: str = "") -> None:
        """`literal` is for a question with no word in it."""
        self._literal = literal
        self._phrases: dict[str, list[tuple[int, list[str]]]] = {}
        for number, term in enumerate(wanted):
            for parts in map(str.split, term.phrases):
                self._phrases.setdefault(parts[0], []).append((number, parts))
        self._initials = {part[0] for term in wanted for p in term.phrases for part in p.split()}
        # A stem's last letter may not be in the word.
        self._hints = [
            {term.typed.lower(), *(p.split()[0][: max(3, len(p) - 1)] for p in term.phrases)}
            for term in wanted
        ] or [{literal.lower()}]
        # Words recur, and an excerpt is often its whole passage.
        self._hits, self._of = cache(self._find_hits), cache(self._terms_of)

    def likeliest(self, passages: Iterable[str]) -> list[str]:
        """A rough first choice, since splitting a long session into terms would be slow."""

        def promise(passage: str) -> int:
            lower = passage.lower()
            return sum(any(hint in lower for hint in hints) for hints in self._hints)

        return sorted(passages, key=promise, reverse=True)[:PASSAGES_TRIED]

    def marks(self, text: str) -> list[Mark]:
        """Where the matching words are, without overlaps."""
        merged: list[Mark] = []
        for start, end, _ in self._hits(text):
            if merged and start <= merged[-1][1]:
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        return merged

    def excerpt(self, passages: Iterable[str]) -> str:
        """The stretch with the most different terms; with none, the beginning."""
        best, chosen, at = -1, "", 0
        for line in filter(None, map(one_line, passages)):
            hits = self._hits(line)[:200] or [(0, 0, -1)]
            for index, (start, _, _) in enumerate(hits):
                inside = {n for _, end, n in hits[index : index + 40] if end < start + WIDTH - LEAD}
                if len(inside - {-1}) > best:
                    best, chosen, at = len(inside - {-1}), line, start
        start = max(0, min(at - LEAD, len(chosen) - WIDTH))
        if start and (space := chosen.find(" ", start, at)) >= 0:
            start = space + 1
        return one_line(f"…{chosen[start:]}" if start else chosen, WIDTH)

    def _find_hits(self, text: str) -> list[tuple[int, int, int]]:
        """Start, end and number of the term."""
        if self._literal:
            return [(*found.span(), 0) for found in re.finditer(re.escape(self._literal), text)]
        pieces = [
            (term, start, end) for start, end in _words(text) for term in self._of(text[start:end])
        ]
        stems = [term for term, _, _ in pieces]
        return [
            (pieces[at][1], pieces[at + len(parts) - 1][2], number)
            for at, first in enumerate(stems)
            for number, parts in self._phrases.get(first, ())
            if stems[at : at + len(parts)] == parts
        ]

    def _terms_of(self, word: str) -> list[str]:
        """A plain word keeps its first letter in its stem, so most need no stemming."""
        plain = word.isascii() and word.isalpha() and word.islower()
        return [word] if plain and word[0] not in self._initials else terms(word).split()


def _words(text: str) -> Iterable[Mark]:
    if text.isascii():
        return map(re.Match.span, re.finditer(r"[a-zA-Z0-9]+(?:\+\+|#)?", text))
    return _words_in_any_script(text)


def _words_in_any_script(text: str) -> Iterable[Mark]:
    for found in re.finditer(r"(?:[^\W_]|[\u0300-\u036f])+(?:\+\+|#)?", text):
        start, end = found.span()
        for at in () if found[0].isascii() else range(start, end):
            if is_unspaced(text[at]):
                yield from ((start, at), (at, at + 1))
                start = at + 1
        yield start, end
