from unittest import mock

import pytest

from journal.base import clock
from journal.base.errors import JournalError
from journal.store.cache import database
from journal.store.keys import RECORD_LIMIT
from journal.store.records import NESTING_LIMIT, Decision, Purge, Snapshot, encode
from journal.store.sync import exchange, remote
from journal.store.vault import sealed
from tests.store.helpers import (
    OTHER,
    add,
    assert_converged,
    key_of,
    note,
    on_remote,
    records,
    traces,
)


@pytest.mark.parametrize("ref", ["refs/heads/main", "refs/seen/heads/main", "packed-refs"])
def test_a_stale_lock_here_is_cleared(world, pair, ref):
    laptop, desktop = pair
    desktop.run("remember", "--global", OTHER)
    (laptop.data.repository / f"{ref}.lock").touch()
    add(laptop, note("after a crash"))
    assert_converged(world)


@pytest.mark.parametrize("prefix", ["", "file://"])
@pytest.mark.parametrize("ref", ["refs/heads/main", "HEAD"])
def test_a_stale_lock_on_a_remote_that_is_a_folder_is_cleared(world, pair, ref, prefix):
    laptop, _ = pair
    (world.remote / f"{ref}.lock").touch()
    add(laptop, note("after a crash"))
    with mock.patch.object(remote, "LOCK_PATIENCE", 0.1):
        laptop.run("sync", env={"JOURNAL_REMOTE": f"{prefix}{world.remote}"})
    assert b"after a crash" in on_remote(world, key_of(laptop))


def test_a_lock_that_is_in_use_on_the_remote_is_left_alone(world, pair):
    laptop, _ = pair
    lock = world.remote / "refs/heads/main.lock"
    lock.touch()
    add(laptop, note("waiting"))

    def another_push_takes_it(seconds):
        lock.with_name("next").touch()
        lock.with_name("next").replace(lock)

    with mock.patch("time.sleep", another_push_takes_it):
        laptop.fails("sync")
    assert lock.exists()


def test_the_repository_packs_itself_and_clears_gits_leftovers(world, pair):
    laptop, _ = pair
    objects = laptop.data.repository / "objects"
    for batch in range(3):
        add(laptop, *(note(f"{batch} {number}") for number in range(60)))
    leftovers = [objects / "pack" / name for name in ("tmp_pack_1", ".tmp-1-pack", "pack-0.pack")]
    for path in leftovers:
        path.write_text("half")
    with mock.patch.object(exchange, "PACK_AT_PACKS", 2):
        laptop.run("sync")
    assert len(list(objects.glob("pack/*.pack"))) == 1
    assert not list(objects.glob("??/*"))
    assert not any(path.exists() for path in leftovers)
    database.delete(laptop.data)
    assert_converged(world)


def test_loose_objects_are_packed_without_copying_the_packs(world, pair):
    laptop, _ = pair
    objects = laptop.data.repository / "objects"
    add(laptop, *(note(f"many {number}") for number in range(60)))
    packs = set(objects.glob("pack/*.pack"))
    add(laptop, note("one"))
    with mock.patch.object(exchange, "PACK_AT_LOOSE_OBJECTS", -1):
        laptop.run("sync")
    assert set() < packs < set(objects.glob("pack/*.pack"))
    assert not list(objects.glob("??/*"))
    database.delete(laptop.data)
    assert_converged(world)


def test_a_purge_that_packing_comes_upon_leaves_nothing_in_the_packs(laptop, monkeypatch):
    secret, *_ = add(laptop, note("heron-secret"), *(note(f"many {n}") for n in range(60)))
    assert list(laptop.data.repository.glob("objects/pack/*.pack"))

    def purge_and_die(journal, *given):
        """As another command would during the exchange, if killed before its fold."""
        purge = encode(Purge(time=clock.stamp(), ids=[secret]))
        journal.vault._commit(dict([sealed(journal.vault.key, purge)]))

    with monkeypatch.context() as patched, laptop.journal() as journal:
        patched.setattr(exchange, "_sync", purge_and_die)
        patched.setattr(exchange, "PACK_AT_LOOSE_OBJECTS", -1)
        exchange.sync(journal)
    laptop.run("sync")
    assert not traces(laptop, "heron-secret")


def nested(depth):
    return [nested(depth - 1)] if depth else 1


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: note("x" * RECORD_LIMIT), "limit of 32 MB"),
        (lambda: Decision(time=clock.stamp(), action="set", value=nested(33)), "32 deep"),
        (lambda: Snapshot(time="yesterday", text=""), "not a valid record"),
        (lambda: note("\ud800"), "not valid JSON"),
    ],
)
def test_a_record_beyond_the_limits_is_refused_and_spares_the_rest(laptop, make, cause):
    deep = Decision(time=clock.stamp(), action="set", value=nested(NESTING_LIMIT))
    before = len(records(laptop))
    with pytest.raises(JournalError, match=cause):
        add(laptop, note("first"), make(), deep)
    assert len(records(laptop)) == before + 2
