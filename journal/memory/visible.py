"""What a reader may see: the one door for everything that an assistant is given.

Search has little time to start, so each method imports what it needs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from journal.memory.withheld import Withheld
from journal.store.cache import database, item_table, queries, verdict_table

if TYPE_CHECKING:
    from journal.projects import Checkout, Scope
    from journal.store.cache.items import Item
    from journal.store.journal import Journal

Reader = Literal["assistant", "person"]


class Visible:
    """The person sees all but what was forgotten. An assistant sees only what is in force, and
    nothing of a project that is left out. It keeps what it has read, so make one for each answer.
    """

    def __init__(
        self,
        journal: Journal,
        reader: Reader = "assistant",
        checkout: Checkout | None = None,
        *,
        stores: bool = False,
    ) -> None:
        """`checkout` is where the reader is, and so where staleness is judged.

        Only one that `stores` writes what it has `derived`, so no other waits for the cache.
        """
        self._stores = stores
        self.journal, self.reader, self.checkout = journal, reader, checkout
        self._hidden: dict[str, bool] = {}
        self._states: dict[str, dict[str, str]] = {}
        self._served: dict[str, list[Item]] = {}
        self._disputed: dict[tuple[str, ...], set[str]] = {}
        self._derived: dict[str, dict[str, str]] = {}

    def items(self, project: str | None = None) -> list[Item]:
        """What can be relied on, best first: one project's and the global ones, or all."""
        return self._valid(self._of_project(project), self.checkout)

    def items_among(self, ids: Iterable[str]) -> list[Item]:
        """Those of `items` that have these ids, without reading the rest."""
        shown = [item for item in self.in_force_among(ids) if not self.hides(item.project)]
        return self._valid(shown, self.checkout)

    def served(self, checkout: Checkout | None) -> list[Item]:
        """The facts and rules for a session there, best first; the global ones for None.

        Some may hold for one folder. A submodule gets none of those from its parents.
        """
        if (key := repr(checkout)) not in self._served:
            self._served[key] = self.served_among(self._in_force, checkout)
        return self._served[key]

    def served_among(self, in_force: Iterable[Item], checkout: Checkout | None) -> list[Item]:
        if self.scope.may_be_elsewhere(checkout):
            return []
        projects = [None, *self.scope.served(checkout)] if checkout else [None]
        memories = [
            item
            for item in in_force
            if item.kind in ("fact", "rule")
            and item.project in (projects[:2] if item.folder else projects)
        ]
        return self._valid(memories, checkout)

    def served_in(self, checkout: Checkout | None, folder: str = "") -> list[Item]:
        """Those that hold in one folder of it, by default its top. The narrower go first."""
        from journal.memory.places import holds_in

        if not any(item.folder for item in self.served(checkout)):
            return self.served(checkout)
        holding = [item for item in self.served(checkout) if holds_in(item, folder)]
        return self._valid(sorted(holding, key=lambda item: not item.folder), checkout)

    def disputed(self, items: list[Item]) -> set[str]:
        """The ids of those that something later among them, or a proposal, contradicts."""
        from journal.memory import disputes

        if (ids := tuple(item.id for item in items)) not in self._disputed:
            self._disputed[ids] = disputes.disputed(self.journal, items)
        return self._disputed[ids]

    @cached_property
    def marks(self) -> dict[str, str]:
        """For each item in force, a hash that changes with anything about it."""
        from hashlib import sha256

        from msgspec.msgpack import encode

        return {item.id: sha256(encode(item)).hexdigest()[:10] for item in self._in_force}

    def derived(self, name: str, work: Callable[[Item], str]) -> dict[str, str]:
        """By id, what `work` makes of each item in force, unless it is empty.

        The cache keeps that for the day, by `marks`.
        """
        import json

        from journal.base import clock

        if name not in self._derived:
            db, key, marks = self.journal.db, f"derived {name}", self.marks
            day, known = json.loads(database.get(db, key) or '["", {}]')
            known = known if day == (today := clock.today()) else {}
            found = {
                item.id: known[marks[item.id]] if marks[item.id] in known else work(item)
                for item in self._in_force
            }
            if self._stores and (now := {marks[id]: made for id, made in found.items()}) != known:
                database.put(db, key, json.dumps([today, now]))
            self._derived[name] = {id: value for id, value in found.items() if value}
        return self._derived[name]

    def folders(self) -> dict[str | None, list[str]]:
        """By project, those that have memories of their own."""
        return item_table.folders(self.journal.db)

    def keep_to_rules_and(self, ids: Iterable[str]) -> None:
        """Read no other memory from here on, which is quick however many there are."""
        self._in_force = self.in_force_among([*item_table.ids(self.journal.db, "rule"), *ids])

    def served_skills(self, checkout: Checkout | None) -> list[Item]:
        """The skills for that checkout's own folder; for None, those for the personal folder."""
        projects: list[str | None] = [*self.scope.served(checkout)[:1]] if checkout else [None]
        if self.scope.claims or self.scope.elsewhere:
            # Every profile's sessions read the personal folder, and may read a plain folder's.
            if not checkout:
                projects = []
            elif projects and checkout.is_repository:
                projects.append(None)
        return self._valid([skill for skill in self._skills if skill.project in projects], checkout)

    def listed(self, project: str | None) -> list[Item]:
        """As `items`, and then for the person the invalidated ones, which wait for review."""
        if self.reader == "assistant":
            return self.items(project)
        invalidated = [item for item in self._of_project(project) if self.is_invalidated(item.id)]
        return self.items(project) + invalidated

    def stale(self, checkout: Checkout | None) -> set[str]:
        """The ids of those that are still given, but last and with a warning."""
        return {id for id, state in self._states_at(checkout).items() if state == "stale"}

    def state(self, id: str) -> str:
        return self._states_at(self.checkout).get(id, "unverified")

    def is_invalidated(self, id: str) -> bool:
        return self.state(id) == "invalidated"

    def hides(self, *projects: str | None) -> bool:
        """Whether any is ignored, or beyond this machine's limit, and an assistant is reading."""
        if not self._may_hide:
            return False
        for project in filter(None, projects):
            if project not in self._hidden:
                self._hidden[project] = self._is_left_out(self.scope.canonical(project))
            if self._hidden[project]:
                return True
        return False

    def hides_digest(self, id: str) -> bool:
        """A digest tells of all its projects at once."""
        return self._may_hide and self.hides(*queries.digest_projects(self.journal.db, id))

    def scrub(self, text: str, sessions: Iterable[str]) -> str:
        """Text that retells these sessions, less the sentences that this reader is not to see."""
        withheld = self._withheld if self.reader == "assistant" else self._forgotten
        return withheld.scrub(text, sessions)

    def scrub_strictly(self, text: str, sessions: Iterable[str]) -> str:
        """As for an assistant, whoever reads: for answers that pass for what holds today."""
        return self._withheld.scrub(text, sessions)

    def without_forgotten(self, text: str) -> str:
        """For a handoff, which must keep the work in hand and what the person asked of it."""
        return self._forgotten.scrub_repeats(text)

    def withholds_from(self, session: str) -> bool:
        """Whether anything that it said is not in force."""
        return self._withheld.touches(session)

    @cached_property
    def scope(self) -> Scope:
        from journal.store import scopes

        return scopes.local_scope(self.journal)

    @property
    def _may_hide(self) -> bool:
        return self.reader == "assistant" and self.scope.is_limited

    def _is_left_out(self, project: str) -> bool:
        """A limit or an ignore may name a path, which only a checkout can answer for."""
        scope, here = self.scope, self.checkout
        if here and scope.canonical(here.project) == project:
            return scope.leaves_out(here)
        if here and project in scope.served(here):
            return False
        own = [each for each in self._checkouts if scope.canonical(each.project) == project]
        return all(map(scope.leaves_out, own)) if own else scope.leaves_out(project)

    @cached_property
    def _checkouts(self) -> list[Checkout]:
        from journal.projects import Checkouts

        return list(Checkouts(self.journal.home).known.values())

    @cached_property
    def _in_force(self) -> list[Item]:
        """Accepted, and neither forgotten, replaced nor expired."""
        from journal.memory.ranking import ranked
        from journal.store.cache import views

        return ranked(views.in_force(self.journal.db))

    @cached_property
    def _skills(self) -> list[Item]:
        return self.in_force_among(item_table.ids(self.journal.db, "skill"))

    def in_force_among(self, ids: Iterable[str]) -> list[Item]:
        """A few of those in force, without reading the rest."""
        from journal.memory.ranking import ranked
        from journal.store.cache import views

        return ranked(views.in_force_among(self.journal.db, ids))

    def _of_project(self, project: str | None) -> list[Item]:
        wanted = (None, self.scope.canonical(project)) if project else None
        items = (item for item in self._in_force if not wanted or item.project in wanted)
        return [item for item in items if not self.hides(item.project)]

    def _valid(self, items: list[Item], checkout: Checkout | None) -> list[Item]:
        states = self._states_at(checkout)
        valid = [item for item in items if states.get(item.id) != "invalidated"]
        return sorted(valid, key=lambda item: states.get(item.id) == "stale")

    def _states_at(self, checkout: Checkout | None) -> dict[str, str]:
        root = checkout.root if checkout else ""
        if root not in self._states:
            self._states[root] = verdict_table.by_item(self.journal.db, root, "state")
        return self._states[root]

    @cached_property
    def _withheld(self) -> Withheld:
        return Withheld(self.journal.db)

    @cached_property
    def _forgotten(self) -> Withheld:
        return Withheld(self.journal.db, forgotten_only=True)
