"""What a passage was about and how it ended, in the words that were used."""

from collections.abc import Sequence

from journal.base.patterns import regex
from journal.base.strings import one_line
from journal.consolidate.offline.prose import LONGEST_GIST, as_sentence, gist, without_small_talk
from journal.consolidate.offline.topics import is_news, subject_words
from journal.recall.recent import OUTCOME
from journal.store.cache.views import Session
from journal.store.records import Turn
from journal.text import plans
from journal.text.counts import counted

_MOST_NAMED = 3  # commits, or files
_CLEAR_ASK = 4  # words that say what it is about
_COMMIT = regex(
    r"\bgit\b[^\n;&|]* commit\b[^\n;&|]*? (?:-[a-z]*m|--message)[ =]?"
    r"(?:\"?\$\(cat <<.*\n\s*(.+)|\"((?:\\.|[^\"\n])+)|'([^'\n]+))"
)
_WRAPPING_UP = regex(r"(?i)(?:then |now )?(?:comm?it?|push)\b")


def summary(turns: Sequence[Turn], earlier: Sequence[Turn], session: Session | None) -> str:
    planned, commits = _plans(turns), _commits(turns)
    prompts = [turn.text for turn in turns if turn.role == "user"]
    asked = [said for prompt in prompts if (said := gist(prompt, subject_words))]
    asked = [said for said in asked if not _WRAPPING_UP.match(said)] or ([] if planned else asked)
    parts = [("Plan", plan) for plan in planned]
    if earlier and not planned:
        parts += [("Continued", subject) for subject in _plans(earlier)[-1:] or _title(session)]
    elif not planned and not asked:
        parts += [("About", title) for title in _title(session)]
    parts += [("Asked", said) for said in asked[:1]]
    if len(later := max(asked[1:], key=len, default="")) > 30 and later != asked[0]:
        parts.append(("Then", later))
    is_clear = not earlier and asked and len(subject_words(asked[0])) >= _CLEAR_ASK
    if session and not (planned or commits or is_clear):
        parts.append(_whereabouts(session, turns))
    committed = ", ".join(f"“{subject}”" for subject in commits[:_MOST_NAMED])
    if turns and turns[-1].role == "failure":
        parts.append(("Committed", committed))
        parts.append(("Ended on a failure", one_line(turns[-1].text, LONGEST_GIST)))
    else:
        told = (committed and f"Committed {committed}.", _outcome(turns))
        parts.append((OUTCOME, " ".join(filter(None, told))))
    return " ".join(f"{label}: {_as_part(label, text)}" for label, text in parts if text)


def _as_part(label: str, text: str) -> str:
    """Names keep their case."""
    return f"{text}." if label in ("Files", "Branch") else as_sentence(text)


def _plans(turns: Sequence[Turn]) -> list[str]:
    approved = (t.text for t in turns if t.role == "assistant" and plans.is_approved(t.text))
    return list(dict.fromkeys(one_line(plans.subject(plan), LONGEST_GIST) for plan in approved))


def _title(session: Session | None) -> list[str]:
    """Unless the client only repeats the first prompt in it."""
    if not session or session.first_prompt.startswith(session.title[:30]):
        return []
    return [one_line(session.title, LONGEST_GIST)]


def _commits(turns: Sequence[Turn]) -> list[str]:
    """The subjects of those that were made."""
    subjects = (
        one_line(found[1] or found[2] or found[3], 100)
        for turn, following in zip(turns, [*turns[1:], None], strict=False)
        if turn.role == "command" and not (following and following.role == "failure")
        for found in _COMMIT.finditer(turn.text[:5000])
    )
    return list(dict.fromkeys(subject for subject in subjects if not subject.startswith("$")))


def _whereabouts(session: Session, turns: Sequence[Turn]) -> tuple[str, str]:
    if names := list(dict.fromkeys(path.rpartition("/")[2] for path in session.files)):
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        return "Files", one_line(", ".join(names[:_MOST_NAMED]), LONGEST_GIST) + more
    commands = sum(turn.role == "command" for turn in turns)
    if not commands or session.branch in ("", "main", "master", "HEAD"):
        return "Branch", ""
    return "Branch", f"{one_line(session.branch, 80)}, {counted(commands, 'command')}"


def _outcome(turns: Sequence[Turn]) -> str:
    """From the last answer with news. One to "commit this" is about hooks and stray files."""
    exchanges: list[list[str]] = [[]]
    wrapping_up = False
    for turn in turns:
        if turn.role == "user":
            exchanges.append([])
            wrapping_up = bool(_WRAPPING_UP.match(without_small_talk(turn.text.strip())))
        elif turn.role == "assistant" and not (wrapping_up or plans.is_approved(turn.text)):
            exchanges[-1].append(turn.text)
    short: list[str] = []
    for replies in reversed(exchanges):
        answer = next(filter(None, (gist(reply, is_news) for reply in reversed(replies))), "")
        if len(answer.split()) > 5:
            return answer
        short.append(answer)
    return max(reversed(short), key=len)
