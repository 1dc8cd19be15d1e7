"""Sync is set union minus purges. It never needs history, so any device can heal the remote."""

import math
import random
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pygit2 import Oid

from journal import clock, files, problems
from journal.errors import JournalError
from journal.locks import lock
from journal.store import cache, views
from journal.store.journal import Journal
from journal.store.records import Purge, Unreadable, record_id
from journal.store.remote import Remote, RemoteFailed, forget_seen, shown
from journal.store.repository import FORMAT, MARKER, Marker, path_of, remove
from journal.store.vault import KeyMissing, sealed
from journal.text import counted

ATTEMPTS = 12
OFFLINE_GRACE = 24 * 3600
PACK_AT_LOOSE_OBJECTS = 2000
PACK_AT_PACKS = 40
DRAFT_SECONDS = 5


@dataclass
class Exchange:
    received: int = 0
    sent: int = 0
    healed: int = 0  # records on the remote that were altered, and are whole again
    unreadable: int = 0  # on the remote, with no good copy here
    withheld: int = 0  # they belong to a project that is now ignored
    commit: str | None = None  # the local state that was offered


def remote_of(journal: Journal, patience: float = math.inf) -> Remote | None:
    url, patience = journal.setting("remote"), min(patience, journal.setting("timeout"))
    return Remote(journal.vault.repository, url, patience) if url else None


def sync(journal: Journal, patience: float = math.inf) -> Exchange:
    """Exchange records with the remote, if there is one. A failure is reported, and raised."""
    home, exchange, exchanged = journal.home, Exchange(), False
    with lock(home, "sync"):
        try:
            exchanged = journal.mending(lambda: _sync(journal, patience, exchange))
        except Exception as error:
            if not isinstance(error, KeyMissing):
                grace = OFFLINE_GRACE if isinstance(error, RemoteFailed) else 0
                problems.report(home, "sync", problems.describe(home, error), grace=grace)
            raise
        finally:
            # The worker goes by this to tell whether a push is still due.
            with suppress(OSError, JournalError):
                tried = exchange.commit or journal.vault.repository.tip() or ""
                files.write(home.state("sync-tried"), tried, durable=False)
            with problems.watched(home, "packing"):
                journal.mending(lambda: _tidy(journal, exchanged))
    problems.clear(home, "sync")
    if exchange.unreadable:
        problems.report(
            home,
            "sync",
            f"{counted(exchange.unreadable, 'record')} on the remote cannot be opened; "
            "run `journal sync` on your other machines, which may hold good copies",
            grace=OFFLINE_GRACE,
        )
    return exchange


def last_synced(journal: Journal) -> str | None:
    path = journal.home.state("synced")
    return files.read_text(path) if path.exists() else None


def _sync(journal: Journal, patience: float, exchange: Exchange) -> bool:
    journal.vault.add([])  # seals what was captured while the key was missing
    if remote := remote_of(journal, patience):
        _exchange_until_done(journal, remote, exchange)
        files.write(journal.home.state("synced"), clock.stamp(), durable=False)
    return remote is not None


def _exchange_until_done(journal: Journal, remote: Remote, exchange: Exchange) -> None:
    tip, refusals = remote.fetch(), 0
    for attempt in range(1, ATTEMPTS + 1):
        try:
            _exchange(journal, remote, tip, exchange)
            return
        except RemoteFailed:
            time.sleep(random.uniform(0, 0.05 * attempt))
            before, tip = tip, remote.fetch()
            # An unmoved tip means a refusal, or that the winner has not quite finished.
            refusals += tip == before
            if refusals == 3 or attempt == ATTEMPTS:
                raise


def _exchange(journal: Journal, remote: Remote, tip: str | None, exchange: Exchange) -> None:
    vault = journal.vault
    repository, key, ours = vault.repository, vault.key, vault.marker
    theirs = repository.marker(tip)
    rotated_out = theirs is not None and theirs.fingerprint in ours.retired
    if not rotated_out:
        check_marker(theirs, ours.fingerprint, journal.setting("remote"))
    marker = _joint_marker(ours, theirs)
    changes: dict[str, bytes | Oid | None] = {MARKER: marker.encode()} if marker != theirs else {}
    with lock(journal.home, "store"):  # so that the purges and the scope are this very commit's
        exchange.received += _adopt(journal, tip)
        if marker != ours:
            vault.change({MARKER: marker.encode()})
        local, scope, purged = repository.tip(), views.scope(journal.db), views.purged(journal.db)
    exchange.commit = local
    # After a rotation the remote lacks every record, and this tells which it never had.
    note = journal.home.state("withheld")
    never_sent = set(files.read_text(note).split()) if note.exists() else set()
    withheld, new_root = set(), False
    sent = healed = exchange.unreadable = 0
    for name, here, there in repository.differences(local, tip):
        blob = there if here is None else here
        assert blob is not None
        try:
            data, record = vault.open(key, name, blob)
        except Unreadable:
            if rotated_out and here is None:
                changes[path_of(name)] = None
            else:
                exchange.unreadable += there is not None
            continue
        id = record.was or record_id(data)
        if here is None:
            if purged.remainder(data) != data:
                changes[path_of(name)] = None
        elif (
            there is None
            and views.is_left_out(record, scope)
            and (id in never_sent or not rotated_out)
        ):
            withheld.add(id)
        else:
            changes[path_of(name)] = here
            sent, healed = sent + (there is None), healed + (there is not None)
            # What it names may be gone from the remote's tip and still be in its history.
            new_root |= isinstance(record, Purge)
    exchange.withheld = len(withheld)
    if withheld != never_sent:
        files.write(note, "\n".join(sorted(withheld)))
    if changes:
        if new_root := new_root or rotated_out or None in changes.values():
            vault.note_purged_objects()
        remote.push(repository.commit(tip, changes, parent=not new_root), replace=new_root)
        exchange.sent, exchange.healed = sent, healed


def check_marker(marker: Marker | None, fingerprint: str, url: str) -> None:
    if marker and max(marker.read, marker.write) > FORMAT:
        raise JournalError(
            "the journal on the remote needs a newer release; upgrade `journal` (capture goes on)"
        )
    if marker and marker.fingerprint != fingerprint:
        rotated = fingerprint in marker.retired
        cause = "this key has been replaced" if rotated else "the remote uses another key"
        raise JournalError(
            f"{cause}; run `journal join {shown(url)}` with the key that `journal key` prints "
            "on a machine that syncs"
        )


def _joint_marker(ours: Marker, theirs: Marker | None) -> Marker:
    retired = {*ours.retired, *(theirs.retired if theirs else [])} - {ours.fingerprint}
    return Marker(ours.fingerprint, ours.read, ours.write, sorted(retired))


def _adopt(journal: Journal, tip: str | None) -> int:
    """Take in the remote's records that open under this device's key, less what is purged."""
    vault = journal.vault
    vault.refresh()
    key, purged = vault.key, views.purged(journal.db)
    changes: dict[str, bytes | Oid] = {}
    for name, _, blob in vault.repository.differences(vault.repository.tip(), tip):
        if blob is None:
            continue
        try:
            data, _record = vault.open(key, name, blob)
        except Unreadable:
            continue
        left = purged.remainder(data)
        if left == data:
            changes[path_of(name)] = blob
        elif left:
            changes.update([sealed(key, left)])
    vault.change(changes)
    return len(changes)


def _tidy(journal: Journal, exchanged: bool) -> None:
    """Pack now and then, and at once when purged text may linger."""
    home, vault = journal.home, journal.vault
    objects = vault.repository.path / "objects"
    loose = 256 * sum(1 for _ in objects.glob("17/*"))  # git's own estimate
    packs = sum(1 for _ in objects.glob("pack/*.pack"))
    with lock(home, "store"):
        vault.finish_rekey()
        vault.repository.sweep()
        if vault.holds_purged_objects or loose > PACK_AT_LOOSE_OBJECTS or packs > PACK_AT_PACKS:
            vault.refresh()
            if vault.holds_purged_objects and not exchanged:
                forget_seen(vault.repository)  # the remote's history holds them too
            vault.repository.prune()
        if vault.holds_purged_objects and cache.shred(journal.db):
            for copy in (home.root / "spool", home.root / "mending.git", home.dashboard):
                remove(copy)
            drafts = (*home.root.glob(".*.tmp"), *home.root.glob("*/.*.tmp"))
            if all(map(_remove_if_abandoned, drafts)):
                home.state("prune-due").unlink()


def _remove_if_abandoned(draft: Path) -> bool:
    """A write that was killed leaves its draft. A young one may still be in use."""
    with suppress(FileNotFoundError):
        if abs(time.time() - draft.stat().st_mtime) < DRAFT_SECONDS:
            return False
        draft.unlink()
    return True
