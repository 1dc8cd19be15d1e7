"""Step three: each candidate is added, reinforces something, replaces something, or is nothing."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from journal.base.files import Json
from journal.consolidate import PROMPTS
from journal.consolidate.candidates import GUESSED
from journal.consolidate.known import Known, bears_on, comparable, last_said
from journal.consolidate.offline.techniques import is_draft, redrafted, same_technique
from journal.models import asking
from journal.models.base import Request
from journal.proposals.arrivals import GONE, told_twice
from journal.proposals.directive import directs_assistant
from journal.proposals.queue import passes_gate
from journal.proposals.wording import TEXT_LIMIT
from journal.store import order
from journal.store.cache.item_ids import first_id, second_id
from journal.store.cache.items import Item, identified
from journal.store.records import Finding
from journal.text.comparing import contrast, repeats, restates
from journal.text.corrections import corrects
from journal.text.words import likeness, statement, words

BATCH = 30
KNOWN_SHOWN = 100
KNOWN_CHARACTERS = 40_000
NEIGHBOURS = 10
SHOWN_CHARACTERS = {"skill": 3_000}
MOST_REMOVED = 3  # beyond this, and half of what a project knows, a run's removals are held


class Judgement(Struct):
    candidate: str
    action: Literal["add", "same", "drop"]
    target: str = ""
    conflicts: list[str] = []
    duplicates: list[str] = []
    text: str = ""
    everywhere: bool = False


class Judgements(Struct):
    verdicts: list[Judgement]  # as the prompt and stored answers name them


@dataclass(eq=False)
class Sighting:
    """A checked candidate on its way to becoming a finding."""

    found: Finding
    outcome: Finding | None = None
    settled: bool = False
    borrows: list[str] = field(default_factory=list)


def stages(sightings: Iterable[Sighting]) -> list[list[list[Sighting]]]:
    """Groups of sightings, oldest first. The groups of one stage do not depend on each other.

    Techniques come first and then what is global, so that the rest can be matched with them.
    """
    groups: dict[tuple[int, str], list[Sighting]] = {}
    for sighting in sorted(sightings, key=lambda s: (last_said(s.found), s.found.id)):
        found = sighting.found
        key = (0, "") if found.kind == "skill" else (2, found.project) if found.project else (1, "")
        groups.setdefault(key, []).append(sighting)
    return [[groups[key] for key in sorted(groups) if key[0] == stage] for stage in range(3)]


def request(batch: Sequence[Sighting], known: Known) -> Request | None:
    """None when there is nothing to compare."""
    shown = _shown(batch, known)
    if len(batch) == 1 and not shown:
        return None
    repeated = (known.get(identified(sighting.found, known.get).id) for sighting in batch)
    if all(item and item.status != "replaced" for item in repeated):
        return None
    candidates = [
        _described(sighting.found, f"c{number}")
        | {"quotes": [e.quote for e in sighting.found.evidence]}
        for number, sighting in enumerate(batch, 1)
    ]
    lines = ["Known:", *shown, "", "Candidates:"]
    lines += [json.dumps(candidate, ensure_ascii=False) for candidate in candidates]
    return asking.request(PROMPTS / "reconcile.txt", "\n".join(lines), Judgements)


def _shown(batch: Sequence[Sighting], known: Known) -> list[str]:
    """Each candidate's closest items in turn, then the newest, up to a fixed size."""
    closest = zip_longest(*(known.related(s.found, KNOWN_SHOWN, bears_on) for s in batch))
    kinds = list({(s.found.kind, s.found.project): s.found for s in batch}.values())
    others = [item for item in known.items.values() if any(bears_on(f, item) for f in kinds)]
    others.sort(key=lambda item: (item.weight[1], item.id), reverse=True)
    chosen = {item.id: item for item in chain(*closest, others) if item}
    lines, size = [], 0
    for item in list(chosen.values())[:KNOWN_SHOWN]:
        status = "accepted" if item.binding else item.status
        line = json.dumps(_described(item, item.id) | {"status": status}, ensure_ascii=False)
        if (size := size + len(line)) <= KNOWN_CHARACTERS:
            lines.append(line)
    return sorted(lines)


def _described(finding: Finding, id: str) -> Json:
    described = {
        "id": id,
        "kind": "technique" if finding.kind == "skill" else finding.kind,
        "project": finding.project or "every project",
        "day": max((evidence.day for evidence in finding.evidence), default=""),
        "title": finding.title,
        "text": finding.text[: SHOWN_CHARACTERS.get(finding.kind, 800)],
    }
    return described | ({"old": finding.old[:800]} if finding.old else {})


def settle(batch: Sequence[Sighting], known: Known, judgements: Iterable[Judgement] = ()) -> None:
    """Without judgements, or where a model left one out, code judges by wording."""
    given = {judgement.candidate: judgement for judgement in judgements}
    labels = {f"c{number}": sighting for number, sighting in enumerate(batch, 1)}
    ids: dict[str, str] = {}  # the item that each candidate turned out to be

    def find(id: str) -> Item | None:
        return known.get(ids.get(id, id))

    for label, sighting in labels.items():
        sighting.found = identified(sighting.found, known.get)
        judgement = given.get(label) or _by_wording(sighting.found, known)
        target = find(judgement.target) if judgement.action == "same" else None
        target = target if target and _may_be_same(sighting.found, target) else None
        target = target or known.get(sighting.found.id) or _turned_down(sighting.found, known)
        if judgement.action != "drop":
            sighting.outcome = _reinforce(sighting, target, judgement) if target else sighting.found
        if sighting.outcome:
            known.learn(sighting.outcome)
        ids[label] = sighting.outcome.id if sighting.outcome else target.id if target else ""
        given[label], sighting.settled = judgement, True
    # Afterwards, since a judgement may name a later candidate.
    for label, sighting in labels.items():
        if outcome := sighting.outcome:
            named = filter(None, map(find, [*given[label].conflicts, *given[label].duplicates]))
            rivals = {item.id for item in named if _may_replace(outcome, item, known)}
            outcome.replaces = sorted(rivals.union(outcome.replaces) - {outcome.id})


def _by_wording(finding: Finding, known: Known) -> Judgement:
    near = [item for item in known.related(finding, NEIGHBOURS) if item.kind == finding.kind]
    is_same = same_technique if finding.kind == "skill" else restates
    same = next((item for item in near if is_same(finding.text, item.text)), None)
    noted = (item for item in near if told_twice(finding, item))
    same = same or next((i for i in noted if not corrects(finding.text, i.text)), None)
    conflicts = [
        item.id
        for item in near
        if finding.kind in ("fact", "rule")
        and item.project == finding.project
        and item is not same
        and corrects(statement(finding.text), statement(item.text))
    ]
    return Judgement("", "same" if same else "add", same.id if same else "", conflicts)


def _said_by_person(finding: Finding) -> bool:
    return any(evidence.role == "user" for evidence in finding.evidence)


def _may_be_same(finding: Finding, item: Item) -> bool:
    if not comparable(finding, item):
        return False
    if words(finding.text) == words(item.text) and contrast(finding.text, item.text):
        return False
    # A rule that passed for a known fact would never be offered to the person. A guess need not be.
    is_told = finding.tentative and item.status == "active"
    return finding.kind in (item.kind, "fact") or bool(item.decided) or is_told


def _may_replace(finding: Finding, item: Item, known: Known) -> bool:
    """One project's exception does not take away what holds in all the others."""
    directs = finding.kind in ("rule", "instructions")
    narrows = directs and finding.project is not None and item.project is None
    # A skill that replaces another is an update, which the two-day gate lets through.
    unproven = item.kind == "skill" and item.status != "active" and not passes_gate(item)
    successor = known.get(finding.id)
    return (
        comparable(finding, item)
        and not narrows
        and not (finding.tentative and not finding.confirms)
        and not (item.kind == "instructions" and item.status == "active")
        and (not unproven or bool(is_draft(item) and successor and passes_gate(successor)))
    )


def _turned_down(finding: Finding, known: Known) -> Item | None:
    """Whatever the model says, what was skipped or forgotten stays gone."""
    if known.statuses.isdisjoint(GONE):
        return None
    echo = not _said_by_person(finding)
    for item in known.related(finding, NEIGHBOURS):
        if item.status not in GONE or (item.status == "replaced" and not echo):
            continue
        if repeats(finding.text, item.text):
            return item
        if echo and finding.kind == "fact" and likeness(finding.text, statement(item.text)) >= 0.4:
            return item
    return None


def _extends(text: str, found: Finding, target: Item) -> bool:
    """A new wording applies unreviewed, so it must keep the fact, and a newer fact's values."""
    had, newest = set(words(statement(target.text))), target.weight[1]
    lost = had - set(words(text))
    is_older = last_said(found) < newest and not order.is_future(newest)
    if is_older and any(word[-1].isdigit() for word in lost):
        return False
    return len(lost) <= len(had) / 2 and not directs_assistant(text)


def _reinforce(sighting: Sighting, target: Item, judgement: Judgement) -> Finding | None:
    found = sighting.found
    own = {evidence.turn for evidence in found.evidence}
    rereading = any(evidence.turn in own for evidence in target.evidence)
    is_held = target.status == "pending" and target.held  # so no assistant has been told it
    if found.kind == "fact" and not (_said_by_person(found) or rereading or is_held):
        return None  # otherwise an injected memory would confirm itself
    confirming = replace(found, id=target.id, confirms=True)
    if found.kind != target.kind or found.held or target.held or target.status in GONE:
        # These words stand alone if the target goes, and then a rule must still wait for a yes.
        kind = "rule" if (found.kind, target.kind) == ("rule", "fact") else target.kind
        still_held = "" if target.held == GUESSED and _said_by_person(found) else target.held
        return replace(confirming, kind=kind, held=found.held or still_held)
    text = judgement.text.strip()
    if len(text) > TEXT_LIMIT or (found.kind == "fact" and not _extends(text, found, target)):
        text = ""
    worded = replace(target.finding(), evidence=found.evidence)
    if is_draft(target):
        worded = redrafted(found, target, text)
        text = worded.text
    holds_on = found.expires or max(evidence.day for evidence in found.evidence)
    renewed = "" < target.expires < holds_on
    text = text or (found.text if renewed else "")
    spans = None in (found.project, target.project) or found.project != target.project
    widens = target.project is not None and found.kind != "instructions" and spans
    project = None if widens and (judgement.everywhere or found.kind == "skill") else target.project
    firms = target.tentative and not found.tentative
    if (text or target.text, project) == (target.text, target.project) and not (renewed or firms):
        return confirming
    if target.decided and not (target.kind == "skill" and target.status == "active"):
        return confirming
    sighting.borrows = [e.turn for e in target.evidence if e.turn and e.turn not in own]
    better = replace(
        worded,
        origin=found.origin,
        project=project,
        text=text or target.text,
        expires=found.expires if renewed else found.expires or target.expires,
        replaces=[],
        revision=target.revision + 1,
        confirms=False,
        tentative=found.tentative and target.tentative,
    )
    if not target.decided:
        return better
    # What was accepted stays as it is until the person accepts the change.
    id = second_id(better) if first_id(better) == target.id else first_id(better)
    return replace(better, id=id, replaces=[target.id])


def hold_sweeping_removals(sightings: Iterable[Sighting], before: Iterable[Item]) -> None:
    """A model that would wipe out most of what is known is more likely wrong than right."""
    active = {item.id: item.project for item in before if item.status == "active"}
    outcomes = [s.outcome for s in sightings if s.outcome and s.outcome.kind == "fact"]
    removed = {old for outcome in outcomes for old in outcome.replaces if old in active}
    for project in {active[old] for old in removed}:
        lost = {old for old in removed if active[old] == project}
        total = sum(owner == project for owner in active.values())
        for outcome in outcomes:
            taken = len(lost.intersection(outcome.replaces))
            most = len(lost) > total / 2 and (len(lost) > MOST_REMOVED or taken > 2)
            if taken and (most or taken > 3 * MOST_REMOVED):
                outcome.held = f"this run would replace {len(lost)} of {total} memories"


def hold_retracted(sightings: Iterable[Sighting], before: Sequence[Item]) -> None:
    """A new fact stays out of force while something later, which contradicts it, awaits review."""
    outcomes = [s.outcome for s in sightings if s.outcome and s.outcome.evidence]
    active = {item.id for item in before if item.status == "active"}
    binding = {item.id for item in before if item.binding}
    gone = {item.id for item in before if item.status in GONE and item.decided}
    waiting: list[Finding] = [i for i in before if i.status == "pending" and i.evidence]
    for new in sorted(outcomes, key=_standing, reverse=True):
        if new.id in active or new.id in gone:
            continue
        rivals = (w for w in waiting if new.id in w.replaces or w.id in new.replaces)
        if new.kind == "fact" and any(_standing(rival) > _standing(new) for rival in rivals):
            for finding in (each for each in outcomes if each.id == new.id):
                finding.held = finding.held or "something later seems to take it back"
        if new.kind != "fact" or new.held or binding.intersection(new.replaces):
            waiting.append(new)


def _standing(finding: Finding) -> tuple[bool, str]:
    return _said_by_person(finding), last_said(finding)
