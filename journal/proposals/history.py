"""Runs and decisions, with what each changed, and taking one back."""

from collections import defaultdict
from dataclasses import dataclass

from msgspec.structs import replace

from journal import clock
from journal.anchors import pins
from journal.errors import JournalError
from journal.proposals import gate, instructions
from journal.store import decisions, items, views
from journal.store.journal import Journal
from journal.store.purges import session_id
from journal.store.records import Decision, Finding, Result
from journal.text import counted, one_line

ID_LENGTH = 10
VOIDABLE = ("run", "keep")  # these are no decisions, so a decision declares them undone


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
    action: str  # `run`, `keep`, or a decision's action
    summary: str
    changes: list[Change]
    stands: bool  # nothing has been decided over it since, or all that has was undone


class _Decisions:
    """An undo follows the decision that it takes back first, and then those that stood."""

    def __init__(self, journal: Journal) -> None:
        self.made = dict(views.records(journal.db, Decision))
        by_subject = defaultdict(list)
        for id, decision in self.made.items():
            by_subject[decision.subject].append((id, decision))
        self.heads = {
            subject: [id for id, _ in items.standing(made)] for subject, made in by_subject.items()
        }

    def before(self, id: str) -> str | None:
        decision = self.made[id]
        stood = decision.follows[decision.action == "undo" :]
        earlier = items.standing((i, self.made[i]) for i in stood if i in self.made)
        return earlier[0][0] if earlier else None

    def in_effect(self, id: str | None) -> str | None:
        """The decision whose outcome this one leaves in place."""
        while id and self.made[id].action == "undo":
            undone = next(iter(self.made[id].follows), "")
            id = self.before(undone) if undone in self.made else None
        return id

    def stands(self, id: str) -> bool:
        head = self.heads[self.made[id].subject][0]
        return id in (head, self.in_effect(head))


def log(journal: Journal) -> list[Event]:
    """Newest first."""
    events = [*_runs(journal), *_keeps(journal), *_decided(_Decisions(journal))]
    return sorted(events, key=lambda event: (event.time, event.id), reverse=True)


def _runs(journal: Journal) -> list[Event]:
    by_run: dict[str, list[Result]] = defaultdict(list)
    for _, result in views.records(journal.db, Result):
        by_run[result.run].append(result)
    void = views.standing(journal.db, "run")
    known = {id: item for item in views.items(journal.db) for id in (item.id, *item.aliases)}
    events = []
    for run, results in by_run.items():
        changes = {
            f.id: Change(f.id, "reinforced" if f.confirms else f.kind, f.title)
            for result in reversed(results)
            for f in result.findings
            if f.kind != "skill" or (f.id in known and gate.passes(known[f.id]))
        }
        first, sessions = results[0], len({result.session for result in results} - {""})
        read = f" read {counted(sessions, 'session')}" if sessions else ""
        summary = f"{first.model or first.origin}{read}, {counted(len(changes), 'finding')}"
        about = (results[-1].time, first.ran_on or first.device, "run", summary)
        events.append(Event(run, *about, list(changes.values()), run not in void))
    return events


def _named(item: Finding) -> str:
    return f"{item.kind} {item.id}: {item.title}"


def _keeps(journal: Journal) -> list[Event]:
    events, void = [], views.standing(journal.db, "keep")
    for id, pin in pins.keeps(journal).items():
        if item := views.item(journal.db, pin.subject):
            about = (pin.time, pin.device, "keep", one_line(_named(item)))
            changes = [Change(item.id, item.kind, item.title)]
            events.append(Event(id[:ID_LENGTH], *about, changes, id not in void))
    return events


def _decided(history: _Decisions) -> list[Event]:
    events = []
    for id, decision in history.made.items():
        item, action = decision.item, decision.action
        changes = [Change(item.id, item.kind, item.title)] if item else []
        summary = decision.subject.replace(":", " ", 1)
        if item:
            summary = _named(item)
        elif action == "set" and decision.value is not True:
            summary += " removed" if decision.value is None else f" = {decision.value}"
        action = "undo" if decision.subject.partition(":")[0] in VOIDABLE else action
        about = (decision.time, decision.device, action, one_line(summary))
        events.append(Event(id[:ID_LENGTH], *about, changes, history.stands(id)))
    return events


def undo(journal: Journal, prefix: str = "") -> Event:
    """Take back a run or a decision; an item's or session's id means the last one about it.

    With no id it steps back through what was decided or run on this device.
    """
    events, history = log(journal), _Decisions(journal)
    if prefix:
        found = [event for event in events if event.id.startswith(prefix[:ID_LENGTH])]
        if not found and (last := _last_about(journal, history, events, prefix)):
            found = [event for event in events if last.startswith(event.id)]
    else:
        ours = (e for e in events if e.stands and e.device == journal.device)
        by_itself = ("device ", "key ")  # what `init` notes, which nobody decided
        chosen = (e for e in ours if e.action != "undo" and not e.summary.startswith(by_itself))
        found = list(chosen)[:1]
    if len(found) != 1:
        cause = "that names several entries" if found else "there is nothing to undo"
        raise JournalError(f"{cause}; give an id from `journal log`")
    (event,) = found
    if not event.stands:
        raise JournalError(f"{event.id} has been undone or overruled since; see `journal log`")
    if event.action == "run":
        journal.add([decisions.about(journal, "run", event.id, "undone", "forget")])
    elif event.action == "keep":
        id = next(id for id in pins.keeps(journal) if id.startswith(event.id))
        journal.add([decisions.about(journal, "keep", id, "undone", "forget")])
    else:
        _undo_decision(journal, history, next(i for i in history.made if i.startswith(event.id)))
    return event


def _last_about(
    journal: Journal, history: _Decisions, events: list[Event], prefix: str
) -> str | None:
    kind, id = views.resolve(journal.db, prefix)
    item = views.item(journal.db, id) if kind == "item" else None
    for kept in (event for event in events if event.action == "keep" and event.stands):
        if item and kept.changes[0].id == item.id and kept.time > item.decided:
            return kept.id
    heads = item.heads if item else history.heads.get(f"session:{session_id(id)}")
    return history.in_effect(heads[0]) if heads else None


def _undo_decision(journal: Journal, history: _Decisions, id: str) -> None:
    decision, earlier = history.made[id], history.before(id)
    blank = replace(decision, status=None, value=None, by="person")
    restored = history.made[earlier] if earlier else blank
    if decision.item and decision.item.kind == "instructions":
        if decision.status == "active" and restored.status != "active":
            instructions.revert(journal, decision.item)
        elif restored.status == "active" and decision.action == "undo":
            instructions.apply(journal, decision.item)
    item = views.item(journal.db, decision.subject)
    follows = [id, *(item.heads if item else history.heads[decision.subject])]
    now = clock.stamp()
    undone = replace(restored, time=now, device=journal.device, action="undo", was="")
    journal.add([replace(undone, follows=follows)])
