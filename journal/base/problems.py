"""Failures in the background, kept where `status` and the next session's start find them."""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from journal.base import clock, files
from journal.base.errors import JournalError
from journal.base.home import Home
from journal.base.strings import one_line

LOG_LIMIT = 256 * 1024


def report(home: Home, name: str, message: str, *, grace: float = 0) -> None:
    """Note a failure. Sessions are told once it has lasted `grace` seconds.

    The file's time says from when, which is all that the hook can afford to read.
    """
    with suppress(OSError):
        path = home.make(home.problems) / name
        due = time.time() + grace
        if path.exists():
            due = min(due, path.stat().st_mtime)
        files.write(path, one_line(message, 400), durable=False)
        os.utime(path, (due, due))


def clear(home: Home, name: str) -> None:
    with suppress(OSError):
        (home.problems / name).unlink()


def current(home: Home) -> dict[str, str]:
    found = {}
    for path in sorted(home.problems.glob("[!.]*")):
        with suppress(OSError):
            found[path.name] = files.read_text(path)
    return found


def describe(home: Home, error: Exception, step: str = "") -> str:
    """One line for the person; where the fault may be ours, its place goes to the log.

    `step` is what to suggest for an error that is unexpected.
    """
    if isinstance(error, JournalError):
        return one_line(str(error))
    if isinstance(error, FileNotFoundError) and not error.filename and _folder_is_gone():
        return "the current folder has been deleted; change to another"
    if isinstance(error, OSError) and error.errno == errno.EFBIG and error.filename:
        return one_line(f"cannot use {error.filename} ({error.strerror}); check that file")
    _log(home, error)
    if isinstance(error, OSError) and error.errno == errno.EROFS:
        return one_line(f"{error.filename} is read-only; in a sandbox, run this outside it")
    if isinstance(error, OSError) and error.strerror:
        place = f" at {error.filename}" if error.filename else ""
        return one_line(f"{error.strerror}{place}; check free space and permissions")
    if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        with suppress(OSError):
            home.state("cache-corrupt").touch(0o600)  # whoever opens it next starts a new one
        return "the cache is damaged and will be rebuilt; run the command again"
    if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return f"the cache cannot be written; check free space at {home.root}"
    step = step or f"run `journal doctor --report`, and see {home.log}"
    return f"unexpected {type(error).__name__}; {step}"


@contextmanager
def watched(home: Home, name: str, *, grace: float = 0) -> Iterator[None]:
    """Turn a step's failure into a reported problem, and its success into the end of one."""
    try:
        yield
    except Exception as error:
        report(home, name, f"{name} failed: {describe(home, error)}", grace=grace)
    else:
        clear(home, name)


def _folder_is_gone() -> bool:
    try:
        os.getcwd()
    except FileNotFoundError:
        return True
    return False


def _log(home: Home, error: Exception) -> None:
    import traceback

    # An exception's message can quote a conversation, so only its type and frames are kept.
    frames = "".join(traceback.format_tb(error.__traceback__))
    path = home.log
    with suppress(OSError):
        earlier = files.read_text(path)[-LOG_LIMIT:] if path.exists() else ""
        if home.root.exists():
            entry = f"{clock.stamp()} {type(error).__name__}\n{frames}"
            files.write(path, earlier + entry, durable=False)
