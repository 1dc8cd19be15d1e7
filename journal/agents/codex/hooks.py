"""Our hooks in Codex, which skips them without a word until the person has trusted them.

Codex keeps a hash of each trusted entry in config.toml, under the entry's place in hooks.json.
Comparing it here needs no `codex` on PATH and starts no process.
"""

import json
import os
import re

from journal.agents import codex
from journal.agents.fields import mapping, mappings
from journal.agents.json_hooks import JsonHooks, is_current
from journal.base import files
from journal.base.errors import JournalError
from journal.base.files import Json
from journal.base.home import Home


class CodexHooks(JsonHooks):
    needs_trust = True
    matchers = {
        "PreToolUse": "^(Bash|apply_patch|.*spawn_agent)$",  # its namespace comes first
        "PostToolUse": "^(Bash|apply_patch)$",
    }

    def distrust(self, home: Home) -> str:
        if events := ", ".join(self.untrusted_events(home)):
            return f"Codex skips the hooks for {events}; start `codex` and trust them under /hooks"
        return ""

    def untrusted_events(self, home: Home) -> list[str]:
        """The events whose hook is wired but will not run: never trusted, changed since, or off."""
        file, config = self.file, _config()
        ours = self.commands(home)
        wired = [event for event, command in ours.items() if is_current(home, command)]
        if mapping(config.get("features")).get("hooks") is False:
            return wired
        states = mapping(mapping(config.get("hooks")).get("state"))
        hooks = self.read().get("hooks", {})
        folders = (file.parent, os.path.realpath(file.parent))

        def is_trusted(event: str) -> bool:
            label = re.sub("(?<=.)(?=[A-Z])", "_", event).lower()
            return any(
                state.get("trusted_hash") == _hash(label, group, hook)
                and state.get("enabled", True)
                for row, group in enumerate(mappings(hooks[event]))
                for column, hook in enumerate(mappings(group.get("hooks")))
                if hook.get("command") == ours[event]
                for folder in folders
                for state in [
                    mapping(states.get(f"{os.path.join(folder, file.name)}:{label}:{row}:{column}"))
                ]
            )

        return [event for event in wired if not is_trusted(event)]


def _hash(label: str, group: Json, hook: Json) -> str:
    import hashlib  # as tomllib: each command that Codex runs loads this module

    identity = {**group, "event_name": label, "hooks": [{"async": False, "timeout": 600, **hook}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _config() -> Json:
    import tomllib

    path = codex.config_file()
    try:
        return tomllib.loads(files.read_text(path))
    except FileNotFoundError:
        return {}
    except tomllib.TOMLDecodeError as error:
        raise JournalError(f"{path} is not valid TOML ({error}); mend it and try again") from None
