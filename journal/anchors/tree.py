"""One checkout's files and history. Git is asked only when needed, and each question once."""

import hashlib
import os
import re
import stat
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from journal.anchors import manifests
from journal.anchors.spans import FileVersion
from journal.base import files, git
from journal.hooks.files import modified
from journal.projects import Checkout, Checkouts, Scope, git_folder
from journal.projects.commits import GitFailed
from journal.projects.repository import own_folder

LARGEST_TEXT = 2_000_000
MOST_COMMITS = 20_000
MOST_FILES = 2_000  # walked outside git
MOST_MANIFESTS = 50
_LIST_TREE = ("ls-tree", "-rz", "--name-only")
# A checkout's own settings must neither run a program nor fetch a missing object.
_QUIET = ("-c", "core.fsmonitor=", "-c", "protocol.allow=never", "-c", "log.showSignature=false")


class CommitTimes(NamedTuple):
    id: str
    made: int
    written: int  # earlier, if it has been rebased or amended


def _version(path: str, data: bytes) -> FileVersion:
    binary = b"\0" in data[:8000] and files.encoding_of(data) == "utf-8-sig"
    if binary or len(data) > LARGEST_TEXT:
        return FileVersion(path, hashlib.sha256(data).hexdigest())
    return FileVersion(path, files.decode(data))


class Tree:
    def __init__(self, checkout: Checkout) -> None:
        self.checkout, self.root = checkout, Path(checkout.root)
        self.is_git = os.path.exists(self.root / ".git")
        # Naming the git folder also works in a checkout that another user owns.
        self._options = [*_QUIET, "--literal-pathspecs", f"--git-dir={self.root / '.git'}"]
        self._answers: dict[tuple[str, ...], str | None] = {}
        self._versions: dict[tuple[str, str], FileVersion | None] = {}
        self._manifests: dict[str, list[str]] = {}
        self._logs: dict[tuple[str, ...], list[CommitTimes]] = {}
        self._objects = git.Objects(self.root, *self._options)

    def close(self) -> None:
        self._objects.close()

    def read(self, path: str, commit: str = "") -> FileVersion | None:
        """A file at a commit, or in the work tree. Raises OSError if it is there but unreadable."""
        if (path, commit) not in self._versions:
            source = None
            if is_inside(path) and not commit:
                source = self._file(path)
            elif is_inside(path) and (data := self._object(f"{commit}:{path}", "blob")) is not None:
                source = _version(path, data)
            self._versions[path, commit] = source
        return self._versions[path, commit]

    def _file(self, path: str) -> FileVersion | None:
        real = Path(os.path.realpath(self.root / path))
        with suppress(FileNotFoundError, NotADirectoryError):
            if real.is_relative_to(self.root) and stat.S_ISREG(real.stat().st_mode):
                with real.open("rb") as file:
                    if os.fstat(file.fileno()).st_size <= LARGEST_TEXT:
                        return _version(path, file.read())
                    return FileVersion(path, hashlib.file_digest(file, "sha256").hexdigest())
        return None

    def _object(self, name: str, kind: str) -> bytes | None:
        if not self.is_git or not re.match(r"(?:[0-9a-f]{7,64}|HEAD)(?::|$)", name):
            return None
        return self._objects.read(name, kind)

    def ask(self, *arguments: str, may_fail: bool = False) -> str:
        """`may_fail` is for a command that says "none" by its exit status."""
        if arguments not in self._answers:
            answer = git.ask(self.root, *self._options, *arguments) if self.is_git else ""
            self._answers[arguments] = answer
        if self._answers[arguments] is None and not may_fail:
            raise GitFailed(f"`git {arguments[0]}` fails in {self.root}; run it there to see why")
        return self._answers[arguments] or ""

    @property
    def head(self) -> str:
        return self.ask("rev-list", "--no-walk", "--ignore-missing", "HEAD", "--").strip()

    @property
    def branch(self) -> str:
        return self.ask("symbolic-ref", "-q", "HEAD", may_fail=True).strip() or self.head

    @property
    def is_shallow(self) -> bool:
        return self.is_git and (git_folder(self.root) / "shallow").exists()

    def has(self, commit: str) -> bool:
        return self._object(commit, "commit") is not None

    def log(self, *arguments: str) -> list[CommitTimes]:
        """Newest first."""
        if arguments not in self._logs:
            options = (f"-{MOST_COMMITS}", "--format=%H %ct %at", "--ignore-missing")
            text = self.ask("log", *options, *arguments)
            found = re.findall(r"^(\w+) (\d+) (\d+)$", text, re.MULTILINE)
            times = [CommitTimes(id, int(c), min(int(c), int(a))) for id, c, a in found]
            self._logs[arguments] = times
        return self._logs[arguments]

    def shared_with(self, commit: str) -> str:
        """The last commit that is in the history of both this one and HEAD."""
        if commit in self._ancestors:
            return commit
        if not self.has(commit):
            return ""
        return self.ask("merge-base", commit, "HEAD", may_fail=True).strip()

    @cached_property
    def _ancestors(self) -> set[str]:
        return {commit.id for commit in self.log("HEAD", "--")}

    def changes(self, commit: str) -> dict[str, str]:
        """The files that differ from a commit now, each with the name that it had then."""
        fields = iter(self.ask("diff", "-z", "-M", "--name-status", commit, "--").split("\0")[:-1])
        found = {}
        for status in fields:
            old = next(fields)
            new = next(fields) if status[0] in "RC" else old
            if status[0] != "D":
                found[new] = old
        return found

    def paths(self, commit: str = "") -> list[str]:
        if commit:
            return self.ask(*_LIST_TREE, commit).split("\0")[:-1]
        return [*self.ask("ls-files", "-z").split("\0")[:-1], *self.untracked]

    def leaves_out(self, path: str) -> bool:
        """Whether a sparse checkout does."""
        return f"\0S {path}\0" in "\0" + self.ask("ls-files", "-tz")

    @cached_property
    def untracked(self) -> list[str]:
        if self.is_git:
            return self.ask("ls-files", "-zo", "--exclude-standard").split("\0")[:-1]
        found: list[str] = []
        for walked, (folder, folders, names) in enumerate(os.walk(self.root)):
            folders[:] = sorted(f for f in folders if f[0] != "." and f != "node_modules")
            if ".git" in names or os.path.isdir(os.path.join(folder, ".git")):
                folders.clear()  # another project
                continue
            found += [Path(folder, name).relative_to(self.root).as_posix() for name in names]
            if walked + len(found) > MOST_FILES:
                break
        return found

    def manifests(self, commit: str = "") -> list[str]:
        if commit not in self._manifests:
            found = filter(manifests.is_manifest, self.paths(commit))
            self._manifests[commit] = sorted(found, key=lambda path: (path.count("/"), path))
            self._answers.pop((*_LIST_TREE, commit), None)  # megabytes, in a large repository
        return self._manifests[commit][:MOST_MANIFESTS]

    @cached_property
    def position(self) -> dict[str, int | None]:
        """The files that git rewrites when HEAD moves or commits arrive, with their times."""
        if not self.is_git:
            return {str(self.root / ".git"): None}
        own, shared = own_folder(self.root), git_folder(self.root)
        paths = [own / "HEAD", own / "FETCH_HEAD", shared / "shallow", shared / "packed-refs"]
        paths += [own / "reftable/tables.list", own / "logs/HEAD"]
        with suppress(OSError):
            if (head := files.read_text(own / "HEAD")).startswith("ref:"):
                paths.append(shared / head.removeprefix("ref:").strip())
        return {str(path): modified(path) for path in paths}


def is_inside(path: str) -> bool:
    """Anchors also arrive from other tools' files, and must not lead out of the checkout."""
    parts = re.split(r"[/\\]", path)
    return path.isprintable() and not {"", ".", "..", ".git"}.intersection(parts)


class Trees:
    """The checkouts on this device that are not left out, by project, the main one first."""

    def __init__(self, checkouts: Checkouts, scope: Scope) -> None:
        self.scope = scope
        self.roots = [checkout.root for checkout in checkouts.present()]
        present = [c for c in checkouts.present() if scope.admits(c) and not c.doubt]
        self._by_project: dict[str, list[Tree]] = {}
        for each in sorted(present, key=lambda c: c.root != c.main):
            self._by_project.setdefault(scope.canonical(each.project), []).append(Tree(each))

    def __enter__(self) -> "Trees":
        return self

    def __exit__(self, *_: object) -> None:
        for tree in chain.from_iterable(self._by_project.values()):
            tree.close()

    def of(self, project: str) -> list[Tree]:
        return self._by_project.get(self.scope.canonical(project), [])

    def choose(self, project: str, root: str = "") -> Tree | None:
        """The checkout at `root` if it is this project's, else the project's main one."""
        trees = self.of(project)
        return next((t for t in trees if t.checkout.root == root), trees[0] if trees else None)
