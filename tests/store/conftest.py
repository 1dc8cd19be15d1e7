import pytest

from tests.store.helpers import FACT

pytest.register_assert_rewrite("tests.store.simulation")


@pytest.fixture
def pair(world):
    """Two devices in step, with one memory."""
    laptop, desktop = world.pair()
    laptop.run("remember", "--global", FACT)
    desktop.run("sync")
    return laptop, desktop
