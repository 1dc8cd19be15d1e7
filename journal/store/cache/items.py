"""Memories and proposals, folded from findings and decisions in an order all devices share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import msgspec
from msgspec.structs import asdict, replace

from journal.store import order
from journal.store.cache.item_ids import Identities, Lookalikes, second_id, wording
from journal.store.cache.item_ids import item_id as item_id
from journal.store.order import Rank
from journal.store.records import Decision, Evidence, Finding, Status

# Among concurrent decisions the person's beats an agent's, and then the cautious one wins.
_CAUTION = ("set", "remember", "accept", "edit", "undo", "skip", "forget")

Decided = tuple[str, Decision]
# Each item's findings and decided contents, with the time at which they were written.
_Versions = dict[str, list[tuple[str, Finding]]]


class Item(Finding, kw_only=True):
    status: Status
    added: str
    binding: bool = False  # the person wrote or accepted it, so only the person changes it
    was_binding: bool = False  # just before the decision that stands
    decided: str = ""  # when the decision that stands was made
    decided_rank: Rank = ()
    heads: list[str] = []  # the decisions that a new one follows
    conflicts: list[Decision] = []  # concurrent decisions that lost
    aliases: list[str] = []  # ids under which other results found the same thing
    replaced_by: str = ""
    folder: str = ""  # the only part of its project in which it holds
    reworded: str = ""  # when an edit gave it this text
    wordings: list[str] = []  # all that it has had, as `item_ids.wording` gives them
    moved: list[str] = []  # decisions about it that are stored under a lookalike's id

    @property
    def type(self) -> str:
        if self.kind != "fact":
            return "feedback"
        return "reference" if self.reference else "project" if self.project else "user"

    @property
    def proposal_kind(self) -> str:
        return "memory" if self.kind == "fact" else self.kind

    @property
    def sessions(self) -> list[str]:
        return list(dict.fromkeys(e.session for e in self.evidence if e.session))

    @property
    def days(self) -> list[str]:
        return sorted({evidence.day for evidence in self.evidence})

    @property
    def weight(self) -> tuple[bool, str]:
        """Whether it is the person's word, and when it was last said."""
        said, rank = self.strength
        return said, rank[-1] if rank else ""

    @property
    def strength(self) -> tuple[bool, Rank]:
        """The person's word beats the assistant's, and then the later one wins."""
        if self.binding or self.kind == "skill":
            return True, max((e.rank for e in self.evidence if e.turn), default=())
        said, rank = _weight(self.evidence)
        return said, rank or (self.added,)

    @property
    def said_rank(self) -> Rank:
        return max((evidence.rank for evidence in self.evidence), default=())

    def has_said(self, finding: Finding) -> bool:
        return wording(finding) in (wording(self), *self.wordings)

    def finding(self) -> Finding:
        return Finding(**{name: getattr(self, name) for name in Finding.__struct_fields__})


class ResultFindings(msgspec.Struct):
    """The findings of one result. `live` holds the evidence that nothing has superseded."""

    time: str
    findings: Sequence[Finding]
    live: Callable[[Evidence], bool]


def identified(finding: Finding, find: Callable[[str], Item | None]) -> Finding:
    """A new finding, under its second id if the first is that of another text."""
    holder, second = find(finding.id), second_id(finding)
    if find(second) or (holder and not holder.has_said(finding)):
        return replace(finding, id=second)
    return finding


def heads(decisions: Iterable[Decided]) -> list[Decided]:
    """The decisions that no other follows, the winner first."""
    decisions = list(decisions)
    followed = {earlier for _, decision in decisions for earlier in decision.follows}
    last = [(id, decision) for id, decision in decisions if id not in followed] or decisions
    return sorted(last, key=lambda d: (_rank(d[1]), d[1].time, d[0]), reverse=True)


def _rank(decision: Decision) -> tuple[bool, int]:
    """An undo is the person's, even where it restores what an agent did."""
    return decision.by == "person" or decision.action == "undo", _CAUTION.index(decision.action)


def fold(
    results: Sequence[ResultFindings],
    decisions: Sequence[Decided],
    canonical: Callable[[str], str],
    places: Mapping[str, object] | None = None,
) -> list[Item]:
    """Both sequences are oldest first; `canonical` follows project links.

    `places` holds the values of the decisions on folders, by item.
    """
    lookalikes = Lookalikes([f for r in results for f in r.findings], [d for _, d in decisions])
    results = [
        ResultFindings(r.time, [*map(lookalikes.parted, r.findings)], r.live) for r in results
    ]
    moved = lookalikes.decided(decisions)
    decisions = [(id, moved.get(id, decision)) for id, decision in decisions]
    identities = Identities(canonical)
    found: dict[str, list[tuple[ResultFindings, Finding]]] = defaultdict(list)
    for result in results:
        identities.learn(result.findings)
        for finding in result.findings:
            found[identities[finding.id]].append((result, finding))
    decided: dict[str, list[Decided]] = defaultdict(list)
    for id, decision in decisions:
        identities.learn([decision.item] if decision.item else [], twins=False)
        decided[identities[decision.subject]].append((id, decision))

    items, corrections = {}, {}
    for id in sorted(found.keys() | decided.keys()):
        read = _from_findings(id, found[id])
        if item := _overlay(id, read, decided[id]):
            if read and read.status == "active" and item.decided:
                corrections[id] = {identities[old] for old in read.replaces} - {id}
            item.project = item.project and canonical(item.project)
            item.replaces = sorted({identities[old] for old in item.replaces} - {id})
            item.moved = [decision for decision, _ in decided[id] if decision in moved]
            items[id] = item
    # A decision fixes a fact's words, but a later run may still find which facts it corrects.
    for id, olds in corrections.items():
        free = (o for o in olds if o in items and items[o].kind == "fact" and not items[o].binding)
        items[id].replaces = sorted({*items[id].replaces, *free})
    for alias, id in identities.aliases.items():
        if alias != id and id in items:
            items[id].aliases.append(alias)
    versions: _Versions = {}
    for id, item in items.items():
        versions[id] = [(result.time, finding) for result, finding in found[id]]
        versions[id] += [(d.time, d.item) for _, d in decided[id] if d.item]
        item.wordings = sorted({wording(f) for _, f in versions[id] if not f.confirms})
        if len(item.wordings) > 1 and item.decided:
            item.reworded = min((t for t, f in versions[id] if f.text == item.text), default="")
    _narrow(items, {identities[id]: place for id, place in (places or {}).items()}, canonical)
    _rank_corrections(items, versions)
    _apply_replacements(items)
    return list(items.values())


def _weight(evidence: Iterable[Evidence]) -> tuple[bool, Rank]:
    return max(((e.role == "user", e.rank) for e in evidence), default=(False, ()))


def _merged(evidence: Iterable[Evidence]) -> list[Evidence]:
    unique = {(e.time, e.turn or e.quote): e for e in sorted(evidence, key=lambda e: e.rank)}
    return [unique[key] for key in sorted(unique)]


def _merit(f: Finding) -> tuple[bool, bool, bool, int, tuple[bool, Rank]]:
    return not f.held, not f.confirms, f.origin == "model", f.revision, _weight(f.evidence)


def _from_findings(id: str, found: list[tuple[ResultFindings, Finding]]) -> Item | None:
    live = []
    for result, finding in found:
        evidence = list(filter(result.live, finding.evidence))
        if evidence or not finding.evidence:
            live.append(replace(finding, evidence=evidence))
    if not live:
        return None
    best = max(reversed(live), key=_merit)  # reversed, so that the latest reading wins a tie
    evidence = _merged(e for finding in live for e in finding.evidence)
    if best.kind in ("fact", "rule") and _weight(evidence)[0]:
        # An assistant that repeats what it was told is no further support.
        evidence = [e for e in evidence if e.role == "user"]
    # A second reading need not say again what the first one replaced.
    replaces = [old for _, f in found if best.held or not f.held for old in f.replaces]
    anchors = best.anchors or next((finding.anchors for finding in live if finding.anchors), [])
    return Item(
        **asdict(replace(best, id=id, evidence=evidence, replaces=replaces, anchors=anchors)),
        status="active" if best.kind == "fact" and not best.held else "pending",
        added=found[0][0].time,
    )


def _overlay(id: str, item: Item | None, decisions: list[Decided]) -> Item | None:
    if not decisions:
        return item
    last = heads(decisions)
    winner = last[0][1]
    if winner.item and winner.status:
        evidence = _merged([*winner.item.evidence, *(item.evidence if item else [])])
        item = Item(
            **asdict(replace(winner.item, id=id, evidence=evidence)),
            status=winner.status,
            added=item.added if item else decisions[0][1].time,
            binding=winner.status == "active" and winner.by == "person",
            was_binding=any(
                (earlier.status, earlier.by) == ("active", "person")
                for id, earlier in decisions
                if id in winner.follows
            ),
            decided=winner.time,
            decided_rank=(*winner.after_rivals, winner.time),
        )
    if item:
        item.heads = [head for head, _ in last]
        item.conflicts = [loser for _, loser in last[1:] if _outcome(loser) != _outcome(winner)]
    return item


def _outcome(decision: Decision) -> tuple[object, ...]:
    return decision.status, decision.item and decision.item.text


def _narrow(
    items: dict[str, Item], places: dict[str, object], canonical: Callable[[str], str]
) -> None:
    """A correction holds where what it corrects did, until it is moved itself."""
    for item in sorted(items.values(), key=lambda item: item.added) if places else ():
        match places.get(item.id):
            case {"project": str(project), "folder": str(folder)}:
                item.folder = folder if canonical(project) == item.project else ""
            case None:
                olds = (items[id] for id in item.replaces if id in items)
                folders = {old.folder for old in olds if old.project == item.project}
                item.folder = folders.pop() if len(folders) == 1 else ""


def _rank_corrections(items: dict[str, Item], versions: _Versions) -> None:
    """For writers that note no `after`: what names an item as replaced came after it began."""
    before = {id: max(item.said_rank, item.decided_rank) for id, item in items.items()}
    for new in (item for item in items.values() if item.origin != "import"):
        for old in (items[id] for id in new.replaces if id in items):
            names = {old.id, *old.aliases}
            named = [time for time, f in versions[new.id] if not names.isdisjoint(f.replaces)]
            said = [e.time for _, f in versions[old.id] for e in f.evidence]
            if not named or new.id in old.replaces or not new.evidence:
                continue
            then = order.shifted(min(named), order.SKEW)
            if min(e.time for e in new.evidence) < then < min(said, default=""):
                after = order.ahead_of(then, [before[old.id]])
                new.evidence = [replace(e, after=max(e.after, after)) for e in new.evidence]
                if new.decided:
                    new.decided_rank = max(new.decided_rank, (*after, new.decided))


def _apply_replacements(items: dict[str, Item]) -> None:
    pairs = [(new, items[old]) for new in items.values() for old in new.replaces if old in items]
    for new, old in pairs:
        challenges = new.status == "active" and new.strength >= old.strength
        if old.binding and not new.binding and challenges:
            new.status, new.held = "pending", "it would replace what you wrote or accepted"
        elif old.folder and not new.binding and challenges and old.status == "active":
            # It may be about another folder, which nothing but the person can tell.
            new.status, new.held = "pending", f"it would replace what holds in {old.folder}/"
    losses = [_contest(new, old) for new, old in pairs]
    for loser, winner in filter(None, losses):
        loser.status, loser.replaced_by = "replaced", winner.id


def _contest(new: Item, old: Item) -> tuple[Item, Item] | None:
    """The loser and the winner, if one of two conflicting items has to go."""

    def strength(item: Item, other: Item) -> tuple[object, ...]:
        by_decision = item.decided_rank if item.binding and other.status == "active" else ()
        return by_decision, item.strength, other.id in item.replaces, item.id

    loser, winner = (old, new) if strength(new, old) > strength(old, new) else (new, old)
    if loser.status == "pending":
        return None if loser.decided or winner.status == "skipped" else (loser, winner)
    # Forgetting a correction does not bring the old value back.
    had_won = winner is new and (winner.was_binding or not loser.binding)
    corrected = winner.status == "forgotten" and had_won
    if loser.status == "active" and (winner.status == "active" or corrected):
        return loser, winner
    return None
