"""How things stand on this machine, and what the person should do next."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass

from journal.agents import accounts
from journal.anchors import verdicts
from journal.app import location
from journal.app.access import is_key_saved
from journal.app.repeats import repeated_rules
from journal.base import clock, problems
from journal.base.errors import JournalError
from journal.base.files import Json
from journal.capture import waiting
from journal.consolidate import backends, choice, cues, passages, run, schedule
from journal.guards import drafting
from journal.guards.state import Guards
from journal.memory import disputes, lessons
from journal.models import budget
from journal.models.base import Model
from journal.proposals import queue
from journal.store import model_choice, scopes, uses
from journal.store.cache import views
from journal.store.cache.items import Item
from journal.store.devices import devices
from journal.store.journal import Journal
from journal.store.records import READ_BY_MODEL
from journal.store.sync.exchange import last_synced
from journal.store.sync.remote import shown
from journal.store.vault import KeyMissing
from journal.text.counts import counted


@dataclass(frozen=True)
class Week:
    """What the journal did in seven days, on all machines. Only what happened counts."""

    memories_recalled: int  # within sessions; the session-start text does not count
    calls_stopped: int
    failures_ended: int

    def __str__(self) -> str:
        """Empty if nothing happened."""
        recalled, stopped, ended = self.memories_recalled, self.calls_stopped, self.failures_ended
        parts = {
            f"{counted(recalled, 'memory', 'memories')} recalled": recalled,
            f"{counted(stopped, 'call')} stopped": stopped,
            counted(ended, "failure no longer recurs", "failures no longer recur"): ended,
        }
        return ", ".join(part for part, count in parts.items() if count)


@dataclass(frozen=True)
class Status:
    report: Json  # what `status --json` prints
    kinds: Counter[str]  # of what is in force
    model: Model | None
    spend: budget.Allowance | None
    week: Week


def gather(journal: Journal) -> Status:
    model, remote = run.chosen_model(journal), shown(journal.settings.remote)
    destination = choice.destination_of(model) if model else None
    spend = budget.allowance(journal, model) if model else None
    machines = devices(journal)
    unread = len(passages.unread_sessions(journal, run.level_of(model)))
    in_force = views.in_force(journal.db)
    states = verdicts.states(journal, location.here(journal))
    kinds = Counter[str](item.kind for item in in_force)
    outgrown = sum(states.get(item.id) in verdicts.DOUBTED for item in in_force)
    pending = len(queue.waiting(journal))
    troubles = problems.current(journal.home)
    try:
        journal.vault.require_key()
    except KeyMissing as missing:
        troubles["key"] = str(missing)
    scope, held = scopes.local_scope(journal), waiting.folders(journal.home)
    obstacle = model.obstacle() if model else ""
    memories = counted(outgrown, "memory", "memories")
    repeats = repeated_rules(journal, in_force)
    week = _past_week(journal, in_force)
    clashes = len(disputes.pairs(journal, in_force))
    for_a_model = {
        "sessions": unread if model else len(passages.unread_sessions(journal, READ_BY_MODEL)),
        "cues": sum(map(len, cues.due(journal))),
        "guards": len(drafting.due(journal)),
    }
    has_chosen = model or model_choice.current(journal.db).model
    suggested = "" if has_chosen else next(iter(backends.detect()), "NAME")
    steps = {
        **dict.fromkeys(_wiring_steps(journal), True),
        f"This machine cannot run the model: {obstacle}.": obstacle,
        "Back up the key that `journal key` prints, then confirm with `journal key --saved`.": (
            not is_key_saved(journal)
        ),
        "A limit holds on every machine; `journal project only --clear` ends that.": scope.only,
        f"Decide {counted(pending, 'proposal')}: `journal review`.": pending,
        f"Check {memories} whose code changed: `journal review`.": outgrown,
        f"Settle {counted(clashes, 'contradiction')} between memories: `journal review`.": clashes,
        **dict.fromkeys(map(str, repeats), True),
        f"Distil {counted(unread, 'unread session')} now: `journal consolidate`.": unread,
        f"Let a model find what you say in passing: `journal config model {suggested}`.": (
            not has_chosen and any(for_a_model.values())
        ),
        "To sync, make an empty private git repository: `journal init --remote URL`.": not remote,
    }
    report = {
        "device": journal.device,
        "devices": [asdict(device) for device in machines if not device.retired],
        "home": str(journal.home.root),
        "remote": remote or None,
        "last_sync": last_synced(journal),
        "last_consolidation": schedule.last_success(journal),
        "sessions": sum(device.sessions for device in machines),
        "unread_sessions": unread,
        "waiting_for_a_model": for_a_model,
        "memories": kinds["fact"] + kinds["rule"],
        "outgrown_memories": outgrown,
        "skills": kinds["skill"],
        "guards": len(Guards(journal).all("active")),
        "repeated_rules": [{"id": each.rule.id, "sessions": each.sessions} for each in repeats],
        "pending_proposals": pending,
        "week": asdict(week),
        "model": model.name if model else "offline",
        "billed_to": model and model.billed_to,
        "sends_to": destination and destination.place,
        "spend": spend and asdict(spend),
        "key_saved": is_key_saved(journal),
        "ignored": scope.ignore,
        "only": {"this_machine": scope.local_only, "every_machine": scope.only},
        "waiting_folders": held,
        "problems": list(troubles.values()),
        "next": [step for step, applies in steps.items() if applies],
    }
    return Status(report, kinds, model, spend, week)


def _wiring_steps(journal: Journal) -> Iterator[str]:
    home = journal.home.first
    if journal.home.uninstalled.exists():
        yield f"This profile is uninstalled: `journal init --profile {journal.home.profile}`."
    for agent in accounts.to_wire(home):
        try:
            if not agent.wiring().is_wired(home):
                yield f"{agent.label} is not wired to the journal: `journal init`."
            elif missing := ", ".join(agent.wiring().missing(home)):
                yield f"{agent.label} lacks some of the hooks ({missing}): `journal init`."
            elif distrust := agent.wiring().distrust(home):
                yield f"{distrust}."
        except JournalError as error:
            yield f"{agent.label} cannot use the journal: {error}."


def _past_week(journal: Journal, in_force: Iterable[Item]) -> Week:
    recent = list(uses.history(journal, clock.now() - lessons.WEEK))
    return Week(
        memories_recalled=sum(use.route in uses.RECALLED for use in recent),
        calls_stopped=sum(use.route in uses.STOPPED and use.is_first for use in recent),
        failures_ended=len(lessons.stopped_recurring(in_force)),
    )
