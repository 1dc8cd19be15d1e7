"""The bare git repository: sealed files under `records/`, and one plaintext marker."""

import os
import re
import shutil
import subprocess
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import pygit2
from pygit2.enums import ConfigLevel, Option, RepositoryOpenFlag

from journal.base import git
from journal.base.errors import JournalError
from journal.base.locks import held_descriptors
from journal.base.patterns import regex
from journal.base.strings import one_line
from journal.store.damage import Damaged

FORMAT = 1
MARKER = "journal.json"
PENDING = "journal.pending"  # on the remote, while its history is still to be replaced
COMMITTER = "journal@invalid"
LOCAL = "refs/heads/main"
BRANCHES = "refs/branches"  # the remote's, while `init` looks at them
# Sealed bytes and trees hardly compress, and whoever checks a push has to inflate every tree.
UNCOMPRESSED = ("-c", "core.compression=0", "-c", "pack.compression=0")
RECORD_PATH = "([0-9a-f])/([0-9a-f])/([0-9a-f])/([0-9a-f]{29})"
_RECORD_PATH = regex(RECORD_PATH)
# What git says about a bad object, pack or ref, on either side of a connection.
_DAMAGE = regex(
    r"corrupt|inflate|bad (tree |packed )?object|broken|is empty|not a (valid|git repo|tree|blob)"
    r"|(unable to|could not|failed to|can't|cannot) (read|unpack|load|find|parse)|missing|mismatch"
    r"|not found|packfile|index file|packed-refs|bad config|necessary objects|unresolved delta",
    re.IGNORECASE,
)
# What a git that was killed, or ran out of space, leaves behind.
_LEFTOVERS = ("fast_import_*", "objects/tmp_*", "objects/pack/*tmp*", "objects/pack/*.keep")

# The person's git settings are for their own repositories.
for _level in (ConfigLevel.SYSTEM, ConfigLevel.XDG, ConfigLevel.GLOBAL):
    pygit2.settings.search_path[_level] = ""
pygit2.option(Option.SET_OWNER_VALIDATION, False)
pygit2.settings.enable_fsync_gitdir(True)

# New content, the id of a blob that is already there, or None to delete.
Changes = Mapping[str, bytes | pygit2.Oid | None]


class Marker(msgspec.Struct):
    """Anybody who may push can edit it; `trust` says what may be believed."""

    fingerprint: str
    read: int = FORMAT  # the oldest format version that may read this journal
    write: int = FORMAT  # and that may write to it
    retired: list[str] = []  # fingerprints of keys that were rotated out
    lineage: str = ""  # the earlier keys, sealed with this one
    notices: list[str] = []  # each earlier key's own word that it was replaced

    def encode(self) -> bytes:
        return msgspec.json.encode(self) + b"\n"

    @classmethod
    def decode(cls, data: bytes) -> "Marker | None":
        """A later format may change every field but the two versions."""
        with suppress(ValueError, RecursionError):
            versions = msgspec.json.decode(data, type=_Versions)
            if max(versions.read, versions.write) > FORMAT:
                return cls("", versions.read, versions.write)
            return msgspec.json.decode(data, type=cls)
        return None


class _Versions(msgspec.Struct):
    read: int = FORMAT
    write: int = FORMAT


def speaks_of_damage(said: str) -> bool:
    return bool(_DAMAGE.search(said))


def path_of(name: str) -> str:
    return f"records/{name[0]}/{name[1]}/{name[2]}/{name[3:]}"


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (pygit2.GitError, KeyError, ValueError, OSError, zlib.error):
        raise Damaged from None


class Repository:
    def __init__(self, path: Path) -> None:
        self.path = path
        with _reading():
            flags = RepositoryOpenFlag.NO_SEARCH | RepositoryOpenFlag.BARE
            self._git = pygit2.Repository(str(path), flags)

    @classmethod
    def create(cls, path: Path) -> "Repository":
        """Built aside and then moved in, so that a crash cannot leave half of one."""
        if not path.exists():
            draft = path.with_suffix(".new")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(mode=0o700, parents=True)
            config = pygit2.init_repository(draft, bare=True, initial_head="main").config
            config["core.fsync"] = "objects,reference"
            config["core.fsyncMethod"] = "batch"
            config["core.sharedRepository"] = "0600"
            config["core.logAllRefUpdates"] = False
            draft.rename(path)
        return cls(path)

    def tip(self, ref: str = LOCAL) -> str | None:
        with _reading():
            found = self._git.references.get(ref)
            return str(found.target) if found else None

    def set_tip(self, commit: str | None, ref: str = LOCAL) -> None:
        """The caller holds the lock that guards this ref, so a git lock on it is a crash's."""
        self.clear_lock(ref)
        if commit:
            self._object(commit)
            try:
                self._git.references.create(ref, commit, force=True)
            except (pygit2.GitError, OSError) as error:
                raise _write_failure(str(error)) from None
        elif self.tip(ref):
            self._git.references.delete(ref)

    def clear_lock(self, ref: str) -> None:
        for name in (ref, "packed-refs"):
            (self.path / f"{name}.lock").unlink(missing_ok=True)

    def _object(self, id: str | pygit2.Oid) -> pygit2.Object:
        """libgit2 never returns from a loose object that is cut short, so zlib looks first."""
        name = str(id)
        loose = f"{self.path}/objects/{name[:2]}/{name[2:]}"
        with _reading():
            with suppress(FileNotFoundError), open(loose, "rb") as file:
                zlib.decompress(file.read())
            return self._git[id]

    def _root(self, commit: str) -> pygit2.Tree:
        found = self._object(commit)
        root = self._object(found.tree_id) if isinstance(found, pygit2.Commit) else None
        if not isinstance(root, pygit2.Tree):
            raise Damaged
        return root

    def _children(self, entry: pygit2.Object | None) -> dict[bytes | None, pygit2.Object]:
        tree = self._object(entry.id) if isinstance(entry, pygit2.Tree) else None
        return {child.raw_name: child for child in tree} if isinstance(tree, pygit2.Tree) else {}

    def read(self, blob: pygit2.Oid) -> bytes:
        return self._object(blob).read_raw()

    def file(self, commit: str | None, path: str) -> bytes | None:
        found = self._entry(commit, path)
        return self.read(found.id) if isinstance(found, pygit2.Blob) else None

    def marker(self, commit: str | None) -> Marker | None:
        return Marker.decode(self.file(commit, MARKER) or b"")

    def holds_journal(self, commit: str | None) -> bool:
        return bool(self.marker(commit) or self.records(commit))

    def records(self, commit: str | None) -> list[tuple[str, pygit2.Oid]]:
        """The name and the blob of each."""
        found = self.differences(None, commit)
        return [(name, blob) for name, _, blob in found if blob is not None]

    def _entry(self, commit: str | None, path: str) -> pygit2.Object | None:
        with _reading():
            tree = self._root(commit) if commit else None
            return tree[path] if tree is not None and path in tree else None

    def differences(
        self, ours: str | None, theirs: str | None
    ) -> list[tuple[str, pygit2.Oid | None, pygit2.Oid | None]]:
        """(name, our blob, their blob) of each record in which two commits differ."""
        found = []

        def walk(left: pygit2.Object | None, right: pygit2.Object | None, path: str) -> None:
            if left is not None and right is not None and left.id == right.id:
                return
            if path.count("/") < 4:
                a, b = self._children(left), self._children(right)
                for name in a.keys() | b.keys():
                    walk(a.get(name), b.get(name), f"{path}/{os.fsdecode(name or b'')}")
            elif match := _RECORD_PATH.fullmatch(path[1:]):
                blobs = [x.id if isinstance(x, pygit2.Blob) else None for x in (left, right)]
                if any(blob is not None for blob in blobs):
                    found.append(("".join(match.groups()), blobs[0], blobs[1]))

        with _reading():
            walk(self._entry(ours, "records"), self._entry(theirs, "records"), "")
        return found

    def commit(self, base: str | None, changes: Changes, *, parent: str | None = None) -> str:
        """A commit with the files of `base`, changed. No ref moves, and by default it has no past.

        `git fast-import` writes one pack however many files there are.
        """
        stream = [b"commit refs/draft\nmark :1\n"]
        stream.append(f"committer journal <{COMMITTER}> {int(time.time())} +0000\n".encode())
        stream.append(b"data 8\njournal\n")
        if parent:
            stream.append(f"from {parent}\n".encode())
        if base and base != parent:
            stream.append(f'M 040000 {self._root(base).id} ""\n'.encode())
        for path, content in changes.items():
            if content is None:
                stream.append(f"D {path}\n".encode())
            elif isinstance(content, bytes):
                stream += [f"M 100644 inline {path}\ndata {len(content)}\n".encode(), content]
            else:
                stream.append(f"M 100644 {content} {path}\n".encode())
        stream.append(b"\nget-mark :1\nreset refs/draft\n\ndone\n")
        arguments = ["fast-import", "--quiet", "--done", "--depth=0"]
        return self.run(*arguments, stdin=b"".join(stream)).strip()

    def sweep(self) -> None:
        """Remove git's half-written files. Needs the sync and store locks."""
        packs = self.path.glob("objects/pack/*.pack")
        unindexed = [pack for pack in packs if not pack.with_suffix(".idx").exists()]
        if unindexed and not self.is_sound():
            raise Damaged  # then it is an index that was lost
        leftovers = [path for name in (*_LEFTOVERS, BRANCHES) for path in self.path.glob(name)]
        for leftover in (*unindexed, *leftovers):
            remove(leftover)

    def prune(self, *, only_loose: bool = False) -> None:
        """Pack, and drop every object that no ref leads to. Needs the sync and store locks.

        `only_loose` leaves the packs as they are, and so does not copy the whole journal.
        """
        which = [] if only_loose else ["-a"]
        self.run("repack", *which, "-d", "-q", "-n", "--no-write-bitmap-index", "--window=0")
        self.run("prune", "--expire=now")

    def is_sound(self) -> bool:
        """Reads every object, so it takes a while."""
        try:
            self.run("fsck", "--no-dangling", "--no-progress")
        except JournalError:
            return False
        return True

    def run(self, *arguments: str, stdin: bytes = b"") -> str:
        """A local git command, which none of the person's git settings reach."""
        environment = {k: v for k, v in git.environment().items() if not k.startswith("GIT_CONFIG")}
        try:
            done = subprocess.run(
                ["git", f"--git-dir={self.path}", *UNCOMPRESSED, *arguments],
                input=stdin,
                capture_output=True,
                cwd=self.path,
                env=environment | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"},
                pass_fds=held_descriptors(),
            )
        except FileNotFoundError:
            raise JournalError(git.MISSING) from None
        if done.returncode:
            raise _write_failure(done.stderr.decode(errors="replace"))
        return done.stdout.decode(errors="replace")


def _write_failure(said: str) -> JournalError:
    if speaks_of_damage(said):
        return Damaged()
    return JournalError(
        f"git could not write the journal ({one_line(said, 160)}); check free space and permissions"
    )


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(FileNotFoundError):
            if os.name == "nt":
                path.chmod(0o600)  # git's objects are read-only, which stops Windows
            path.unlink()
