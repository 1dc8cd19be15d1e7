import pytest

from tests.anchors.shop import FILES


@pytest.fixture
def shop(laptop):
    return laptop.checkout(files=FILES)
