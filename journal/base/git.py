"""Running the person's own git, so that their SSH config and credential helpers work."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from journal.base.errors import JournalError

if TYPE_CHECKING:
    from subprocess import Popen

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
    import subprocess  # a search of a named project has no time for it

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


class Objects:
    """Reads a repository's objects through one git, which starts when the first is asked for."""

    def __init__(self, folder: Path, *options: str) -> None:
        self._command = ["git", "-C", str(folder), *options, "cat-file", "--batch"]
        self._git: Popen[bytes] | None = None

    def read(self, name: str, kind: str = "blob") -> bytes | None:
        """None if it is missing, or of another kind."""
        self._git = self._git or self._start()
        asking, answers = self._git.stdin, self._git.stdout
        assert asking and answers
        with suppress(BrokenPipeError):
            asking.write(f"{name}\n".encode())
            asking.flush()
        if not (line := answers.readline()):  # a partial clone's git ends on a missing object
            self.close()
        header = re.fullmatch(rb"[0-9a-f]+ (\w+) (\d+)\n", line)
        data = answers.read(int(header[2]) + 1)[:-1] if header else None
        return data if header and header[1].decode() == kind else None

    def _start(self) -> Popen[bytes]:
        from subprocess import DEVNULL, PIPE, Popen

        try:
            return Popen(self._command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment())
        except FileNotFoundError:
            raise JournalError(MISSING) from None

    def close(self) -> None:
        if self._git:
            with suppress(OSError):
                self._git.communicate()
            self._git = None
