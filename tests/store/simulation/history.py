"""One seeded history: several devices, real git, and what a person does on them."""

import random
import uuid
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from unittest import mock

from msgspec.structs import replace

from journal.app import passes
from journal.base import clock, settings
from journal.base.errors import JournalError
from journal.capture.enrolment import enrol_folders
from journal.consolidate import run
from journal.proposals import history, queue
from journal.proposals.remember import remember
from journal.store import decisions
from journal.store.cache import views
from journal.store.purge import planning
from journal.store.records import Decision
from journal.store.repository import MARKER, Repository
from journal.store.sync import setup
from journal.store.sync.exchange import sync
from journal.text import times
from tests.store.helpers import key_of
from tests.support.scripted import Scripted, candidate

STEPS = range(10, 31)
# Said on any device, any number of times, and still to be proposed once.
RULES = ["Always use tabs in makefiles.", "Never push to the release branch."]
CORRECTED = "The relay listens on port"


class History:
    def __init__(self, world, seed):
        self.world, self.chance = world, random.Random(seed)
        self.devices = [world.device(f"device{n}") for n in range(self.chance.choice([3, 3, 4]))]
        self.skew = {
            d: timedelta(hours=self.chance.choice([0, 0, 0, -60, 60])) for d in self.devices
        }
        self.time, self.current = datetime(2026, 6, 8, tzinfo=UTC), self.devices[0]
        self.model = Scripted({rule: [candidate(rule, kind="rule")] for rule in RULES}, usd=0)
        self.transcripts = {device: [] for device in self.devices}
        self.facts = {}  # a word that is said once -> its session
        self.turns, self.decisions, self.purged = set(), {}, planning.Plan()
        self.purged_words, self.undid_a_run, self.latest_value = set(), False, None
        self.tips, self.keys, self.happened = [None], [], Counter()
        self.markers = {}  # each marker that a device has pushed -> the number of its key
        self.heard = dict.fromkeys(self.devices, 0)  # the number of the newest key that it knows of
        self.written_after = {}  # a word -> its device, and the newest key that this had heard of
        self.backups = {}

    @contextmanager
    def seeded(self):
        with ExitStack() as patches:
            for name, stand_in in {
                "journal.base.clock.now": self._now,
                "uuid.uuid4": lambda: uuid.UUID(int=self.chance.getrandbits(128)),
                "secrets.token_hex": lambda size: self.chance.randbytes(size).hex(),
                "journal.store.sync.exchange.random.uniform": lambda low, high: 0,
            }.items():
                patches.enter_context(mock.patch(name, stand_in))
            yield

    def play(self, weights):
        self._set_up()
        length = self.chance.choice(STEPS)
        for step in self.chance.choices(list(weights), list(weights.values()), k=length):
            self.time += timedelta(minutes=self.chance.choice([1, 1, 10, 45, 600]))
            with self.on(self.chance.choice(self.devices)) as journal:
                print(self.current.name, step.__name__, clock.stamp())  # shown if it fails
                step(self, journal)

    def _now(self):
        self.time += timedelta(milliseconds=1)
        return self.time + self.skew[self.current]

    @contextmanager
    def on(self, device):
        outer, self.current = self.current, device
        with device.journal() as journal:
            yield journal
        self.current = outer

    def another(self):
        return self.chance.choice([device for device in self.devices if device is not self.current])

    def _set_up(self):
        for device in self.devices:
            device.env["JOURNAL_REMOTE"] = url = str(self.world.remote)
            (device.home / "shop").mkdir()
            (device.home / ".claude").mkdir()
            with device.active():
                settings.store_local(device.data, device=device.name)
                if self.keys:
                    setup.join(device.data, url, self.keys[0]).close()
                else:
                    setup.create(device.data, url).close()
                    self.keys.append(key_of(device))
            with self.on(device) as journal:
                enrol_folders(journal, [str(device.home / "shop")])
                if device is self.devices[0]:
                    # No history lasts that long, so only a wrong clock could expire a turn.
                    decisions.set_values(journal, "setting", {"retention_days": 90})
                    self.note_decisions(journal)
                    self.synchronise(journal)
        self.newest_key_holder = self.devices[0]

    @property
    def online(self):
        return self.current.env["JOURNAL_REMOTE"] == str(self.world.remote)

    @property
    def key_number(self):
        return [key.text for key in self.keys].index(key_of(self.current).text)

    def remote_marker(self):
        remote = Repository(self.world.remote)
        return remote.file(remote.tip(), MARKER)

    def note_decisions(self, journal):
        self.decisions.update(views.records(journal.db, Decision))

    def _new_fact(self, session):
        word = f"zq{len(self.facts):03}x"
        self.facts[word] = session
        self.written_after[word] = self.current, self.heard[self.current]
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

    def join_again(self, journal):
        if self.online and self.key_number < len(self.keys) - 1:
            with suppress(JournalError):  # until the remote has the new key
                setup.join(journal.home, str(self.world.remote), self.keys[-1]).close()
                self.heard[self.current] = self.key_number

    def synchronise(self, journal, join_chance=0.6):
        if self.chance.random() < join_chance:
            self.join_again(journal)
        device, marker = self.current, self.remote_marker()
        if self.online:
            self.heard[device] = max(self.heard[device], self.markers.get(marker, 0))
        try:
            sync(journal)
        except JournalError:
            behind, forged = self.key_number < len(self.keys) - 1, marker not in self.markers
            assert behind or forged or not self.online
            self.happened["failed syncs"] += 1
            return False
        finally:
            passes.propagate(journal)
        self.markers.setdefault(self.remote_marker(), self.key_number)
        self.tips.append((self.world.remote / "refs/heads/main").read_text().strip())
        self.happened["syncs"] += 1
        return True

    def consolidate(self, journal):
        days = [day for (day,) in journal.db.execute("SELECT DISTINCT day FROM turns ORDER BY 1")]
        day = self.chance.choice(days) if days and self.chance.random() < 0.2 else ""
        again = times.days(day) if day else times.NO_DAYS
        report = passes.consolidate(journal, self.chance.choice([self.model, None]), days=again)
        assert not report.problem
        self.happened["runs that met a lease" if report.waiting else "runs"] += 1

    def correct(self, journal):
        """On a device that knows the latest value, so that the new one really comes later."""
        known = [item.text for item in views.items(journal.db, "active")]
        if self.latest_value is None or self.latest_value in known:
            self.happened["corrections"] += 1
            self.latest_value = f"{CORRECTED} {8000 + self.happened['corrections']}."
            remember(journal, self.latest_value, None, "person")
            self.note_decisions(journal)
            self.synchronise(journal)

    def _items(self, journal, *statuses):
        return [i for i in views.items(journal.db, *statuses) if CORRECTED not in i.text]

    def decide(self, journal):
        choice = self.chance.random()
        items = self._items(journal, "active", "pending")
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
        self.note_decisions(journal)
        passes.propagate(journal)

    def undo(self, journal):
        standing = [e for e in history.log(journal) if e.stands and CORRECTED not in repr(e)]
        if standing:
            self.undid_a_run |= (
                history.undo(journal, self.chance.choice(standing).id).action == "run"
            )
            self.note_decisions(journal)
            self.happened["undos"] += 1

    def purge(self, journal):
        if not (known := [*views.sessions(journal.db), *self._items(journal)]):
            return
        plan, target = planning.Plan(), self.chance.choice(known)
        plan.add(journal, target.id)
        plan.carry_out(journal)
        self.purged_words |= {word for word in self.facts if word in getattr(target, "text", "")}
        for part in ("sessions", "turns", "items"):
            getattr(self.purged, part).update(getattr(plan, part))
        self.happened["purges"] += 1

    def rotate(self, journal):
        if self.synchronise(journal) and self.key_number == len(self.keys) - 1:
            self.keys.append(setup.rotate(journal))
            self.newest_key_holder, self.heard[self.current] = self.current, self.key_number
            self.happened["rotations"] += 1

    def settle(self):
        """Everybody comes online, is given the newest key, and syncs."""
        first = self.newest_key_holder
        others = [device for device in self.devices if device is not first]
        self.time += timedelta(days=9)
        for device in (first, *others):
            device.env["JOURNAL_REMOTE"] = str(self.world.remote)
            with self.on(device) as journal:
                passes.capture(journal, sweep=True)
                assert self.synchronise(journal, join_chance=1)
        with self.on(others[-1]) as journal:
            assert not passes.consolidate(journal, self.model).waiting
            commit, calls = journal.commit, len(self.model.requests)
            run.consolidate(journal, self.model)
            assert (journal.commit, len(self.model.requests)) == (commit, calls)
        self.sync_all([first, *others[:-1]])

    def sync_all(self, devices):
        for device in devices:
            with self.on(device) as journal:
                assert self.synchronise(journal)
