"""Which key the remote is under. Anybody who may push can edit the marker, so records decide."""

import json
from contextlib import suppress

import msgspec
from pygit2 import Oid

from journal.base import files
from journal.base.errors import JournalError
from journal.base.home import Home
from journal.store.keys import Key
from journal.store.records import Unreadable
from journal.store.repository import FORMAT, Marker, Repository
from journal.store.sync.remote import shown

_LINEAGE = "lineage"
# The fingerprint and the text of each earlier key. The text is empty if the key was lost.
Lineage = dict[str, str]


class KeyRefused(JournalError):
    """Nothing may be written to the remote under this key."""


class NewKeyNeeded(KeyRefused):
    """The key is retired, and the remote is under no later one: a rotation would do as well."""


class Census(msgspec.Struct):
    """How many of the remote's records are under the key, an earlier one, or neither."""

    own: int = 0
    earlier: int = 0
    foreign: int = 0


def lineage(key: Key, *markers: Marker | None) -> Lineage:
    """What holders of the key have sealed in these markers."""
    found: Lineage = {}
    for marker in filter(None, markers):
        with suppress(ValueError):
            for old, text in json.loads(key.open(_LINEAGE, bytes.fromhex(marker.lineage))).items():
                found[old] = text or found.get(old, "")
    return found


def marker_for(key: Key, earlier: Lineage, retired: set[str], notices: set[str]) -> Marker:
    earlier = {old: text for old, text in earlier.items() if old != key.fingerprint}
    sealed = key.seal(_LINEAGE, json.dumps(earlier, sort_keys=True).encode()) if earlier else b""
    return Marker(
        key.fingerprint,
        retired=sorted({*retired, *earlier} - {key.fingerprint}),
        lineage=sealed.hex(),
        notices=sorted(notices),
    )


def joint_marker(key: Key, ours: Marker, theirs: Marker | None) -> Marker:
    """What the remote should show. Its extra entries are left, or two machines would take turns."""
    if not theirs or theirs.fingerprint != ours.fingerprint:
        return ours
    earlier = lineage(key, ours, theirs)
    marker = marker_for(
        key, earlier, {*ours.retired, *theirs.retired}, {*ours.notices, *theirs.notices}
    )
    if earlier and earlier == lineage(key, theirs):
        marker.lineage = theirs.lineage  # another zlib may pack it otherwise
    return marker


def retire(home: Home, fingerprint: str, evidence: Marker | None) -> None:
    """For good, and outside the repository and the cache, which a repair may rebuild."""
    if not is_retired(home, fingerprint):
        files.write(home.state(f"retired-{fingerprint}"), evidence.encode() if evidence else b"")


def is_retired(home: Home, fingerprint: str) -> bool:
    return home.state(f"retired-{fingerprint}").exists()


def heard(home: Home, fingerprint: str) -> Marker | None:
    """The marker from which this machine learnt that a key was replaced."""
    with suppress(FileNotFoundError):
        return Marker.decode(home.state(f"retired-{fingerprint}").read_bytes())
    return None


def census(
    repository: Repository, key: Key, earlier: Lineage, tip: str | None, local: str | None = None
) -> Census:
    """A record that `local` holds by name is under the key, even if it has been altered."""
    keys, found = [Key.parse(text) for text in earlier.values() if text], Census()
    held = {name for name, _ in repository.records(local)}
    for name, blob in repository.records(tip):
        if name in held or _opens(repository, key, name, blob):
            found.own += 1
        elif any(_opens(repository, old, name, blob) for old in keys):
            found.earlier += 1
        else:
            found.foreign += 1
    return found


def _opens(repository: Repository, key: Key, name: str, blob: Oid | None) -> bool:
    assert blob is not None
    try:
        key.open(name, repository.read(blob))
    except Unreadable:
        return False
    return True


def check_remote(
    home: Home, repository: Repository, key: Key, ours: Marker, tip: str | None, url: str
) -> bool:
    """Whether the remote is still under an earlier key. Raises unless `key` may write there.

    Word that the key was replaced is remembered, whatever the remote shows afterwards.
    """
    theirs, local = repository.marker(tip), repository.tip()
    check_format(theirs)
    if is_joining := repository.marker(local) != ours:
        local = None
    if theirs and key.notice in theirs.notices:
        retire(home, key.fingerprint, theirs)
    named = theirs.fingerprint if theirs else None
    if named == key.fingerprint and not is_retired(home, key.fingerprint):
        new = ((n, b) for n, here, b in repository.differences(local, tip) if here is None)
        if (first := next(new, None)) is None or _opens(repository, key, *first):
            return False  # the usual case, which needs no count
    earlier = lineage(key, ours, theirs)
    found = census(repository, key, earlier, tip, local)
    said_retired = bool(theirs and named != key.fingerprint and key.fingerprint in theirs.retired)
    known = found.own + found.earlier
    if found.foreign == 0 or known > found.foreign:
        writable = True
    elif named is None or named == key.fingerprint:
        writable = known > 0
    elif earlier.get(named):
        writable = found.earlier > 0
    elif named in ours.retired:
        # There is no earlier key to try: it was lost, or a release without `lineage` replaced it.
        writable = named in earlier or found.own > 0 or not said_retired
    else:
        writable = False
    step = _join_again(url)
    if said_retired and not writable:
        # A key that is only being tried opens nothing either if its rotation is yet to be pushed.
        if is_joining:
            raise KeyRefused(f"this key has been replaced; {step}")
        retire(home, key.fingerprint, theirs)
    if is_retired(home, key.fingerprint):
        if writable or (named in ours.retired and not earlier.get(named or "")):
            raise NewKeyNeeded(f"this key has been replaced; {step}, or else `journal key rotate`")
        raise KeyRefused(f"this key has been replaced; {step}")
    if not writable:
        raise another_key(url)
    return found.earlier > found.own or (
        named in ours.retired and found.earlier + found.foreign > 0
    )


def another_key(url: str) -> KeyRefused:
    return KeyRefused(f"the remote uses another key; {_join_again(url)}")


def _join_again(url: str) -> str:
    return (
        f"run `journal join {shown(url)}` with the key that `journal key` prints "
        "on a machine that syncs"
    )


def check_format(marker: Marker | None) -> None:
    if marker and max(marker.read, marker.write) > FORMAT:
        raise JournalError(
            "the journal on the remote needs a newer release; upgrade `journal` (capture goes on)"
        )
