"""A checkout's guards as the hook reads them: plain JSON, looked up by program."""

import zlib

from journal.hooks.calls import Call
from journal.hooks.guards import Clause
from journal.hooks.payloads import Payload, dump, field, parse, part

# Triggers other than a program's name, which never holds a slash.
ANY_PROGRAM, EDIT, READ = "/any", "/edit", "/read"


def build(guards: list[tuple[str, str, str]], folders: dict[str, str] | None = None) -> Payload:
    """From the id, the rule and the written form of each. A form that does not parse is left out.

    `folders` has, by id, the folder of each whose rule holds in only one.
    Each guard is JSON within the JSON, so that the hook decodes only those that it needs.
    """
    from journal.hooks.guards import form

    entries: dict[str, str] = {}
    triggers: dict[str, str] = {}
    waits: dict[str, list[list[list[str]]]] = {}
    for id, rule, text in guards:
        try:
            guard = form.parse(text)
        except form.FormError:
            continue
        if folders and folders.get(id):
            for clause in guard.clauses:
                clause["folder"] = [[folders[id]]]
        entries[id] = dump({"rule": rule, "instead": guard.instead, "clauses": guard.clauses})
        for name in sorted({name for clause in guard.clauses for name in _triggers(clause)}):
            triggers[name] = f"{triggers.get(name, '')} {id}".lstrip()
        for clause in guard.clauses:
            if "unless ran" in clause:
                waits[wait_key(clause)] = _wait(clause)
    return {"guards": entries, "triggers": triggers, "waits": waits}


def _triggers(clause: Clause) -> list[str]:
    if "run" not in clause:
        return [EDIT if "edit" in clause else READ]
    names = [name.rpartition("/")[2] for line in clause["run"] for name in line[0].split("|")]
    return [ANY_PROGRAM if "*" in name else name for name in names]


def _wait(clause: Clause) -> list[list[list[str]]]:
    """The commands, the edits that call for them again, and the folder that those must be in."""
    wait = [clause["unless ran"], clause.get("since", [])]
    return [*wait, clause["folder"]] if "folder" in clause else wait


def wait_key(clause: Clause) -> str:
    """Names what a clause waits for, in a session's state."""
    return f"{zlib.crc32(ascii(_wait(clause)).encode()):08x}"


class Entry:
    def __init__(self, id: str, text: str) -> None:
        entry = parse(text.encode())
        clauses = entry.get("clauses")
        self.id, self.rule, self.instead = id, field(entry, "rule"), field(entry, "instead")
        self.clauses: list[Clause] = clauses if isinstance(clauses, list) else []


class Index:
    def __init__(self, built: Payload) -> None:
        self._texts, self._triggers = part(built, "guards"), part(built, "triggers")
        self._entries: dict[str, Entry] = {}
        self.waits: dict[str, list[list[list[str]]]] = {
            key: wait for key, wait in part(built, "waits").items() if isinstance(wait, list)
        }

    def may_stop(self, call: Call) -> bool:
        """A command can run, read and edit anything."""
        if call.command:
            return bool(self._triggers)
        kinds = {EDIT: call.edits, READ: call.reads}
        return any(paths and kind in self._triggers for kind, paths in kinds.items())

    def entry(self, id: str) -> Entry:
        if id not in self._entries:
            self._entries[id] = Entry(id, field(self._texts, id))
        return self._entries[id]

    def triggered_by(self, *names: str) -> list[Entry]:
        ids = dict.fromkeys(id for name in names for id in field(self._triggers, name).split())
        return [self.entry(id) for id in ids]
