"""This program as others name it."""

import shlex
import shutil
import sys
from pathlib import Path


def own_command() -> str:
    """How an agent's shell calls this program."""
    # Only the folder is quoted, so that the permission rules still see `journal accept`.
    folder = shlex.quote(Path(sys.executable).parent.as_posix())
    return "journal" if shutil.which("journal") else f"{folder}/journal"
