"""Runs and decisions, with what each changed, and taking one back."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from journal.anchors import baselines
from journal.base import clock
from journal.base.errors import JournalError
from journal.base.strings import one_line
from journal.guards.state import Guards
from journal.memory.visible import Visible
from journal.proposals import instructions, queue
from journal.store import command, decisions, stamping
from journal.store.cache import decision_table, item_table, items, record_table, views
from journal.store.journal import Journal
from journal.store.records import Decision, Finding, GuardDraft, Purge, Record, Result
from journal.store.remainder import session_id
from journal.text.counts import counted

ID_LENGTH = 10
RECENT = 100  # decisions, among which the last command is looked for first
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
    action: str  # `run`, `keep`, `move`, `purge`, `expire`, or a decision's action
    summary: str
    changes: list[Change]
    stands: bool  # nothing has been decided over it since, or all that has was undone


@dataclass(frozen=True)
class _Entry:
    event: Event
    id: str  # in full
    record: Record  # the last that it wrote

    @property
    def command(self) -> str:
        """Empty for what the journal did by itself."""
        record = self.record
        if self.event.action in ("undo", "expire"):
            return ""
        if isinstance(record, Decision):
            topic = record.subject.partition(":")[0]
            if topic == "key" or (topic, record.value) == ("device", "active"):
                return ""  # what `init` notes
            # The journal only noticed it, but somebody changed or deleted the memory's file.
            if record.by == "agent" and record.action in ("edit", "forget"):
                return self.id
        return "" if record.command == command.AUTOMATIC else record.command or self.id


class _History:
    """An undo follows the decision that it takes back first, and then those that stood.

    Given `subjects`, it leaves out the runs and the decisions on anything else.
    """

    def __init__(self, journal: Journal, subjects: list[str] | None = None) -> None:
        self.subjects = subjects
        moved = item_table.with_moved_decisions(journal.db) if subjects is None else []
        among: dict[str, list[str]] = {} if subjects is None else {"subject": subjects}
        self.made = dict(views.records(journal.db, Decision, **among))
        for item in filter(None, (views.item(journal.db, id) for id in moved)):
            self.made |= {id: replace(self.made[id], subject=item.id) for id in item.moved}
        by_subject = defaultdict(list)
        for id, decision in self.made.items():
            by_subject[decision.subject].append((id, decision))
        self.heads = {
            subject: [id for id, _ in items.heads(made)] for subject, made in by_subject.items()
        }
        self.guards = Guards(journal).titles()
        runs = _runs(journal, self.guards) if subjects is None else ()
        found = [*runs, *_keeps(journal), *_erasures(journal), *_decided(journal, self)]
        self.entries = sorted(found, key=lambda entry: (entry.record.rank, entry.id), reverse=True)

    def before(self, id: str) -> str | None:
        decision = self.made[id]
        stood = decision.follows[1:] if decision.action == "undo" else decision.follows
        earlier = items.heads((i, self.made[i]) for i in stood if i in self.made)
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


def _history_of(journal: Journal, subjects: list[str] | None) -> _History:
    """Or of everything, if some decision is stored under another subject than its own."""
    return _History(journal, None if item_table.with_moved_decisions(journal.db) else subjects)


def log(journal: Journal) -> list[Event]:
    """Newest first."""
    return [entry.event for entry in _History(journal).entries]


def log_for(visible: Visible) -> list[Event]:
    """An assistant is told what happened, but only the titles of what is in force."""
    events = log(visible.journal)
    if visible.reader == "person":
        return events
    titles = {id: item.title for item in visible.items() for id in (item.id, *item.aliases)}
    titles |= {g.id: g.title for g in Guards(visible.journal).all() if g.rule.id in titles}

    def retitled(event: Event) -> Event:
        changes = [Change(c.id, c.kind, titles.get(c.id, "(withheld)")) for c in event.changes]
        summary = _named(changes[0]) if changes and event.action != "run" else event.summary
        return dataclasses.replace(event, summary=one_line(summary), changes=changes)

    return list(map(retitled, events))


def _entry(
    id: str, record: Record, action: str, summary: str, change: Change | None, *, stands: bool
) -> _Entry:
    """For a single record. If it is about an item, that is its summary."""
    changes = [change] if change else []
    summary = one_line(_named(changes[0]) if changes else summary)
    event = Event(id[:ID_LENGTH], record.time, record.device, action, summary, changes, stands)
    return _Entry(event, id, record)


def _change(item: Finding) -> Change:
    return Change(item.id, item.kind, item.title)


def _named(change: Change) -> str:
    return f"{change.kind} {change.id}: {change.title}"


def _erasures(journal: Journal) -> Iterator[_Entry]:
    """Counts only: the log must not tell what was erased."""
    for id, purge in views.records(journal.db, Purge):
        action, summary = "purge", "erased for good"
        if purge.expired:
            action = "expire"
            summary = f"{counted(len(purge.expired), 'turn')} past the retention period"
        yield _entry(id, purge, action, summary, None, stands=False)


def _runs(journal: Journal, guards: dict[str, str]) -> Iterator[_Entry]:
    by_run: dict[str, list[Result]] = defaultdict(list)
    found = views.records(journal.db, Result)
    for _, result in stamping.with_import_stamps(journal.home, journal.device, found):
        by_run[result.run].append(result)
    drafted: dict[str, list[GuardDraft]] = defaultdict(list)
    for _, draft in views.records(journal.db, GuardDraft):
        if draft.run and draft.text and draft.id in guards:
            drafted[draft.run].append(draft)
    void = decision_table.values(journal.db, "run")
    known = {id: item for item in views.items(journal.db) for id in (item.id, *item.aliases)}
    for run in by_run.keys() | drafted.keys():
        results, drafts = by_run[run], drafted[run]
        changes = {
            f.id: Change(f.id, "reinforced" if f.confirms else f.kind, f.title)
            for result in reversed(results)
            for f in result.findings
            if f.kind != "skill" or (f.id in known and queue.passes_gate(known[f.id]))
        }
        changes |= {draft.id: Change(draft.id, "guard", guards[draft.id]) for draft in drafts}
        written: list[Result | GuardDraft] = [*results, *drafts]
        first, sessions = written[0], len({result.session for result in results} - {""})
        read = f" read {counted(sessions, 'session')}" if sessions else ""
        summary = f"{first.model or first.origin}{read}, {counted(len(changes), 'finding')}"
        last = max(written, key=lambda record: record.rank)
        device = (last.ran_on if isinstance(last, Result) else "") or last.device
        event = Event(run, last.time, device, "run", summary, [*changes.values()], run not in void)
        yield _Entry(event, run, last)


def _keeps(journal: Journal) -> Iterator[_Entry]:
    void = decision_table.values(journal.db, "keep")
    for id, baseline in baselines.keeps(journal).items():
        if item := views.item(journal.db, baseline.subject):
            yield _entry(id, baseline, "keep", "", _change(item), stands=id not in void)


def _decided(journal: Journal, history: _History) -> Iterator[_Entry]:
    made = list(history.made.items())
    for id, decision in stamping.with_import_stamps(journal.home, journal.device, made):
        summary = decision.subject.replace(":", " ", 1)
        if decision.action == "set" and decision.value is not True:
            summary += " removed" if decision.value is None else f" = {decision.value}"
        topic, _, name = decision.subject.partition(":")
        action: str = "undo" if topic in VOIDABLE else decision.action
        change = _change(decision.item) if decision.item else None
        if topic == "guard" and name in history.guards:
            change = Change(name, "guard", history.guards[name])
        if topic == "folder" and (item := views.item(journal.db, name)):
            change = _change(item)
        if _is_move(decision):
            action = "move"
        yield _entry(id, decision, action, summary, change, stands=history.stands(id))


def _is_move(decision: Decision) -> bool:
    if decision.action == "set":
        return decision.subject.startswith("folder:")
    return (decision.action, decision.value) == ("edit", decisions.MOVED)


def undo(journal: Journal, prefix: str) -> Event:
    """Take back a run or a decision; an item's or session's id means the last one about it."""
    history = _history_of(journal, _subjects_named(journal, prefix))
    found = [entry for entry in history.entries if entry.event.id.startswith(prefix[:ID_LENGTH])]
    if not found and (last := _last_about(journal, history, prefix)):
        found = [entry for entry in history.entries if entry.id == last]
    if len(found) != 1:
        cause = "that names several entries" if found else "there is nothing to undo"
        raise JournalError(f"{cause}; give an id from `journal log`")
    (entry,) = found
    if isinstance(entry.record, Purge):
        raise JournalError(f"{entry.event.id} erased for good, and cannot be undone")
    if not entry.event.stands:
        raise JournalError(
            f"{entry.event.id} has been undone or overruled since; see `journal log`"
        )
    together = [e for e in history.entries if e.event.stands and _is_same_choice(e, entry)]
    rule = instructions.rule_id(entry.record.subject)  # which an accepted edit may have brought
    brought = [e for e in history.entries if e.event.stands and e.record.subject == rule]
    brought = [e for e in brought if e.command == entry.command]
    journal.add([_undoing(journal, history, each) for each in (together or [entry]) + brought])
    return entry.event


def _subjects_named(journal: Journal, prefix: str) -> list[str] | None:
    """All that taking back what it names can concern. None if that may be a run or a setting."""
    db, start = journal.db, prefix[:ID_LENGTH]
    runs = [*record_table.last_of_runs(db), *decision_table.values(db, "run")]
    runs += [draft.run for _, draft in views.records(db, GuardDraft)]
    if any(run.startswith(start) for run in runs):
        return None
    subjects = record_table.subjects_by_id(db, Decision, start)
    if any(subject.startswith("setting:") for subject in subjects):
        return None
    names = [subject.rpartition(":")[2] for subject in subjects]
    with suppress(JournalError):
        kind, id = views.resolve(db, prefix)
        names.append(session_id(id) if kind == "session" else id)
    for item in filter(None, [views.item(db, name) for name in names]):
        names += [item.id, *item.aliases]
    subjects += [instructions.rule_id(name) for name in names]
    topics = "", "pin:", "folder:", "guard:", "session:"
    return subjects + [topic + name for topic in topics for name in names]


def _is_same_choice(entry: _Entry, other: _Entry) -> bool:
    """Two decisions, but one choice: a model and its destination, or a project and its folder."""
    about_model = all(e.record.subject.startswith("setting:model") for e in (entry, other))
    one_move = entry.event.action == "move" and entry.event.changes == other.event.changes
    return (about_model or one_move) and entry.record.time == other.record.time


def undo_last_command(journal: Journal) -> list[Event]:
    """Each call steps further back through the commands that were given on this device."""
    history = _history_of(journal, record_table.last_subjects(journal.db, Decision, RECENT))
    if not (last := _last_given(journal, history)) or _may_lack(journal, history, last):
        history = _History(journal)
        last = _last_given(journal, history)
    entries = history.entries
    if not last:
        raise JournalError("there is nothing to undo; give an id from `journal log`")
    if any(isinstance(e.record, Purge) for e in entries if e.command == last.command):
        raise JournalError(
            "the last command erased for good, and cannot be undone; "
            "to take back an earlier one, give its id from `journal log`"
        )
    undone: dict[str, Event] = {}
    # In rounds, since `review` can decide twice about one item, and only the later one stands.
    while due := [
        e for e in entries if e.command == last.command and e.event.stands and e.id not in undone
    ]:
        journal.add([_undoing(journal, history, entry) for entry in due])
        undone |= {entry.id: entry.event for entry in due}
        history = _History(journal, history.subjects)
        entries = history.entries
    return list(undone.values())


def _last_given(journal: Journal, history: _History) -> _Entry | None:
    device = journal.device
    ours = (e for e in history.entries if e.command and e.event.device == device)
    return next((e for e in ours if e.event.stands or isinstance(e.record, Purge)), None)


def _may_lack(journal: Journal, history: _History, last: _Entry) -> bool:
    """Whether what it leaves out may hold a later command, or more of this one."""
    if history.subjects is None:
        return False
    db, rank, texts = journal.db, last.record.rank, ['"after":[', last.command]
    ids = record_table.ids_holding(db, [Decision, GuardDraft], texts, last.record.time)
    others: list[Record] = [
        d for id, d in views.records(db, Decision, id=ids) if id not in history.made
    ]
    results = views.records(db, Result, id=list(record_table.last_of_runs(db).values()))
    others += [result for _, result in results if result.command != command.AUTOMATIC]
    drafts = views.records(db, GuardDraft, id=ids)
    others += [draft for _, draft in drafts if draft.run and draft.command != command.AUTOMATIC]
    given = [(record.rank, record.command) for record in others] + stamping.imports(journal.home)
    return any(other >= rank or name == last.command for other, name in given)


def _last_about(journal: Journal, history: _History, prefix: str) -> str | None:
    kind, id = views.resolve(journal.db, prefix)
    item = views.item(journal.db, id) if kind == "item" else None
    subject = f"guard:{id}" if kind == "guard" else f"session:{session_id(id)}"
    heads = item.heads if item else history.heads.get(subject, [])
    for topic in ("pin", "folder"):
        beside = history.in_effect(next(iter(history.heads.get(f"{topic}:{id}", [])), None))
        own = history.in_effect(heads[0]) if heads else None
        if beside and (not own or history.made[beside].rank > history.made[own].rank):
            heads = [beside]
    for kept in (e for e in history.entries if e.event.action == "keep" and e.event.stands):
        is_later = not heads or kept.record.rank > history.made[heads[0]].rank
        if item and kept.event.changes[0].id == item.id and is_later:
            return kept.id
    return history.in_effect(heads[0]) if heads else None


def _undoing(journal: Journal, history: _History, entry: _Entry) -> Decision:
    """The decision that takes an entry back. An edit to an instruction file is reverted here."""
    id, decision = entry.id, entry.record
    if not isinstance(decision, Decision):
        topic: decision_table.Topic = "keep" if entry.event.action == "keep" else "run"
        return decisions.about(journal, topic, id, "undone", "forget")
    earlier = history.before(id)
    blank = replace(decision, status=None, value=None, by="person")
    restored = history.made[earlier] if earlier else blank
    if decision.item and decision.item.kind == "instructions":
        if decision.status == "active" and restored.status != "active":
            instructions.revert(journal, decision.item)
        elif restored.status == "active" and decision.action == "undo":
            instructions.apply(journal, decision.item)
    item = views.item(journal.db, decision.subject)
    follows = [id, *(item.heads if item else history.heads[decision.subject])]
    if restored.item:
        restored = replace(restored, item=replace(restored.item, id=restored.subject))
    now, device = clock.stamp(), journal.device
    return replace(restored, time=now, device=device, action="undo", was="", follows=follows)
