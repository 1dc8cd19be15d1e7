"""Strikes what has changed from the agents' files, without reading the other memories.

It only takes away, except for guards. The next propagation puts in what belongs there instead.
"""

import json

from journal.base import files
from journal.base.home import Home
from journal.base.locks import lock
from journal.hooks.files import read_object
from journal.hooks.payloads import field, strings
from journal.memory.visible import Visible
from journal.projects import Checkouts
from journal.propagate import context, guard_files, memory_folder, news, written
from journal.recall import patching
from journal.store.cache import change_list, database, item_table
from journal.store.journal import Journal

# Decisions that withdraw nothing but the items that they change, guards, and lines about sessions.
_NARROW = {"both:", "folder:", "guard:", "run:", "session:"}


def strike(journal: Journal) -> bool:
    """False if only a whole propagation will do."""
    home = journal.home
    with lock(home, "propagate"):  # a worker may be writing what it read before the decision
        changes = set(change_list.read(journal.db))
        if not changes:
            return True
        ids = changes - _NARROW
        if any(name.endswith(":") for name in ids):
            return False
        database.put(journal.db, "propagated", None)
        _strike_start_texts(home, ids)
        for path in home.ours(home.recall):
            patching.strike(path, ids)
        if changes & {"guard:", "run:"} or ids & item_table.guarded(journal.db):
            guard_files.write(Visible(journal), Checkouts(home).present())
        news.write(Visible(journal), only=ids)
        for folder in written.folders(home) if ids else ():
            if not written.Written(home, folder).take_out(ids):
                return False
            memory_folder.unlist(folder, ids, only_in_block=True)
    return True


def _strike_start_texts(home: Home, ids: set[str]) -> None:
    """They count as expired, so a session that starts now waits a moment for the new ones."""
    for path in home.ours(home.context):
        prepared = read_object(str(path))
        for text, shown in (("text", "ids"), ("whole", "whole_ids"), ("rules", "rule_ids")):
            if text in prepared:
                listed = strings(prepared, shown)
                prepared[text] = context.without(field(prepared, text), listed, ids)
                prepared[shown] = [id for id in listed if id not in ids]
        files.write(path, json.dumps(prepared | {"until": 0.0, "notice": ""}), durable=False)
