"""The past of the remote's branch: whose commits it holds, and how much of it is kept here."""

import re
from contextlib import suppress

import msgspec

from journal.base import files
from journal.base.errors import JournalError
from journal.base.patterns import regex
from journal.store.repository import COMMITTER, MARKER, PENDING, RECORD_PATH, Repository
from journal.store.sync.remote import shown

WORKFLOW = ".github/workflows/journal.yml"
# What GitHub and GitLab offer to put in a new repository.
_STARTER = regex(
    r"(README|LICEN[CS]E|COPYING|UNLICENSE)(\.md|\.txt)?|\.git(ignore|attributes|lab-ci\.yml)"
)
_JOURNALS = regex(f"{re.escape(MARKER)}|{re.escape(PENDING)}|records/{RECORD_PATH}(/.*)?")
_BASE = "refs/seen/base"


class BranchCommit(msgspec.Struct, frozen=True):
    id: str
    parents: list[str]
    committer: str
    changes: list[tuple[str, str]]  # git's status letter, and the path

    @property
    def is_the_persons(self) -> bool:
        """Whether it is more than the journal's files, a host's starter files and our workflow."""
        if self.committer == COMMITTER:
            return False
        if not self.changes:
            return len(self.parents) < 2
        return not all(
            _JOURNALS.fullmatch(path)
            or path == WORKFLOW
            or (status == "A" and _STARTER.fullmatch(path))
            for status, path in self.changes
        )


class Past(msgspec.Struct):
    """What a rewrite of the history up to `tip` must respect."""

    tip: str
    base: str | None = None  # the last commit before the journal began; it and its past stay
    shared: bool = False  # the person has committed since, on top of records


def commits(repository: Repository, *revisions: str) -> list[BranchCommit]:
    """Newest first. The changes of the journal's own commits are many, and are left out."""
    listed = repository.run("log", "--topo-order", "--format=%H%x00%P%x00%ce", *revisions, "--")
    rows = [line.split("\0") for line in listed.split("\n") if line]
    others = "".join(f"{id}\n" for id, _, committer in rows if committer != COMMITTER)
    options = ["--stdin", "--root", "-r", "-c", "--no-renames", "--name-status", "-z"]
    said = repository.run("diff-tree", *options, stdin=others.encode()) if others else ""
    changes: dict[str, list[tuple[str, str]]] = {id: [] for id, _, _ in rows}
    words, id = iter(said.split("\0")[:-1]), ""
    for word in words:
        if word in changes:
            id = word
        else:
            changes[id].append((word, next(words)))
    return [BranchCommit(id, parents.split(), who, changes[id]) for id, parents, who in rows]


def check_unused(repository: Repository, branches: list[str], url: str) -> None:
    if branches and any(commit.is_the_persons for commit in commits(repository, *branches)):
        raise JournalError(
            f"{shown(url)} holds commits of your own, and a journal replaces its branch's "
            "history; use an empty repository"
        )


def check_no_clash(repository: Repository, tip: str | None, url: str) -> None:
    """For a branch without a marker: the journal must not write over a file of the person's."""
    clashes = [name for name in (MARKER, "records") if repository.file(tip, name) is not None]
    if not tip or not clashes or repository.holds_journal(tip):
        return
    if all(commit.committer != COMMITTER for commit in commits(repository, tip)):
        raise JournalError(f"{shown(url)} has a {clashes[0]} of its own; use an empty repository")


def past(repository: Repository, tip: str) -> Past | None:
    """None if that depends on commits which are not here."""
    found = {commit.id: commit for commit in commits(repository, tip)}
    ends, noted = _ends(repository) & found.keys(), _noted(repository)
    if not ends:
        base = _base(repository, found, tip)
        since = commits(repository, tip, f"^{base}") if base else list(found.values())
        return Past(tip, base, any(commit.is_the_persons for commit in since))
    if not noted or ends != {noted.tip}:
        return None
    shared = any(commit.is_the_persons for commit in commits(repository, tip, f"^{noted.tip}"))
    return Past(tip, noted.base, noted.shared or shared)


def _base(repository: Repository, found: dict[str, BranchCommit], tip: str) -> str | None:
    line = [tip]
    while parents := found[line[-1]].parents:
        line.append(parents[0])
    base = None
    for id in reversed(line):
        if found[id].committer == COMMITTER or repository.holds_journal(id):
            break
        base = id
    return base


def is_cut(repository: Repository, tip: str) -> bool:
    """Whether all that is here of its past is what came after a `cut`."""
    ends = _ends(repository)
    return bool(ends) and set(repository.run("rev-list", "--max-parents=0", tip).split()) <= ends


def cut(repository: Repository, known: Past) -> None:
    """Keep the tip without its past, as a shallow clone does, so that pruning drops the rest."""
    repository.set_tip(known.base, _BASE)
    files.write(repository.path / "past.json", msgspec.json.encode(known))
    files.write(repository.path / "shallow", f"{known.tip}\n")


def uncut(repository: Repository, commit: str) -> None:
    """After a rollback the very commit that was cut off may be made again, and needs its parent."""
    if _ends(repository) == {commit}:
        (repository.path / "shallow").unlink()


def _ends(repository: Repository) -> set[str]:
    with suppress(FileNotFoundError):
        return set(files.read_text(repository.path / "shallow").split())
    return set()


def _noted(repository: Repository) -> Past | None:
    with suppress(FileNotFoundError, ValueError):
        return msgspec.json.decode((repository.path / "past.json").read_bytes(), type=Past)
    return None
