"""The script that the agents' settings name, and whose entry is whose where machines share them."""

import json
import os
import re
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from journal.base import files
from journal.base.home import Home
from journal.text.names import short_id

_MOVED = "moved-from"
_OPENING = "#!/bin/sh\nhook() { "  # earlier launchers begin with the command
_AT_START = '"hook_event_name": *"SessionStart"'  # in a prompt or an output, its quotes are escaped
_POWERSHELL = r"if \(Test-Path -LiteralPath '.*machine-(\w+)'\) \{ & '(.*)'([\w ]*) \}"
_POWERSHELL_QUOTE = "['\u2018-\u201b]"
_LAUNCHER = r"[/\\]bin[/\\]journal-(hook|mcp)(\.cmd)?$"
# Without guards, a call before a tool matters only if its payload holds one of these.
_SIGNS = (
    r"[Tt]ask\"",  # the name of a tool that starts a subagent
    r"[Aa]gent\"",
    "journal",  # a command that the person must allow
    ".md",  # a note that a session writes off the record
    r"\\u00",  # any of those, spelt with escapes
)


def write(home: Home) -> None:
    """An upgrade changes only what is in it. It exits 0 even when the program is gone."""
    from journal.hooks import problems  # not above: each command that an agent runs loads `Entry`
    from journal.hooks.background import SCRIPT

    with suppress(OSError, ValueError):
        *_, earlier = read(home)
        if earlier != str(home.root):
            files.write(home.state_folder / _MOVED, os.fsencode(earlier))
    words = [sys.executable, "-I", "-S", SCRIPT, str(home.root)]
    gone = json.dumps({"systemMessage": f"journal: its program is gone; {problems.MEND}"})
    if os.name == "nt":
        quoted = " ".join('"{}"'.format(word.replace("%", "%%")) for word in words)
        lines = [
            f"@{quoted} %* 2>nul && exit /b 0",
            f'@findstr /r /c:"hook_event_name.: *.SessionStart" >nul 2>nul && echo {gone}',
            "@exit /b 0",
        ]
        script = "".join(f"{line}\r\n" for line in lines)
    else:
        script = (
            f'{_OPENING}{shlex.join(words)} "$@" 2>/dev/null; }}\n'
            f'{_shortcut(home)}hook "$@" && exit 0\n'
            f"[ ! -t 0 ] && grep -q '{_AT_START}' && echo '{gone}'\nexit 0\n"
        )
    files.write(home.launcher, script, mode=0o700)
    home.launcher.chmod(0o700)
    home.state(f"machine-{machine_tag(home)}").touch(0o600)  # makes this machine's entries run here
    problems.note_loaded(str(home.root))
    for died in home.problems.glob("died-*"):
        died.unlink(missing_ok=True)


def _shortcut(home: Home) -> str:
    """Spares Python before a tool, on a machine that has no guards and one journal.

    Reading a payload is slow in a shell, and drops its zero bytes. So it reads no other event's,
    and none that a guard might have to see.
    """
    from journal.hooks import off_record, profiles

    guards, claims = (shlex.quote(str(path)) for path in (home.guards, home.root / profiles.CLAIMS))
    return f"""\
case ${{2-}} in [Pp]reToolUse)
    if [ ! -e {guards} ] && [ ! -e {claims} ] && [ -z "${{{off_record.VARIABLE}-}}" ] &&
        [ ! -t 0 ] && journal_payload=$(cat); then
        case $journal_payload in {"|".join(f"*{sign}*" for sign in _SIGNS)})
            printf %s "$journal_payload" | hook "$@"
        esac
        exit 0
    fi
esac 2>/dev/null
"""


def read(home: Home) -> tuple[str, str, str]:
    """The interpreter, the script and the data folder that it names."""
    text = files.read_text(home.launcher)
    if os.name == "nt":
        words = [word.replace("%%", "%") for word in text.split('"')[1::2]]
    else:
        words = shlex.split(text.removeprefix(_OPENING), comments=True)
    python, _, _, script, root = words[:5]
    return python, script, root


def machine_tag(home: Home) -> str:
    """Tells machines with the same paths apart. Empty if the data folder is gone.

    It is made from the machine's first name, so that a rebuilt container finds its entries again.
    """
    for marker in sorted(home.state_folder.glob("machine-*")):
        return marker.name.removeprefix("machine-")
    from journal.base import settings

    device = settings.Settings(home).device
    return short_id(device, length=8) if device else ""


def is_launcher(path: object) -> bool:
    return isinstance(path, str) and bool(re.search(_LAUNCHER, path))


class Entry(NamedTuple):
    """A launcher, and what limits it to one machine. A bare path has no such limit."""

    launcher: str
    user_home: str = ""
    tag: str = ""
    arguments: str = ""  # plain words: the agent and the event

    @classmethod
    def here(cls, home: Home, arguments: str = "") -> "Entry":
        user_home = "" if os.name == "nt" else str(Path.home())
        return cls(home.launcher.as_posix(), user_home, machine_tag(home), arguments)

    @classmethod
    def parse(cls, command: object) -> "Entry | None":
        """None for a hook that is not a journal's."""
        if not isinstance(command, str) or "journal-hook" not in command:
            return None
        if found := re.fullmatch(_POWERSHELL, command):
            path = re.sub(rf"({_POWERSHELL_QUOTE})\1", r"\1", found[2])
            return cls(path, tag=found[1], arguments=found[3].strip())
        try:
            words = shlex.split(command)
        except ValueError:
            return None
        if words[-2:] == ["||", "true"] and {"-ef", "-e", "exec"} <= set(words[:-3]):
            user_home, marker = (words[words.index(test) + 1] for test in ("-ef", "-e"))
            path, *arguments = words[words.index("exec") + 1 : -2]
            return cls(path, user_home, marker.rpartition("-")[2], " ".join(arguments))
        if not is_launcher(words[-1]):
            return None
        return cls(re.sub(r"^(~|\$HOME|\$\{HOME\})(?=/)", lambda _: str(Path.home()), words[-1]))

    @property
    def root(self) -> Path:
        return Path(self.launcher).parent.parent

    @property
    def marker(self) -> Path:
        return self.root / f"state/machine-{self.tag}"

    @property
    def command(self) -> str:
        """On any other machine it does nothing, and succeeds."""
        paths = (self.marker.as_posix(), self.launcher)
        arguments = f" {self.arguments}".rstrip()
        if os.name == "nt":
            marker, launcher = (re.sub(_POWERSHELL_QUOTE, r"\g<0>\g<0>", path) for path in paths)
            return f"if (Test-Path -LiteralPath '{marker}') {{ & '{launcher}'{arguments} }}"
        marker, launcher = map(shlex.quote, paths)
        # Codex uses the person's own shell. An older journal replaces what ends in a launcher.
        return (
            f"[ ! -d ~ ] || [ ~ -ef {shlex.quote(self.user_home)} ] && [ -e {marker} ] "
            f"&& [ -x {launcher} ] && exec {launcher}{arguments} || true"
        )

    def belongs_to(self, home: Home) -> bool:
        """Also from before the data folder moved."""
        if not self._is_this_user:
            return False
        if self.tag and (ours := machine_tag(home)):
            return self.tag == ours
        moved = home.state_folder / _MOVED
        earlier = moved.exists() and self.root == Path(os.fsdecode(moved.read_bytes()))
        return earlier or os.path.realpath(self.root) == os.path.realpath(home.root)

    def runs_here(self) -> bool:
        """Whether a journal of this user on this machine answers, be it ours or another."""
        if not (self._is_this_user and os.path.exists(self.launcher)):
            return False
        if self.tag:
            return os.path.exists(self.marker)
        return bool(self.user_home) or self.root.is_relative_to(Path.home())

    @property
    def _is_this_user(self) -> bool:
        here = os.path.realpath(Path.home())
        return not self.user_home or os.path.realpath(self.user_home) == here
