"""Running the person's own git, so that their SSH config and credential helpers work."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from journal.errors import JournalError

# Set when we run under a git hook or alias; they would aim our commands at that repository.
_REPOSITORY_VARIABLES = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DEFAULT_HASH",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
}
_NEVER_PROMPT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
MISSING = "git is not on the PATH; install it and try again"


def environment() -> dict[str, str]:
    dropped = {*_REPOSITORY_VARIABLES, "JOURNAL_KEY"}
    kept = {name: value for name, value in os.environ.items() if name not in dropped}
    return kept | _NEVER_PROMPT | {"GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}


def ask(folder: Path, *arguments: str, stdin: str = "") -> str | None:
    """What a read-only command prints in one of the person's checkouts; None if it fails."""
    try:
        done = subprocess.run(
            ["git", "-C", folder, "-c", "core.quotePath=false", *arguments],
            input=stdin.encode(),
            capture_output=True,
            env=environment(),
            timeout=60,
        )
    except FileNotFoundError:
        raise JournalError(MISSING) from None
    except subprocess.TimeoutExpired:
        return None
    return None if done.returncode else done.stdout.decode(errors="replace")


def over_network(repository: Path, arguments: list[str], patience: float) -> str | None:
    """Fetch or push. Returns None on success, else what git said.

    Gives up after `patience` seconds without a sign of progress, so a large transfer may take
    as long as it needs. In a session of its own git has no terminal to prompt on.
    """
    overrides = [f"core.hooksPath={os.devnull}", "gc.auto=0", "maintenance.auto=false"]
    overrides += ["push.gpgSign=false", "push.followTags=false", "fetch.writeCommitGraph=false"]
    command = ["git", f"--git-dir={repository}", *(a for o in overrides for a in ("-c", o))]
    try:
        process = subprocess.Popen(
            [*command, *arguments],
            cwd=repository,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            env=environment(),
            start_new_session=True,
        )
    except FileNotFoundError:
        raise JournalError(MISSING) from None
    said = bytearray()
    heard_at = time.monotonic()

    def listen() -> None:
        nonlocal heard_at
        assert process.stdout
        with process.stdout:
            while chunk := process.stdout.read(4096):
                said.extend(chunk)
                heard_at = time.monotonic()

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
            _stop(process)
    if process.returncode == 0:
        return None
    listener.join(0.2)
    return said.decode(errors="replace")


def _stop(process: subprocess.Popen[bytes]) -> None:
    if sys.platform != "win32":
        # SIGTERM first lets git remove its lock files.
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(2)
    process.kill()
    process.wait()
