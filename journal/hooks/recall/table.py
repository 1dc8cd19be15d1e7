"""A file of texts by key, of which a look-up reads only a few bytes.

It holds the number of buckets, where each starts and the last ends, and then the buckets. An entry
is a newline, its key, a tab and its text, so a key holds neither and a text no newline.
"""

import mmap
import zlib

_WIDTH = 4  # bytes of a number


def pack(entries: dict[str, str]) -> bytes:
    buckets = [b""] * (len(entries) // 4 + 1)
    for key, text in entries.items():
        start = start_of(key)
        buckets[zlib.crc32(start) % len(buckets)] += start + text.encode(errors="replace")
    return joined(buckets)


def joined(buckets: list[bytes]) -> bytes:
    numbers = [len(buckets), (len(buckets) + 2) * _WIDTH]
    for bucket in buckets:
        numbers.append(numbers[-1] + len(bucket))
    return b"".join([*(number.to_bytes(_WIDTH, "little") for number in numbers), *buckets])


def load(path: str) -> "Table":
    """Empty if the file is missing or empty."""
    try:
        with open(path, "rb") as file:
            return Table(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    except (OSError, ValueError):
        return Table(b"")


class Table:
    def __init__(self, data: bytes | mmap.mmap) -> None:
        self._data = data
        self.barred: set[str] = set()  # the memories, by number, that do not hold at this moment
        self._buckets = self._number(0) or 1
        if self._number(self._buckets + 1) != len(data):  # cut short by a crash, or no table
            self._data = b""

    def get(self, key: str) -> str:
        start = start_of(key)
        number = zlib.crc32(start) % self._buckets + 1
        bucket = self._data[self._number(number) : self._number(number + 1)]
        return bucket.partition(start)[2].partition(b"\n")[0].decode(errors="replace")

    def _number(self, place: int) -> int:
        return int.from_bytes(self._data[place * _WIDTH : (place + 1) * _WIDTH], "little")


def start_of(key: str) -> bytes:
    return f"\n{key}\t".encode(errors="replace")
