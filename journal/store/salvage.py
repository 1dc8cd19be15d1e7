"""Getting records out of whatever is left: git's files without git, and the cache."""

import errno
import re
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from journal.store.records import Piece, Turn, Unreadable, decode, encode, record_id

_ZLIB_START = re.compile(rb"\x78[\x01\x5e\x9c\xda]")
_LOOSE_HEADER = re.compile(rb"\Ablob \d+\0")
_STEP = 4096


def stored_objects(folder: Path) -> Iterator[bytes]:
    """The content of each object that is still whole, loose or packed.

    Every object is one zlib stream, and sealed bytes are never stored as deltas. So this needs
    no index, and it finds its footing again after a hole, which git does not.
    """
    for path in folder.rglob("*"):
        if not path.is_file() or path.suffix in (".idx", ".rev"):
            continue
        try:
            data = path.read_bytes()
        except OSError as error:
            # Any other failure may pass, and what could not be read would be thrown away.
            if error.errno in (errno.EIO, errno.ENOENT):
                continue
            raise
        offset = 0
        while start := _ZLIB_START.search(data, offset):
            content, offset = _inflate(data, start.start())
            if content:
                yield _LOOSE_HEADER.sub(b"", content)


def _inflate(data: bytes, start: int) -> tuple[bytes, int]:
    """The stream that starts here, if it is one, and where to look for the next."""
    inflater, parts = zlib.decompressobj(), []
    with suppress(zlib.error):
        for offset in range(start, len(data), _STEP):
            chunk = data[offset : offset + _STEP]
            parts.append(inflater.decompress(chunk))
            if inflater.eof:
                return b"".join(parts), offset + len(chunk) - len(inflater.unused_data)
    return b"", start + 1


def cached_records(db: sqlite3.Connection, but: Container[str] = ()) -> Iterator[bytes]:
    """The cache holds every record, so it is a second copy on this device.

    A turn that two pieces share is kept once. The piece without it comes back as a new record.
    """
    query = "SELECT piece, id, role, time, day, text, part FROM turns ORDER BY position"
    turns = defaultdict(list)
    for piece, id, role, time, day, text, part in db.execute(query):
        if piece not in but:
            turns[piece].append(Turn(id=id, role=role, time=time, day=day, text=text, part=part))
    for id, data in db.execute("SELECT id, body FROM records").fetchall():
        if id in but:
            continue
        with suppress(Unreadable):
            record = decode(data)
            if isinstance(record, Piece):
                data = encode(replace(record, turns=turns[id], was=""))
                decode(data)
            if isinstance(record, Piece) or record.was or record_id(data) == id:
                yield data
