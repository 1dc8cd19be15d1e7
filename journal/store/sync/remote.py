"""Fetching from and pushing to the journal's remote."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote

from journal.base.errors import JournalError
from journal.base.patterns import regex
from journal.base.strings import one_line
from journal.store.damage import Damaged
from journal.store.repository import BRANCHES, Repository, speaks_of_damage
from journal.store.sync import logins, network
from journal.text.redact import redact

BRANCH = "refs/heads/main"
LEASE = "refs/journal/lease"
_SEEN = {BRANCH: "refs/seen/heads/main", LEASE: "refs/seen/journal/lease"}
# A pattern that matches nothing is no error, and `--prune` then forgets what is gone. The star
# is not at the end, where it would bring in a branch such as `main-backup`.
_PATTERNS = ["+refs/*heads/main:refs/seen/*heads/main", "+refs/*nal/lease:refs/seen/*nal/lease"]
_TOO_LARGE = regex(
    r"exceeds maximum allowed size|(HTTP|error:) 413|too large|exceeds .*limit", re.IGNORECASE
)
LOCK_PATIENCE = 3  # seconds; git holds a ref's lock for milliseconds
# The most telling first.
_CAUSES = (
    r"rejected\]| denied|verification failed|no space left",
    r" refused|could not|fatal:|error:",
)


class RemoteFailed(JournalError):
    """Worth trying again later: nothing is lost by waiting."""

    cause = ""  # in git's words


class TooLarge(RemoteFailed):
    """The host limits the size of a push."""


class Remote:
    """The caller holds the sync lock."""

    def __init__(self, repository: Repository, url: str, patience: float) -> None:
        self._repository, self._url, self._patience = repository, url, patience

    def fetch(self, *, whole: bool = False) -> str | None:
        """The tip of the journal's branch, or None while the remote has none.

        `whole` also brings back the history that was cut off here.
        """
        if whole or not logins.current().knows_tip(self._url, self.seen(BRANCH)):
            self._fetch(["--unshallow"] if whole else [], _PATTERNS)
        return self.seen(BRANCH)

    @contextmanager
    def every_branch(self) -> Iterator[list[str]]:
        """A fetch that also yields the tips of all branches, which are not kept."""
        listing = ["for-each-ref", "--format=%(refname)", BRANCHES]
        try:
            self._fetch([], [*_PATTERNS, f"+refs/heads/*:{BRANCHES}/*"])
            yield self._repository.run(*listing).split()
        finally:
            for ref in self._repository.run(*listing).split():
                self._repository.set_tip(None, ref)

    def _fetch(self, options: list[str], patterns: list[str]) -> None:
        for name in (*_SEEN.values(), "shallow"):
            self._repository.clear_lock(name)
        options = [*options, "--progress", "--prune", "--no-tags", "--no-recurse-submodules"]
        self._run("fetch from", ["fetch", *options, "--", self._url, *patterns])
        logins.current().note_tip(self._url, self.seen(BRANCH))

    def seen(self, ref: str) -> str | None:
        return self._repository.tip(_SEEN[ref])

    def push(self, commit: str | None, ref: str = BRANCH, *, replace: bool = False) -> None:
        """`replace` discards the ref's history, but only if it is still where it was last seen."""
        options = ["--progress", "--no-verify", "--no-recurse-submodules"]
        if replace:
            options.append(f"--force-with-lease={ref}:{self.seen(ref) or ''}")
        self._run("push to", ["push", *options, "--", self._url, f"{commit or ''}:{ref}"])
        self._repository.set_tip(commit, _SEEN[ref])
        if ref == BRANCH:
            logins.current().note_tip(self._url, commit)

    def _run(self, doing: str, arguments: list[str]) -> None:
        said = network.run(self._repository.path, arguments, self._patience)
        if said and self._may_pass_now(said):
            said = network.run(self._repository.path, arguments, self._patience)
        if said is not None:
            if arguments[0] == "push" and _TOO_LARGE.search(said):
                raise TooLarge(
                    f"{shown(self._url)} refuses even one record as too large; raise "
                    'its limit: "Maximum push size" (GitLab) or receive.maxInputSize (git)'
                )
            # Git does not always say whose fault it is. A wrong URL needs no check of every object.
            unreachable = "Could not read from remote" in said or "unable to access" in said
            if speaks_of_damage(said) and not unreachable and not self._repository.is_sound():
                raise Damaged
            lines = redact(said).splitlines() or ["git failed"]
            telling = (line for c in _CAUSES for line in lines if re.search(c, line, re.IGNORECASE))
            cause = next(telling, lines[-1]).removeprefix("fatal: ")
            check = "free space" if "no space" in cause.lower() else "the URL and your access"
            failure = RemoteFailed(
                f"cannot {doing} {shown(self._url)} ({one_line(cause, 160)}); "
                + logins.next_step(said, shown(self._url), f"check {check}")
            )
            failure.cause = one_line(cause)
            raise failure

    def _may_pass_now(self, said: str) -> bool:
        if "lock ref 'refs/seen/" in said:  # the fetch of a process that was killed got there first
            time.sleep(0.1)
            return True
        return ".lock" in said and self._clear_stale_locks()

    def _clear_stale_locks(self) -> bool:
        """A remote that is a folder has no server to tidy up after a push that was killed."""
        folder = Path(unquote(self._url[7:]) if self._url.startswith("file://") else self._url)
        if not folder.is_absolute():
            return False
        folders = (folder, folder / ".git", Path(f"{folder}.git"))
        paths = [f / f"{name}.lock" for f in folders for name in (*_SEEN, "HEAD", "packed-refs")]
        # Watched rather than dated: the folder may be on a machine with another clock.
        stale, deadline = _identities(paths), time.monotonic() + LOCK_PATIENCE
        while stale and time.monotonic() < deadline:
            time.sleep(0.05)
            stale &= _identities(paths)
        for path, *_ in stale:
            path.unlink(missing_ok=True)
        return bool(stale)


def _identities(paths: list[Path]) -> set[tuple[Path, int, int]]:
    found = set()
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            found.add((path, status.st_ino, status.st_mtime_ns))
    return found


def forget_seen(repository: Repository) -> None:
    for seen in _SEEN.values():
        repository.set_tip(None, seen)


def shown(url: str) -> str:
    """A remote's URL without credentials."""
    return redact(re.sub(r"(?<=://)[^/]*:[^/]*@|(?<=https://)[^/]*@|(?<=http://)[^/]*@", "", url))
