import json
import subprocess
import sys

import pytest

from journal.hooks import files, prepared
from journal.hooks.background import SCRIPT
from journal.hooks.guards import index
from tests.support.devices import git

NPM = ("a1", "Never run npm.", "run: npm\ninstead: Use pnpm.")
TESTS = ("b2", "Test before pushing.", "run: git push\nunless ran: pytest")


@pytest.fixture
def device(world):
    device = world.device("laptop")
    device.init()
    return device


def prepare(device, root, *guards):
    content = {"root": str(root), **index.build(list(guards))}
    files.write(str(device.data.guards / prepared.file_name(str(root))), json.dumps(content))


def refusal(device, session, command, **fields):
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    said = device.hook("PreToolUse", session, **call, **fields).get("hookSpecificOutput", {})
    assert said.get("permissionDecision", "deny") == "deny"
    return said.get("permissionDecisionReason", "")


def test_a_refusal_gives_the_rule_and_the_advice_but_no_way_round(device):
    shop = device.checkout()
    session = device.session(shop)
    prepare(device, shop, NPM)
    reason = refusal(device, session, "cd web && npm i", agent_id="helper")
    assert "Never run npm." in reason and "Use pnpm." in reason and "pause" not in reason
    assert not refusal(device, session, "pnpm i")
    assert (device.data.root / files.USES).read_text().split()[1:] == [
        session.session,
        "guard",
        "a1",
    ]


def test_what_has_run_is_kept_for_the_session_without_its_text(device):
    shop = device.checkout()
    session = device.session(shop)
    prepare(device, shop, TESTS)
    edit = {"file_path": str(shop / "a.py"), "content": "x"}
    device.hook("PostToolUse", session, tool_name="Write", tool_input=edit, agent_id="helper")
    device.hook("SessionStart", session, source="resume")
    device.settle()
    prepare(device, shop, TESTS)  # the start's worker removed it, since no record holds it
    assert refusal(device, session, "git push")
    assert not refusal(device, device.session(shop), "git push")
    device.hook("PostToolUse", session, tool_name="Bash", tool_input={"command": "pytest -k vat"})
    assert not refusal(device, session, "git push")
    state = (device.data.sessions / f"{session.session}.guards").read_text()
    assert "pytest" not in state and "a.py" not in state


def test_guards_hold_in_a_worktree_through_a_link_and_in_unknown_folders(device):
    shop = device.checkout(files={"a.lock": ""})
    prepare(device, shop, ("c3", "Leave it.", "edit: a.lock\nonly: change"))
    prepare(device, "", NPM)
    git(shop, "worktree", "add", "../other")
    (device.home / "link").symlink_to(shop)
    for folder in (shop.parent / "other", device.home / "link"):
        assert refusal(device, device.session(folder), "echo x > a.lock")
    assert not refusal(device, device.session(shop), "echo x > new/a.lock")
    assert refusal(device, device.session(device.home), "npm i")


def test_guards_are_loaded_only_for_a_call_that_one_may_concern(device):
    shop = device.checkout()

    def loads(event, **call):
        command = [sys.executable, "-I", "-S", "-Ximporttime", SCRIPT, device.data.root, "a", event]
        payload = json.dumps({"session_id": "s", "cwd": str(shop), "call": call})
        with device.active():
            done = subprocess.run(command, input=payload, capture_output=True, text=True)
        return "journal.hooks.guards.check" in done.stderr

    def loading(event):
        calls = {"command": "ls", "reads": ["a.py"], "edits": {"a.py": "x"}}
        return [kind for kind, given in calls.items() if loads(event, **{kind: given})]

    prepare(device, device.home / "elsewhere", TESTS)
    assert loading("PreToolUse") == loading("PostToolUse") == []
    prepare(device, shop, TESTS, ("c3", "Leave it.", "edit: a.lock"))
    assert loading("PreToolUse") == loading("PostToolUse") == ["command", "edits"]
    prepare(device, shop, ("d4", "It is secret.", "read: .env"))
    assert (loading("PreToolUse"), loading("PostToolUse")) == (["command", "reads"], [])


@pytest.mark.parametrize("damage", [{"guards": 3}, {"guards": {"a1": '{"clauses": [{"run": 1}]}'}}])
def test_the_call_goes_ahead_when_the_prepared_file_is_damaged(device, damage):
    shop = device.checkout()
    prepare(device, shop, NPM)
    path = device.data.guards / prepared.file_name(str(shop))
    path.write_text(json.dumps(json.loads(path.read_text()) | damage))
    assert not refusal(device, device.session(shop), "npm i")


def test_a_pause_lets_calls_through_until_it_is_ended_or_runs_out(device):
    shop = device.checkout()
    session = device.session(shop)
    prepare(device, shop, NPM)
    device.run("guards", "pause", "2h")
    assert not refusal(device, session, "npm i")
    device.run("guards", "resume")
    assert refusal(device, session, "npm i")
    (device.data.root / files.PAUSED).write_text("1000")
    assert refusal(device, session, "npm i")


def test_a_pause_needs_a_length_and_an_agent_that_asks_the_person(device):
    device.fails("guards", "pause", "soon")
    device.fails("guards", "pause", env={"CODEX_THREAD_ID": "1"})
    assert not (device.data.root / files.PAUSED).exists()
    settings = json.loads((device.home / ".claude/settings.json").read_text())
    assert "Bash(*journal guards *pause*)" in settings["permissions"]["ask"]
    device.run("guards", "pause", env={"CLAUDECODE": "1"})
    assert (device.data.root / files.PAUSED).exists()


def test_try_names_the_guard_and_neither_runs_nor_counts_anything(device):
    shop = device.checkout()
    prepare(device, shop, NPM, TESTS)

    def tried(*arguments):
        found = json.loads(device.run("guards", "try", "--json", *arguments, cwd=shop).out)
        return [guard["id"] for guard in found["guards"]]

    assert tried("touch made && npm i") == tried("npm", "i", "-D") == ["a1"]
    assert tried("git push") == []
    assert tried("--edited", "a.py", "git push") == ["b2"]
    assert not (shop / "made").exists() and not (device.data.root / files.USES).exists()
