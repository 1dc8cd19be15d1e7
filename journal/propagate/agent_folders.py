"""The agents' memory and skill folders: which there are, and what belongs in each."""

import os
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from journal.agents import accounts, registry
from journal.agents.base import Agent, MemoryFolder
from journal.base.errors import JournalError
from journal.memory import pins
from journal.memory.visible import Visible
from journal.projects import Checkout
from journal.propagate import context, memory_folder, own_memories, profile_folders, skills, written
from journal.propagate.written import Written
from journal.store.cache import database
from journal.text.names import short_id


class AgentFolders:
    def __init__(self, visible: Visible, checkouts: list[Checkout], stamp: str) -> None:
        """`stamp` changes with whatever decides what is served."""
        self._visible, self._checkouts, self.stamp = visible, checkouts, stamp
        self._home, self._scope = visible.journal.home, visible.scope
        self._budget = visible.journal.settings.context_tokens
        self._pinned = pins.pinned(visible.journal)
        self._wired = self._home.is_wired()

    @cached_property
    def _agents(self) -> list[Agent]:
        return [agent for agent in accounts.ours(self._home) if agent.is_installed()]

    @cached_property
    def foreign(self) -> set[Path]:
        return profile_folders.foreign(self._home, self._agents)

    def is_left_out(self, folder: Path) -> bool:
        """Capture tells of a checkout that cannot be read, until it is ignored."""
        for checkout in self._checkouts:
            left_out = self._scope.leaves_out(checkout)
            if Path(checkout.root) == folder.parent.parent and (checkout.doubt or left_out):
                return True
            if left_out and MemoryFolder(folder, shared=False) in registry.memory_folders(checkout):
                return folder not in self.memory_folders
        return False

    @cached_property
    def memory_folders(self) -> dict[Path, Checkout | None]:
        """Each folder's checkout; None where several projects share it."""
        users: dict[Path, dict[str | None, Checkout | None]] = defaultdict(dict)
        main_last = sorted(self._checkouts, key=lambda c: c.root == c.main)
        for checkout in main_last if self._wired else []:
            for path, shared in filter(None, (a.memory_folder(checkout) for a in self._agents)):
                users[path][self._scope.project_at(checkout)] = None if shared else checkout
        return {
            folder: next(iter(projects.values())) if len(projects) == 1 else None
            for folder, projects in users.items()
            if any(projects) and folder not in self.foreign
        }

    @cached_property
    def _skill_folders(self) -> dict[Path, tuple[Agent, Checkout | None]]:
        # The personal folders come last: in a session started at home they are the project's too.
        found, agents = {}, self._agents
        readable = [checkout for checkout in self._checkouts if not checkout.doubt]
        for checkout in (*readable, None) if self._wired else ():
            filled = set()  # one agent's folder may be a link to the other's
            for agent in agents:
                folder = agent.skills_folder(Path(checkout.root) if checkout else None)
                if (real := os.path.realpath(folder)) not in filled:
                    filled.add(real)
                    found[folder] = agent, checkout
        return found

    @cached_property
    def paths(self) -> list[Path]:
        """With all that we ever filled."""
        wanted = self.memory_folders | {f: c for f, (_, c) in self._skill_folders.items()}
        wanted = {folder: c for folder, c in wanted.items() if folder not in self.foreign}
        barred = self.foreign | profile_folders.take_over(self._home, wanted)
        every = dict.fromkeys([*wanted, *written.folders(self._home)])
        return [folder for folder in every if folder not in barred]

    def fill(self, target: Written) -> None:
        if target.folder in self._skill_folders:
            agent, checkout = self._skill_folders[target.folder]
            accepted = self._visible.served_skills(checkout)
            own_for = None if checkout else agent
            skills.update(target, accepted, own_for=own_for, in_checkout=bool(checkout))
        elif target.folder in self.memory_folders:
            self._fill_memories(target, self.memory_folders[target.folder])
        elif not target.folder.is_dir():
            target.drop_names(keep=f"{skills.OWN}/SKILL.md")
        elif self._wired and registry.is_default_memory_folder(target.folder):
            memory_folder.update(target, [], [])
            target.remove_witness()
        else:
            self._prune(target)

    def _fill_memories(self, target: Written, checkout: Checkout | None) -> None:
        db, key = self._visible.journal.db, f"filled {short_id(ascii(target.folder))}"
        basis = short_id(self.stamp, ascii(checkout), str(self._lacks_hooks))
        if target.is_as_left and not target.restored and database.get(db, key) == basis:
            return
        database.put(db, key, None)  # a failure must not leave it half-filled for good
        # Every session in the checkout reads it, so it gets nothing that holds for one folder.
        served, stale = self._visible.served_in(checkout), self._visible.stale(checkout)
        memories = own_memories.not_held(self._visible, target.folder, served)
        lasting = context.lasting(self._visible)
        index = self._index(context.Memories(memories, self._pinned, stale, lasting=lasting))
        memory_folder.update(target, memories, index, stale, lasting)
        target.witness(indexed=memory_folder.has_block(target.folder))
        database.put(db, key, basis)

    def _index(self, memories: context.Memories) -> list[str]:
        rules = context.rules_index(memories, self._budget) if self._lacks_hooks else []
        return rules or context.index(memories, self._budget)

    @cached_property
    def _lacks_hooks(self) -> bool:
        """As after an upgrade, until `init` has been run again."""
        readers = (a for a in self._agents if a.default_memory_root())
        try:
            return any(agent.wiring().missing(self._home.first) for agent in readers)
        except (JournalError, OSError):
            return True

    def _prune(self, target: Written) -> None:
        """In a folder that is filled under other settings, nothing stays that is out of date."""
        if any("/" in name for name in target.items()):
            items = [i for i in self._visible.items() if i.project or not self._scope.claims]
            return skills.prune(target, items)
        held = set(target.items().values())
        memories = {i.id: i for i in self._visible.items() if i.id in held and not i.folder}
        listed = [memories[id] for id in memory_folder.listed(target.folder) if id in memories]
        stale = self._visible.stale(None)
        index = context.index(context.Memories(listed, stale=stale), self._budget)
        # Its witness waits for a pass that also reads the agent's own memories there.
        return memory_folder.update(target, memories.values(), index, stale)
