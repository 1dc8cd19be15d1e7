"""Hooks as entries in a JSON settings file, in the form that Claude Code gave them."""

import base64
import copy
import json
import os
import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from journal.agents.base import Wiring
from journal.agents.launcher import Entry
from journal.base import files
from journal.base.errors import JournalError
from journal.base.files import Json
from journal.base.home import Home
from journal.text.names import short_id

_ORIGINALS = "wired.json"
BRIEF = 3  # seconds, for a hook that the person waits for within a turn


class JsonHooks(Wiring):
    """Trust goes by an entry's hash and place, so where it is needed none may change, or move."""

    listed = "under /hooks"
    timeouts: Mapping[str, int] = {  # in seconds
        "SessionStart": 10,
        "Stop": 10,
        "SessionEnd": 3,
        **dict.fromkeys(("UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStart"), BRIEF),
    }
    matchers: Mapping[str, str] = {}  # the tools for which an event fires
    on_windows: Mapping[str, str] = {}  # further fields of an entry

    def __init__(self, file: Path) -> None:
        self.file = file

    def arguments(self, event: str) -> str:
        """For the launcher, which may skip this event. `_` leaves the agent to the payload."""
        return f"_ {event}" if event == "PreToolUse" else ""

    def add_rules(self, settings: Json) -> None:
        """Whatever else the agent's settings need."""

    def remove_rules(self, settings: Json, theirs: Json) -> None:
        """All but what the person had themselves."""

    def wire(self, home: Home) -> None:
        """Each machine that shares the file has entries of its own."""
        before = self.read()
        settings = copy.deepcopy(before)
        for event in self.timeouts:
            self._wire_event(home, settings.setdefault("hooks", {}).setdefault(event, []), event)
        self.add_rules(settings)
        if settings == before:
            return
        originals = files.read_json(home.state(_ORIGINALS))
        if not self.is_wired(home) or str(self.file) not in originals:
            saved = None
            if self.file.exists():
                saved = base64.b64encode(files.read_bytes(self.file)).decode()
            files.write_json(home.state(_ORIGINALS), originals | {str(self.file): saved})
        if missing := [folder for folder in self.file.parents if not folder.exists()]:
            files.write(self._made_folders(home), str(len(missing)))
        self._write(settings)

    def _wire_event(self, home: Home, groups: list[Json], event: str) -> None:
        command = Entry.here(home, self.arguments(event)).command
        wanted: Json = {"type": "command", "command": command, "timeout": self.timeouts[event]}
        if os.name == "nt":
            wanted.update(self.on_windows)
        ours = []
        for hook, entry in _entries(groups):
            # A machine's sessions go to one journal.
            if entry.belongs_to(home) or entry.runs_here():
                ours.append(hook)
            elif not self.needs_trust:
                _silence(hook, entry)
        if not ours:
            only = {"matcher": self.matchers[event]} if event in self.matchers else {}
            groups.append({**only, "hooks": [wanted]})
            return
        current = [hook for hook in ours if is_current(home, hook["command"])]
        bare = [hook for hook in current if hook["command"] != wanted["command"]]
        kept = (bare or current or ours)[0]
        if not current:
            kept.update(wanted)
        elif not self.needs_trust and kept["command"] == Entry.here(home).command:
            kept["command"] = command  # it was written without arguments
        if len(ours) > 1:
            groups[:] = self._without(groups, lambda hook: hook in ours and hook is not kept)

    def unwire(self, home: Home) -> bool:
        """A file that we have no note of is only touched if its hooks name this very journal."""
        originals = files.read_json(home.state_folder / _ORIGINALS)  # looking makes no folder
        if str(self.file) not in originals:
            named = self.file.is_file() and b"journal-hook" in self.file.read_bytes()
            if not (named and self.is_wired(home)):
                return False
        saved = originals.pop(str(self.file), None)
        data = None if saved is None else base64.b64decode(saved)
        original = json.loads(files.decode(data or b"").strip() or "{}")
        # What another machine had added before us is not the person's.
        theirs = self._remove(original, lambda _: True, {}) if _all_entries(original) else original
        before = self.read()
        settings = self._remove(before, lambda entry: entry.belongs_to(home), theirs)
        if settings != before:
            if settings != original:
                self._write(settings)
            elif data is None:
                self.file.resolve().unlink()
            else:
                files.write(self.file, data)
        files.write_json(home.state(_ORIGINALS), originals)
        with suppress(OSError):
            made = int(files.read_text(self._made_folders(home)) or 1)
            self._made_folders(home).unlink()
            for folder in self.file.parents[:made]:
                folder.rmdir()
        return True

    def _remove(self, settings: Json, unwanted: Callable[[Entry], bool], theirs: Json) -> Json:
        """The settings without these entries, and without the rules once no journal is left."""
        settings = copy.deepcopy(settings)
        hooks = settings.get("hooks", {})
        for event in list(hooks):
            gone = [hook for hook, entry in _entries(hooks[event]) if unwanted(entry)]
            hooks[event] = self._without(hooks[event], gone.__contains__)
            drop_if_empty(hooks, event, theirs.get("hooks", {}))
        if not _all_entries(settings):
            self.remove_rules(settings, theirs)
        drop_if_empty(settings, "hooks", theirs)
        return settings

    def _without(self, groups: list[Json], unwanted: Callable[[Json], bool]) -> list[Json]:
        """Where trust is needed, an empty group holds another machine's hook in its place."""
        kept: list[Json] = []
        for group in reversed(groups):
            others = [hook for hook in _hooks(group) if not unwanted(hook)]
            if others == _hooks(group) and not (self.needs_trust and group == {"hooks": []}):
                kept.insert(0, group)
            elif others:
                kept.insert(0, group | {"hooks": others})
            elif self.needs_trust and _entries(kept):
                kept.insert(0, {"hooks": []})
        return kept

    def commands(self, home: Home) -> dict[str, str]:
        """The command of this machine's hook for each event that has one."""
        return {
            event: hook["command"]
            for event, groups in self.read().get("hooks", {}).items()
            for hook, entry in _entries(groups)
            if entry.belongs_to(home)
        }

    def missing(self, home: Home) -> list[str]:
        wired = self.commands(home)
        return [event for event in self.timeouts if event not in wired]

    def check(self, home: Home) -> str:
        wired, mend = self.commands(home), "run `journal init`"
        if missing := self.missing(home):
            raise JournalError(f"{self.file} has no hook for {', '.join(missing)}; {mend}")
        if others := [text for text in wired.values() if not is_current(home, text)]:
            raise JournalError(
                f"{self.file} names {min(others)}, not this journal's launcher; {mend}"
            )
        return f"{', '.join(wired)} in {self.file}"

    def earlier(self, home: Home) -> list[Wiring]:
        noted = map(Path, files.read_json(home.state(_ORIGINALS)))
        return [type(self)(file) for file in noted if file.name == self.file.name]

    def entries(self) -> list[Entry]:
        return _all_entries(self.read())

    def read(self) -> Json:
        settings = files.read_json(self.file)
        hooks = settings.get("hooks", {})
        if not isinstance(hooks, dict) or not all(isinstance(v, list) for v in hooks.values()):
            raise JournalError(
                f"`hooks` in {self.file} should map events to lists; mend it and try again"
            )
        return settings

    def _write(self, settings: Json) -> None:
        text = json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
        files.write(self.file, text.encode(errors="backslashreplace"))

    def _made_folders(self, home: Home) -> Path:
        """Holds how many folders above the file were missing before it was wired, if any was."""
        return home.state(f"made-{short_id(str(self.file))}")


def is_current(home: Home, command: str) -> bool:
    """A bare path to our launcher is kept: a machine with the same paths may rely on it too."""
    entry = Entry.parse(command)
    if entry and not entry.tag and os.name != "nt":  # PowerShell would only print it
        return os.path.realpath(entry.launcher) == os.path.realpath(home.launcher)
    return command == Entry.here(home, entry.arguments if entry else "").command


def drop_if_empty(settings: Json, name: str, original: Json) -> None:
    if not settings.get(name) and name not in original:
        settings.pop(name, None)


def _silence(hook: Json, entry: Entry) -> None:
    """Another machine's bare path would fail here on every turn."""
    path = shlex.quote(entry.launcher)
    if hook["command"] == path and not os.access(entry.launcher, os.X_OK) and os.name != "nt":
        hook["command"] = f"[ ! -x {path} ] || {path}"


def _hooks(group: object) -> list[Json]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def _entries(groups: list[Json]) -> list[tuple[Json, Entry]]:
    """The journal's hooks, whichever machine added them."""
    hooks = (hook for group in groups for hook in _hooks(group) if isinstance(hook, dict))
    return [(hook, entry) for hook in hooks if (entry := Entry.parse(hook.get("command")))]


def _all_entries(settings: Json) -> list[Entry]:
    return [entry for groups in settings.get("hooks", {}).values() for _, entry in _entries(groups)]
