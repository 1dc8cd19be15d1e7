"""A few words that tell what a pile of statements is about."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

from journal.base.patterns import regex
from journal.text.terms import FILLER, stem

NAME_WEIGHT = 2
COVERED_WEIGHT = 0.25  # of a text that an earlier topic already stands for

_WORD = regex(r"(?<![\w./@`#-])[^\W\d_][^\W_]{2,23}(?![\w/@`-]|\.\w)")
_MID_SENTENCE = regex(rf"(?s)(?<=[^\W_].){_WORD.pattern}")
_AFTER_ARTICLE = regex(rf"\b(?i:the|an?|our|each|every|their|its) (?=({_WORD.pattern}))")
_VAGUE = """
    another day days different end few first full hour hours last least local main minute month
    most new next night number old only other own person plain real same second single team three
    time two user way week whole year january february march april may june july august september
    october november december monday tuesday wednesday thursday friday saturday sunday utc
"""
_NO_TOPIC = {stem(word) for word in (*FILLER, *_VAGUE.split())}


def topics(texts: Sequence[str], most: int) -> list[str]:
    """Names and nouns. The commonest go first, above all in texts that earlier ones miss."""
    words = [_WORD.findall(text) for text in texts]
    spellings = Counter(chain.from_iterable(words))
    keys = {word: stem(word) for word in spellings}
    holders: dict[str, set[int]] = defaultdict(set)
    for number, held in enumerate(words):
        for word in held:
            holders[keys[word]].add(number)
    uses = Counter(keys[word] for word in spellings.elements())
    names = Counter(
        keys[w] for text in texts for w in _MID_SENTENCE.findall(text) if not w.islower()
    )
    nouns = Counter(keys[word] for text in texts for word in _AFTER_ARTICLE.findall(text))
    weights = {}
    for key in sorted({*names, *nouns} - _NO_TOPIC):
        if 3 * names[key] >= uses[key]:
            weights[key] = NAME_WEIGHT
        elif 4 * nouns[key] >= uses[key]:
            weights[key] = 1
    chosen: list[str] = []
    covered: set[int] = set()

    def gain(key: str) -> float:
        fresh = len(holders[key] - covered)
        return weights[key] * (fresh + COVERED_WEIGHT * (len(holders[key]) - fresh))

    while len(chosen) < most and (best := max(weights, key=gain, default="")) and gain(best) >= 1:
        del weights[best]
        covered |= holders[best]
        chosen.append(best)
    commonest = {keys[word]: word for word, _ in reversed(spellings.most_common())}
    return [commonest[key] for key in chosen]
