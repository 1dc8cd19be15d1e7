"""Starting a journal on this device, or joining one."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from journal import settings
from journal.errors import JournalError
from journal.home import Home
from journal.locks import lock
from journal.store.journal import Journal
from journal.store.keys import Key
from journal.store.remote import Remote, shown
from journal.store.repository import MARKER, Marker, Repository
from journal.store.sync import check_marker
from journal.store.vault import KeyMissing


def create(home: Home, url: str = "") -> Journal:
    """Safe to repeat. With a `url`, that remote must be empty or hold this very journal."""
    with _repository(home) as repository:
        ours = repository.marker(repository.tip())
        theirs = _remote_marker(home, repository, url) if url else None
        if theirs and (not ours or theirs.fingerprint not in (ours.fingerprint, *ours.retired)):
            raise JournalError(
                f"that remote holds a journal already; run `journal join {shown(url)}`"
            )
        journal = Journal(home)
        if not ours:
            # A key without records is a restored backup's, or a crashed first run's.
            journal.vault.rekey(Key.read(home.key) if home.key.exists() else Key.generate())
        journal.refresh()
    if url:
        settings.store_local(home, remote=url)
    return journal


def join(home: Home, url: str, key: Key, *, save_key: bool = True) -> Journal:
    """Records that this device already holds under another key are carried over."""
    with _repository(home) as repository:
        theirs = _remote_marker(home, repository, url)
        if not theirs:
            raise JournalError(
                f"{shown(url)} holds no journal; start one with `journal init --remote URL`"
            )
        ours = repository.marker(repository.tip())
        if ours and key.fingerprint in ours.retired:
            raise JournalError("that key has been replaced; `journal key` prints the present one")
        check_marker(theirs, key.fingerprint, url)
        journal = Journal(home)
        journal.mending(lambda: journal.vault.rekey(key, theirs.retired, save=save_key))
    settings.store_local(home, remote=url)
    return journal


def rotate(journal: Journal) -> Key:
    """The next sync replaces the remote's history. Sync first, or others' records wait for them."""
    key, marker = Key.generate(), journal.vault.marker
    journal.mending(lambda: journal.vault.rekey(key, [*marker.retired, marker.fingerprint]))
    return key


@contextmanager
def _repository(home: Home) -> Iterator[Repository]:
    """A failed first attempt leaves no empty repository that would pass for a journal."""
    with lock(home, "sync"):
        if home.key.exists() and (home.repository.exists() or home.cache.exists()):
            with suppress(KeyMissing):  # starting afresh over a damaged copy would bury it
                Journal(home).refresh()
        is_new = not home.repository.exists()
        repository = Repository.create(home.repository)
        try:
            yield repository
        except BaseException:
            if is_new and not repository.tip():
                shutil.rmtree(home.repository, ignore_errors=True)
            raise


def _remote_marker(home: Home, repository: Repository, url: str) -> Marker | None:
    tip = Remote(repository, url, settings.resolve(home, "timeout")).fetch()
    marker = repository.marker(tip)
    if not marker and repository.file(tip, MARKER) and not repository.differences(None, tip):
        raise JournalError(f"{shown(url)} has a {MARKER} of its own; use an empty repository")
    return marker
