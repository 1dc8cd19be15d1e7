"""How strongly each term points to each memory."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path

from journal.base import files
from journal.hooks.recall.terms import terms
from journal.hooks.stems import is_unspaced

# A young journal cannot tell which words are rare, so it counts as having this many more memories.
UNSEEN_MEMORIES = 100
RAREST = 200  # or in a large journal, any one rare word would be a match
COMMON = 0.55  # what an everyday word counts for, and a pair of letters that may be no word
SATURATION = 1.0  # BM25's k1
# A memory with few terms, such as one without cues, has fewer chances, so each counts for more.
BREVITY, USUAL_TERMS, FEWEST_TERMS = 0.2, 65, 4
MOST_HOLDERS = 200  # a term of more memories than this says too little to be worth reading
EXACT_UP_TO = 500  # memories, whose index is quickly built anew


def counts(lines: Sequence[str]) -> Counter[str]:
    """In how many of a memory's lines each term is."""
    return Counter(chain.from_iterable(map(_line_terms, lines)))


def size_class(memories: int) -> int:
    """Their number to within 3%, so that one more seldom changes the weights of all the rest."""
    spare = max(0, memories.bit_length() - 6) if memories > EXACT_UP_TO else 0
    return memories >> spare << spare


def posting(term: str, holders: Sequence[str], size: int) -> str:
    """`ID WEIGHT` for each `ID COUNT TERMS`, among `size` memories."""
    if not holders or len(holders) > MOST_HOLDERS:
        return ""
    rarity = min((size + UNSEEN_MEMORIES) / (len(holders) + 1), RAREST)
    worth = 10 * math.log(rarity) * _share(term)
    parts = (holder.partition(" ") for holder in holders)
    return " ".join([f"{id} {round(worth * _strength(use))}" for id, _, use in parts])


@cache
def _strength(use: str) -> float:
    count, length = map(int, use.split())
    return float((USUAL_TERMS / max(length, FEWEST_TERMS)) ** BREVITY) * _repeated(count)


def _line_terms(line: str) -> set[str]:
    return set(chain.from_iterable(map(_chunk_terms, line.split())))


_chunk_terms = lru_cache(maxsize=2**16)(terms)


def _share(term: str) -> float:
    return COMMON if term in everyday() or is_unspaced(term[0]) else 1


def _repeated(count: int) -> float:
    """A word that several of a memory's cues share is what the memory is about."""
    return count * (1 + SATURATION) / (count + SATURATION)


@cache
def everyday() -> set[str]:
    return set(terms(files.read_text(Path(__file__).with_name("common_words.txt"))))
