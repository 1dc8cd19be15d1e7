"""Sync is set union minus purges. It never needs history, so any device can heal the remote."""

import math
import random
import shutil
import time
from dataclasses import dataclass

from pygit2 import Oid

from journal import clock, files, problems
from journal.errors import JournalError
from journal.locks import lock
from journal.projects import Scope
from journal.store import cache, views
from journal.store.journal import Journal
from journal.store.records import Digest, Stored, Unreadable
from journal.store.remote import Remote, RemoteFailed, forget_seen, shown
from journal.store.repository import FORMAT, MARKER, Marker, path_of
from journal.store.vault import KeyMissing, sealed
from journal.text import counted

ATTEMPTS = 12
OFFLINE_GRACE = 24 * 3600
PACK_AT_LOOSE_OBJECTS = 2000
PACK_AT_PACKS = 40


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
    home, exchange = journal.home, Exchange()
    with lock(home, "sync"):
        try:
            journal.add([])  # seals what was captured while the key was missing
            if remote := remote_of(journal, patience):
                _exchange_until_done(journal, remote, exchange)
                files.write(home.state("synced"), clock.stamp(), durable=False)
        except Exception as error:
            if not isinstance(error, KeyMissing):
                grace = OFFLINE_GRACE if isinstance(error, RemoteFailed) else 0
                problems.report(home, "sync", problems.describe(home, error), grace=grace)
            if journal.vault.holds_purged_objects:
                forget_seen(journal.vault.repository)  # its history holds them too
            raise
        finally:
            # The worker goes by this to tell whether a push is still due.
            tried = exchange.commit or journal.vault.repository.tip() or ""
            files.write(home.state("sync-tried"), tried, durable=False)
            _tidy(journal)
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
    changes: dict[str, bytes | Oid | None] = {}
    if rotated_out:
        changes["records"] = None
    else:
        check_marker(theirs, ours.fingerprint, journal.setting("remote"))
        exchange.received += _adopt(journal, tip)
    marker = _joint_marker(ours, theirs)
    if marker != ours:
        vault.change({MARKER: marker.encode()})
    if marker != theirs:
        changes[MARKER] = marker.encode()

    local, scope, purged = repository.tip(), views.scope(journal.db), views.purged(journal.db)
    exchange.commit = local
    sent = healed = exchange.unreadable = exchange.withheld = 0
    for name, here, there in repository.differences(local, None if rotated_out else tip):
        blob = there if here is None else here
        assert blob is not None
        try:
            data, record = vault.open(key, name, blob)
        except Unreadable:
            exchange.unreadable += there is not None
            continue
        if here is None:
            if purged.remainder(data) != data:
                changes[path_of(name)] = None
        elif there is None and not rotated_out and _is_left_out(record, scope):
            exchange.withheld += 1
        else:
            changes[path_of(name)] = here
            sent, healed = sent + (there is None), healed + (there is not None)
    if changes:
        new_root = any(content is None for content in changes.values())
        if new_root:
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
    vault = journal.vault
    with lock(journal.home, "store"):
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


def _is_left_out(record: Stored, scope: Scope) -> bool:
    if isinstance(record, Digest):
        return scope.ignores(*record.projects)
    if record.project is None:
        return False
    if record.path:
        return scope.leaves_out(record.project, record.path)
    return scope.ignores(record.project)


def _tidy(journal: Journal) -> None:
    """Pack now and then, and at once when purged text may linger."""
    vault = journal.vault
    objects = vault.repository.path / "objects"
    loose = 256 * sum(1 for _ in objects.glob("17/*"))  # git's own estimate
    packs = sum(1 for _ in objects.glob("pack/*.pack"))
    if vault.holds_purged_objects or loose > PACK_AT_LOOSE_OBJECTS or packs > PACK_AT_PACKS:
        with problems.watched(journal.home, "packing"), lock(journal.home, "store"):
            vault.refresh()
            vault.repository.prune()
            if vault.holds_purged_objects:
                cache.shred(journal.db)
                shutil.rmtree(journal.home.root / "spool", ignore_errors=True)
                journal.home.dashboard.unlink(missing_ok=True)
                journal.home.state("prune-due").unlink()
