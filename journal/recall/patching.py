"""Changing a few entries of a table that `hooks/recall/table.py` has packed."""

import mmap
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path

from journal.hooks.recall.table import Table, joined, start_of

_STRUCK = b"-"  # in place of a key's first letter


class Patchable(Table):
    def place(self, key: str) -> int:
        """Where its entry starts; -1 if there is none."""
        number = self._bucket(key) + 1
        return self._data.find(start_of(key), self._number(number), self._number(number + 1))

    def keys_naming(self, text: str) -> Iterator[str]:
        """Of the entries that hold this text."""
        data, place = self._data, self._number(1)
        while (place := data.find(text.encode(), place)) >= 0:
            start = data.rfind(b"\n", 0, place) + 1
            yield data[start : data.find(b"\t", start)].decode(errors="replace")
            place += len(text)

    def patched(self, changes: Mapping[str, str]) -> bytes:
        """An empty text takes its key out."""
        places = [self._number(number + 1) for number in range(self._buckets + 1)]
        buckets = [self._data[start:end] for start, end in pairwise(places)]
        changed: dict[int, dict[bytes, str]] = defaultdict(dict)
        for key, text in changes.items():
            changed[self._bucket(key)][start_of(key)] = text
        for number, texts in changed.items():
            entries = [b"\n" + line for line in buckets[number].split(b"\n")[1:]]
            kept = [entry for entry in entries if not entry.startswith((*texts, b"\n" + _STRUCK))]
            new = [start + text.encode(errors="replace") for start, text in texts.items() if text]
            buckets[number] = b"".join([*kept, *new])
        return joined(buckets)

    def _bucket(self, key: str) -> int:
        return zlib.crc32(start_of(key)) % self._buckets


def strike(path: Path, ids: Iterable[str]) -> None:
    """The recall index tells these no more. That takes a byte each, so no reader sees it torn."""
    if not path.stat().st_size:
        return
    with path.open("r+b", buffering=0) as file:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            index = Patchable(data)
            places = [index.place(f"memory {index.get(f'id {id}')}") for id in ids]
        for place in (place for place in places if place >= 0):
            file.seek(place + 1)
            file.write(_STRUCK)
