"""What a model is spared of what is long: commentary, looking around, logs and instructions."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from journal.base.patterns import regex
from journal.base.strings import both_ends
from journal.store.records import Turn
from journal.text import plans
from journal.text.sentences import sentences
from journal.text.terms import meaningful

WHOLE_CHARACTERS = 4_000  # up to here, a session or a prompt is shown as it is
REPLY_CHARACTERS, COMMAND_CHARACTERS, LOOK_CHARACTERS = 2_000, 500, 120
FILE_CHARACTERS = 12_000  # of an instruction file
LOG_ENDS = 4  # lines
GAP = "[…]"

_ANNOUNCEMENT = regex(r"#|(?:(?:now|next|first),? )?(?:let me|let's|i['’]ll)\b|now ", re.I)
_QUOTED = regex(r"""'[^']*'|"[^"]*"|\d?>&\d|\d?> ?/dev/null""")
_NEXT_COMMAND = regex(r"[;&|\n]+")
_LOOK = regex(
    r"(?:cat|cd|echo|find|grep|head|ls|nl|printf|pwd|rg|sed -n|sort|tail|tree|true|wc"
    r"|git (?:diff|log|show|status|rev-parse|merge-base|ls-files))(?: (?!.*(?:>|-exec|-delete)).*)?"
)
_SAVE = regex(r"git (?:add|commit|push)\b.*")
_LOG_LINE = regex(r'\s*(?:\[[^\]]{2,}\]|at \S|File ")|.*(?:\d:\d\d:\d\d|\.\w+:\d+)')
_WORTH_READING = regex(
    r"(?i:error|exception|fail|fatal|denied|pasted_content)|(?: [A-Za-z',]+){6}|[^\W\x00-\x7f]"
)


def abridged(turns: Sequence[Turn]) -> list[Turn]:
    """The same turns, with less text or none. Failures and the person's sentences all stay."""
    if sum(len(turn.text) for turn in turns) <= WHOLE_CHARACTERS:
        return list(turns)
    roles = ["user", *(turn.role for turn in turns), "user"]
    shown, was_looking = [], False
    for turn, before, after in zip(turns, roles, roles[2:], strict=False):
        text = turn.text
        if turn.role == "user":
            text = _without_logs(text)
        elif turn.role == "assistant" and not plans.is_approved(text):
            is_aside = before != "failure" and after != "user" and _only_announces(text)
            text = "" if is_aside else both_ends(text, REPLY_CHARACTERS)
        elif turn.role == "command" and after != "failure" and _only_looks(text):
            text = "" if was_looking else both_ends(text, LOOK_CHARACTERS)
        elif turn.role == "command":
            text = both_ends(text, COMMAND_CHARACTERS)
        if text:
            was_looking = turn.role == "command" and _only_looks(turn.text)
        shown.append(replace(turn, text=text))
    return shown


def is_routine(command: str) -> bool:
    """Whether it only looks around, or commits."""
    return all(_LOOK.fullmatch(step) or _SAVE.fullmatch(step) for step in _steps(command))


def _only_looks(command: str) -> bool:
    return all(map(_LOOK.fullmatch, _steps(command)))


def _steps(command: str) -> Iterator[str]:
    return filter(None, map(str.strip, _NEXT_COMMAND.split(_QUOTED.sub("", command))))


def _only_announces(reply: str) -> bool:
    return len(reply) < 300 and all(map(_ANNOUNCEMENT.match, sentences(reply)))


def _without_logs(prompt: str) -> str:
    """Of a stretch of log or stack trace, its ends, and once each line that says something."""
    if len(prompt) <= WHOLE_CHARACTERS:
        return prompt
    kept, seen = [], set()
    for is_log, group in groupby(prompt.split("\n"), lambda line: bool(_LOG_LINE.match(line))):
        lines = list(group)
        for number, line in enumerate(lines):
            is_inner = is_log and LOG_ENDS <= number < len(lines) - LOG_ENDS
            if not is_inner or (line not in seen and _WORTH_READING.search(line)):
                kept.append(line)
            elif kept[-1] != GAP:
                kept.append(GAP)
            if "pasted_content" not in line:
                seen.add(line)
    return "\n".join(kept)


def excerpt(text: str, turns: Sequence[Turn]) -> str:
    """An instruction file's start, and the lines nearest to what failed or what the person said."""
    if len(text) <= FILE_CHARACTERS:
        return text
    start = text[: FILE_CHARACTERS // 2].rpartition("\n")[0] or text[: FILE_CHARACTERS // 2]
    lines = text[len(start) :].split("\n")
    held = [meaningful(line) for line in lines]
    lines_with = Counter(word for words in held for word in words)
    weights = _weights(turns)
    scores = [sum(weights[word] / lines_with[word] for word in sorted(words)) for words in held]
    kept, room = set(), FILE_CHARACTERS - len(start)
    for number in sorted(range(len(lines)), key=lambda n: -scores[n]):
        if (size := len(lines[number]) + len(GAP) + 2) <= room:
            kept.add(number)
            room -= size
    shown = [start]
    for number in sorted(kept):
        shown += [lines[number]] if number == 0 or number - 1 in kept else [GAP, lines[number]]
    return "\n".join(shown)


def _weights(turns: Sequence[Turn]) -> Counter[str]:
    weights = Counter(meaningful(" ".join(turn.text for turn in turns if turn.role == "user")))
    for number, turn in enumerate(turns):
        if turn.role == "failure":
            command = turns[max(number - 1, 0)].text
            weights |= Counter(dict.fromkeys(meaningful(f"{command} {turn.text}"), 5))
    return weights
