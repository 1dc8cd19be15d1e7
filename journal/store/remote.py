"""Fetching from and pushing to the journal's remote."""

import re

from journal import git
from journal.errors import JournalError
from journal.redact import redact
from journal.store.repository import Repository
from journal.text import one_line

BRANCH = "refs/heads/main"
LEASE = "refs/journal/lease"
_SEEN = {BRANCH: "refs/seen/heads/main", LEASE: "refs/seen/journal/lease"}
_CAUSE = re.compile(r"denied|rejected|fatal:|error:|refused|could not|verification", re.I)


class RemoteFailed(JournalError):
    """Worth trying again later: nothing is lost by waiting."""


class Remote:
    """The caller holds the sync lock."""

    def __init__(self, repository: Repository, url: str, patience: float) -> None:
        self._repository, self._url, self._patience = repository, url, patience

    def fetch(self) -> str | None:
        """The tip of the journal's branch, or None while the remote has none."""
        for seen in _SEEN.values():
            self._repository.clear_lock(seen)
        # A pattern that matches nothing is no error, and `--prune` then forgets what is gone.
        patterns = [f"+{ref}*:{seen}*" for ref, seen in _SEEN.items()]
        options = ["--progress", "--prune", "--no-tags", "--no-recurse-submodules"]
        self._run("fetch from", ["fetch", *options, "--", self._url, *patterns])
        return self.seen(BRANCH)

    def seen(self, ref: str) -> str | None:
        return self._repository.tip(_SEEN[ref])

    def push(self, commit: str | None, ref: str = BRANCH, *, replace: bool = False) -> None:
        """`replace` discards the ref's history, but only if it is still where it was last seen."""
        options = ["--progress", "--no-verify", "--no-recurse-submodules"]
        if replace:
            options.append(f"--force-with-lease={ref}:{self.seen(ref) or ''}")
        self._run("push to", ["push", *options, "--", self._url, f"{commit or ''}:{ref}"])
        self._repository.set_tip(commit, _SEEN[ref])

    def _run(self, doing: str, arguments: list[str]) -> None:
        said = git.over_network(self._repository.path, arguments, self._patience)
        if said is not None:
            lines = redact(said).splitlines() or ["git failed"]
            cause = next(filter(_CAUSE.search, lines), lines[-1]).removeprefix("fatal: ")
            raise RemoteFailed(
                f"cannot {doing} {shown(self._url)} ({one_line(cause, 160)}); "
                "check the URL and your access, then run `journal sync`"
            )


def forget_seen(repository: Repository) -> None:
    for seen in _SEEN.values():
        repository.set_tip(None, seen)


def shown(url: str) -> str:
    """A remote's URL without credentials."""
    return redact(re.sub(r"(?<=://)[^/]*:[^/]*@|(?<=https://)[^/]*@|(?<=http://)[^/]*@", "", url))
