"""Runs and decisions, with what each changed, and taking one back."""

from collections import defaultdict
from dataclasses import dataclass

from msgspec.structs import replace

from journal import clock
from journal.errors import JournalError
from journal.proposals import gate, instructions
from journal.store import decisions, items, views
from journal.store.journal import Journal
from journal.store.purges import session_id
from journal.store.records import Decision, Result
from journal.text import counted, one_line


@dataclass(frozen=True)
class Change:
    id: str
    kind: str
    title: str


@dataclass(frozen=True)
class Event:
    id: str
    time: str
    device: str
    action: str  # `run`, or a decision's action
    summary: str
    changes: list[Change]
    stands: bool  # nothing has been decided over it since


def log(journal: Journal) -> list[Event]:
    """Newest first."""
    return sorted(
        [*_runs(journal), *_decisions(journal)], key=lambda e: (e.time, e.id), reverse=True
    )


def _runs(journal: Journal) -> list[Event]:
    by_run: dict[str, list[Result]] = defaultdict(list)
    for _, result in views.records(journal.db, Result):
        by_run[result.run].append(result)
    void = views.standing(journal.db, "run")
    known = {id: item for item in views.items(journal.db) for id in (item.id, *item.aliases)}
    events = []
    for run, results in by_run.items():
        changes = {
            finding.id: Change(
                finding.id, "reinforced" if finding.confirms else finding.kind, finding.title
            )
            for result in reversed(results)
            for finding in result.findings
            if finding.kind != "skill" or (finding.id in known and gate.passes(known[finding.id]))
        }
        sessions = counted(len({result.session for result in results}), "session")
        summary = f"{results[0].model} read {sessions}, {counted(len(changes), 'finding')}"
        device = results[0].ran_on or results[0].device
        events.append(
            Event(
                run, results[-1].time, device, "run", summary, [*changes.values()], run not in void
            )
        )
    return events


def _decisions(journal: Journal) -> list[Event]:
    made = views.records(journal.db, Decision)
    followed = {earlier for _, decision in made for earlier in decision.follows}
    events = []
    for id, decision in made:
        item = decision.item
        changes = [Change(item.id, item.kind, item.title)] if item else []
        summary = (
            f"{item.kind} {item.id}: {item.title}"
            if item
            else decision.subject.replace(":", " ", 1)
        )
        if not item and decision.action == "set" and decision.value is not True:
            summary += " removed" if decision.value is None else f" = {decision.value}"
        about = (decision.time, decision.device, decision.action, one_line(summary))
        events.append(Event(id[:10], *about, changes, id not in followed))
    return events


def undo(journal: Journal, prefix: str = "") -> Event:
    """Take back a run or a decision; an item's id means the last decision about it.

    With no id, it is the last thing that was decided or run on this device.
    """
    events = log(journal)
    if prefix:
        found = [event for event in events if event.id.startswith(prefix[:10])]
        found = found or _last_about(journal, prefix, events)
    else:
        found = [
            event
            for event in events
            if event.stands
            and event.device == journal.device
            and event.action not in ("undo", "set")
        ][:1]
    if len(found) != 1:
        cause = "that names several entries" if found else "there is nothing to undo"
        raise JournalError(f"{cause}; give an id from `journal log`")
    (event,) = found
    if not event.stands:
        raise JournalError(f"{event.id} has been undone or overruled since; see `journal log`")
    if event.action == "run":
        journal.add([decisions.about(journal, "run", event.id, "undone", "undo")])
    else:
        _undo_decision(journal, event.id)
    return event


def _last_about(journal: Journal, prefix: str, events: list[Event]) -> list[Event]:
    kind, id = views.resolve(journal.db, prefix)
    item = views.item(journal.db, id) if kind == "item" else None
    subject = f"session:{session_id(id)}"
    heads = (
        item.heads
        if item
        else [d for d, _ in items.standing(views.records(journal.db, Decision, subject=subject))]
    )
    return [event for event in events if heads and heads[0].startswith(event.id)]


def _undo_decision(journal: Journal, short_id: str) -> None:
    made = dict(views.records(journal.db, Decision))
    id, decision = next((id, d) for id, d in made.items() if id.startswith(short_id))
    earlier = items.standing((id, made[id]) for id in decision.follows if id in made)
    # A concurrent decision that lost to this one is what would have stood without it.
    rivals = [
        rival
        for rival in items.standing(
            (i, d) for i, d in made.items() if d.subject == decision.subject
        )
        if rival[0] != id
    ]
    blank = replace(decision, status=None, value=None, by="person")
    restored = next((previous for _, previous in rivals + earlier), blank)
    if decision.item and decision.item.kind == "instructions":
        if decision.status == "active" and restored.status != "active":
            instructions.revert(journal, decision.item)
        elif restored.status == "active" and decision.action == "undo":
            instructions.apply(journal, decision.item)
    follows = [id, *(rival for rival, _ in rivals)]
    journal.add(
        [
            replace(
                restored,
                time=clock.stamp(),
                device=journal.device,
                action="undo",
                follows=follows,
                was="",
            )
        ]
    )
