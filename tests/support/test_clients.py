import json
import os
import tomllib

import pytest

from tests.support.clients import BIN, Claude, Codex
from tests.support.tools import require_tool

pytestmark = pytest.mark.clients
both = pytest.mark.parametrize("kind", [Claude, Codex])


@both
def test_one_prompt_is_answered_and_leaves_a_transcript(kind, scratch_home):
    run = kind(scratch_home).run('Name a "fruit"', replies=["Quince."])
    assert (run.returncode, run.stdout.strip()) == (0, "Quince."), run.stderr
    assert len(run.requests) == 1
    assert 'Name a "fruit"' in run.first_request
    assert list(scratch_home.rglob(f"*{run.session}.jsonl"))


@pytest.mark.parametrize(
    ("kind", "call", "args"),
    [
        (
            Claude,
            {"content": [{"tool": "Bash", "input": {"command": "touch made"}}]},
            ["--allowedTools", "Bash"],
        ),
        (Codex, {"call": "exec", "input": "await tools.exec_command({cmd: 'touch made'})"}, []),
    ],
)
def test_a_scripted_tool_call_runs(kind, call, args, scratch_home):
    shop = scratch_home / "shop"
    shop.mkdir()
    run = kind(scratch_home).run("Make it", cwd=shop, replies=[call, "Done."], args=args)
    assert (shop / "made").exists(), run


@both
def test_a_terminal_session_can_be_cleared_and_left(kind, scratch_home):
    shop = scratch_home / "my shop"
    shop.mkdir()
    with kind(scratch_home).interactive(cwd=shop, replies=["Quince.", "Leek."]) as terminal:
        assert "Name a fruit" in terminal.say("Name a fruit")
        terminal.wait_for("Quince.")
        first = terminal.session
        terminal.clear()
        assert "Name a fruit" not in terminal.say("Name a vegetable")
        assert terminal.session != first
        terminal.exit()


def test_a_command_sees_only_loopback_and_the_private_client(scratch_home, monkeypatch):
    monkeypatch.setenv("OUTSIDE", "1")
    look = (
        "import json, os, shutil\n"
        "print(json.dumps([os.readlink('/proc/self/ns/net'), shutil.which('claude'), *os.environ]))"
    )
    namespace, found, *names = json.loads(
        Claude(scratch_home).command(["python", "-c", look]).stdout
    )
    assert namespace != os.readlink("/proc/self/ns/net")
    assert found == str(BIN / "claude")
    assert "OUTSIDE" not in names


def test_a_detached_worker_is_neither_awaited_nor_ended(scratch_home):
    os.mkfifo(scratch_home / "gate")
    Claude(scratch_home).command(["setsid", "-f", "sh", "-c", "cat gate; echo alive > gate"])
    answer = Claude(scratch_home).command(["sh", "-c", "echo > gate; sleep 0.2; cat gate"])
    assert answer.stdout == "alive\n"


def test_other_entries_in_the_codex_settings_are_kept(scratch_home):
    config = scratch_home / ".codex" / "config.toml"
    config.parent.mkdir()
    config.write_text('model = "gpt-5.5"\n[mcp_servers.notes]\ncommand = "true"')
    for _ in range(2):
        assert "notes" in Codex(scratch_home).command(["codex", "mcp", "list"]).stdout
    assert tomllib.loads(config.read_text())["model"] == "gpt-5.5"


def test_a_missing_tool_skips_unless_tools_are_required(monkeypatch):
    monkeypatch.setenv("JOURNALTEST_REQUIRE_TOOLS", "0")
    with pytest.raises(pytest.skip.Exception, match="no-such-tool"):
        require_tool("no-such-tool")
    monkeypatch.setenv("JOURNALTEST_REQUIRE_TOOLS", "1")
    with pytest.raises(pytest.fail.Exception, match="no-such-tool"):
        require_tool("no-such-tool")
