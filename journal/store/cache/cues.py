"""The cues that count: for each memory, the latest that were written for its present wording."""

import sqlite3
from collections.abc import Iterable

from journal.store.cache import views
from journal.store.cache.items import Item
from journal.store.records import Cues, kind_of
from journal.text.names import short_id


def basis(item: Item) -> str:
    return short_id("cues", item.text)


def stamps(db: sqlite3.Connection) -> dict[str, str]:
    """By item, something that changes with its cues, which are slow to read."""
    query = "SELECT subject, group_concat(id) FROM records WHERE kind = ? GROUP BY subject"
    return dict(db.execute(query, (kind_of(Cues),)).fetchall())


def by_item(db: sqlite3.Connection, items: Iterable[Item]) -> dict[str, Cues]:
    wanted = {item.id: basis(item) for item in items}
    found = views.records(db, Cues, subject=list(wanted))
    return {cues.subject: cues for _, cues in found if cues.basis == wanted[cues.subject]}
