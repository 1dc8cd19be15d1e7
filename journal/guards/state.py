"""Each rule's guard, worked out from its drafts and the decisions on it.

Nothing here is stored, so a guard follows its rule through every change and every undo.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Literal

import msgspec

from journal.base.errors import JournalError
from journal.store.cache import decision_table, item_ids, views
from journal.store.cache.items import Item
from journal.store.journal import Journal
from journal.store.records import Decision, GuardDraft
from journal.text.names import short_id

Status = Literal["active", "pending", "skipped", "forgotten"]

# A rule worded as a description is filed as a fact: "Lock files are never edited by hand."
_CONVENTION = re.compile(
    r"(?i)\b(?:must|forbidden|banned|not allowed|(?:is|are) never (?:\w+ed|run)"
    r"|commit (?:message|subject)s?)\b|^no "
)


class Choice(msgspec.Struct):
    """The value of a decision on a guard. It holds no text, so a purge need not reach it."""

    status: Status
    draft: str  # a hash of the text that the person saw
    basis: str  # the rule's wording at the time


@dataclass(frozen=True)
class Guard:
    rule: Item
    draft: GuardDraft
    status: Status
    held: str = ""  # why it waits again
    conflicts: list[Decision] = field(default_factory=list)  # concurrent decisions that lost

    @property
    def id(self) -> str:
        return self.draft.id

    @property
    def text(self) -> str:
        return self.draft.text

    @property
    def title(self) -> str:
        return self.rule.title

    @property
    def project(self) -> str | None:
        return self.rule.project


def basis(rule: Item) -> str:
    return item_ids.wording(rule)


def _is_rule(item: Item) -> bool:
    is_convention = item.kind == "fact" and item.binding and _CONVENTION.search(item.text)
    return item.kind == "rule" or bool(is_convention)


def text_hash(text: str) -> str:
    return short_id("guard text", text)


class Guards:
    """One reading of the journal; make another after a change."""

    def __init__(self, journal: Journal) -> None:
        self._db = journal.db
        self._undone_runs = decision_table.values(self._db, "run")
        self._drafts: dict[str, list[GuardDraft]] = defaultdict(list)
        for _, draft in views.records(self._db, GuardDraft):
            self._drafts[draft.subject].append(draft)

    def drafts(self, rule: Item) -> list[GuardDraft]:
        """Oldest first. They may be stored under an id that the rule had before a merge."""
        ids = (id for id in (rule.id, *rule.aliases) if id in self._drafts)
        return self._drafts.get(next(ids, ""), [])

    def of(self, rule: Item) -> Guard | None:
        drafts = self.drafts(rule)
        if not drafts:
            return None
        decided = self._decided(rule, drafts)
        if decided and not decided.held:
            return decided
        suggested = (d for d in reversed(drafts) if d.origin == "model")
        draft = next((d for d in suggested if d.basis == basis(rule) and self._counts(d)), None)
        if decided and decided.status in ("skipped", "forgotten"):
            if not draft or draft.text in ("", decided.text):
                return replace(decided, held="")
        elif decided and (not draft or decided.draft.origin == "person"):
            return replace(decided, status="pending")
        held = decided.held if decided else ""
        return Guard(rule, draft, "pending", held) if draft and draft.text else None

    def all(self, *statuses: Status, project: str | None = None) -> list[Guard]:
        """Those of rules in force: one project's and the global ones, or everybody's."""
        rules = self._unignored(views.in_force_among(self._db, self._drafts))
        if project:
            wanted = None, views.scope(self._db).canonical(project)
            rules = [rule for rule in rules if rule.project in wanted]
        found = filter(None, map(self.of, rules))
        return [guard for guard in found if not statuses or guard.status in statuses]

    def titles(self) -> dict[str, str]:
        """By id, for every guard that there has been."""
        rules = ((drafts[0].id, views.item(self._db, id)) for id, drafts in self._drafts.items())
        return {id: rule.title for id, rule in rules if rule}

    def unexamined(self) -> list[Item]:
        """The rules whose wording no model has looked at, and that nobody has written one for."""

        def examined(rule: Item) -> bool:
            drafts = self.drafts(rule)
            decided = self._decided(rule, drafts) if drafts else None
            if decided and (not decided.held or decided.draft.origin == "person"):
                return True
            return any(d.basis == basis(rule) and d.origin == "model" for d in drafts)

        items = self._unignored(views.in_force(self._db))
        return [rule for rule in items if _is_rule(rule) and not examined(rule)]

    def find(self, id: str) -> Guard:
        subjects = [s for s, drafts in self._drafts.items() if any(d.id == id for d in drafts)]
        for rule in self._unignored(views.in_force_among(self._db, subjects)):
            if (guard := self.of(rule)) and guard.id == id:
                return guard
        raise JournalError(f"the guard {id} went with its rule or its run; see `journal log`")

    def _unignored(self, items: list[Item]) -> list[Item]:
        scope = views.scope(self._db)
        return [item for item in items if not scope.ignores(item.project)]

    def _counts(self, draft: GuardDraft) -> bool:
        return draft.run not in self._undone_runs

    def _decided(self, rule: Item, drafts: list[GuardDraft]) -> Guard | None:
        """As the standing decision left it; `held` if the rule has been reworded since."""
        last = [d for _, d in views.last_decisions(self._db, f"guard:{drafts[0].id}")]
        try:
            choice = msgspec.convert(last[0].value if last else None, Choice)
        except msgspec.ValidationError:
            return None
        draft = next((d for d in drafts if text_hash(d.text) == choice.draft), None)
        if not draft:
            return None
        held = "" if choice.basis == basis(rule) else "its rule has been reworded"
        lost = [decision for decision in last[1:] if decision.value != last[0].value]
        return Guard(rule, draft, choice.status, held, lost)
