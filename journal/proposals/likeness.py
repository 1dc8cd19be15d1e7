"""Whether two texts say the same, as far as code can tell without a model."""

import re

from journal.store.items import statement
from journal.text import likeness, words

_NEGATION = re.compile(r"\b(?:no|not|never|without|stop|avoid|dont)\b|n['’]t\b", re.IGNORECASE)
_MANNER = re.compile(
    r"\b(?:do(?:es)?(?:n['’]?t)?|no|not|never|stop|avoid|always|ever|must|should|please|you)\b",
    re.I,
)


def _agree(first: str, second: str) -> bool:
    """A changed number or a negation makes another statement out of nearly the same words."""
    numbers = [set(re.findall(r"(?:[<>]=?|!=)?\d+", text)) for text in (first, second)]
    negated = [bool(_NEGATION.search(text)) for text in (first, second)]
    return numbers[0] == numbers[1] and negated[0] == negated[1]


def repeats(new: str, old: str) -> bool:
    """Generous: for keeping away what the person has turned down."""
    new, old = statement(new), statement(old)
    return likeness(_MANNER.sub("", new), _MANNER.sub("", old)) >= 0.6 and _agree(new, old)


def restates(new: str, old: str) -> bool:
    """Strict, since the new wording is given up: it adds no word and keeps the order."""
    new, old = statement(new), statement(old)
    remaining = iter(words(old))
    return all(word in remaining for word in words(new)) and repeats(new, old)
