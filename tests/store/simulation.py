"""One seeded history: several devices, real git, and whatever may happen to them."""

import random
import uuid
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from unittest import mock

from msgspec.structs import replace

from journal import clock, passes, settings
from journal.consolidate import passages, run
from journal.errors import JournalError
from journal.proposals import history, queue
from journal.proposals.remember import remember
from journal.store import cache, decisions, forgetting, lease, setup, views
from journal.store.records import Decision
from journal.store.remote import Remote, RemoteFailed
from journal.store.sync import sync
from tests.store.helpers import key_of, on_remote, records, tables, traces, troubles, views_of
from tests.support.devices import git
from tests.support.scripted import Scripted, candidate

STEPS = range(10, 31)
# Said on any device, any number of times, and still to be proposed once.
RULES = ["Always use tabs in makefiles.", "Never push to the release branch."]
WEIGHTS = {
    "say": 9,
    "synchronise": 6,
    "consolidate": 5,
    "decide": 7,
    "undo": 2,
    "purge": 1.5,
    "travel": 2,
    "lose_a_race": 2,
    "abandon_a_lease": 1,
    "roll_back": 1.5,
    "rebuild": 1,
    "rotate": 0.3,
}


class History:
    def __init__(self, world, seed):
        self.world, self.chance = world, random.Random(seed)
        self.devices = [world.device(f"device{n}") for n in range(self.chance.choice([3, 3, 4]))]
        self.skew = {
            d.name: timedelta(hours=self.chance.choice([0, 0, 0, -60, 60])) for d in self.devices
        }
        self.time, self.current = datetime(2026, 6, 8, tzinfo=UTC), self.devices[0]
        self.model = Scripted({rule: [candidate(rule, kind="rule")] for rule in RULES}, usd=0)
        self.transcripts = {device: [] for device in self.devices}
        self.facts = {}  # a word that is said once -> its session
        self.turns, self.decisions, self.purged = set(), {}, forgetting.Plan()
        self.purged_words, self.undid_a_run = set(), False
        self.tips, self.keys, self.happened = [None], [], Counter()

    def play(self):
        with ExitStack() as patches:
            for name, stand_in in {
                "journal.clock.now": self._now,
                "uuid.uuid4": lambda: uuid.UUID(int=self.chance.getrandbits(128)),
                "secrets.token_hex": lambda size: self.chance.randbytes(size).hex(),
                "journal.store.sync.random.uniform": lambda low, high: 0,
            }.items():
                patches.enter_context(mock.patch(name, stand_in))
            self._set_up()
            length = self.chance.choice(STEPS)
            for step in self.chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=length):
                self.time += timedelta(minutes=self.chance.choice([1, 1, 10, 45, 600]))
                with self._on(self.chance.choice(self.devices)) as journal:
                    getattr(self, step)(journal)
            self._settle()
            self._check()
        return self.happened

    def _now(self):
        self.time += timedelta(milliseconds=1)
        return self.time + self.skew[self.current.name]

    @contextmanager
    def _on(self, device):
        outer, self.current = self.current, device
        with device.journal() as journal:
            yield journal
        self.current = outer

    def _set_up(self):
        for device in self.devices:
            device.env["JOURNAL_REMOTE"] = url = str(self.world.remote)
            (device.home / "shop").mkdir()
            with device.active():
                settings.store_local(device.data, device=device.name)
                if self.keys:
                    setup.join(device.data, url, self.keys[0]).close()
                else:
                    sync(setup.create(device.data, url))
                    self.keys.append(key_of(device))
        self.newest_key_holder = self.devices[0]

    @property
    def _online(self):
        return self.current.env["JOURNAL_REMOTE"] == str(self.world.remote)

    def _new_fact(self, session):
        word = f"zq{len(self.facts):03}x"
        self.facts[word] = session
        return f"The {word} service runs on host {word}h."

    def say(self, journal):
        device, own = self.current, self.transcripts[self.current]
        if not own or self.chance.random() < 0.6:
            own.append(device.session(device.home / "shop", at=clock.stamp()))
        transcript = self.chance.choice(own[-2:])
        if self.chance.random() < 0.35:
            prompt = self.chance.choice(RULES)
        else:
            fact = self._new_fact(transcript.session)
            self.model.finds[fact] = [candidate(fact)]
            prompt = f"Remember that: {fact}"
        transcript.user(prompt).assistant("Understood.")
        self.happened["turns"] += passes.capture(journal, sweep=True).turns
        self.turns |= {
            (transcript.session, t.id) for t in views.turns(journal.db, transcript.session)
        }

    def synchronise(self, journal):
        behind = key_of(self.current).text != self.keys[-1].text
        if self._online and behind:
            with suppress(JournalError):  # until the remote has the new key
                setup.join(journal.home, str(self.world.remote), self.keys[-1]).close()
                behind = False
        try:
            sync(journal)
        except JournalError:
            assert behind or not self._online
            self.happened["failed syncs"] += 1
            return False
        self.tips.append((self.world.remote / "refs/heads/main").read_text().strip())
        self.happened["syncs"] += 1
        return True

    def consolidate(self, journal):
        days = [day for (day,) in journal.db.execute("SELECT DISTINCT day FROM turns ORDER BY 1")]
        again = self.chance.choice(days) if days and self.chance.random() < 0.2 else ""
        report = run.consolidate(journal, self.chance.choice([self.model, None]), day=again)
        assert not report.problem
        self.happened["runs that met a lease" if report.waiting else "runs"] += 1

    def decide(self, journal):
        choice = self.chance.random()
        items = views.items(journal.db, "active", "pending")
        if choice < 0.1:
            decisions.set_values(journal, "setting", {"context_tokens": self.chance.randrange(999)})
        elif choice < 0.2 or not items:
            remember(journal, self._new_fact(None), None, "person")
        else:
            item = self.chance.choice(queue.pending(journal) * 3 + items)
            if choice < 0.45:
                text = f"{item.text} Noted on {self.current.name}."
                queue.edit(journal, item, replace(item.finding(), text=text))
            elif item.status == "active":
                queue.forget(journal, [item.id])
            elif choice < 0.75:
                queue.accept(journal, item)
            else:
                queue.skip(journal, [item])
        self.decisions.update(views.records(journal.db, Decision))

    def undo(self, journal):
        if standing := [event for event in history.log(journal) if event.stands]:
            self.undid_a_run |= (
                history.undo(journal, self.chance.choice(standing).id).action == "run"
            )
            self.decisions.update(views.records(journal.db, Decision))
            self.happened["undos"] += 1

    def purge(self, journal):
        if not (known := [*views.sessions(journal.db), *views.items(journal.db)]):
            return
        plan, target = forgetting.Plan(), self.chance.choice(known)
        plan.add(journal, target.id)
        plan.carry_out(journal)
        self.purged_words |= {word for word in self.facts if word in getattr(target, "text", "")}
        for part in ("sessions", "turns", "items"):
            getattr(self.purged, part).update(getattr(plan, part))
        self.happened["purges"] += 1

    def travel(self, journal):
        url = self.world.root / "unreachable.git" if self._online else self.world.remote
        self.current.env["JOURNAL_REMOTE"] = str(url)

    def lose_a_race(self, journal):
        rivals = [self.chance.choice([d for d in self.devices if d is not self.current])]
        push = Remote.push

        def push_too_late(*arguments, **options):
            if rivals:
                with self._on(rivals.pop()) as other:
                    self.say(other)
                    self.happened["lost races"] += self.synchronise(other)
            push(*arguments, **options)

        self.say(journal)
        with mock.patch.object(Remote, "push", push_too_late):
            self.synchronise(journal)

    def abandon_a_lease(self, journal):
        with ExitStack() as cut_off, suppress(lease.Leased), lease.held(journal):
            cut_off.enter_context(mock.patch.object(Remote, "push", side_effect=RemoteFailed))
            self.happened["abandoned leases"] += self._online

    def roll_back(self, journal):
        tip = self.chance.choice(self.tips)
        git(self.world.remote, "update-ref", *(["refs/heads/main", tip] if tip else ["-d", "HEAD"]))
        self.happened["rollbacks"] += 1

    def rebuild(self, journal):
        """Also makes the next sweep read every transcript again."""
        folded = tables(journal.db)
        journal.close()
        cache.delete(journal.home)
        with self.current.journal() as rebuilt:
            assert tables(rebuilt.db) == folded

    def rotate(self, journal):
        if self.synchronise(journal) and key_of(self.current).text == self.keys[-1].text:
            self.keys.append(setup.rotate(journal))
            self.newest_key_holder = self.current
            self.happened["rotations"] += 1

    def _settle(self):
        first = self.newest_key_holder
        others = [device for device in self.devices if device is not first]
        self.time += timedelta(days=9)
        for device in (first, *others):
            device.env["JOURNAL_REMOTE"] = str(self.world.remote)
            with self._on(device) as journal:
                passes.capture(journal, sweep=True)
                assert self.synchronise(journal)
        with self._on(others[-1]) as journal:
            assert not run.consolidate(journal, self.model).waiting
            commit, calls = journal.commit, len(self.model.requests)
            run.consolidate(journal, self.model)
            assert (journal.commit, len(self.model.requests)) == (commit, calls)
        for device in (first, *others[:-1]):
            with self._on(device) as journal:
                assert self.synchronise(journal)

    def _check(self):
        first, *others = self.devices
        held, shown = records(first), views_of(first)
        for device in others:
            assert records(device) == held
            assert views_of(device) == shown
        assert not any(map(troubles, self.devices))
        remote = on_remote(self.world, *self.keys)
        assert set(remote.split(b"\n")) - {b""} == held
        gone = self.purged_words | {w for w, s in self.facts.items() if s in self.purged.sessions}
        for word in gone:
            assert word.encode() not in remote
        for device in self.devices if gone else []:
            assert traces(device, gone, *self.keys[:-1]) == []
        with self._on(first) as journal:
            self._check_nothing_is_lost_or_doubled(journal, gone)
            self.rebuild(journal)

    def _check_nothing_is_lost_or_doubled(self, journal, gone):
        def survives(session, turn):
            return session not in self.purged.sessions and turn not in self.purged.turns

        stored = [tuple(row) for row in journal.db.execute("SELECT session, id FROM turns")]
        assert sorted(stored) == sorted(turn for turn in self.turns if survives(*turn))
        assert passages.unread_sessions(journal, 2) == []
        kept = dict(views.records(journal.db, Decision))
        for id, decision in self.decisions.items():
            evidence = decision.item.evidence if decision.item else []
            supported = not evidence or any(survives(e.session, e.turn) for e in evidence)
            assert (id in kept) == (supported and decision.subject not in self.purged.items)
        self.happened["decisions"] += len(self.decisions)
        texts = [item.text for item in views.items(journal.db)]
        for words in (*RULES, *self.facts):
            count = sum(words in text for text in texts)
            assert count <= 1, texts
            if self.facts.get(words) and words not in gone and not self.undid_a_run:
                assert count == 1, words
