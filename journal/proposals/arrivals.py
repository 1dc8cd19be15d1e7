"""Memory files that another tool wrote: what one says, and whether the journal has it already."""

import re
from collections import Counter
from collections.abc import Container, Iterable

from journal.agents.fields import mapping, string
from journal.base.errors import JournalError
from journal.base.files import Json
from journal.proposals.directive import directs_assistant
from journal.proposals.wording import clean, title_of
from journal.store.cache import item_ids
from journal.store.cache.items import Item, identified, item_id
from journal.store.records import Finding, Origin
from journal.text.comparing import repeats, retells
from journal.text.names import short_id
from journal.text.redact import redact

GONE = ("skipped", "forgotten", "replaced")

_LABEL = re.compile(r"(?:\s*\n[ \t]*[*_]{0,2}| +\*\*)(why|how to apply)[*_]*:[*_]*\s*", re.I)


def field(fields: Json, name: str) -> str:
    """From the frontmatter, or from under its `metadata`."""
    return (string(fields.get(name)) or string(mapping(fields.get("metadata")).get(name))).strip()


def memory(
    text: str,
    title: str,
    type: str,
    project: str | None,
    origin: Origin,
    secrets: Counter[str] | None = None,
) -> Finding:
    """A fact or a rule, by the fact-or-rule check. Raises JournalError if empty or too long."""
    if not text.strip():
        raise JournalError("it holds no text")
    said, *rest = _LABEL.split(clean(redact(text, secrets)))
    is_rule = type == "feedback" or directs_assistant(said)
    for label, extra in zip(rest[::2], rest[1::2], strict=True):
        # Advice is welcome on a rule, which is reviewed; a fact must not smuggle any in.
        if is_rule or not directs_assistant(extra):
            said += f"\n\n{label.capitalize()}: {extra}"
    title = redact(title, secrets)
    project = None if type == "user" else project
    return Finding(
        id=item_id("rule" if is_rule else "fact", project, said),
        kind="rule" if is_rule else "fact",
        origin=origin,
        project=project,
        title=title_of(said, "" if not is_rule and directs_assistant(title) else title),
        text=said,
        reference=type == "reference" and not is_rule,
    )


def wording(finding: Finding) -> str:
    """The same for the same text, whatever the project."""
    return short_id(_kind(finding), item_ids.wording(finding))


def wordings(finding: Finding) -> tuple[str, str]:
    """The first release noted a wording as an id with no project."""
    return wording(finding), item_id(_kind(finding), None, f"{finding.old} {finding.text}")


def is_among(finding: Finding, noted: Container[str]) -> bool:
    return any(each in noted for each in wordings(finding))


def _kind(finding: Finding) -> str:
    return "fact" if finding.kind == "rule" else finding.kind


def told_twice(finding: Finding, item: Item) -> bool:
    """Whether an agent's note and a reading of the session that wrote it say the same."""
    turns = {bool(e.turn) for e in finding.evidence}
    return (
        (finding.kind, item.kind) in (("fact", "fact"), ("rule", "rule"))
        and item.project in (None, finding.project or item.project)
        and any(
            theirs.session == ours.session != "" and bool(theirs.turn) not in turns
            for ours in finding.evidence
            for theirs in item.evidence
        )
        and retells(finding.text, item.text)
    )


class Arrivals:
    """The items that a new memory may turn out to be."""

    def __init__(self, items: Iterable[Item]) -> None:
        self.items = list(items)
        self._gone = [item for item in self.items if item.status in GONE]
        self._worded = {(item.project, wording(item)): item for item in self.items}
        self.by_id = {id: item for item in self.items for id in (item.id, *item.aliases)}
        self._arrived: dict[str, str] = {}

    def identify(self, finding: Finding) -> None:
        """Give it another id if a different text has its own, here or among earlier arrivals."""
        finding.id = identified(finding, self.by_id.get).id
        if self._arrived.setdefault(finding.id, wording(finding)) != wording(finding):
            finding.id = item_ids.second_id(finding)

    def known(self, finding: Finding) -> Item | None:
        """The item of the same words, or one that was turned down in words like them."""
        said = wording(finding)
        same = self._worded.get((finding.project, said)) or self._worded.get((None, said))
        same = self.by_id.get(identified(finding, self.by_id.get).id) or same
        return same or next((item for item in self._gone if _comes_back(finding, item)), None)


def _comes_back(finding: Finding, item: Item) -> bool:
    if None not in (finding.project, item.project) and finding.project != item.project:
        return False
    if item.status == "replaced":  # what corrected it differs by a word, and must get in
        return wording(finding) == wording(item)
    same_skill = finding.kind == item.kind == "skill" and finding.title == item.title
    return same_skill or repeats(finding.text, item.text)
