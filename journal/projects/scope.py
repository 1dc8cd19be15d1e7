"""The one answer to "is this ignored?" and "may this be captured?"."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, NamedTuple

from journal.base.errors import JournalError
from journal.hooks.profiles import FIRST
from journal.projects.checkouts import Checkout
from journal.projects.identity import (
    comparable,
    holds_home,
    is_path,
    normalise_remote,
    not_apart,
    portable,
)
from journal.projects.repository import is_closed, work_tree

Ruling = Literal["admitted", "ignored", "beyond the limit", "waiting"]


def normalise_glob(glob: str) -> str:
    """A glob as it is stored: paths under `~`, remotes as identities."""
    if not (glob := glob.strip()):
        raise JournalError("a project's name cannot be empty; give a name, a folder or a glob")
    if glob in (".", "..") or glob.startswith(("./", "../")) or os.path.isabs(glob):
        return portable(os.path.realpath(glob))
    if glob.startswith("~"):
        return portable(os.path.realpath(os.path.expanduser(glob)))
    if re.match(r"[^/:@]+\.[^/:@]+:\d+/", glob):  # a host and its port
        glob = f"https://{glob}"
    return normalise_remote(glob) if ":" in glob else glob.rstrip("/")


def require_whole_project(glob: str) -> None:
    """A session is captured whole or not at all, so a limit cannot name part of a checkout."""
    folder = Path(os.path.expanduser(glob))
    if folder.is_absolute() and (root := work_tree(folder)) not in (None, folder, Path.home()):
        raise JournalError(f"a limit takes whole projects, and {glob} is in {root}; give that")


def matches(glob: str, names: Iterable[str]) -> bool:
    """Whether a glob covers one of these identities or paths, or a folder above one."""
    globs = {glob.lower(), comparable(glob)}
    patterns = [*globs, *(f"{each}/*" for each in globs)]
    if not glob.startswith(("/", "~")):
        patterns += [f"*/{pattern}" for pattern in patterns]
    spellings = {each for name in names for each in (name, not_apart(name))}
    if "/" in glob:
        spellings |= {os.path.expanduser(name) for name in spellings}
    return any(
        name in globs or any(fnmatchcase(n, p) for n in (name, f"{name}/") for p in patterns)
        for name in {*map(str.lower, spellings), *map(comparable, spellings)}
    )


def _may_exist(path: str) -> bool:
    folder = Path(os.path.expanduser(path))
    return os.path.exists(folder) or is_closed(folder)


def _covers(globs: list[str], names: Iterable[str]) -> bool:
    every = set(filter(None, names)) if globs else set()
    return any(matches(glob, every) for glob in globs)


class Claims(NamedTuple):
    """Which of this machine's profiles each project belongs to, as seen from the one named `own`.

    Links play no part, since each profile has its own and all must come to the same answer.
    """

    own: str = FIRST
    globs: dict[str, list[str]] = {}  # by profile; the first needs none

    def __bool__(self) -> bool:
        return bool(self.globs) or self.own != FIRST

    def claimant(self, *names: str) -> str:
        """The one with the longest glob that covers a name; empty if none does."""
        pairs = ((glob, profile) for profile, globs in self.globs.items() for glob in globs)
        fitting = [(len(glob), profile) for glob, profile in pairs if _covers([glob], names)]
        return max(fitting)[1] if fitting else ""

    def owner(self, checkout: Checkout) -> str:
        return self.claimant(*checkout.own_names) or self.claimant(*checkout.related) or FIRST

    def is_nobodys(self, checkout: Checkout) -> bool:
        """A folder such as /tmp, which the sessions of every profile use."""
        is_project = checkout.is_repository and not holds_home(checkout.root)
        return not is_project and not self.claimant(*checkout.names)

    def is_foreign(self, *subjects: Checkout | str | None) -> bool:
        """Whether it is another profile's. A bare name that nobody claims could be anybody's."""
        if not self:
            return False
        if checkouts := [each for each in subjects if isinstance(each, Checkout)]:
            return any(self.owner(checkout) != self.own for checkout in checkouts)
        return self.claimant(*(s for s in subjects if isinstance(s, str))) not in ("", self.own)


class Scope(NamedTuple):
    """The decisions about projects: those that all machines share, and this machine's own."""

    ignore: list[str]
    only: list[str]
    links: dict[str, str]
    local_only: list[str] = []
    allowed: list[str] = []  # folders to capture despite a doubt
    claims: Claims = Claims()  # another profile's project counts as ignored
    elsewhere: list[str] = []  # claimed by a profile that is not here

    @property
    def is_limited(self) -> bool:
        return bool(self.ignore or self.only or self.local_only or self.claims)

    def canonical(self, project: str) -> str:
        seen = [project]
        while (following := self.links.get(seen[-1])) is not None:
            if following in seen:  # two devices linked in opposite directions
                return min(seen[seen.index(following) :])
            seen.append(following)
        return seen[-1]

    def identities(self, project: str) -> list[str]:
        """Every name under which a project's records may be stored."""
        canonical = self.canonical(project)
        return sorted({canonical, *(old for old in self.links if self.canonical(old) == canonical)})

    def judge(self, checkout: Checkout) -> Ruling:
        if not self.is_limited and checkout.doubt != "unreadable":
            return "admitted"
        names = self._names([checkout])
        if _covers(self.ignore, names) or self.claims.is_foreign(checkout):
            return "ignored"
        doubt = self._doubts(checkout) and not _covers(self.allowed, [portable(checkout.root)])
        if self._is_beyond_limit(names):
            return "waiting" if doubt and checkout.doubt != "gone" else "beyond the limit"
        return "waiting" if doubt else "admitted"

    def _doubts(self, checkout: Checkout) -> bool:
        if checkout.doubt == "gone":
            if self.claims.globs and not self.claims.claimant(*checkout.names):
                return True
            return self._may_ignore_repository or self.resembles_ignored(portable(checkout.root))
        # A clone that was set apart may yet be the renamed project, under its old address.
        return bool(checkout.doubt) or self.ignores(not_apart(checkout.project))

    @property
    def _may_ignore_repository(self) -> bool:
        """Not if every ignore names one folder that is gone too, and so has no remote to share."""
        return any(
            not is_path(glob) or set(glob) & set("*?[") or _may_exist(glob) for glob in self.ignore
        )

    def admits(self, checkout: Checkout) -> bool:
        return self.judge(checkout) == "admitted"

    def ignores(self, *subjects: Checkout | str | None) -> bool:
        """Whether an ignore covers any: a checkout, or a stored record's project or path."""
        if self.claims.is_foreign(*subjects):
            return True
        return bool(self.ignore) and _covers(self.ignore, self._names(subjects))

    def leaves_out(self, *subjects: Checkout | str | None) -> bool:
        """Ignored, or beyond a limit. Give a record's path with its project: a limit may name
        either. A checkout that waits is neither admitted nor left out.
        """
        if not self.is_limited:
            return False
        if any(isinstance(each, Checkout) and self.judge(each) == "waiting" for each in subjects):
            return False
        return self.ignores(*subjects) or self._is_beyond_limit(self._names(subjects))

    def served(self, checkout: Checkout) -> list[str]:
        """The projects whose memories a session there is told: its own, then its parents'."""
        if self.leaves_out(checkout):
            return []
        return [self.canonical(project) for project in (checkout.project, *checkout.parents)]

    def may_be_elsewhere(self, checkout: Checkout | None) -> bool:
        """Then it is not told even what is global. None stands for any folder."""
        if not (self.elsewhere and checkout):
            return bool(self.elsewhere)
        return _covers(self.elsewhere, self._names([checkout]))

    def project_at(self, checkout: Checkout | None) -> str | None:
        """None if it is left out."""
        if not checkout or self.leaves_out(checkout):
            return None
        return self.canonical(checkout.project)

    def resembles_ignored(self, name: str) -> bool:
        """For a folder that cannot be looked at: `secret-hotfix` may have been of `secret`."""
        ends = (comparable(glob).rstrip("/*").rpartition("/")[2] for glob in self.ignore)
        patterns = (re.sub(r"[^a-z0-9*?]", "-", end) for end in ends if end)
        words = re.sub("[^a-z0-9~]", "-", name.lower())
        return any(fnmatchcase(f"-{words}-", f"*-{pattern}-*") for pattern in patterns)

    def _is_beyond_limit(self, names: list[str]) -> bool:
        return any(globs and not _covers(globs, names) for globs in (self.only, self.local_only))

    def _names(self, subjects: Iterable[Checkout | str | None]) -> list[str]:
        names = []
        for subject in filter(None, subjects):
            if isinstance(subject, Checkout):
                # Links are followed from what it is, not from what it was or fetches from: a
                # starter's name leads on to the first project that was made from it.
                names += [*subject.names, *self._names([subject.project, *subject.parents])]
            else:
                names += self.identities(subject)
        return names
