"""The words that say what a sentence is about."""

import re
from functools import lru_cache

from journal.base.patterns import regex
from journal.consolidate.offline import prose
from journal.text.sentences import NEGATION
from journal.text.terms import stem

_stem = lru_cache(maxsize=32_768)(stem)


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


_FILLER = _stems(
    "a an the this that these those it its them my our your me us we i you to of for in on at with"
    " and or then also too as well so now please pls just can could would will should do does did"
    " is are was be there any some all ok okay yes yeah yep sure great good thanks thank let s"
)
# A request in these words alone steers the conversation, and means something else each time.
_STEERING = _stems(
    "continue proceed go going ahead carry keep try again retry resume next step stop wait done"
    " finish start implement apply make fix solve plan proposed change changes error issue bug"
    " problem work working look looks sound fine right what why how which where when who happen"
    " happened status mean think explain more one first second both option left off from up out"
    " undo revert back about else still not no t don doing have has got get hello hi hey help see"
    " check same thing tell show say use way here sense ready task last previous rest"
)
# Asking for these, or reporting them, ends most sessions whatever they were about.
_CHORES = _stems(
    "commit commits committed push pushed save git stage staged pr pull request open create created"
    " raise merge branch remote origin main master everything recent message when re"
    " update current latest mainline rebase"
)
_REPORTING = _stems(
    "test tests pass passed passes passing green lint linting typecheck type types clean pre hook"
    " hooks checks ran run success successful successfully succeeded complete completed implemented"
    " made summary file files changed fixed need needed information let write been were through"
    " went both two three zero failures errors place verified compile build updated simple ve ll"
    " remaining remain other modified unrelated unstaged untracked uncommitted existing only"
)
_PREAMBLE = regex(r"(?i)(?:here['’]s|here (?:is|are)|(?:now )?let me|now i have)\b")
_INCIDENTAL = regex(r"\.\w{1,4}\b|#?\b\d+\b")  # a file's ending, or a ticket's number


@lru_cache(maxsize=4096)
def words_of(sentence: str) -> frozenset[str]:
    text = _INCIDENTAL.sub(" ", prose.without_small_talk(sentence).lower())
    words = frozenset(map(_stem, re.findall(r"\w+", text))) - _FILLER
    return words | {"not"} if NEGATION.search(sentence) else words


def subject_words(sentence: str) -> frozenset[str]:
    """None in "go on", or in "commit this and push"."""
    return words_of(sentence) - _STEERING - _CHORES


def is_news(sentence: str) -> bool:
    """Whether the assistant's sentence says more than that it is done and the checks pass."""
    plain = re.sub(r"\b(?=[a-f]*\d)[0-9a-f]{7,40}\b", "", sentence)
    told = frozenset() if _PREAMBLE.match(sentence) else subject_words(plain) - _REPORTING
    return len(told) >= 2 or bool(told and told == subject_words(plain))
