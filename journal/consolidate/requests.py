"""An explicit "remember that ..." takes effect when its turn is captured, on any back end.

Its result names no `sources`. So the turn stays unread, and once a run has read it, that reading
counts in this one's place: nothing is doubled, and a model still has its say.

A worker asks after every turn, and few hold a request, so what reads one is imported late.
"""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from journal.base.patterns import regex
from journal.consolidate import passages
from journal.consolidate.passages import Passage
from journal.store import command, decisions
from journal.store.cache import database, decision_table, queries, views
from journal.store.journal import Journal
from journal.store.records import READ_OFFLINE, Finding, Result
from journal.text.names import short_id

if TYPE_CHECKING:
    from journal.consolidate.reconcile import Sighting

# Whatever `may_request` finds has one of these, which compile in a twentieth of the time.
_HINT = regex(
    r"re?m+[ea]?m?be?r|memor|in mind|forget|not(?:e|ing)|knowing"
    r"|(?:write|jot) .{0,40}down"
    r"|for .{0,40}(?:later|next time|the record|future|session|conversation|chat)",
    re.IGNORECASE,
)
_CLEARED, _MOST_CLEARED = "prompts without a request", 500


def honour(journal: Journal, names: Iterable[str]) -> bool:
    """In these sessions' unread turns. Returns whether anything changed."""
    asking = {name for name in names if _may_ask(journal, name)}
    if not asking:
        return False
    before = journal.commit
    with command.automatic():
        for session in passages.unread_sessions(journal, READ_OFFLINE, among=asking):
            for passage in passages.of(journal, session, READ_OFFLINE):
                _honour(journal, passage)
    return journal.commit != before


def _may_ask(journal: Journal, session: str) -> bool:
    """A prompt stays unread for many turns, so one whose hint came to nothing is noted."""
    prompts = filter(_HINT.search, queries.unread_prompts(journal.db, session))
    cleared = (database.get(journal.db, _CLEARED) or "").split()
    hinted = {id: text for text in prompts if (id := short_id(text)) not in cleared}
    if not hinted:
        return False
    from journal.consolidate.offline.remembering import may_request

    if any(map(may_request, hinted.values())):
        return True
    database.put(journal.db, _CLEARED, " ".join([*cleared, *hinted][-_MOST_CLEARED:]))
    return False


def _honour(journal: Journal, passage: Passage) -> None:
    wanted = {
        short_id("request", f.evidence[0].turn, f.id): f for f in _requested(journal, passage)
    }
    turns = {turn.id for turn in passage.turns}
    stored = {
        result.run
        for _, result in views.records(journal.db, Result, session=passage.session.session)
        if not result.sources and any(e.turn in turns for f in result.findings for e in f.evidence)
    }
    # A later turn may say "scratch that", or give another value.
    if taken_back := stored - wanted.keys() - decision_table.values(journal.db, "run").keys():
        journal.add(decisions.about(journal, "run", run, "undone", "forget") for run in taken_back)
    if wanted.keys() - stored:
        from journal.consolidate import reconcile
        from journal.consolidate.known import Known

        new = {run: reconcile.Sighting(f) for run, f in wanted.items() if run not in stored}
        scope = views.scope(journal.db)
        known = Known(item for item in views.items(journal.db) if not scope.ignores(item.project))
        reconcile.settle(list(new.values()), known)
        outcomes = {run: sighting for run, sighting in new.items() if sighting.outcome}
        journal.add(_result(journal, passage, run, each) for run, each in outcomes.items())


def _requested(journal: Journal, passage: Passage) -> Iterator[Finding]:
    from journal.consolidate.offline.remembering import may_request
    from journal.consolidate.offline.statements import find_statements

    found = find_statements(passage.turns, earlier=passage.earlier)
    if not (asked := [each for each in found if any(map(may_request, each.quotes))]):
        return
    from journal.consolidate import extract
    from journal.consolidate.check import Checker

    instructions = extract.instruction_files(journal, passage.session.project)
    checker = Checker(passage, instructions, "offline")
    yield from filter(None, map(checker.finding, asked))


def _result(journal: Journal, passage: Passage, run: str, sighting: "Sighting") -> Result:
    return replace(
        passage.blank_result("offline", run, "offline", journal.device),
        findings=[sighting.outcome] if sighting.outcome else [],
        borrows=sighting.borrows,
    )
