"""One profile's part of a session that may have been in another's projects.

A prompt belongs where it was typed. From the first step into another profile on, nothing else is
kept, since whatever the assistant says, runs or names may retell what it knows from there.
"""

import os
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from journal.agents import registry
from journal.agents.transcript import Entry, Mention, Reading
from journal.base import files
from journal.base.home import Home
from journal.capture.filing import visited
from journal.capture.waiting import InDoubt
from journal.hooks import profiles, sessions
from journal.projects import Checkouts, claims
from journal.projects.scope import Claims
from journal.text.names import short_id


class Crossings:
    def __init__(self, home: Home, checkouts: Checkouts) -> None:
        self._home, self._claims, self._checkouts = str(home.root), claims.load(home), checkouts
        self._file = home.state("crossings.json")
        self._saved = files.read_json(self._file)  # by a hash of the session, when it first crossed
        self._times = dict(self._saved)

    def has_crossed(self, session: str) -> bool:
        return short_id(session) in self._times

    def own_part(self, reading: Reading) -> Reading | None:
        """None if it has none."""
        if not self._claims:
            return reading
        places, own = _Places(self._claims, self._checkouts, reading), self._claims.own
        if places.start.doubt == "unreadable" and places.began_in == profiles.FIRST != own:
            raise InDoubt(reading.cwd, reading.remote)  # it may be ours once git can read it
        steps = [(entry.time, name) for entry in reading.entries for name in places.of(entry)]
        mentions = [mention for mention in reading.mentions if places.of_file(mention) == own]
        if all(name == own for _, name in steps):
            # An edit has no time of its own.
            edited = {places.of_file(mention) for mention in reading.mentions} - {""}
            steps = [(entry.time, name) for entry in reading.entries[:1] for name in edited]
        inherited = self._known_to(reading.forked_from)
        steps += [(entry.time, name) for entry in reading.entries[:1] for name in inherited]
        self._note(reading.session, [step for step in steps if step[1] != own])
        if places.began_in == own and not self.has_crossed(reading.session):
            return replace(reading, mentions=mentions)
        since = self._times[short_id(reading.session)] if places.began_in == own else ""
        kept = [
            entry
            for entry in reading.entries
            if entry.time < since or (entry.role == "user" and places.of(entry) == {own})
        ]
        if kept and places.began_in != own:
            self._note(reading.session, [(kept[0].time, places.began_in)])
            reading = replace(reading, cwd=kept[0].cwd, remote="")
        return replace(reading, entries=kept, mentions=[], title="", branch="") if kept else None

    def _known_to(self, parent: str) -> list[str]:
        """A fork has its parent's context, though its transcript may not repeat it."""
        return profiles.visited(self._home, parent) if sessions.is_name(parent) else []

    def _note(self, session: str, steps: list[tuple[str, str]]) -> None:
        """Each is a time and another profile. The hook may not have seen them, as with a `cd`."""
        if not steps:
            return
        id, earliest = short_id(session), min(steps)[0]
        self._times[id] = min(earliest, self._times.get(id, earliest))
        if sessions.is_name(session) and self._claims.own in profiles.visited(self._home, session):
            for name in {name for _, name in steps}:
                profiles.visit(self._home, session, name)

    def save(self) -> None:
        if self._times != self._saved:
            files.write_json(self._file, self._times)


class _Places:
    """In which profiles the parts of one reading took place."""

    def __init__(self, claimed: Claims, checkouts: Checkouts, reading: Reading) -> None:
        self._claims, self._checkouts = claimed, checkouts
        self._cwd = reading.cwd or str(Path.home())
        self.start = checkouts.locate(self._cwd, reading.remote)
        self.began_in = claimed.owner(self.start)
        self._owner = cache(self._find_owner)

    def of(self, entry: Entry) -> set[str]:
        entered = (self._owner(folder, False) for folder in visited(entry))
        return {self._owner(entry.cwd, entry.role == "user"), *entered}

    def of_file(self, mention: Mention) -> str:
        """Empty for an agent's own, such as a memory: its folder may be in a dotfiles checkout."""
        if mention.kind != "file":
            return self._owner(mention.cwd, False)
        if any(Path(mention.value).is_relative_to(agent.folder()) for agent in registry.AGENTS):
            return ""
        return self._owner(os.path.dirname(mention.value), False)

    def _find_owner(self, folder: str, typed_there: bool) -> str:
        if folder in ("", self._cwd):
            return self.began_in
        checkout = self._checkouts.locate(folder)
        is_aside = Path(folder).is_relative_to(self._cwd) or checkout.doubt or not typed_there
        if is_aside and self._claims.is_nobodys(checkout):
            return self.began_in
        return self._claims.owner(checkout)
