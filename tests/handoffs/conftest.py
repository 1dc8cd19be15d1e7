from tests.support.handoffs import window

__all__ = ["window"]
