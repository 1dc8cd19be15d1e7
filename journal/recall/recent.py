"""The lines about a project's last few sessions that a new session starts with."""

import json
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from journal.base import clock
from journal.base.patterns import regex
from journal.base.strings import one_line
from journal.memory.visible import Visible
from journal.projects import Checkout
from journal.store.cache import queries
from journal.text.sentences import sentences

DAYS = 7
TEXT_LIMIT = 140
START_LINES = 3
FILES_NAMED = 3
OUTCOME = "Outcome"  # labels the last part of a summary that no model wrote
SHORT_PROSE = 80  # leaves room for the files
# Most titles are imperatives. These verbs name one piece of work, and never a standing rule.
_TASK = regex(
    "^(?:fix|debug|diagnose|investigate|implement|refactor|migrate|upgrade|rename|set up) ", re.I
)
_PROMISE = regex(r"\b(?:['’]ll|will|won['’]t|noted|remember\w*|saved)\b", re.I)


def name_files(files: Sequence[str]) -> str:
    named = ", ".join(one_line("/".join(name.split("/")[-2:]), 50) for name in files[:FILES_NAMED])
    more = " and more" if len(files) > FILES_NAMED else ""
    return named and f"touched {named}{more}"


class Recent(NamedTuple):
    """Changes only when a session's line would, so that most turns render nothing again."""

    id: str
    session: str
    origin: str  # the day, agent, device and branch
    title: str
    did: str  # from its summary, once a run has read it
    touched: str


def recent(visible: Visible, checkout: Checkout | None) -> list[Recent]:
    """Its project's last few sessions of the past days: one indexed query for each name."""
    db, project = visible.journal.db, visible.scope.project_at(checkout)
    since = clock.stamp(clock.midnight(1 - DAYS))
    identities = visible.scope.identities(project) if project else []
    rows = [
        row for name in identities for row in queries.newest_sessions(db, name, since, START_LINES)
    ]
    rows.sort(key=lambda row: (row["ended_at"], row["id"]), reverse=True)
    found = []
    for row in rows[:START_LINES]:
        origin = f"{clock.local_day(row['ended_at'])}: {row['agent']} on {row['device']}"
        if row["branch"]:
            origin += f", branch {one_line(row['branch'], 50)}"
        # An untitled session is named after its first prompt by some clients.
        title = "" if row["first_prompt"].startswith(row["title"][:30]) else row["title"]
        touched = name_files(json.loads(row["files"]))
        did = _what_it_did(*queries.last_summary(db, row["session"]))
        found.append(Recent(row["id"], row["session"], origin, title, did, touched))
    return found


def _what_it_did(origin: str, summary: str) -> str:
    """Without a model a summary quotes the prompts, so only its outcome is of use here."""
    if origin == "model":
        return next(iter(sentences(summary)), "")
    _, label, outcome = summary.rpartition(f"{OUTCOME}: ")
    return outcome if label and len(outcome.split()) > 3 and not _PROMISE.search(outcome) else ""


def start_lines(
    sessions: Sequence[Recent], visible: Visible, directs: Callable[[str], bool]
) -> list[str]:
    """For a session's start, which is read unasked: what each did, and no prompt.

    The prose is the start of its summary, or else its title. Either is left out if it `directs`
    the assistant, or if anything that its session said is not in force.
    """
    lines = []
    for each in sessions:
        wordings = () if visible.withholds_from(each.session) else (each.did, each.title)
        safe = (visible.scrub(text, []) for text in wordings if not directs(_TASK.sub("", text)))
        prose = one_line(next(filter(None, safe), ""), TEXT_LIMIT)
        touched = each.touched if len(prose) <= SHORT_PROSE else ""
        facts = filter(None, (each.origin, prose and f"“{prose}”", touched))
        lines.append(f"{', '.join(facts)} (`journal show {each.id}`)")
    return lines
