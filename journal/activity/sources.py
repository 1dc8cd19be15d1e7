"""Commands that print rows of activity. They are settings of this device, and never sync."""

import math
import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from journal.activity import commit_hook, own_commits, rows
from journal.activity.admission import Admission, store
from journal.base import clock, files, problems, processes
from journal.base.errors import JournalError
from journal.base.home import Home
from journal.base.locks import lock
from journal.base.strings import one_line
from journal.capture.pieces import REDACTION_WINDOW
from journal.store.cache import activity
from journal.store.cache.activity import COMMITS
from journal.store.journal import Journal
from journal.text.counts import counted
from journal.text.redact import redact

EVERY_MINUTES, TIMEOUT_SECONDS = 30, 60
OUTPUT_BYTES = 16_000_000
LEAST_READING_SECONDS = 2  # for what a command printed before it used up its time
GRACE = 24 * 3600  # a laptop is often offline
_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,39}")


class Source(msgspec.Struct, kw_only=True):
    command: list[str]
    folder: str = ""  # where it runs
    path: str = ""  # the PATH that it was added under; a timer's is shorter
    every: float = EVERY_MINUTES
    timeout: float = TIMEOUT_SECONDS


class Pulled(msgspec.Struct, frozen=True):
    rows: int = 0
    new: int = 0
    problem: str = ""


def configured(home: Home) -> dict[str, Source]:
    file = home.sources
    try:
        found = msgspec.convert(files.read_json(file), dict[str, Source])
    except msgspec.ValidationError as error:
        raise JournalError(f"{file} is not valid ({error}); mend it and try again") from None
    for name, source in found.items():
        if not _NAME.fullmatch(name) or not source.command:
            raise JournalError(f"{name!r} in {file} needs a plain name and a command; mend it")
    return found


def reads_commits(home: Home) -> bool:
    return not home.state("commits-off").exists()


def add(home: Home, name: str, source: Source) -> None:
    if name == COMMITS:
        if source.command:
            raise JournalError(f"{COMMITS} is the built-in source of commits; choose another name")
        return home.state("commits-off").unlink(missing_ok=True)
    if not _NAME.fullmatch(name):
        raise JournalError("a source's name is a short word in lower case, such as `calendar`")
    if not source.command:
        raise JournalError(f"the command is missing; write `journal source add {name} -- COMMAND`")
    if not shutil.which(program := source.command[0]):
        advice = "there is no shell, so write `sh -c '...'`" if " " in program else "check its name"
        raise JournalError(f"there is no program {one_line(program, 80)!r}; {advice}")
    with lock(home, "settings"):
        files.write_json(home.sources, msgspec.to_builtins(configured(home) | {name: source}))
    return None


def remove(home: Home, name: str) -> None:
    if name == COMMITS:
        home.state("commits-off").touch(0o600)
    else:
        with lock(home, "settings"):
            sources = configured(home)
            if not sources.pop(name, None):
                raise JournalError(f"there is no source {name!r}; `journal source list` names them")
            files.write_json(home.sources, msgspec.to_builtins(sources))
        _tried(home, name).unlink(missing_ok=True)
    problems.clear(home, problem_name(name))


def problem_name(name: str) -> str:
    return f"source-{name}"


def _tried(home: Home, name: str) -> Path:
    return home.state(f"pulled-{name}")


def last_pull(home: Home, name: str) -> str | None:
    with suppress(OSError):
        return files.read_text(_tried(home, name))
    return None


def due(home: Home) -> list[str]:
    """Never raises: the worker asks on every pass."""
    found = []
    with problems.watched(home, "sources"):
        for name, source in configured(home).items():
            last = last_pull(home, name)
            age = (clock.now() - datetime.fromisoformat(last)).total_seconds() if last else -1
            if not 0 <= age < source.every * 60:
                found.append(name)
    return found


def pull_checkouts(journal: Journal, seconds: float = math.inf) -> None:
    """The hook's claims and the person's commits, which are quick enough for any pass."""
    with problems.watched(journal.home, problem_name(COMMITS), grace=GRACE):
        commit_hook.collect(journal)
        if reads_commits(journal.home):
            own_commits.pull(journal, seconds)


def pull_commands(journal: Journal, *, everything: bool = False) -> dict[str, Pulled]:
    """Those that are due, unless another process is at it; or every one, after that process."""
    pulled = {}
    with lock(journal.home, "sources", wait=everything) as taken:
        wanted = due(journal.home) if taken else None
        with problems.watched(journal.home, "sources"):
            for name, source in configured(journal.home).items():
                if wanted is not None and (everything or name in wanted):
                    pulled[name] = pull(journal, name, source)
    return pulled


def pull(journal: Journal, name: str, source: Source) -> Pulled:
    """Whatever could be read is stored, even if the command then failed."""
    home = journal.home
    files.write(_tried(home, name), clock.stamp(), durable=False)
    deadline = time.monotonic() + source.timeout
    output, failure = _run(home, source)
    try:
        seconds = max(deadline - time.monotonic(), LEAST_READING_SECONDS)
        found, faults = rows.read(name, output, seconds)
    except rows.TooMuch as excess:
        found, faults, failure = excess.rows, [], failure or str(excess)
    if faults and not failure:
        failure = f"{counted(len(faults), 'row')} left out ({faults[0]})"
    journal.refresh()
    admitted = list(filter(None, map(Admission(journal).placed, found)))
    listed = {row.subject for row in found}
    cancelled = [
        replace(row, withdrawn=True)
        for _, row in ([] if failure else activity.current(journal.db, clock.stamp()))
        if (row.source, row.device) == (name, journal.device) and row.subject not in listed
    ]
    new = store(journal, [*admitted, *cancelled])
    if not failure:
        problems.clear(home, problem_name(name))
        return Pulled(len(admitted), new)
    outcome = "was only partly read" if found else "failed"
    advice = f"check its command, or run `journal source remove {name}`"
    problem = f"source {name} {outcome}: {failure}; {advice}"
    problems.report(home, problem_name(name), problem, grace=GRACE)
    return Pulled(len(admitted), new, problem)


def _run(home: Home, source: Source) -> tuple[bytes, str]:
    """What it printed, and how it failed."""
    environment = {name: value for name, value in os.environ.items() if name != "JOURNAL_KEY"}
    environment["PATH"] = os.pathsep.join(filter(None, (source.path, os.environ.get("PATH"))))
    # Nameless files, not pipes, which a child that it leaves behind would keep open.
    with tempfile.TemporaryFile(dir=home.root) as out, tempfile.TemporaryFile(dir=home.root) as err:
        try:
            process = subprocess.Popen(
                source.command,
                cwd=source.folder if os.path.isdir(source.folder) else Path.home(),
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,  # so it has no terminal to prompt on
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            return b"", f"{one_line(redact(source.command[0]), 80)} cannot be started ({cause})"
        failure = _wait(process, source.timeout, (out.fileno(), err.fileno()))
        if process.returncode and not failure:
            err.seek(max(0, os.fstat(err.fileno()).st_size - REDACTION_WINDOW))
            said = redact(files.decode(err.read(REDACTION_WINDOW))).strip().rpartition("\n")[2]
            failure = f"exit status {process.returncode}"
            failure += f" ({one_line(said, 160)})" if said else ""
        out.seek(0)
        return out.read(OUTPUT_BYTES), failure


def _wait(process: subprocess.Popen[bytes], seconds: float, outputs: tuple[int, ...]) -> str:
    deadline = time.monotonic() + seconds
    try:
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.02)
            if any(os.fstat(output).st_size > OUTPUT_BYTES for output in outputs):
                return f"it printed more than {OUTPUT_BYTES // 10**6} MB"
            if process.returncode is not None:
                return ""
            if time.monotonic() > deadline:
                return f"it did not end within {seconds:g} s"
    finally:
        if process.poll() is None:
            processes.kill(process)
