"""Does a new statement plainly give a new value for an old one's subject?"""

from functools import lru_cache
from typing import NamedTuple

from journal.base.patterns import regex
from journal.text.sentences import NOT

# A path, a host or a version is one value, so it stays whole.
_TOKEN = regex(r"(?:[<>]=?|!=)?[\w/~#@$][\w./:@#+'-]*(?<![.:'])")
_FILLER = regex(r"(?i)the|a|an|our|now|currently|actually|always|please|these|days")
_VERB = regex(
    r"is|are|was|were|has|have|(?:use|run|live|listen|take|need|require|expire|start|happen|ship"
    r"|target|cost|default|time|allow|keep|work|deploy|indent|wrap|limit)s?|go|goes|moved|changed"
)
_REJECTED = regex(r"(?i)(?:, not| instead of| rather than|, no longer) ([^,;()]+)")
_ASIDE = regex(r" \(Said on [\d-]+\.\)| because .*|, so .*")
# A thing has one of each of these, so that a second value cannot be true as well.
_ATTRIBUTES = regex(
    r"port|host|hostname|url|address|branch|name|owner|lead|region|version|limit|timeout|timezone"
    r"|zone|editor|shell|manager|path|directory|folder|bucket|channel|day|default|provider|contact"
)
_LINKS = regex(r"at|on|in|to|under|every|after|of|by|for|with|from")
_SHAPES = {
    "day": regex(r"(?:mon|tues|wednes|thurs|fri|satur|sun)days?"),
    "number": regex(r"(?:v|[<>]=?|!=)?\d[\d.:,-]*[a-z]{0,3}"),
    "place": regex(r"\S*/\S*|[\w-]+(?:\.[\w-]+)+|#\S+"),
}


class _Statement(NamedTuple):
    words: tuple[str, ...]
    negated: bool
    rejected: frozenset[str]  # "B" in "A, not B"


def _words(text: str) -> tuple[str, ...]:
    return tuple(word for word in _TOKEN.findall(text.casefold()) if not _FILLER.fullmatch(word))


@lru_cache(maxsize=16384)
def _parsed(text: str) -> _Statement:
    text = _ASIDE.sub("", text.replace("’", "'"))
    rejected = frozenset(_words(" ".join(_REJECTED.findall(text))))
    claim, negations = NOT.subn("", _REJECTED.sub("", text))
    return _Statement(_words(claim), negations > 0, rejected)


def rejected(text: str) -> str:
    """The B of "A, not B" or "A instead of B", in lower case; empty if there is none."""
    found = _REJECTED.search(text)
    return " ".join(_words(found[1].partition(". ")[0])) if found else ""


def opening(text: str) -> str:
    """The first word of its claim, in lower case. A text that it corrects opens the same."""
    return next(iter(_parsed(text).words), "")


def corrects(new_text: str, old_text: str) -> bool:
    """Cautious: two statements that could both be true do not correct each other."""
    new, old = _parsed(new_text), _parsed(old_text)
    if not new.words or new.words[:1] != old.words[:1]:
        return False
    if new.words == old.words:
        return new.negated != old.negated
    if new.negated or old.negated:
        return False
    start = _shared(new.words, old.words)
    end = _shared(new.words[start:][::-1], old.words[start:][::-1])
    given, was = (words[start : len(words) - end] for words in (new.words, old.words))
    before = new.words[:start]
    if given[:2] in (("moved", "to"), ("changed", "to")) and was and _VERB.fullmatch(was[0]):
        before, given = (*before, "is"), given[2:]
        was = tuple(word for word in was[1:] if not _LINKS.fullmatch(word))
    if not given or not was:
        return False
    if new.rejected.issuperset(was):
        return True
    return len(given) == len(was) == 1 and _is_single_valued(before, given[0], was[0])


def _shared(first: tuple[str, ...], second: tuple[str, ...]) -> int:
    differences = (
        at for at, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1]
    )
    return next(differences, min(len(first), len(second)))


def _shape(word: str) -> str:
    return next((name for name, shape in _SHAPES.items() if shape.fullmatch(word)), "")


def _is_single_valued(before: tuple[str, ...], given: str, was: str) -> bool:
    """Whether the words before the one that differs leave room for only one value."""
    verbs = [at for at, word in enumerate(before) if _VERB.fullmatch(word)]
    if not verbs or _shape(given) != _shape(was):  # with no verb yet, it is another subject
        return False
    subject, verb, rest = before[: verbs[-1]], before[verbs[-1]], before[verbs[-1] + 1 :]
    if verb in ("is", "are") and subject and not rest and _ATTRIBUTES.fullmatch(subject[-1]):
        # "The default branch is protected" and "... is main" are both true.
        return not any(word.endswith(("ed", "ble", "ing", "ive")) for word in (given, was))
    if not _shape(given) or verb in ("was", "were"):
        return False
    # "uses Node 22" and "runs on port 81" name a value; "is slow for tenant 2" names a case.
    return (
        len(rest) <= 1
        or given[0] in "<>!"
        or bool(_LINKS.fullmatch(rest[-1]) or _ATTRIBUTES.fullmatch(rest[-1]))
    )
