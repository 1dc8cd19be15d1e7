"""Reading an SQLite file without writing to it or beside it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

ATTEMPTS = 3


class InPlace(sqlite3.Connection):
    """What fails on it, as any write does, can be done again on a copy."""


@contextmanager
def in_place(path: Path) -> Iterator[InPlace]:
    """Raises sqlite3.Error at the end if the file has changed: what was read may then be torn."""
    before = path.stat().st_mtime_ns
    if not (uri := _uri(path.resolve())):
        raise sqlite3.OperationalError("its log has no index")
    with closing(sqlite3.connect(uri, uri=True, isolation_level=None, factory=InPlace)) as db:
        db.row_factory = sqlite3.Row
        try:
            yield db
        finally:
            if path.stat().st_mtime_ns != before:
                raise sqlite3.OperationalError("it changed while it was read")


def copy_in_memory(path: Path) -> sqlite3.Connection:
    """A private copy, with what is still in the write-ahead log. Raises sqlite3.Error."""
    copy = sqlite3.connect(":memory:", isolation_level=None)
    copy.row_factory = sqlite3.Row
    for _ in range(ATTEMPTS):  # its owner may open or close it meanwhile
        before = path.stat().st_mtime_ns
        with suppress(sqlite3.OperationalError, FileNotFoundError):
            _copy(path.resolve(), copy)
            if path.stat().st_mtime_ns == before:
                return copy
    _copy(path.resolve(), copy)
    return copy


def _copy(path: Path, copy: sqlite3.Connection) -> None:
    def read(uri: str) -> None:
        with closing(sqlite3.connect(uri, uri=True)) as source:
            source.execute("SELECT 1 FROM sqlite_master").fetchone()  # a backup waits for ever
            source.backup(copy)

    if uri := _uri(path):
        read(uri)
    else:
        import shutil  # a search has no time for these
        import tempfile

        with tempfile.TemporaryDirectory() as folder:
            for file in (path, Path(f"{path}-wal")):
                shutil.copyfile(file, Path(folder, file.name))
            read(Path(folder, path.name).as_uri())


def _uri(path: Path) -> str:
    """Empty if its log cannot be read without making an index for that."""
    if not Path(f"{path}-wal").exists():
        return f"{path.as_uri()}?immutable=1"  # even `mode=ro` would create a log and its index
    return f"{path.as_uri()}?mode=ro&readonly_shm=1" if Path(f"{path}-shm").exists() else ""
