"""Which parts of a reading may be stored, and in which checkout each was done."""

import os
from collections import Counter
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from journal.agents.transcript import Entry, Reading
from journal.base.patterns import regex
from journal.capture.waiting import InDoubt
from journal.projects import Checkout, Checkouts, Scope, holds_home, portable
from journal.projects.repository import is_foreign
from journal.projects.scope import Claims

_CD = regex(r"""\b(?:cd|pushd|git -C) +("[^"\n\0]+"|'[^'\n\0]+'|[^\s;&|)\0]+)""")


def visited(entry: Entry) -> list[str]:
    """The client may undo a `cd` at once, and then only the command tells of it."""
    found = _CD.findall(entry.text) if entry.role == "command" else []
    targets = (os.path.expanduser(to.strip("'\"")) for to in found)
    return [os.path.normpath(os.path.join(entry.cwd, target)) for target in targets]


def _exchanges(entries: list[Entry]) -> list[list[Entry]]:
    """Each prompt with what followed it."""
    found: list[list[Entry]] = []
    for entry in entries:
        if entry.role == "user" or not found:
            found.append([])
        found[-1].append(entry)
    return found


class Filing:
    """Raises InDoubt where a folder may or may not be ignored."""

    def __init__(self, checkouts: Checkouts, scope: Scope, reading: Reading) -> None:
        self._checkouts, self._scope, self._reading = checkouts, scope, reading
        self._cwd = reading.cwd or str(Path.home())
        self._unclaimed = scope._replace(claims=Claims())
        self._is_left_out = cache(self._rule_on)
        self.start = checkouts.locate(self._cwd, reading.remote)
        self._starts_outside = not self.start.is_repository or holds_home(self.start.root)

    def starts_left_out(self) -> bool:
        if self._scope.ignores(self.start, portable(self._cwd)):
            return True
        ruling = self._scope.judge(self.start)
        reading = self._reading
        if self._scope.is_limited and not (reading.cwd or reading.notes_branch):
            return True  # it may have been any project's
        was_plain = self.start.doubt == "gone" and reading.notes_branch and not reading.branch
        if ruling == "waiting" and (not was_plain or self._resembles_ignored(self._cwd)):
            raise InDoubt(self._cwd, reading.remote)
        # A folder that only holds checkouts is beyond a limit that some of them are within.
        return ruling == "beyond the limit" and self.start.is_repository

    def allowed(self) -> Reading:
        """Without what happened inside an ignored project, or the command that led there."""
        reading = self._reading
        if not self._scope.is_limited:
            return reading
        allowed: list[Entry] = []
        inside, visits = False, set()
        for entry in reading.entries:
            was_inside, inside = inside, self._is_left_out(entry.cwd)
            if self._scope.ignore and any(map(self._is_ignored, visited(entry))):
                visits.add(f"{entry.id}:failure")
                inside = True
            elif not inside and entry.id not in visits:
                allowed.append(entry)
            elif inside and not was_inside and allowed and allowed[-1].role == "command":
                allowed.pop()
        mentions = [
            mention
            for mention in reading.mentions
            if not self._is_left_out(mention.cwd)
            and not (
                mention.kind == "file"
                and self._is_left_out(os.path.dirname(mention.value), worked_in=False)
            )
        ]
        # The client words a title from the whole conversation.
        title = reading.title if len(allowed) == len(reading.entries) else ""
        return replace(reading, entries=allowed, mentions=mentions, title=title)

    def _resembles_ignored(self, folder: str) -> bool:
        return self._scope.resembles_ignored(portable(folder))

    def _scope_for(self, checkout: Checkout) -> Scope:
        """What a session does in a folder of no profile's stays with the session."""
        claims = self._scope.claims
        return self._unclaimed if claims and claims.is_nobodys(checkout) else self._scope

    def _is_ignored(self, folder: str) -> bool:
        """For a folder that a command or a file's path names, and that may never have existed."""
        checkout = self._checkouts.locate(folder)
        scope = self._scope_for(checkout)
        if scope.ignores(checkout, portable(folder)):
            return True
        ruling = scope.judge(checkout)
        if ruling == "waiting" and checkout.doubt == "gone":
            return self._resembles_ignored(folder)
        if ruling == "waiting" and self._scope.ignore and not is_foreign(Path(checkout.root)):
            raise InDoubt(folder)
        return False

    def _rule_on(self, folder: str, worked_in: bool = True) -> bool:
        folder = folder or self._cwd
        start_is_out = self._scope.leaves_out(self.start)
        if folder == self._cwd:
            return start_is_out
        checkout, below = self._checkouts.locate(folder), Path(folder).is_relative_to(self._cwd)
        ruling = self._scope_for(checkout).judge(checkout)
        went_with_start = below and self.start.doubt == checkout.doubt == "gone"
        went_with_start |= below and bool(self._reading.remote) and checkout.doubt == "gone"
        if ruling == "waiting" and worked_in and not went_with_start:
            raise InDoubt(folder)
        if self._is_ignored(folder):
            return True
        # A subfolder outside git has no identity that a limit could name.
        if below and not checkout.is_repository:
            return start_is_out
        return ruling == "beyond the limit"

    def parts(self, reading: Reading, last: str) -> list[tuple[Checkout, list[Entry]]]:
        """Runs of entries, each with its checkout. `last` is the root that the last run had."""
        exchanges = _exchanges(reading.entries) or [[]]
        edited = self._most_edited(reading)
        places = [self._place_of(exchange, edited) for exchange in exchanges]
        current = self._other_repository(last)
        if not current and self._starts_outside:
            current = next(filter(self._is_below_start, [*places, edited]), None)
        parts: list[tuple[Checkout, list[Entry]]] = []
        for exchange, place in zip(exchanges, places, strict=True):
            current = place or current or self.start
            if not parts or parts[-1][0].root != current.root:
                parts.append((current, []))
            parts[-1][1].extend(exchange)
        return [part for part in parts if not self._scope.leaves_out(part[0])]

    def _place_of(self, exchange: list[Entry], edited: Checkout | None) -> Checkout | None:
        """None for one that goes with its neighbours."""
        if not exchange:
            return None
        ended_in = self._other_repository(exchange[-1].cwd)
        if ended_in and edited and ended_in.root == edited.root:
            return edited
        if self._starts_outside:
            folders = dict.fromkeys(f for e in exchange for f in (e.cwd, *visited(e)))
            entered = filter(self._is_below_start, map(self._other_repository, reversed(folders)))
            return next(entered, None) or self._other_repository(exchange[0].cwd)
        # A look into another checkout is no work there, but a prompt typed in it is.
        if exchange[0].role == "user":
            return self._other_repository(exchange[0].cwd) or self.start
        return None

    def _most_edited(self, reading: Reading) -> Checkout | None:
        folders = (os.path.dirname(m.value) for m in reading.mentions if m.kind == "file")
        found = [self._other_repository(folder) or self.start for folder in folders]
        counts = Counter(checkout.root for checkout in found)
        most = max(found, key=lambda checkout: counts[checkout.root], default=None)
        return None if most is self.start else most

    def _is_below_start(self, checkout: Checkout | None) -> bool:
        return bool(checkout and Path(checkout.root).is_relative_to(self.start.root))

    def _other_repository(self, folder: str) -> Checkout | None:
        """Not a worktree or a submodule of the one that the session started in: those are its."""
        if folder == self._cwd or not os.path.isabs(folder):
            return None
        checkout = self._checkouts.locate(folder)
        if checkout.doubt == "unreadable" and self._is_below_start(checkout):
            if self._scope.judge(checkout) == "waiting":
                raise InDoubt(folder)
            return None
        if self.start.project in (checkout.project, *checkout.parents):
            return None
        return checkout if checkout.is_repository and self._scope.admits(checkout) else None
