"""scripts/install, with a stand-in for uv so that no package index is needed."""

import os
import subprocess
from pathlib import Path

import pytest

from journal import files

INSTALL = Path(__file__).parents[1] / "scripts/install"
UV = r"""#!/bin/sh
program=${4%/python}/journal
printf '%s\n' '#!/bin/sh' 'printf "<%s>" "$PWD" "$@"; exit "${STATUS:-0}"' >"$program"
chmod +x "$program"
"""


@pytest.fixture
def home(scratch_home, monkeypatch):
    home = scratch_home / "my home"
    files.write(home / "tools/uv", UV, mode=0o700)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{home}/tools:{os.environ['PATH']}")
    return home


def install(*arguments):
    return subprocess.run([INSTALL, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("arguments", "passed"),
    [
        ([], "<init>"),
        (["--device", "my laptop"], "<init><--device><my laptop>"),
        (["join", "a url", "--yes"], "<join><a url><--yes>"),
        (["--demo"], "<demo>"),
    ],
)
def test_the_arguments_reach_the_right_command_in_the_callers_folder(home, arguments, passed):
    assert install(*arguments).stdout == f"<{Path.cwd()}>{passed}"


def test_installing_again_mends_the_environment_and_passes_on_the_status(home, monkeypatch):
    assert "PATH" in install().stderr
    (home / ".local/lib/journal/bin/python").unlink()
    monkeypatch.setenv("PATH", f"{home}/.local/bin:{os.environ['PATH']}")
    monkeypatch.setenv("STATUS", "3")
    again = install()
    assert (again.returncode, "PATH" in again.stderr) == (3, False)
    assert (home / ".local/lib/journal/bin/python").exists()


@pytest.mark.parametrize("name", [".local/bin/journal", ".local/lib/journal/notes"])
def test_someone_elses_file_is_kept_and_named(home, name):
    files.write(home / name, "theirs")
    said = install().stderr
    assert "left alone" in said or "move it away" in said
    assert (home / name).read_text() == "theirs"
