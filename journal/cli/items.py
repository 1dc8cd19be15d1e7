"""How a memory, skill or proposal is shown."""

from collections.abc import Container, Iterable

from journal.anchors import verdicts
from journal.anchors.verdicts import Outcome
from journal.app import memories
from journal.base.files import Json
from journal.base.strings import one_line
from journal.cli import viewpoint
from journal.cli.output import Styled, bold, dim, identifier, indented, say, styled
from journal.memory import distilled, pins
from journal.proposals import queue
from journal.store.cache.items import Item
from journal.store.journal import Journal
from journal.text.counts import counted

QUOTES_SHOWN = 3
_COLOURS = {"verified": "green", "stale": "yellow", "invalidated": "red"}


def mark(state: str) -> Styled:
    return styled(state, fg=_COLOURS.get(state))


def _anchor_json(outcome: Outcome) -> Json:
    then, now = outcome.anchor, outcome.now or outcome.anchor
    return {
        "project": then.project,
        "path": now.path,
        "symbol": now.symbol or None,
        "lines": now.lines,
        "mention": now.mention or None,
        "commit": then.commit or None,
        "hash": then.hash or None,
        "state": outcome.state,
        "reason": outcome.reason or None,
    }


def as_json(journal: Journal, item: Item, pinned: Container[str] | None = None) -> Json:
    """A long list passes `pinned`, so as to look the pins up once."""
    verdict = memories.verdict_here(journal, item)
    return {
        "id": item.id,
        "kind": item.proposal_kind,
        "type": item.type,
        "project": item.project,
        "folder": item.folder or None,
        "title": item.title,
        "text": item.text,
        "description": item.description,
        "state": verdict.state,
        "reason": verdict.reason or None,
        "anchors": [_anchor_json(outcome) for outcome in verdict.outcomes],
        "status": item.status,
        "pinned": item.id in (pins.pinned(journal) if pinned is None else pinned),
        "origin": item.origin,
        "added": item.added,
        "expires": item.expires or None,
        "evidence": [
            {
                "session": e.session,
                "device": e.device,
                "day": e.day,
                "quote": e.quote,
                "role": e.role,
            }
            for e in item.evidence
        ],
        "sessions": item.sessions,
        "days": item.days,
        "replaces": item.replaces,
        "held": item.held or None,
        "consequences": queue.consequences(journal, item),
        "file": item.file or None,
        "diff": queue.diff(journal, item) if item.status == "pending" else "",
        "conflicts": [
            {"action": d.action, "device": d.device, "time": d.time, "text": d.item and d.item.text}
            for d in item.conflicts
        ],
    }


def scope_of(item: Item) -> str:
    if item.folder:
        return f"{item.folder}/ of {item.project}"
    return item.project or "every project"


def named(journal: Journal, ids: Iterable[str]) -> list[Item]:
    """Each once, as far as whoever ran the command may see them."""
    visible = viewpoint.visible(journal)
    found = (distilled.item(visible, queue.find(journal, id)) for id in ids)
    return list({item.id: item for item in found}.values())


def show(journal: Journal, item: Item, *, all_quotes: bool = False) -> None:
    kind = item.proposal_kind if item.status == "pending" else item.kind
    where = f"{item.file} of {scope_of(item)}" if item.file else scope_of(item)
    if item.status == "active" and item.id in pins.pinned(journal):
        where += ", pinned"
    say(identifier(item.id), bold(f"{kind}: {one_line(item.title)}"), dim(f"({where})"))
    difference = queue.diff(journal, item) if item.status == "pending" or item.file else ""
    for line in difference.split("\n") if difference else []:
        say(styled(f"  {line}", fg={"+": "green", "-": "red"}.get(line[:1])))
    if item.description and item.description not in item.text:
        say(indented(item.description))
    if not difference:
        say(indented(item.text))
    for line in queue.consequences(journal, item):
        say(styled(f"  {line}", fg="yellow"))
    if item.held and item.status == "pending":
        say(styled(f"  Held because {item.held}.", fg="yellow"))
    for outcome in memories.verdict_here(journal, item).outcomes:
        place = verdicts.label(outcome.now or outcome.anchor)
        if outcome.anchor.project != item.project:
            place += f" of {outcome.anchor.project}"
        state = mark(outcome.state) if item.status == "active" else ""
        say(dim(f"  anchored to {one_line(place)}"), state)
        if outcome.reason:
            say(f"    {one_line(outcome.reason)}")
    if item.sessions:
        days = ", ".join(item.days if len(item.days) < 5 else [item.days[0], "…", item.days[-1]])
        say(dim(f"  {counted(len(item.sessions), 'session')} on {days}"))
    # One quote from each session says more than several from one.
    by_session = {evidence.session: evidence for evidence in reversed(item.evidence)}
    for e in item.evidence if all_quotes else list(by_session.values())[:QUOTES_SHOWN][::-1]:
        source = " ".join(filter(None, (e.day, e.device, e.session[:8])))
        speaker = "" if e.role == "user" else f" ({e.role})"
        say(dim(f"  {source}{speaker}:"), f"“{one_line(e.quote, 0 if all_quotes else 160)}”")
    for lost in item.conflicts:
        say(styled(f"  At the same time {lost.device} chose to {lost.action} it.", fg="yellow"))
        if lost.item and lost.item.text != item.text:
            say(indented(lost.item.text, "    "))
