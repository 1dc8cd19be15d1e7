"""Git over the network. It never prompts, except inside `logins.shared` for a person's sake."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from journal.base import git
from journal.base.errors import JournalError
from journal.store.repository import UNCOMPRESSED
from journal.store.sync import logins

_CONFIG = (
    f"core.hooksPath={os.devnull}",
    "gc.auto=0",
    "maintenance.auto=false",
    "push.gpgSign=false",
    "push.followTags=false",
    "fetch.writeCommitGraph=false",
)
# Any other line is from ssh or a credential helper, and may say to touch a key or open a page.
_GITS_OWN = re.compile(
    rb"\s|$|(remote|fatal|error|hint|warning|\w+ (objects|deltas|connectivity)):"
    rb"|(To|From|Total|Delta|Everything|Please make sure|and the repository) "
)


def run(repository: Path, arguments: list[str], patience: float) -> str | None:
    """Fetch or push. Returns None on success, else what git said.

    Gives up after `patience` seconds without a sign of progress, so a large transfer may take
    as long as it needs. A person who may be asked something has all the time that they want.
    """
    login = logins.current()
    login.forget_tip()
    command = ["git", f"--git-dir={repository}", *UNCOMPRESSED]
    for setting in (*_CONFIG, *login.config):
        command += ["-c", setting]
    command += arguments
    if not login.terminal:
        return _run(command, repository, login.environment(), patience, tell=None)
    with login.terminal() as tell:
        return _run(command, repository, login.environment(), float("inf"), tell)


def _run(
    command: list[str],
    folder: Path,
    environment: dict[str, str],
    patience: float,
    tell: Callable[[str], None] | None,
) -> str | None:
    detached = tell is None  # in a session of its own, git has no terminal to prompt on
    try:
        process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            env=environment,
            start_new_session=detached,
        )
    except FileNotFoundError:
        raise JournalError(git.MISSING) from None
    said = bytearray()
    heard_at = time.monotonic()

    def listen() -> None:
        nonlocal heard_at
        assert process.stdout
        unfinished = b""
        with process.stdout:
            while chunk := process.stdout.read(4096):
                said.extend(chunk)
                heard_at = time.monotonic()
                *lines, unfinished = re.split(rb"[\r\n]", unfinished + chunk)
                for line in lines:
                    if tell and not _GITS_OWN.match(line):
                        tell(line.decode(errors="replace"))

    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    try:
        # A shared SSH connection keeps the pipe open after git has ended, so watch both.
        while process.poll() is None:
            if time.monotonic() - heard_at > patience:
                return f"fatal: no answer in {patience:g} seconds"
            if listener.is_alive():
                listener.join(0.1)
            else:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.1)
    finally:
        if process.poll() is None:
            _stop(process, detached)
    if process.returncode == 0:
        return None
    listener.join(0.2)
    return said.decode(errors="replace")


def _stop(process: subprocess.Popen[bytes], detached: bool) -> None:
    # SIGTERM first lets git remove its lock files.
    with suppress(ProcessLookupError, subprocess.TimeoutExpired):
        if detached and sys.platform != "win32":
            os.killpg(process.pid, signal.SIGTERM)
        else:
            process.terminate()
        process.wait(2)
    process.kill()
    process.wait()
