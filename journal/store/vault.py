"""The sealed records of this device: adding them, enforcing purges, and changing the key."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress

from pygit2 import Oid

from journal import files, problems
from journal.errors import JournalError
from journal.home import Home
from journal.locks import lock
from journal.store import cache, views
from journal.store.folding import Folder
from journal.store.keys import Key
from journal.store.purges import Purged
from journal.store.records import Record, Stored, Unreadable, decode, encode, record_id
from journal.store.repository import MARKER, Changes, Damaged, Marker, Repository, path_of
from journal.text import counted


class KeyMissing(JournalError):
    pass


class _PurgeDue(Exception):
    def __init__(self, changes: Changes) -> None:
        self.changes = changes


class Vault:
    """Local commits have no parents: the state is the tip's tree, and nothing needs a past."""

    def __init__(self, home: Home, db: sqlite3.Connection) -> None:
        self.home, self.db = home, db
        self.repository = Repository(home.repository)
        self._keys: dict[str, Key] = {}

    @property
    def marker(self) -> Marker:
        marker = self.repository.marker(self.repository.tip())
        if not marker:
            raise Damaged
        return marker

    @property
    def key(self) -> Key:
        """Whichever key at hand the records are sealed with; `key.next` outlives a crash."""
        wanted = self.marker.fingerprint
        if wanted not in self._keys:
            texts = [os.environ.get("JOURNAL_KEY", "")]
            for path in (self.home.key, self.home.key.with_suffix(".next")):
                with suppress(OSError):
                    texts.append(files.read_text(path))
            for text in texts:
                with suppress(JournalError):
                    self._keys[Key.parse(text).fingerprint] = Key.parse(text)
        if wanted not in self._keys:
            state = "is not this journal's key" if self.home.key.exists() else "is missing"
            raise KeyMissing(f"{self.home.key} {state}; put the key from your backup in that file")
        return self._keys[wanted]

    def require_key(self) -> None:
        """Raises KeyMissing, for work whose outcome should not just be set aside."""
        assert self.key

    @property
    def holds_purged_objects(self) -> bool:
        return self.home.state("prune-due").exists()

    def open(self, key: Key, name: str, blob: Oid) -> tuple[bytes, Stored]:
        data = key.open(name, self.repository.read(blob))
        return data, decode(data)

    def everything(self, key: Key) -> Iterator[tuple[str, bytes]]:
        """The name and the bytes of each record that opens."""
        for name, _, blob in self.repository.differences(None, self.repository.tip()):
            with suppress(Unreadable):
                assert blob is not None
                yield name, key.open(name, self.repository.read(blob))

    def add(self, records: Iterable[Record]) -> list[str]:
        encoded = [encode(record) for record in records]
        with lock(self.home, "store"):
            try:
                key = self.key
            except KeyMissing as missing:
                self._set_aside(encoded, missing)
                return []
            self.refresh()
            waiting = sorted((self.home.root / "unsealed").glob("*.json"))
            added = self.add_bytes(key, [*encoded, *(path.read_bytes() for path in waiting)])
            for path in waiting:
                path.unlink()
            problems.clear(self.home, "key")
            return added

    def _set_aside(self, encoded: list[bytes], missing: KeyMissing) -> None:
        """Without the key nothing can be sealed, and transcripts do not wait for ever."""
        for data in encoded:
            files.write(self.home.folder("unsealed") / f"{record_id(data)}.json", data)
        problems.report(self.home, "key", str(missing))

    def add_bytes(self, key: Key, encoded: Iterable[bytes]) -> list[str]:
        purged = views.purged(self.db)
        new = {}
        for data in encoded:
            id = record_id(data)
            known = self.db.execute("SELECT 1 FROM records WHERE id = ?", (id,)).fetchone()
            if not known and (left := purged.remainder(data)):
                decode(left)  # what could not be read back must not be written
                new[id] = left
        self.change(dict(sealed(key, data) for data in new.values()))
        return list(new)

    def change(self, changes: Changes) -> None:
        if changes:
            with lock(self.home, "store"):
                self._commit(changes)
                self.refresh()

    def _commit(self, changes: Changes) -> None:
        self.repository.set_tip(self.repository.commit(self.repository.tip(), changes))

    def refresh(self) -> None:
        with lock(self.home, "store"):
            while (tip := self.repository.tip()) != cache.get(self.db, "commit"):
                try:
                    with cache.transaction(self.db):
                        self._fold(tip)
                except _PurgeDue as due:
                    self.note_purged_objects()
                    self._commit(due.changes)
            if tip is None:
                raise Damaged

    def note_purged_objects(self) -> None:
        files.write(self.home.state("prune-due"), "")

    def _fold(self, tip: str | None) -> None:
        key = self.key
        folded = cache.get(self.db, "commit")
        start_again = bool(folded and not self.repository.has(folded))
        differences = [] if start_again else self.repository.differences(folded, tip)
        if start_again or any(new is None for _, _, new in differences):
            # Cursors are only true while what they passed over is still in the store.
            cache.reset(self.db, keep_cursors=self.holds_purged_objects)
            differences = self.repository.differences(None, tip)
        folder = Folder(self.db)
        for name, _, blob in differences:
            assert blob is not None
            try:
                data, record = self.open(key, name, blob)
            except Unreadable:
                self.db.execute("INSERT OR IGNORE INTO unreadable VALUES (?)", (name,))
            else:
                self.db.execute("DELETE FROM unreadable WHERE name = ?", (name,))
                folder.add(record_id(data), record, data)
        if folder.saw_purge and (changes := self._purged_changes(key, views.purged(self.db))):
            raise _PurgeDue(changes)
        folder.finish()
        cache.put(self.db, "commit", tip)
        if lost := self.db.execute("SELECT count(*) FROM unreadable").fetchone()[0]:
            message = f"{counted(lost, 'record')} here cannot be opened; run `journal doctor`"
            problems.report(self.home, "records", message)
        else:
            problems.clear(self.home, "records")

    def _purged_changes(self, key: Key, purged: Purged) -> Changes:
        changes: dict[str, bytes | None] = {}
        for name, data in self.everything(key):
            with suppress(Unreadable):
                if (left := purged.remainder(data)) != data:
                    changes[path_of(name)] = None
                    changes.update([sealed(key, left)] if left else [])
        return changes

    def rekey(self, key: Key, retired: Iterable[str] = (), *, save: bool = True) -> None:
        """Seal every record again under another key, or start an empty journal with it."""
        with lock(self.home, "sync"), lock(self.home, "store"):
            marker = self.repository.marker(self.repository.tip())
            if not marker and self.repository.tip():
                raise Damaged
            following = self.home.key.with_suffix(".next")
            if marker and marker.fingerprint != key.fingerprint and save:
                files.write(self.home.key, self.key.text + "\n")  # in case it is in `key.next`
            if save:
                files.write(following, key.text + "\n")
            self._keys[key.fingerprint] = key
            if not marker or marker.fingerprint != key.fingerprint:
                changes = (
                    dict(sealed(key, d) for _, d in self.everything(self.key)) if marker else {}
                )
                changes[MARKER] = Marker(key.fingerprint, retired=sorted(retired)).encode()
                if marker:
                    self.note_purged_objects()
                self.repository.set_tip(self.repository.commit(None, changes))
            if save:
                following.replace(self.home.key)
            self.refresh()


def sealed(key: Key, data: bytes) -> tuple[str, bytes]:
    """A record's path and its sealed bytes."""
    name = key.name(record_id(data))
    return path_of(name), key.seal(name, data)
