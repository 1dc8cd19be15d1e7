"""Sync is set union minus purges. It never needs history, so any device can heal the remote."""

import math
import random
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pygit2 import Oid

from journal.base import clock, files, problems
from journal.base.errors import JournalError
from journal.base.locks import lock
from journal.hooks import processes
from journal.store import scopes
from journal.store.cache import database, views
from journal.store.journal import Journal
from journal.store.records import Purge, Unreadable, record_id
from journal.store.repository import MARKER, PENDING, path_of, remove
from journal.store.sync import git_history, pushing, trust
from journal.store.sync.remote import Remote, RemoteFailed, TooLarge, forget_seen
from journal.store.vault import KeyMissing, sealed
from journal.text.counts import counted

ATTEMPTS = 12
OFFLINE_GRACE = 24 * 3600
PACK_AT_LOOSE_OBJECTS = 2000
PACK_AT_PACKS = 40
DRAFT_SECONDS = 5
REWRITE_PROBLEM = "sync-history"


@dataclass
class Exchange:
    received: int = 0
    sent: int = 0
    healed: int = 0  # records on the remote that were altered, and are whole again
    unreadable: int = 0  # on the remote, with no good copy here
    withheld: int = 0  # they belong to a project that is now ignored
    commit: str | None = None  # the local state that was offered


def remote_of(journal: Journal, patience: float = math.inf) -> Remote | None:
    url, patience = journal.settings.remote, min(patience, journal.settings.timeout)
    return Remote(journal.vault.repository, url, patience) if url else None


def sync(journal: Journal, patience: float = math.inf) -> Exchange:
    """Exchange records with the remote, if there is one. A failure is reported, and raised."""
    home, exchange, exchanged = journal.home, Exchange(), False
    with lock(home, "sync"):
        try:
            exchanged = journal.mending(lambda: _sync(journal, patience, exchange))
        except Exception as error:
            if not isinstance(error, KeyMissing):
                grace = OFFLINE_GRACE if type(error) is RemoteFailed else 0
                problems.report(home, "sync", problems.describe(home, error), grace=grace)
            raise
        finally:
            # The worker goes by this to tell whether a push is still due.
            with suppress(OSError, JournalError):
                tried = exchange.commit or journal.vault.repository.tip() or ""
                files.write(home.sync_tried, tried, durable=False)
            with problems.watched(home, "packing"):
                journal.mending(lambda: _tidy(journal, exchanged))
    problems.clear(home, "sync")
    if exchange.unreadable:
        message = (
            f"{counted(exchange.unreadable, 'record')} on the remote cannot be opened; "
            "run `journal sync` on your other machines, which may hold good copies"
        )
        problems.report(home, "sync", message, grace=OFFLINE_GRACE)
    return exchange


def last_synced(journal: Journal) -> str | None:
    path = journal.home.state("synced")
    return files.read_text(path) if path.exists() else None


def _sync(journal: Journal, patience: float, exchange: Exchange) -> bool:
    journal.vault.add([])  # seals what was captured while the key was missing
    if remote := remote_of(journal, patience):
        _exchange_until_done(journal, remote, exchange)
        files.write(journal.home.state("synced"), clock.stamp(), durable=False)
    else:
        problems.clear(journal.home, REWRITE_PROBLEM)
    return remote is not None


def _exchange_until_done(journal: Journal, remote: Remote, exchange: Exchange) -> None:
    tip, refusals = remote.fetch(), 0
    for attempt in range(1, ATTEMPTS + 1):
        try:
            _exchange(journal, remote, tip, exchange)
            return
        except TooLarge:
            raise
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
    url, theirs = journal.settings.remote, repository.marker(tip)
    rotated_out = trust.check_remote(journal.home, repository, key, ours, tip, url)
    if not theirs:
        git_history.check_no_clash(repository, tip, url)
    marker = trust.joint_marker(key, ours, theirs)
    first: dict[str, bytes | None] = {MARKER: marker.encode()} if marker != theirs else {}
    purges: dict[str, Oid] = {}
    others: dict[str, Oid] = {}
    with lock(journal.home, "store"):  # so that the purges and the scope are this very commit's
        exchange.received += _adopt(journal, tip)
        local, scope = repository.tip(), scopes.sending_scope(journal)
        purged = views.purged(journal.db)
    exchange.commit = local
    # After a rotation the remote lacks every record, and this tells which it never had.
    note = journal.home.state("withheld")
    never_sent = set(files.read_text(note).split()) if note.exists() else set()
    withheld = set()
    sent = healed = exchange.unreadable = 0
    for name, here, there in repository.differences(local, tip):
        blob = there if here is None else here
        assert blob is not None
        try:
            data, record = vault.open(key, name, blob)
        except Unreadable:
            if rotated_out and here is None:
                first[path_of(name)] = None
            else:
                exchange.unreadable += there is not None
            continue
        id = record.was or record_id(data)
        may_withhold = id in never_sent or not rotated_out
        if here is None:
            if purged.remainder(data) != data:
                first[path_of(name)] = None
        elif there is None and may_withhold and views.is_left_out(record, scope):
            withheld.add(id)
        else:
            group = purges if isinstance(record, Purge) else others
            group[path_of(name)] = here
            sent, healed = sent + (there is None), healed + (there is not None)
    exchange.withheld = len(withheld)
    if withheld != never_sent:
        files.write(note, "\n".join(sorted(withheld)))
    # What a purge names may be gone from the remote's tip and still be in its history.
    if tip and (purges or rotated_out or None in first.values()):
        vault.note_purged_objects()
        first[PENDING] = pushing.PENDING_TEXT
    tip, too_large = pushing.push_in_parts(repository, remote, tip, first, purges | others)
    exchange.sent, exchange.healed = exchange.sent + sent, exchange.healed + healed
    _rewrite_if_due(journal, remote, tip)
    if too_large:
        raise too_large


def _rewrite_if_due(journal: Journal, remote: Remote, tip: str | None) -> None:
    """A history that cannot be replaced holds nothing else up, and every sync tries again."""
    if tip and pushing.is_pending(journal.vault.repository, tip):
        try:
            pushing.rewrite(journal.vault, remote, tip)
        except pushing.RewritePending as pending:
            return problems.report(journal.home, REWRITE_PROBLEM, str(pending))
    return problems.clear(journal.home, REWRITE_PROBLEM)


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
            vault.refresh()  # which may come upon a purge
            if vault.holds_purged_objects and not exchanged:
                forget_seen(vault.repository)  # the remote's history holds them too
            packs_may_stay = packs <= PACK_AT_PACKS and not vault.holds_purged_objects
            vault.repository.prune(only_loose=packs_may_stay)
        if vault.holds_purged_objects and database.shred(journal.db):
            for copy in home.ours(home.spool, home.mended_repository, home.dashboard):
                remove(copy)
            if all(map(_remove_if_abandoned, home.drafts())):
                home.state("prune-due").unlink()


def _remove_if_abandoned(draft: Path) -> bool:
    """A write that was killed leaves its draft. A young one is in use while its writer lives."""
    writer = int(draft.name.split(".")[-2])
    with suppress(FileNotFoundError):
        is_young = abs(time.time() - draft.stat().st_mtime) < DRAFT_SECONDS
        if is_young and processes.exists(writer) is not False:
            return False
        draft.unlink()
    return True
