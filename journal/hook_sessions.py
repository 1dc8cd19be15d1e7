"""Which sessions are open on this device, and how the others ended. Standard library only.

`sessions/ID` describes a session's start. What happens later is an empty file beside it, such as
`ID.ended`, so that no two processes ever rewrite one file.
"""

import json
import os
import sys

from journal.hook import Payload, field, is_claude, modified, read, read_object, write

ENDED = "ended"
SETTLED = "settled"  # no later session needs to be told of it
LEFT_OUT = "left-out"  # ignored, forgotten or purged
SHELLS = ("sh", "bash", "dash", "zsh", "fish", "ksh", "csh", "tcsh", "nu", "journal-hook")
MOST_ANCESTORS = 8


def is_name(session: str) -> bool:
    return len(session) < 100 and session.replace("-", "").replace("_", "").isalnum()


def names(home: str) -> set[str]:
    try:
        return set(os.listdir(f"{home}/sessions"))
    except OSError:
        return set()


def started(home: str, session: str) -> Payload:
    return read_object(f"{home}/sessions/{session}") if is_name(session) else {}


def has(home: str, session: str, mark: str) -> bool:
    return os.path.exists(f"{home}/sessions/{session}.{mark}")


def mark(home: str, session: str, mark: str) -> bool:
    """Whether this call was the first to set the mark."""
    return is_name(session) and create(f"{home}/sessions/{session}.{mark}")


def create(path: str, text: str = "") -> bool:
    """Of several processes that create a file at once, one gets True."""
    try:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(text.encode(errors="replace"))
    except OSError:
        return False
    return True


def begin(home: str, payload: Payload, root: str) -> bool:
    """Note a session's start. Returns whether an earlier context may have left work."""
    session, present = field(payload, "session_id"), names(home)
    if is_name(session) and payload.get("transcript_path"):
        compacted = payload.get("source") == "compact"
        for name in present:
            owner, _, kind = name.partition(".")
            # A compaction empties the window, and a resumed session has not ended after all.
            if owner == session and kind and kind.startswith("baton") == compacted:
                remove(f"{home}/sessions/{name}")
        if not compacted or session not in present:
            facts = {"root": root, "transcript": payload["transcript_path"]}
            try:
                write(f"{home}/sessions/{session}", json.dumps(facts | {"client": client(payload)}))
            except OSError:
                return False  # `notify` reports a folder that cannot be written
    others = set(unsettled(present)) - {session}
    return payload.get("source") in ("clear", "compact") or bool(others)


def remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:
        return


def end(home: str, payload: Payload) -> None:
    """Claude Code gives the reason `other` for a closed terminal, and for the end of `-p`."""
    session, reason = field(payload, "session_id"), payload.get("reason")
    attended = is_claude(payload) and os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0"
    if reason != "clear" and not (reason == "other" and attended):
        mark(home, session, SETTLED)
    mark(home, session, ENDED)


def unsettled(present: set[str]) -> list[str]:
    return [name for name in present if "." not in name and f"{name}.{SETTLED}" not in present]


def is_running(home: str, session: str) -> bool | None:
    """None where that cannot be told."""
    facts = started(home, session)
    if not facts or has(home, session, ENDED):
        return False
    return client_lives(facts)


def client_lives(facts: Payload) -> bool | None:
    pid = field(facts, "client").partition(":")[0]
    if not pid.isdecimal() or sys.platform == "win32":
        return None
    if os.path.isdir("/proc/self"):
        return identity(int(pid)) == facts["client"]
    try:
        os.kill(int(pid), 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def last_active(home: str, session: str) -> float:
    paths = (f"{home}/sessions/{session}", field(started(home, session), "transcript"))
    return max(modified(path) or 0 for path in paths) / 1e9


def client(payload: Payload) -> str:
    """The process that called the hook. Codex may have inherited a CLAUDE_PID."""
    pid = os.environ.get("CLAUDE_PID", "")
    if is_claude(payload) and pid.isdecimal():
        return identity(int(pid)) or pid
    return ancestors(1)[0] if sys.platform != "win32" else ""


def ancestors(most: int = MOST_ANCESTORS) -> list[str]:
    """The processes above this one, but for shells; the last is empty at the top."""
    found: list[str] = []
    pid = os.getppid()
    while pid > 1 and len(found) < most and sys.platform != "win32":
        name, parent = _name_and_parent(pid)
        if os.path.basename(name).lstrip("-") not in SHELLS:
            found.append(identity(pid) or str(pid))
        pid = parent
    return [*found, ""]


def identity(pid: int) -> str:
    """With its start time, since a pid is used again. Empty without /proc, and once it is dead."""
    status = read(f"/proc/{pid}/stat").rpartition(")")[2].split()
    return f"{pid}:{status[19]}" if status and status[0] != "Z" else ""


def _name_and_parent(pid: int) -> tuple[str, int]:
    if os.path.isdir("/proc/self"):
        name, _, rest = read(f"/proc/{pid}/stat").partition("(")[2].rpartition(")")
        return name, int(rest.split()[1]) if rest else 0
    with os.popen(f"ps -o ppid= -o comm= -p {pid} 2>/dev/null") as listing:
        parent, _, name = listing.read().strip().partition(" ")
    return name.strip(), int(parent or 0)
