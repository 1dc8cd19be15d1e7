"""Facts that the person asked to have remembered, and their standing instructions."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from journal.consolidate.candidates import Candidate
from journal.consolidate.offline import prose
from journal.proposals.corrections import corrects
from journal.proposals.directive import directs_assistant
from journal.proposals.grammar import is_imperative, is_statement
from journal.store.records import Turn
from journal.text import folded, words

_RECENT = 40  # statements that a new one is compared with


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source.replace("'", "['’]?"), re.IGNORECASE)


_CLAUSE_START = (
    r"(?:^|(?<=[,;:(—] )|(?<=[(—])|(?<= [-–] )|\b(?:and|but|also|so|btw|please|pls|oh|ok) )"
)
_FOR_LATER = (
    r"for (?:(?:the )?future(?: reference| sessions)?|next time|later|the record|your notes)"
)
_KEEP = (
    r"(?:remember|memori[sz]e|(?:keep|bear)(?: this| that| it)? in mind|(?:don't|do not"
    r"|never) forget"
    r"|(?:make a|take) note(?: of)?|(?:note|write|jot)(?: this| that| it) down"
    r"|(?:save|add|commit|store|put)(?: this| that| it)? (?:to|in) (?:your )?(?:memory|notes))"
)
_REQUEST = _pattern(
    rf"(?:{_CLAUSE_START}(?:(?:can|could|would|will) you (?:please )?(?=remember th|note|make|keep)"
    r"|(?:i (?:want|need)|i'd like) you to |you should |just |(?:one |some)?thing to |a thing to )?"
    rf"(?:{_KEEP}|note(?= that\b|:| for )|(?:worth|for) (?:remembering|noting)|"
    rf"(?:just )?so you know"
    rf"(?= {_FOR_LATER})|for the record|{_FOR_LATER}(?=[,:])|for the future(?=[,:]))"
    rf"|\bfor future reference)"
    rf"\b(?: (?:this|that|it)\b(?= ?[:,.!]| for |$| please))?(?: {_FOR_LATER})?(?:,? please)?"
    r"(?:[\s,:;–—-]+|[.!]*$)(?:that\b(?!\x27|’) ?)?"
)
_NOT_A_REQUEST = _pattern(
    r"(?:when(?! you\b)|how|what|where|why|who|whether|if(?! you\b)|about|the (?:time|day)"
    r"|(?:last|that) (?:time|week|month|year)|\w+ing (?:it|that|this)|\w+(?<!day) (?:we|you) "
    r"(?:had|saw|hit))\b"
)
_ASKED_POLITELY = _pattern(
    r"\b(?:can|could|would|will) you (?:please )?(?:remember that|note|make|keep)"
)
_HENCEFORTH = (
    r"(?:from now on|from here on(?: out)?|going forward|henceforth|in (?:the )?future(?! \w+s\b))"
)
_OPENING_HENCEFORTH = _pattern(rf"^{_HENCEFORTH}[\s,:]+(?:please )?")
_STANDING = _pattern(
    rf"\b(?P<henceforth>{_HENCEFORTH})\b"
    rf"|{_CLAUSE_START}(?P<order>(?:always|never(?: ever)?|(?:don't|do not) ever) (?!(?:mind"
    rf"|forget (?:which|what|how|where))\b)\S+"
    r"|(?:don't|do not) [^,;.]{1,80} (?:again|any ?more)\b"
    r"|(?:stop|quit) (?P<habit>\w{2,}ing)\b(?: \S+)?)"
    r"|\b(?:you (?:should|must|need to|have to|are to)|(?:want|need|like) you to|(?:remember"
    r"|sure) to"
    r"|make sure you) (?:always|never)\b|\bi (?:always|never|don't ever) want\b"
    rf"|{_CLAUSE_START}(?:whenever|(?:every|each|any) ?time) (?:you|i ask)\b(?P<occasion>.*)"
    r"|^(?:(?:new|standing|general|house|hard) )?rule(?: for [\w ]{1,30})?:|\bas a "
    r"(?:general )?rule\b"
)
# An instruction that is said to hold beyond the work at hand is a standing one.
_WIDE_SCOPE = _pattern(
    r"\b(?:(?:any|whatever|whichever) (?:project|repo|repository|codebase)|in general|as a habit"
    r"|(?:goes|applies|holds) (?:for|to) (?:all|any|every)\w*)\b"
)
_LIMITED = _pattern(
    r"\b(?:for now|right now|just now|today|tonight|for the (?:moment|time being)|at the moment"
    r"|this (?:time|once|session|morning|afternoon|evening|chat|conversation)|temporar(?:y|ily)"
    r"|(?:for|in|on|during) (?:the rest of )?this (?:one|task|pr|branch|change|fix|commit|ticket"
    r"|run"
    r"|file|function|method|test|case|spike|demo|refactor|migration|bug|experiment)|rest of "
    r"(?:the|this) \w+"
    r"|(?:while|until|till) (?:we|i)\b)"
)
# "Note that" often points at the work in hand.
_IN_PASSING = _pattern(
    r"\b(?:line \d+|(?:this|that|these|those) (?!repo|project|codebase)\w+|above|below|still"
    r"|currently|yet|(?:i|we|you) just"
    r"|(?:i|we|you)(?:'ve| have)? (?:already )?\w+ed|your)\b"
)
_UNSERIOUS = _pattern(
    r"\b(?:lol|lmao|jk|(?:ha){2,}|kidding|joking|what if|suppose|imagine|hypothetical(?:ly)?"
    r"|pretend"
    r"|maybe|perhaps|let's say|if (?:i|we) (?:were|said|told|had)|tempted|i wonder|not sure)\b"
    r"|\s/s\b|[😂🤣😜🙃😉😅]|[;:]-?[)P](?!\w)"
)
_REPORTED = _pattern(
    r"\b(?:says?|said|wrote|told|tells|thinks|claims|suggest\w+|according to|e\.g\.)"
)
_ALREADY_WRITTEN = _pattern(
    r"\b(?:(?:as|like) (?:\S+ ){1,3}(?:says|said|states)|as (?:written|documented|stated|per)"
    r"|(?:it's|that's|is) (?:already )?in (?:the )?(?:claude|agents)\.md)\b"
)
# "The limit is ten from now on" announces a value; "tests are written first" sets a practice.
_ANNOUNCEMENT = _pattern(r"^(?!.*\b(?:we|i|you)\b(?!'re)).*\b(?:is|are) (?!\w+(?:ed|en) |to |in )")
_TAKEN_BACK = _pattern(
    r"\b(?:(?:scratch|strike|forget|ignore|disregard|cancel|drop) (?:that|it|what i (?:just )?said"
    r"|my (?:last|earlier|previous)|the (?:\w+ ){0,3}(?:rule|thing))|take (?:that|it) back"
    r"|never ?mind|nvm|on second thoughts?|changed my mind|i was wrong|kidding|joking|jk"
    r"|(?:don't|do not|no need to) (?:remember|save)|actually,? no|no,? wait|wait,? no)\b"
)
_RELENTING = _pattern(r"\bactually\b.*\b(?:fine|ok(?:ay)?|can|go back|keep)\b")
_ONLY_NOW = _pattern(
    rf"^(?:i mean |that's |that is |this is )?(?:just|only) .{{0,20}}{_LIMITED.pattern}"
)
_POINTS_BACK = _pattern(r"(?:it|its|they|them|that|those|these|this(?= is| one)|he|she)\b")
_GOES_ON = _pattern(r"(?:it|they|that's|otherwise|because|the reason)\b")
_BREAK = re.compile(r"[,;:] (?:so |and |but )?| [-–] |\s?—\s?| so ")
_NEXT_TASK = _pattern(
    r"(?:[,;]| [-–—]| and) (?:(?:so |and )?(?:can|could) you|now|anyway|let's)\b.*"
)
_THIS_PROJECT = _pattern(
    r"\b(?:this|the|our) (?:repo|repository|project|codebase|service|app)\b|\bhere\b"
)
_EVERYWHERE = _pattern(
    r"\b(?:(?:all|any|every|other|across|whatever|whichever)(?: of)?(?: my| our| the)? "
    r"(?:projects?|repos?|repositor(?:y|ies)|codebases?)|everywhere|globally|in general|about me"
    r"|not (?:just|only) (?:here|this|in this))\b"
)
_PERSONAL = _pattern(r"(?:i|i'm|my)\b")
_CONVERSATION = _pattern(
    r"\b(?:answers?|answering|repl(?:y|ies)|explain\w*|explanations?|apologi\w+|summar\w+"
    r"|preambles?"
    r"|(?:call|ask|tell|show|give|address)(?:ing)? me|talk|tone|emojis?|spelling|saying)\b"
)
_RELATIVE_DATE = _pattern(
    r"\b(?:tomorrow|yesterday|(?:next|last|this|until) (?:week|month|year|\w+day))\b"
)
_WHEREABOUTS = _pattern(
    r"https?://|\b(?:lives?|is|are|kept|tracked|documented) (?:in|at|under) \S*[/#]"
)
_QUOTATION = re.compile(r"`[^`]*`|\"[^\"]*\"|“[^”]*”|(?<!\w)'[^']*'(?!\w)")


def find_statements(
    turns: Sequence[Turn], otherwise: Callable[[str], list[Candidate]] = lambda sentence: []
) -> list[Candidate]:
    """`otherwise` reads the sentences that hold nothing lasting."""
    kept: list[tuple[int, Candidate]] = []  # with the number of the message that it came from
    for number, turn in enumerate(turn for turn in turns if turn.role == "user"):
        said = prose.own_sentences(turn.text)
        for index, sentence in enumerate(said):
            _take_back(sentence, number, kept)
            for new in list(_read(said, index, turn.day)) or otherwise(sentence):
                kept[-_RECENT:] = [old for old in kept[-_RECENT:] if not _supersedes(new, old[1])]
                kept.append((number, new))
    return [candidate for _, candidate in kept]


def _supersedes(new: Candidate, old: Candidate) -> bool:
    return folded(new.text) == folded(old.text) or corrects(new.text, old.text)


def _take_back(sentence: str, number: int, kept: list[tuple[int, Candidate]]) -> None:
    """Drop what the sentence withdraws: what it names, or else what was said just before."""
    plain = _masked(sentence)
    outright = _TAKEN_BACK.search(plain) or _ONLY_NOW.search(plain)
    if not kept or not (outright or _RELENTING.search(plain)):
        return
    topic = {word[:5] for word in words(_TAKEN_BACK.sub("", sentence)) if len(word) > 3}
    shared = [len(topic & {word[:5] for word in words(old.text)}) for _, old in kept]
    if max(shared) >= (1 if outright else 2):
        del kept[len(shared) - 1 - shared[::-1].index(max(shared))]
    elif outright and number - kept[-1][0] <= 1:
        del kept[-1]


def _masked(sentence: str) -> str:
    """Of the same length, with quoted words blanked: a cue there is not the person's."""
    return _QUOTATION.sub(lambda quotation: "_" * len(quotation[0]), sentence)


def _read(said: list[str], index: int, day: str) -> Iterator[Candidate]:
    plain = _masked(said[index])
    is_question = plain.endswith("?") and not _ASKED_POLITELY.search(plain)
    request = _REQUEST.search(plain)
    if request and _NEXT_TASK.search(plain, request.end()):
        is_question = False
    if is_question or _UNSERIOUS.search(plain):
        return
    found = _requested(said, index, request) if request else None
    if found and (candidate := _candidate(*found, day=day)):
        yield candidate
    # "Remember that from now on the port is 81" is one finding, not two.
    if found and (found[0] == "rule" or re.search(_HENCEFORTH, plain, re.IGNORECASE)):
        return
    if (rule := _standing(said, index)) and (candidate := _candidate("rule", *rule, day=day)):
        yield candidate


Kind = Literal["fact", "rule"]


def _requested(
    said: list[str], index: int, request: re.Match[str]
) -> tuple[Kind, str, list[str]] | None:
    sentence = said[index]
    before, body = sentence[: request.start()], sentence[request.end() :]
    if _REPORTED.search(before) or _NOT_A_REQUEST.match(body):
        return None
    while again := _REQUEST.match(body):  # "for future reference, remember that ..."
        body = body[again.end() :]
    quotes = [sentence]
    if not body.strip(" .!?)"):  # the request points at its neighbour
        body = prose.without_small_talk(before)
        if len(body.split()) < 3:
            other = index + 1 if sentence.endswith(":") or not index else index - 1
            if other == len(said) or said[other].endswith("?"):
                return None
            index, body = other, prose.without_small_talk(said[other])
            quotes.insert(0, said[other])
    elif _POINTS_BACK.match(body) and len(prose.without_small_talk(before).split()) > 2:
        body = f"{prose.without_small_talk(before).rstrip(' ,;:–—-')}; {body}"
    body = _NEXT_TASK.sub("", body).rstrip("?")
    if body.count(")") > body.count("("):
        body = body.rpartition(")")[0]
    if body.lower().startswith("to "):  # a reminder is for now, unless it says otherwise
        lasting = re.search(rf"\b(?:always|never|whenever|every|{_FOR_LATER})\b", sentence, re.I)
        return ("rule", body[3:], quotes) if lasting and not _LIMITED.search(sentence) else None
    if _LIMITED.search(body) or len(body.split()) < 2:
        return None
    if re.search(r"(?i)\bnote(?: that|:) $", request[0]) and _IN_PASSING.search(body):
        return ("rule", body, quotes) if _STANDING.match(body) and is_imperative(body) else None
    body = _OPENING_HENCEFORTH.sub("", body)
    if directs_assistant(body):
        if not (statement := _leading_statement(body)):
            return "rule", body, quotes
        body = statement
    elif index + 1 < len(said) and _continues(following := said[index + 1]):
        body, quotes = (
            f"{prose.as_sentence(body)} {prose.as_sentence(following)}",
            [*quotes, following],
        )
    if _POINTS_BACK.match(body):
        if not index or not _is_plain_statement(said[index - 1]):
            return None
        subject = prose.as_sentence(prose.without_small_talk(said[index - 1]))
        body, quotes = f"{subject} {prose.as_sentence(body)}", [*quotes, said[index - 1]]
    return "fact", body, quotes


def _leading_statement(body: str) -> str:
    """The fact in "staging is shared, so don't restart it"."""
    heads = (body[: found.start()] for found in reversed(list(_BREAK.finditer(body))))
    conditional = re.match(r"(?i)(?:when|whenever|if|before|after|unless)\b", body)
    return "" if conditional else next((head for head in heads if _is_plain_statement(head)), "")


def _is_plain_statement(text: str) -> bool:
    has_subject = is_statement(text) or bool(re.match(r"(?i)(?:i|we|it|they)\b", text))
    return has_subject and not text.endswith("?") and not directs_assistant(text)


def _continues(sentence: str) -> bool:
    return (
        bool(_GOES_ON.match(sentence))
        and _is_plain_statement(sentence)
        and not (_LIMITED.search(sentence) or "[REDACTED" in sentence)
    )


def _standing(said: list[str], index: int) -> tuple[str, list[str]] | None:
    sentence = said[index]
    plain = _masked(sentence)
    cue = next((cue for cue in _STANDING.finditer(plain) if _is_instruction(cue)), None)
    if not cue:
        return _widened(said, index)
    if _LIMITED.search(plain) or _REPORTED.search(plain, 0, cue.start()):
        return None
    if _ALREADY_WRITTEN.search(plain):
        return None
    text = prose.without_small_talk(sentence)
    lead = plain[: cue.start()].rstrip()
    if lead and is_imperative(lead) and re.search(r"[,;]$", lead) and not cue["henceforth"]:
        # "fix the test, and never mock the clock": the task is no part of the rule.
        rest = prose.without_small_talk(sentence[cue.start() :])
        text = text if re.search(r"\b(?:it|that|them|this)\b", rest) else rest
    if request := _REQUEST.match(text):
        text = text[request.end() :]
    text = _OPENING_HENCEFORTH.sub("", _NEXT_TASK.sub("", text))
    if not re.search(r"(?i)\b(?:do(?:ing)?|use|using) (?:that|this|it)\b", text):
        return text, [sentence]
    if len(text.split()) > 8:
        return text, [sentence]
    if not index:  # "never do that again" means nothing by itself
        return None
    subject = prose.as_sentence(prose.without_small_talk(said[index - 1]))
    return f"{subject} {prose.as_sentence(text)}", [sentence, said[index - 1]]


def _widened(said: list[str], index: int) -> tuple[str, list[str]] | None:
    """An order with a wide scope, which may follow it as an afterthought."""
    scope = _WIDE_SCOPE.search(_masked(prose.without_small_talk(said[index])))
    if not scope:
        return None
    quotes = [said[index]]
    text = prose.without_small_talk(said[index])
    if index and not scope.start() and not directs_assistant(text):
        quotes.insert(0, said[index - 1])
        text = f"{prose.without_small_talk(said[index - 1]).rstrip('.!')} ({scope[0].lower()})"
    plain = _masked(text)
    if "?" in plain or any(cue.search(plain) for cue in (_LIMITED, _REPORTED, _UNSERIOUS)):
        return None
    return (text, quotes) if directs_assistant(text) and not _POINTS_BACK.match(text) else None


def _is_instruction(cue: re.Match[str]) -> bool:
    if cue["habit"]:  # "stop running the server" is a task
        return cue["habit"].lower() not in ("running", "working", "looking", "trying", "waiting")
    if cue["order"]:
        # In "it starts and never exits" or "the jobs queue and never finish", it has a subject.
        lead = prose.without_small_talk(cue.string[: cue.start()])
        joined = cue[0].lower().startswith(("and ", "but ")) and re.search(r"\w $", lead)
        return is_imperative(cue["order"]) and not (joined and not is_imperative(lead))
    if cue["occasion"] is not None:
        return directs_assistant(f"when we {cue['occasion']}")
    rest = cue.string.replace(cue[0], "").strip(" ,")
    is_plan = (cue["henceforth"] or "").lower().startswith(("in ", "going"))
    if is_plan or (cue["henceforth"] and _ANNOUNCEMENT.search(rest)):
        return directs_assistant(rest)
    return True


def _candidate(kind: Kind, body: str, quotes: list[str], *, day: str) -> Candidate | None:
    if "[REDACTED" in body or len(words(body)) < 2:
        return None
    context = " ".join(quotes)
    personal = _PERSONAL.match(body) if kind == "fact" else _CONVERSATION.search(body)
    about_person = _EVERYWHERE.search(context) or (personal and not _THIS_PROJECT.search(context))
    text = prose.as_sentence(prose.in_third_person(body))
    return Candidate(
        kind=kind,
        about="person" if about_person else "project",
        title=prose.headline(text),
        text=f"{text} (Said on {day}.)" if _RELATIVE_DATE.search(text) else text,
        quotes=quotes,
        reference=kind == "fact" and bool(_WHEREABOUTS.search(text)),
    )
