"""What is known during a run, and which of it bears on a candidate."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import islice

from msgspec.structs import asdict

from journal.proposals.arrivals import GONE
from journal.proposals.queue import passes_gate
from journal.store.cache.items import Item
from journal.store.records import Finding, Status
from journal.text.comparing import prefixes


def comparable(finding: Finding, item: Finding) -> bool:
    """Projects do not share memories, but a technique may turn up in any of them."""
    if "skill" in (finding.kind, item.kind):
        return finding.kind == item.kind
    return None in (finding.project, item.project) or finding.project == item.project


def bears_on(finding: Finding, item: Item) -> bool:
    """A skill that the person has, or is offered, may also make a fact or a rule needless."""
    is_offered = item.kind == "skill" and item.status not in GONE and passes_gate(item)
    return comparable(finding, item) or (is_offered and item.project in (None, finding.project))


def last_said(finding: Finding) -> str:
    return max(evidence.time for evidence in finding.evidence)


class Known:
    def __init__(self, items: Iterable[Item]) -> None:
        self.items: dict[str, Item] = {}
        self.statuses: set[Status] = set()
        self._aliases: dict[str, str] = {}
        self._by_word: dict[str, list[str]] = defaultdict(list)
        for item in items:
            self._add(item)

    def get(self, id: str) -> Item | None:
        return self.items.get(self._aliases.get(id, id))

    def learn(self, finding: Finding) -> None:
        """Make a finding of this run known to the candidates that follow it."""
        if item := self.get(finding.id):
            item.evidence = [*item.evidence, *finding.evidence]
            if not finding.confirms and not item.decided:
                item.text, item.project = finding.text, finding.project
                item.revision = finding.revision
        else:
            status: Status = "active" if finding.kind == "fact" and not finding.held else "pending"
            self._add(Item(**asdict(finding), status=status, added=last_said(finding)))

    def _add(self, item: Item) -> None:
        self.items[item.id] = item
        self.statuses.add(item.status)
        self._aliases.update(dict.fromkeys(item.aliases, item.id))
        for word in _vocabulary(item):
            self._by_word[word].append(item.id)

    def related(
        self, finding: Finding, most: int, counts: Callable[[Finding, Item], bool] = comparable
    ) -> list[Item]:
        """The items that share the rarest words with a finding, the closest first."""
        scores: dict[str, int] = defaultdict(int)
        for holders in filter(None, map(self._by_word.get, _vocabulary(finding))):
            rarity = round(100 * math.log(1 + len(self.items) / len(holders)))
            for id in holders[-500:]:
                scores[id] += rarity
        ranked = (
            self.items[id] for id in sorted(sorted(scores), key=scores.__getitem__, reverse=True)
        )
        return list(islice((item for item in ranked if counts(finding, item)), most))


def _vocabulary(finding: Finding) -> set[str]:
    """Quotes count too: a rewording often comes with the same words from the person."""
    quotes = [evidence.quote for evidence in finding.evidence[-3:]]
    return prefixes(" ".join([finding.title, finding.text, *quotes]), 6)
