"""Reading the commits of one of the person's checkouts."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from journal.base import clock, git
from journal.base.errors import JournalError

_FIELDS = ("%H", "%at", "%aN", "%aE", "%s", "%b")
_LAST_SECOND = 253_402_000_000  # in the year 9999; git takes any number for a date


class GitFailed(JournalError):
    """Not to be taken for an empty answer."""


def answer(root: Path, *arguments: str, stdin: str = "") -> str:
    if (output := git.ask(root, *arguments, stdin=stdin)) is None:
        raise GitFailed(f"git cannot list the commits in {root}; try `git log` there")
    return output


class Commit(NamedTuple):
    """Nothing in it is redacted yet."""

    hash: str
    time: str  # the author's, which a rebase keeps
    author: str
    email: str
    title: str
    body: str


def log(root: Path, revisions: Iterable[str], *options: str) -> list[Commit]:
    """Revisions that the checkout lacks are passed over."""
    if not (wanted := "".join(f"{revision}\n" for revision in revisions)):
        return []
    plain = ("-z", "--no-show-signature", "--encoding=UTF-8", f"--format={'%x00'.join(_FIELDS)}")
    output = answer(root, "log", *plain, *options, "--ignore-missing", "--stdin", stdin=wanted)
    values = iter(output.split("\0"))
    return [
        Commit(hash, _stamp(seconds), author, email, title, body.strip())
        for hash, seconds, author, email, title, body in zip(*[values] * len(_FIELDS), strict=False)
    ]


def named(root: Path, hashes: Iterable[str]) -> list[Commit]:
    """Those of these commits that the checkout holds. Hashes may be abbreviated."""
    return log(root, filter(re.compile("[0-9a-f]{7,64}").fullmatch, hashes), "--no-walk")


def own_emails(root: Path) -> set[str]:
    """The address that the person commits under here, and what `.mailmap` makes of it."""
    identity = (git.ask(root, "var", "GIT_AUTHOR_IDENT") or "").rpartition(">")[0]
    mapped = identity and git.ask(root, "check-mailmap", "--stdin", stdin=f"{identity}>\n")
    return set(re.findall("<([^<>]+)>", f"{identity}> {mapped}".lower()))


def _stamp(seconds: str) -> str:
    number = int(seconds) if seconds.isdigit() else 0
    return clock.stamp(datetime.fromtimestamp(min(number, _LAST_SECOND), UTC))
