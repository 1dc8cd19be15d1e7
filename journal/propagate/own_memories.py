"""The memories that an agent writes by itself, which are never told back to their folder."""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec

from journal.agents import registry
from journal.base import files
from journal.base.home import Home
from journal.memory.visible import Visible
from journal.projects import Checkout, Checkouts, work_tree
from journal.propagate import written
from journal.propagate.written import INDEX
from journal.store.cache.items import Item
from journal.text.names import short_id


class File(msgspec.Struct, omit_defaults=True):
    """Hashes only, so that a purge has nothing to clear here."""

    signature: str
    item: str = ""
    wordings: list[str] = []  # the file's, and that of the item that it turned out to be
    adopted: bool = False  # the item exists because of this file


def stamp(home: Home) -> int:
    """Changes whenever a folder's own memories have."""
    with suppress(FileNotFoundError):
        return home.own_memories.stat().st_mtime_ns
    return 0


def changed_at(home: Home, cwd: str) -> bool:
    """Whether a session there has written a memory. Cheap enough to ask after every turn."""
    folder = Path(os.path.realpath(cwd.replace("\0", "")))
    checkout = Checkouts(home).known.get(str(work_tree(folder) or folder))
    found = registry.memory_folders(checkout) if checkout else []
    return any(Folder(home, folder.path).has_changed() for folder in found)


def not_held(
    visible: Visible, where: Checkout | Path | None, memories: Sequence[Item]
) -> list[Item]:
    """Without those that a memory folder has in a file of the agent's own.

    A checkout's text serves every agent that has such a folder, so each must hold what it lacks.
    """
    if isinstance(where, Checkout):
        folders = [folder.path for folder in registry.memory_folders(where)]
        lacked = {item.id for path in folders for item in not_held(visible, path, memories)}
        return [item for item in memories if item.id in lacked or not folders]
    seen = Folder(visible.journal.home, where).seen.values() if where else ()
    wordings, ids = {w for file in seen for w in file.wordings}, {file.item for file in seen}
    if not wordings:
        return list(memories)
    from journal.proposals import arrivals

    worded = visible.derived("wordings", lambda item: " ".join(arrivals.wordings(item)))
    # A decision that gave it other words is news to that folder.
    return [
        item
        for item in memories
        if wordings.isdisjoint(worded[item.id].split()) and (item.decided or item.id not in ids)
    ]


class Folder:
    def __init__(self, home: Home, path: Path) -> None:
        self._home, self.path = home, path
        self._file = home.own_memories / f"{short_id(str(path))}.json"
        self.seen: dict[str, File] = {}
        with suppress(FileNotFoundError, msgspec.DecodeError):
            self.seen = msgspec.json.decode(self._file.read_bytes(), type=dict[str, File])

    @cached_property
    def present(self) -> dict[str, tuple[Path, os.stat_result]]:
        """By a hash of the name. A link could lead to any file, so none is followed."""
        ours, found = written.names(self._home, self.path), {}
        with suppress(OSError):
            for name in sorted(set(os.listdir(self.path)).difference(ours, [INDEX])):
                path = self.path / name
                if name.endswith(".md") and stat.S_ISREG((status := path.lstat()).st_mode):
                    found[short_id(ascii(name))] = path, status
        return found

    def has_changed(self) -> bool:
        now = {name: signature_of(status) for name, (_, status) in self.present.items()}
        return now != {name: file.signature for name, file in self.seen.items()}

    def save(self, seen: dict[str, File]) -> None:
        if seen != self.seen:
            files.write(self._file, msgspec.json.encode(seen))


def signature_of(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns}"
