"""JOURNALTEST_HISTORIES=1000 plays that many, and JOURNALTEST_HISTORIES=17:18 only seed 17."""

import os
import shutil

import pytest

from tests.store.simulation import History

SEEDS = range(*map(int, os.environ.get("JOURNALTEST_HISTORIES", "4").split(":")))


@pytest.mark.parametrize("seed", SEEDS)
def test_devices_converge_with_nothing_lost_or_doubled(world, seed, record_property):
    for event, count in History(world, seed).play().items():
        record_property(event, count)
    shutil.rmtree(world.root)
