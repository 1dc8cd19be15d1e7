"""Looking into a transcript without reading all of it."""

import mmap

from journal.hooks.payloads import Payload, parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def holds(path: str, *signs: bytes) -> bool:
    try:
        with _mapped(path) as data:
            return any(data.find(sign) >= 0 for sign in signs)
    except (OSError, ValueError):
        return False


def first(path: str) -> Payload:
    try:
        with _mapped(path) as data:
            return parse(data.readline())
    except (OSError, ValueError):
        return {}


def newest_first(path: str, *signs: bytes) -> "Iterator[Payload]":
    """The records that hold one of the signs. One line can be longer than any fixed tail."""
    try:
        with _mapped(path) as data:
            end = data.rfind(b"\n")
            while end > 0:
                start = data.rfind(b"\n", 0, end)
                line, end = data[start + 1 : end], start
                if any(sign in line for sign in signs):
                    yield parse(line)
    except (OSError, ValueError):
        return


def _mapped(path: str) -> mmap.mmap:
    with open(path, "rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
