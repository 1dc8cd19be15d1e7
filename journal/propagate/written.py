"""The files that the journal wrote in a folder, told from the person's by their hashes.

A memory folder that came from a backup is told from one that was changed by hand by its witness:
a hidden file that is written anew whenever the folder is found changed, while the data folder notes
the times of all files. Restoring either folder, or both, parts the two.
"""

import hashlib
import os
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from journal.base import files
from journal.base.home import Home
from journal.propagate import seals
from journal.text.names import short_id

INDEX, WITNESS = "MEMORY.md", ".journal"
_DRAFT = re.compile(r"\.(MEMORY\.md|SKILL\.md|\.journal|.*[0-9a-f]{10}\.md)\.\d+\.tmp")


class Wanted(NamedTuple):
    text: str
    item: str = ""
    basis: str = ""  # changes with whatever the text is made from


class _Entry(msgspec.Struct, omit_defaults=True):
    item: str
    wrote: str
    also: list[str] = []  # other content that may be overwritten, since nothing would be lost
    signature: str = ""  # size and time; empty while the file is being written or removed
    basis: str = ""


class _Manifest(msgspec.Struct):
    folder: str
    made: list[str] = []  # the folders that had to be created for it
    entries: dict[str, _Entry] = {}
    times: dict[str, tuple[int, int]] = {}  # modified and changed, by a hash of the file's name
    indexed: bool = False  # MEMORY.md had our block
    unsealed: dict[str, str] = {}  # by hash, the item of each skill's file that no seal vouched for


class _Names(msgspec.Struct):
    """Of a manifest, what is quick to read even with thousands of files."""

    entries: dict[str, msgspec.Raw] = {}


class _Place(msgspec.Struct):
    folder: str


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def _signature(path: str | Path) -> str:
    try:
        status = os.lstat(path)
    except OSError:
        return "missing"
    return f"{status.st_size} {status.st_mtime_ns}"


def _times_of(named: list[tuple[str, str]]) -> dict[str, tuple[int, int]]:
    found = {}
    for name, path in named:
        try:
            status = os.lstat(path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        found[name] = status.st_mtime_ns, status.st_ctime_ns
    return found


@lru_cache(2**14)
def _hashed(name: str) -> str:
    return short_id(ascii(name))


def folders(home: Home) -> list[Path]:
    """Every folder that holds, or held, files of ours."""
    manifests = (path for path in home.ours(home.written) if path.suffix == ".json")
    return list(map(_folder_of, manifests))


def _folder_of(manifest: Path) -> Path:
    try:
        return Path(msgspec.json.decode(manifest.read_bytes(), type=_Place).folder)
    except msgspec.DecodeError:  # the slower reader says what is wrong
        return Path(files.read_json(manifest)["folder"])


def names(home: Home, folder: Path) -> Iterable[str]:
    """Of our files there."""
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode(_manifest_file(home, folder).read_bytes(), type=_Names).entries
    return ()


def _manifest_file(home: Home, folder: Path) -> Path:
    return home.make(home.written) / f"{short_id(str(folder))}.json"


class Written:
    def __init__(self, home: Home, folder: Path) -> None:
        self.home, self.folder = home, folder
        self._file = _manifest_file(home, folder)
        try:
            self._manifest = msgspec.json.decode(self._file.read_bytes(), type=_Manifest)
        except (FileNotFoundError, msgspec.DecodeError):
            self._manifest = _Manifest(str(folder))
        self._entries = self._manifest.entries
        self.restored = False  # as `look` and `reclaim` find
        self.is_as_left = False  # by the last `witness`, as `look` finds

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def __len__(self) -> int:
        return len(self._entries)

    def items(self) -> dict[str, str]:
        """The item that each of our files is of, by the file's name."""
        return {name: entry.item for name, entry in self._entries.items()}

    def markdown_files(self) -> list[str]:
        """The names of all at the folder's top. Thousands of `Path`s would take too long."""
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            return [name for name in os.listdir(self.folder) if name.endswith(".md")]
        return []

    def look(self, *, indexed: bool) -> None:
        """Before anything else, for signs of a backup."""
        now, noted = self._times(), self._manifest.times
        lost_block = self._manifest.indexed and not indexed
        # A copy can leave hidden files out. No edit changes a file without moving its time on.
        set_back = any(now[n] != noted[n] and now[n][0] <= noted[n][0] for n in now if n in noted)
        self.restored = lost_block or set_back or now.get(WITNESS) != noted.get(WITNESS)
        self.is_as_left = bool(now) and now == noted and not lost_block
        # A write that was killed leaves its draft, whose text would outlive a purge.
        for below in {"", *(name.rpartition("/")[0] for name in self._entries)}:
            for draft in (self.folder / below).glob(".*.tmp"):
                if _DRAFT.fullmatch(draft.name):
                    draft.unlink(missing_ok=True)

    def witness(self, *, indexed: bool) -> None:
        """After everything else, for the next `look`."""
        if (times := self._times()) != self._manifest.times:
            self._unlink_witness()
            times.pop(WITNESS, None)
            if times:  # a folder of only the agent's own files is left without one of ours
                place = self._witness_places()[0 if self._entries else -1]
                files.write(place, os.urandom(8).hex() + "\n", durable=False)
                times |= _times_of([(WITNESS, str(place))])
        if (times, indexed) != (self._manifest.times, self._manifest.indexed):
            self._manifest.times, self._manifest.indexed = times, indexed
            self._save()

    def remove_witness(self) -> None:
        if self._manifest.times or self.restored:
            self._unlink_witness()
            self._manifest.times, self._manifest.indexed = {}, False
            self._save()

    def once_held(self, data: bytes) -> str:
        """The item whose file had this content without a seal that fits, if any."""
        return self._manifest.unsealed.get(_hash(data), "")

    def reclaim(self, name: str, item: str) -> None:
        """The file is an old one of ours, so the next update replaces or removes it."""
        self.restored = True
        self._entries[name] = _Entry(item, "", [_hash(self.read(name) or b"")])
        ignore = f"{Path(name).parent}/.gitignore"
        if ignore not in self and "/" in name and self.read(ignore) == b"*\n":
            self._entries[ignore] = _Entry("", _hash(b"*\n"))
        self._save()

    def touched(self) -> Iterator[tuple[str, str, str | None]]:
        """(name, item, text) of each file that somebody else changed; no text if it is gone."""
        folder = str(self.folder)
        for name, entry in list(self._entries.items()):
            if entry.signature != _signature(f"{folder}/{name}"):
                data = self.read(name)
                if not entry.signature:  # being written or removed, and maybe saved by hand since
                    if data and _hash(data) not in (entry.wrote, *entry.also):
                        yield name, entry.item, files.decode(data)
                elif data is None:
                    yield name, entry.item, None
                elif _hash(data) == entry.wrote:  # copied over itself, as by a restore
                    self.reclaim(name, entry.item)
                elif _hash(data) not in entry.also:
                    yield name, entry.item, files.decode(data)

    def note_saved(self, name: str, *, restore: bool) -> None:
        """An edit is in the journal now. Unless restored, it stays until the item changes."""
        entry = self._entries[name]
        entry.also = [_hash(self.read(name) or b"")]
        entry.signature = "" if restore else _signature(self.folder / name)
        self._save()

    def by_basis(self) -> dict[str, str]:
        """The names of our files that are there, by what each was made from."""
        present = set(self.markdown_files())
        return {
            e.basis: name for name, e in self._entries.items() if e.signature and name in present
        }

    def take_out(self, items: Set[str]) -> bool:
        """Remove these items' files. They stay listed as being removed, for `update` to settle.

        False, with nothing done, if one was changed by hand or came from a backup.
        """
        names = [name for name, entry in self._entries.items() if entry.item in items]
        unlisted = (name for name in self.markdown_files() if name not in self._entries)
        if any(name.removesuffix(".md")[-10:] in items for name in unlisted):
            return False
        if not all(self._claim(name, Wanted("", self._entries[name].item)) for name in names):
            return False
        if names:
            self._save()
        for name in names:
            (self.folder / name).unlink(missing_ok=True)
        return True

    def update(self, wanted: Mapping[str, Wanted], keep: Container[str] = ()) -> None:
        """Make our files here exactly these and those to `keep`. What is not ours is left alone."""
        changing = [name for name in self._entries if name not in wanted and name not in keep]
        is_noted = True
        for name, file in wanted.items():
            if not self._has_written(name, file):
                changing.append(name)
            elif self._entries[name].basis != file.basis:
                self._entries[name].basis, is_noted = file.basis, False
        changing = [name for name in changing if self._claim(name, wanted.get(name))]
        if not changing:
            if not is_noted:
                self._save()
            return
        missing = (p for p in (self.folder, *self.folder.parents) if not p.exists())
        self._manifest.made += [str(p) for p in missing if str(p) not in self._manifest.made]
        # Saved first, so that after a crash no file of ours looks like the person's.
        self._save()
        for name in changing:
            path = self.folder / name
            if name in wanted:
                files.write(path, wanted[name].text, durable=False)
                entry = self._entries[name]
                entry.also, entry.signature, entry.basis = [], _signature(path), wanted[name].basis
            else:
                path.unlink(missing_ok=True)
                del self._entries[name]
                if path.parent != self.folder:
                    with suppress(OSError):
                        path.parent.rmdir()
        self._save()

    def drop_names(self, keep: str) -> None:
        """For a folder that is gone: names tell of titles. If it comes back, the seals will do."""
        for name in (dropped := self._entries.keys() - {keep}):
            entry = self._entries.pop(name)
            if entry.item and "/" in name:
                self._manifest.unsealed[entry.wrote] = entry.item
        if dropped:
            self._save()

    def disown(self, keep: str) -> None:
        for name in self._entries.keys() - {keep}:
            del self._entries[name]

    def remove_all(self) -> None:
        self.update({})
        self._unlink_witness()
        for folder in sorted(self._manifest.made, reverse=True):
            with suppress(OSError):
                os.rmdir(folder)
        self._file.unlink(missing_ok=True)

    def _witness_places(self) -> list[Path]:
        """In the folder or, where that is Claude Code's default one, beside it."""
        is_default = self.folder.name == "memory" and self.folder.parent.parent.name == "projects"
        return [self.folder / WITNESS, *([self.folder.parent / WITNESS] if is_default else [])]

    def _unlink_witness(self) -> None:
        for path in self._witness_places():
            with suppress(FileNotFoundError, NotADirectoryError):
                path.unlink()

    def _times(self) -> dict[str, tuple[int, int]]:
        folder = str(self.folder)
        named = [(_hashed(name), f"{folder}/{name}") for name in self.markdown_files()]
        return _times_of(named + [(WITNESS, str(path)) for path in self._witness_places()])

    def _has_written(self, name: str, file: Wanted) -> bool:
        entry = self._entries.get(name)
        is_current = entry and entry.signature and entry.wrote == _hash(file.text.encode())
        return bool(is_current) and os.path.lexists(os.path.join(self.folder, name))

    def _claim(self, name: str, file: Wanted | None) -> bool:
        """Note that a file is about to change, if what it holds now is ours."""
        entry, data = self._entries.get(name), self.read(name)
        new = _hash(file.text.encode()) if file else ""
        ours = [new, *([entry.wrote, *entry.also] if entry else [])]
        # An empty file is what a power cut leaves of one that was not yet on disk.
        if (self.folder / name).is_symlink() or (data and _hash(data) not in ours):
            return False
        is_skill = name.endswith("/SKILL.md")
        if is_skill and data and entry and entry.item and not seals.is_intact(files.decode(data)):
            self._manifest.unsealed[_hash(data)] = entry.item
        self._entries[name] = _Entry(file.item if file else "", new, [_hash(data or b"")])
        return True

    def read(self, name: str) -> bytes | None:
        try:
            return files.read_bytes(self.folder / name)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def _save(self) -> None:
        files.write(self._file, msgspec.json.encode(self._manifest))
