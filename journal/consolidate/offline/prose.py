"""Pick out a speaker's own sentences, and reword them so that they stand alone."""

import re
from collections.abc import Callable
from functools import lru_cache

from journal.base.patterns import regex
from journal.base.strings import one_line
from journal.text.grammar import is_verb
from journal.text.sentences import sentences, unpasted

LONGEST_GIST = 220
_LONGEST_SENTENCE = 600
_FENCED = regex(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
_QUOTED_LINE = regex(r"^(?: {0,3}(?:>|#|//|\$ |\||\[\w|@@)| {4}|\t).*", re.MULTILINE)
# "Sam wrote:" or "here is the ticket:" hands the rest of the message to someone else.
_HANDOVER = regex(
    r"\b(?:says?|said|wrote|writes|reads|sent|pasted?|pasting|forwarded|copied|e-?mail|message"
    r"|ticket|issue|readme|docs?|logs?|output|comment|thread|post|article|review|prompt|page|error"
    r"|from)\b(?! now on)[^\n:.]{0,50}:[ \t]*\n.*"
    r"|\b(?:says|said|wrote|writes|reads): [^\n]*",
    re.DOTALL | re.IGNORECASE,
)
_LAYOUT = regex(r"^(?:#{1,4} \w|-{3,}$|(?:[-*] |\d+\. )?\*\*\w)", re.MULTILINE)
_LONG_QUOTATION = regex(r"[\"“][^\"“”]{0,2000}[\"”]")
_LIST_MARK = regex(r"^(?:[-*•]|\d{1,2}[.)])\s+")
_SMALL_TALK = regex(
    r"(?:(?:ok(?:ay)?|oh|ah|also|and|but|so|btw|fyi|hey|hi|hello|well|yes|yeah|yep|right|great|good"
    r"|nice|cool|perfect|thanks|thank you|ugh|hmm+|please|pls|just|actually|wait(?=[,.!])|anyway"
    r"|by the way|one more thing|no(?=[,.!]))(?:[\s,.:;!–—-]+|$))*",
    re.IGNORECASE,
)
_FIRST_PERSON = regex(
    r"\bi(?:['’](m|ve|d|ll)\b| ((?:(?:\w+ly|always|never|often|also|still|just|now) )*)([\w'’]+))"
    r"|\b(?:im|my|me|myself|mine)\b",
    re.IGNORECASE,
)
_THIRD_PERSON = {
    "m": "is",
    "ve": "has",
    "d": "would",
    "ll": "will",
    "am": "is",
    "have": "has",
    "don't": "doesn't",
    "dont": "doesn't",
    "haven't": "hasn't",
    "im": "the user is",
    "my": "the user's",
    "mine": "the user's",
    "me": "the user",
    "myself": "themselves",
}
_UNCHANGED = regex(
    r"\w*[^e]ed|\w+n't|can|cannot|could|will|would|should|must|may|might|was|had|did|got|went|left"
    r"|made|wrote|took|built|bought|ran|lost|broke|came|grew|kept|said|told|found|sold|spent|began"
)


def own_sentences(text: str) -> list[str]:
    """Verbatim, and without what was pasted, fenced or quoted."""
    return list(_own_sentences(text))


@lru_cache(maxsize=256)  # each prompt is read for its statements, its job and the summary
def _own_sentences(text: str) -> tuple[str, ...]:
    text = _QUOTED_LINE.sub("", _FENCED.sub("\n", unpasted(text)))
    text = _HANDOVER.sub("\n", text) if ":" in text else text
    # A quotation of several sentences would come apart below and pass for the speaker's.
    text = _LONG_QUOTATION.sub(lambda q: "\n" if len(sentences(q[0])) > 1 else q[0], text)
    found = (_LIST_MARK.sub("", sentence) for sentence in sentences(text))
    return tuple(sentence for sentence in found if len(sentence) <= _LONGEST_SENTENCE)


def is_document(text: str) -> bool:
    """Long, and laid out with headings or rules, as nobody types in passing."""
    own = _FENCED.sub("\n", unpasted(text))
    return len(own) > _LONGEST_SENTENCE and bool(_LAYOUT.search(own))


def without_small_talk(sentence: str) -> str:
    opening = _SMALL_TALK.match(sentence)
    return sentence[opening.end() if opening else 0 :]


def as_sentence(text: str) -> str:
    text = one_line(text).rstrip(" ,;:–—-!")
    if text.partition(" ")[0].rstrip(",").replace("'", "").isalpha() and text[:2].islower():
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?", "…")) else text + "."


def in_third_person(text: str) -> str:
    """An assistant that reads "I am colour-blind" could take it to be about itself."""
    text = re.sub(r"(?i)\bi(ve|d(?= (?:much|rather|like|prefer)))\b", r"i'\1", text)
    pieces = re.split(r"(`[^`]*`|\"[^\"]*\"|\S*[/_@-]\S*(?<!\bi))", text.replace("’", "'"))
    pieces[::2] = [_FIRST_PERSON.sub(_reworded, piece) for piece in pieces[::2]]
    reworded = "".join(pieces)
    if not re.match(r"i[ ']", text, re.IGNORECASE):
        return reworded
    return re.sub(r"(?<= and )[a-z']+", _second_verb, reworded)


def _reworded(match: re.Match[str]) -> str:
    contraction, adverbs, verb = match.groups()
    if contraction:
        return f"the user {_THIRD_PERSON[contraction.lower()]}"
    return f"the user {adverbs}{_conjugated(verb)}" if verb else _THIRD_PERSON[match[0].lower()]


def _second_verb(match: re.Match[str]) -> str:
    word = match[0]
    return _conjugated(word) if is_verb(word) or word in ("am", "have", "don't", "live") else word


def _conjugated(verb: str) -> str:
    verb = verb.lower()
    if verb in _THIRD_PERSON or _UNCHANGED.fullmatch(verb):
        return _THIRD_PERSON.get(verb, verb)
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "x", "o")) else "s")


def headline(text: str, most_words: int = 10) -> str:
    first_clause = re.split(r"[;:.] | [-–] |—| \(| because |, so ", text)[0]
    if len((phrase := first_clause.partition(", ")[0]).split()) > 3 and not re.match(
        r"(?i)(?:when|if|before|after|in|for|every)", phrase
    ):
        first_clause = phrase
    said = first_clause.split()
    shown = " ".join(said[:most_words]).rstrip(".,?!")
    return f"{shown}…" if len(said) > most_words else shown


def gist(text: str, counts: Callable[[str], object] = bool) -> str:
    """The opening of a message, up to where it has said something. May be empty."""
    taken: list[str] = []
    for sentence in filter(counts, own_sentences(text[:5000])):
        if len(taken) >= 8:
            break
        taken += without_small_talk(sentence).replace("**", "").split()
        if taken and taken[-1][-1].isalnum():
            taken[-1] += "."
    return one_line(" ".join(taken), LONGEST_GIST) if len(taken) > 1 else ""
