"""One device's journal: the handle that every layer above the store works through."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from journal.base import databases
from journal.base.errors import JournalError
from journal.base.home import Home
from journal.store.cache import database, decision_table
from journal.store.damage import Damaged

if TYPE_CHECKING:
    from journal.base.settings import Settings
    from journal.store.records import Record
    from journal.store.vault import Vault

T = TypeVar("T")


class Journal:
    def __init__(self, home: Home, db: sqlite3.Connection | None = None) -> None:
        self.home = home
        self.db: sqlite3.Connection = db or database.connect(home)

    @classmethod
    def open(cls, home: Home | None = None) -> Journal:
        """The journal, with its views up to date."""
        home = home or Home.find()
        if not home.repository.exists():
            if home.key.exists() and home.cache.exists():
                raise Damaged
            raise JournalError(
                "there is no journal on this machine yet; run `journal init`, or `journal join URL`"
            )
        journal = cls(home)
        journal.refresh()
        return journal

    @classmethod
    def read(cls, work: Callable[[Journal], T]) -> T:
        """For work that is safe to repeat. In a sandbox it may spare copying the whole cache."""
        home = Home.find()
        if database.is_read_only(home) and home.repository.exists():
            with suppress(sqlite3.Error, OSError), databases.in_place(home.cache) as db:
                return work(cls(home, db))
        return work(cls.open(home))

    def close(self) -> None:
        self.db.close()

    def __del__(self) -> None:
        with suppress(AttributeError, sqlite3.Error):
            self.close()

    @cached_property
    def vault(self) -> Vault:
        """Git and the ciphers are slow to import, and reading a fresh cache needs neither."""
        from journal.store.vault import Vault

        return Vault(self.home, self.db)

    @property
    def commit(self) -> str | None:
        """The state of the records that the views show."""
        return database.get(self.db, "commit")

    def refresh(self) -> None:
        """Bring the views up to date with the records."""
        self.mending(self._refresh)

    def _refresh(self) -> None:
        with suppress(OSError, ValueError):
            tip = (self.home.repository / "refs/heads/main").read_text().strip()
            if tip == self.commit:
                return
        if not database.is_read_only(self.home):
            self.vault.refresh()

    def add(self, records: Iterable[Record]) -> list[str]:
        """Store records durably, less what is purged, and return the ids of those that are new."""
        from journal.store.stamping import stamped

        batch = list(records)
        return self.mending(lambda: self.vault.add(stamped(self.db, self.device, batch)))

    def mending(self, step: Callable[[], T]) -> T:
        """Run a step that is safe to repeat. If it meets damage, mend that and run it again."""
        try:
            return step()
        except (Damaged, sqlite3.DatabaseError) as error:
            if not (isinstance(error, Damaged) or database.is_corruption(error)):
                raise
        self.mend()
        return step()

    def mend(self) -> list[str]:
        """The part of a repair that needs no remote. A crash in it only calls for another."""
        from journal.base import problems
        from journal.base.locks import lock
        from journal.store import salvage
        from journal.text.counts import counted

        home, mended = self.home, []
        with lock(home, "sync"), lock(home, "store"):
            vars(self).pop("vault", None)  # libgit2 remembers objects and packs
            if not database.is_sound(self.db):
                self.db.close()
                database.delete(home)
                self.db = database.connect(home)
            if not salvage.is_whole(home, self.db):
                count = salvage.rebuild(home, self.db)
                mended.append(f"rebuilt the damaged repository from {counted(count, 'record')}")
            self.vault.refresh(afresh=True)
        problems.clear(home, "packing")
        return [*mended, "rebuilt the cache"]

    @property
    def settings(self) -> Settings:
        from journal.base.settings import Settings

        return Settings(self.home, self._shared_setting)

    def _shared_setting(self, name: str) -> object:
        if name == "model":
            from journal.store import model_choice

            return model_choice.current(self.db).model
        return decision_table.values(self.db, "setting").get(name)

    @property
    def device(self) -> str:
        return self.settings.device or default_device()


def default_device() -> str:
    import socket

    from journal.text.names import slug

    return slug(socket.gethostname().partition(".")[0]) or os.name
