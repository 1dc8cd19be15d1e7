"""Which calls the launcher answers by itself, and that Python gets every other one whole."""

import json
import os
import subprocess
import sys

import pytest

from journal.agents import launcher
from journal.hooks import files, profiles
from tests.guards.rules import accepted, in_force
from tests.support.tools import require_tool

BEFORE = ("_", "PreToolUse")
SHELLS = {"dash": [], "bash": ["--posix"]}


def claude(tool, **given):
    return BEFORE, {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": given}


def copilot(tool, **given):
    return ("copilot", "preToolUse"), {"toolName": tool, "toolArgs": json.dumps(given)}


def plugin(agent, tool, **given):
    return (agent, "PreToolUse"), {"tool": tool, "input": given}


IDLE = [
    claude("Bash", command='git commit -m "Mend the task"'),
    claude("Write", file_path="a.py", content="x = '%s'\n" * 20_000),
    claude("apply_patch", command="*** Add File: a.py\n+x"),
    copilot("view", path="a.py"),
    plugin("opencode", "read", filePath="a.py"),
    plugin("pi", "bash", command="ls"),
]
OF_CONCERN = [
    *(claude(tool, prompt="Look") for tool in ("Agent", "Task", "collaborationspawn_agent")),
    copilot("task", prompt="Look"),
    plugin("opencode", "task", prompt="Look"),
    (("camel", "PreToolUse"), {"call": {"task": "Look"}}),
    copilot("bash", command="journal accept 1"),
    plugin("pi", "bash", command="journal key"),
    claude("Write", file_path="a.md", content="%s \\n $(x) `x` * 日本\x7f\n" * 20_000),
]


@pytest.fixture(params=SHELLS)
def passed_on(request, laptop):
    """Gives what a stand-in for Python was sent, or None if it was not started."""
    shell = require_tool(request.param)
    python, script = laptop.home / "python", laptop.data.launcher
    python.write_text('#!/bin/sh\nshift 4; echo "$@"; exec /bin/cat\n')
    python.chmod(0o700)
    script.write_text(script.read_text().replace(sys.executable, str(python)))

    def passed_on(arguments, data, **env):
        command = [shell, *SHELLS[request.param], script, *arguments]
        env = os.environ | laptop.env | env
        done = subprocess.run(command, input=data, env=env, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
        given, started, sent = done.stdout.partition(b"\n")
        assert not started or given.decode().split() == list(arguments)
        return sent if started else None

    return passed_on


def spelt(payload):
    return json.dumps(payload, ensure_ascii=False).encode()


def test_without_guards_python_starts_before_a_tool_only_if_it_has_work(passed_on):
    for arguments, payload in IDLE:
        assert passed_on(arguments, spelt(payload)) is None
    for arguments, payload in OF_CONCERN:
        assert passed_on(arguments, spelt(payload)) == spelt(payload)
    escaped = rb'{"tool_name": "\u0041gent"}'
    assert passed_on(BEFORE, escaped) == escaped
    assert passed_on(BEFORE, b"{}", JOURNAL_OFF="1") == b"{}"


def test_the_words_of_another_event_cannot_pass_for_a_call_before_a_tool(passed_on):
    data = spelt(IDLE[0][1]) + b"\0\n\n"
    for arguments in ((), ("pi", "UserPromptSubmit"), ("copilot", "postToolUse")):
        assert passed_on(arguments, data) == data


@pytest.mark.parametrize("present", [f"{files.GUARDS}/00000000.json", profiles.CLAIMS])
def test_where_a_guard_may_hold_every_call_is_passed_on_untouched(laptop, passed_on, present):
    files.write(str(laptop.data.root / present), "{}")
    for arguments, payload in IDLE:
        for data in (spelt(payload) + b"\n", json.dumps(payload).encode("utf-16")):
            assert passed_on(arguments, data) == data


def test_a_guard_holds_through_the_entry_from_the_moment_it_is_accepted(laptop, shop):
    hooks = json.loads((laptop.home / ".claude/settings.json").read_text())["hooks"]
    session = laptop.session(shop)
    payload = claude("Bash", command="npm i")[1] | {"cwd": str(shop)}
    payload |= {"session_id": session.session, "transcript_path": str(session.path)}

    def answer():
        command = hooks["PreToolUse"][0]["hooks"][0]["command"]
        with laptop.active():
            return subprocess.check_output(command, shell=True, input=spelt(payload))

    assert answer() == b""
    in_force(laptop, accepted(laptop, shop, "Never run npm."), "run: npm")
    laptop.run("sync")
    assert b"Never run npm." in answer()


def test_init_names_the_event_in_an_earlier_entry_unless_that_would_end_its_trust(laptop):
    (laptop.home / ".codex").mkdir()
    laptop.init()
    claudes, codexes = laptop.home / ".claude/settings.json", laptop.home / ".codex/hooks.json"
    wired = claudes.read_text()
    for file in (claudes, codexes):
        assert " _ PreToolUse" in file.read_text()
        file.write_text(file.read_text().replace(" _ PreToolUse", ""))
    trusted = codexes.read_text()
    laptop.init()
    assert (claudes.read_text(), codexes.read_text()) == (wired, trusted)


def test_an_earlier_launcher_is_read_as_the_present_one_is(laptop):
    python, script, root = named = launcher.read(laptop.data)
    assert (python, root) == (sys.executable, str(laptop.data.root))
    laptop.data.launcher.write_text(f'#!/bin/sh\n{python} -I -S {script} {root} "$@" && exit 0\n')
    assert launcher.read(laptop.data) == named
