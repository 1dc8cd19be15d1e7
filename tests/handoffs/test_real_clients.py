"""Handoffs between the real Claude Code and Codex, which talk to scripted mocks."""

import os
import shlex
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.clients import Claude, Codex, text_of

pytestmark = pytest.mark.clients

TASK = "Split the refund module. Never touch the vendor folder."
NOTES = "Next comes the ledger export."
WRITE = f"journal handoff write <<'EOF'\n{NOTES}\nEOF"
BASH = ["--allowedTools", "Bash"]
TRUSTED = [Codex.TRUST_HOOKS]


@pytest.fixture
def laptop(world):
    """With both agents wired."""
    laptop = world.device("laptop")
    (laptop.home / ".codex").mkdir()
    # Codex runs commands in a login shell, which sets PATH afresh.
    (laptop.home / ".profile").write_text(f"PATH={shlex.quote(os.environ['PATH'])}\n")
    return laptop.init()


def bash(command):
    return {"content": [{"tool": "Bash", "input": {"command": command}}]}


def claude_on(device):
    return Claude(device.home, device.env)


def codex_on(device):
    return Codex(device.home, device.env)


def carries_on(request):
    return request.count(NOTES) == 1 and TASK in request


def test_claude_gets_its_handoff_once_after_clear(laptop, shop):
    replies = [bash(WRITE), "Written."]
    with claude_on(laptop).interactive(cwd=shop, replies=replies, args=BASH) as terminal:
        terminal.say(TASK)
        terminal.wait_for("Written.")
        assert NOTES not in claude_on(laptop).run("Meanwhile", cwd=shop).first_request
        terminal.clear()
        assert carries_on(terminal.say("Go on"))
        terminal.clear()
        cleared = terminal.session
        request = terminal.say("Something else")
        assert NOTES not in request
        assert f"handoff take {cleared}" in request
        terminal.exit()
    request = claude_on(laptop).run("Hello", cwd=shop).first_request
    assert NOTES not in request
    assert "handoff take" not in request


def test_claude_gets_a_handoff_once_on_a_second_device(world):
    laptop, desktop = world.pair()
    here, there = laptop.checkout(), desktop.checkout("src/shop")
    claude_on(laptop).run(TASK, cwd=here, replies=[bash(WRITE), "Written."], args=BASH)
    desktop.told(there, source="resume")  # on a busy machine a first start outlasts its wait
    desktop.settle()
    assert carries_on(claude_on(desktop).run("Go on", cwd=there).first_request)
    assert NOTES not in claude_on(desktop).run("Again", cwd=there).first_request
    desktop.settle()
    laptop.run("sync")
    assert NOTES not in claude_on(laptop).run("Back home", cwd=here).first_request


def test_a_handoff_goes_from_claude_to_codex(laptop, shop):
    claude_on(laptop).run(TASK, cwd=shop, replies=[bash(WRITE), "Written."], args=BASH)
    assert carries_on(codex_on(laptop).run("Go on", cwd=shop, args=TRUSTED).first_request)
    assert NOTES not in codex_on(laptop).run("Again", cwd=shop, args=TRUSTED).first_request


def shell(command):
    return {"call": "exec_command", "args": {"cmd": command, "yield_time_ms": 30_000}}


OUTSIDE = [*TRUSTED, "-s", "danger-full-access"]


def test_a_handoff_goes_from_codex_to_claude(laptop, shop):
    codex_on(laptop).run(TASK, cwd=shop, replies=[shell(WRITE), "Written."], args=OUTSIDE)
    assert carries_on(claude_on(laptop).run("Go on", cwd=shop).first_request)


def test_codex_gets_its_handoff_after_clear(laptop, shop):
    replies = [shell(WRITE), "Written."]
    with codex_on(laptop).interactive(cwd=shop, replies=replies, args=OUTSIDE) as terminal:
        terminal.say(TASK)
        terminal.wait_for("Written.")
        assert NOTES not in claude_on(laptop).run("Meanwhile", cwd=shop).first_request
        terminal.clear()
        assert carries_on(terminal.say("Go on"))
        cleared = terminal.session
        terminal.clear()
        request = terminal.say("Something else")
        assert NOTES not in request
        assert f"handoff take {cleared}" in request
        terminal.exit()
    assert "handoff take" not in claude_on(laptop).run("Hello", cwd=shop).first_request


def test_codex_writes_one_through_the_mcp_tool_for_claude(laptop, shop):
    call = {"call": "handoff", "namespace": "mcp__journal", "args": {"notes": NOTES}}
    # Codex does not otherwise wait for the server before its first turn.
    args = [*TRUSTED, "-c", "mcp_servers.journal.required=true"]
    run = codex_on(laptop).run(TASK, cwd=shop, replies=[call, "Written."], args=args)
    assert "handoff take" in text_of(run.requests[1])
    assert carries_on(claude_on(laptop).run("Go on", cwd=shop).first_request)


def test_claudes_mcp_tool_writes_for_the_session_after_a_clear(laptop, shop):
    call = {"tool": "mcp__journal__handoff", "input": {"notes": NOTES}}
    replies = ["Fine.", {"content": [call]}, "Written."]
    allowed = ["--allowedTools", call["tool"]]
    with claude_on(laptop).interactive(cwd=shop, replies=replies, args=allowed) as terminal:
        terminal.say("Earlier work")
        terminal.clear()
        terminal.say(TASK)
        terminal.wait_for("Written.")
        terminal.clear()
        assert carries_on(terminal.say("Go on"))


class SharedCodex(Codex):
    """As people run it: with a background server that outlives the terminal."""

    def terminal_arguments(self, args):
        return list(args)

    def stop_server(self):
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                ours = (
                    f"\0HOME={self.home}\0".encode() in b"\0" + (process / "environ").read_bytes()
                )
                if ours and b"\0app-server\0" in (process / "cmdline").read_bytes():
                    os.kill(int(process.name), signal.SIGTERM)


def test_a_session_on_codexs_shared_server_ends_with_its_terminal(laptop, shop):
    codex = SharedCodex(laptop.home, laptop.env)

    def write(terminal):
        terminal.say(TASK)
        laptop.run("handoff", "write", "--session", terminal.session, cwd=shop, stdin=NOTES)

    try:
        with codex.interactive(cwd=shop, ready="Trust all") as terminal:
            terminal.answer("Down", "Enter")
            terminal.wait_for("for shortcuts")
            terminal.wait_until_idle()
            for command in ("/clear", "/new"):
                write(terminal)
                terminal.type(command)
                terminal.wait_until_idle()
                if command == "/new":
                    terminal.answer("Enter")  # in the same work tree
                    terminal.wait_until_idle()
                assert carries_on(terminal.say(f"Go on after {command}"))
            write(terminal)
            assert NOTES not in claude_on(laptop).run("Meanwhile", cwd=shop).first_request
            terminal.exit()
        assert carries_on(claude_on(laptop).run("Go on", cwd=shop).first_request)
    finally:
        codex.stop_server()


def test_codex_follows_a_pointer_from_inside_its_sandbox(laptop, shop):
    session = laptop.session(shop, TASK).session
    id = laptop.json("handoff", "write", "--session", session, cwd=shop, stdin=NOTES)["id"]
    laptop.run("config", "handoff_pointer", "on")
    replies = [shell(f"journal handoff show {id}"), shell(f"journal handoff take {session}")]
    replies += [shell("journal handoff write"), "Ok."]
    run = codex_on(laptop).run(
        "Go on", cwd=shop, replies=replies, args=[*TRUSTED, "-s", "read-only"]
    )
    assert f"journal handoff show {id}" in run.first_request
    assert [text_of(request).count(NOTES) for request in run.requests] == [0, 1, 2, 2]
    assert "use its `handoff` tool" in text_of(run.requests[-1])


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGKILL])
@pytest.mark.parametrize("client", [claude_on, codex_on])
def test_a_closed_terminal_or_a_crash_is_pointed_at(laptop, shop, client, ending):
    args = TRUSTED if client is codex_on else []
    with client(laptop).interactive(cwd=shop, args=args) as terminal:
        terminal.say(TASK)
        os.killpg(int(terminal.tmux("display", "-p", "#{pane_pid}")), ending)
        terminal.wait_until(lambda: not terminal.running)
    command = f"journal handoff take {terminal.session}"
    run = claude_on(laptop).run("Go on", cwd=shop, replies=[bash(command), "Read."], args=BASH)
    assert command in run.first_request
    assert TASK in text_of(run.requests[1])


def is_briefed(request):
    """On a busy machine the brief is too late, and a pointer stands in for it."""
    return f"## The person's messages\n\n- {TASK}" in request or "Before you carry on" in request


def test_rules_and_the_brief_outlast_claudes_compaction(laptop, shop):
    with claude_on(laptop).interactive(cwd=shop, replies=["Fine.", "A summary."]) as terminal:
        terminal.say(TASK)
        assert "word for word:\n- Never touch the vendor folder." in terminal.say("/compact")
        request = terminal.say("Go on")
        assert is_briefed(request)
        assert "Older summaries" not in request


def test_codex_gets_its_brief_after_compaction(laptop, shop):
    with codex_on(laptop).interactive(cwd=shop, args=TRUSTED) as terminal:
        terminal.say(TASK)
        terminal.say("/compact")
        assert is_briefed(terminal.say("Go on"))


def asked(traffic):
    """How full the window was said to be, at each request for a handoff."""
    parts = text_of(traffic.requests[-1]).split("journal: the context window is ")
    return list(dict.fromkeys(int(part.partition("%")[0]) for part in parts[1:]))


FILLING = [40, 56, 60, 71, 75, 83, 85]


def test_the_baton_asks_claude_once_a_level(laptop, shop):
    laptop.run("config", "baton", "on")
    usage = dict.fromkeys(("cache_creation_input_tokens", "cache_read_input_tokens"), 0)
    replies = [
        {"when": f"Step {n}", "content": f"At {n}.", "usage": usage | {"input_tokens": n * 2000}}
        for n in FILLING
    ]
    options = {"args": ["--model", "claude-haiku-4-5"], "env": {"DISABLE_AUTO_COMPACT": "1"}}
    with claude_on(laptop).interactive(cwd=shop, replies=replies, **options) as terminal:
        for percent in FILLING:
            terminal.say(f"Step {percent}")
        assert asked(terminal) == [56, 71, 83]
        assert len(terminal.requests) == len(FILLING) + 3


def test_the_baton_asks_codex_once_a_level(laptop, shop):
    laptop.run("config", "baton", "on")
    replies = {f"Step {n}": [{"say": f"At {n}.", "tokens": n * 2584}] for n in FILLING}
    with codex_on(laptop).interactive(cwd=shop, replies=replies, args=TRUSTED) as terminal:
        for percent in FILLING:
            terminal.say(f"Step {percent}")
        assert asked(terminal) == [56, 71, 83]
        assert len(terminal.requests) == len(FILLING) + 3
