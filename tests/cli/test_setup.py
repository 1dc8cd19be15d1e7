import json
import os
import pty
import re
import subprocess
import sys
import tempfile

import pytest

from journal.cli.commands import SECTIONS


def on_terminal(device, arguments, answers, status=0, **options):
    """Run a command on a real terminal, answering each question as it appears."""
    master, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    process = device.spawn(*arguments, **streams, **options)
    os.close(terminal)
    screen = ""
    try:
        while chunk := os.read(master, 4096):
            screen += chunk.decode(errors="replace")
            for question in [q for q in answers if q in screen and re.search(r": \W*$", screen)]:
                os.write(master, answers.pop(question).encode() + b"\n")
    except OSError:  # how Linux tells that the other end has closed
        pass
    os.close(master)
    assert process.wait() == status, screen
    return screen


def test_init_imports_consolidates_and_says_what_comes_next(world):
    laptop = world.device("laptop")
    laptop.session(laptop.checkout(), "Remember that the shop opens at nine.")
    said = laptop.run("init", "--remote", world.remote).out
    for part in ("example.com/acme/shop", "opens at nine", f"journal join {world.remote}"):
        assert part in said
    assert laptop.run("key").out.strip() not in said
    assert "Back up the key" in laptop.run("status").out
    laptop.run("key", "--saved")
    assert "Back up the key" not in laptop.run().out
    tip = world.remote_tip()
    laptop.run("init")
    assert world.remote_tip() == tip


def test_on_a_terminal_init_shows_the_key_and_asks_about_projects_and_the_model(world):
    laptop = world.device("laptop")
    for _ in range(2):
        laptop.session(laptop.home / "kept", "look into the failing case")
    laptop.session(laptop.checkout(), "ZEBRA")
    answers = {"saved it": "y", "leave out": "2", "Model (": "offline", "timer": "n"}
    screen = on_terminal(laptop, ["init"], answers, env={"ANTHROPIC_API_KEY": "made-up"})
    assert laptop.run("key").out.strip() in screen
    assert all(part in screen for part in ("Importing", "A model is sent", "for about $"))
    assert b"ZEBRA" not in laptop.stored_bytes()
    status = laptop.json("status")
    assert (status["sessions"], status["key_saved"]) == (2, True)


@pytest.mark.parametrize(
    ("logged_in", "flags", "chosen"),
    [(True, [], "claude"), (False, [], "offline"), (True, ["--yes"], "offline")],
)
def test_enter_takes_a_subscription_but_no_api_key_and_yes_takes_neither(
    world, logged_in, flags, chosen
):
    laptop = world.device("laptop")
    (program := laptop.home / "bin/claude").parent.mkdir()
    login = json.dumps({"loggedIn": logged_in, "authMethod": "claude.ai"})
    program.write_text(f"#!/bin/sh\necho '{login}'\n")
    program.chmod(0o755)
    env = {"PATH": f"{program.parent}:{os.environ['PATH']}", "ANTHROPIC_API_KEY": "made-up"}
    answers = {"saved it": "y", "Model (": "", "timer": "n"}
    screen = on_terminal(laptop, ["init", "--no-hooks", *flags], answers, env=env)
    assert laptop.json("status")["model"].partition(":")[0] == chosen
    if chosen == "claude":
        before = screen.partition("Model (")[0]
        assert all(part in before for part in ("A model is sent", "subscription", "for about $"))


def test_status_says_what_waits_for_a_model_and_suggests_one_until_a_choice_is_made(laptop, shop):
    laptop.session(shop, "Remember that the shop opens at nine.")
    laptop.run("consolidate")
    assert laptop.json("status")["waiting_for_a_model"] == {"sessions": 1, "cues": 1, "guards": 0}
    assert "journal config model" in laptop.run("status").out
    laptop.run("config", "model", "offline")
    said = laptop.run("status").out
    assert "1 session to read, 1 memory to write cues for" in said
    assert "journal config model" not in said


def test_join_asks_for_the_key_without_showing_it(world):
    key = world.device("laptop").init("--remote", world.remote).run("key").out.strip()
    desktop = world.device("desktop")
    screen = on_terminal(desktop, ["join", world.remote, "--yes"], {"Key (": key})
    assert key not in screen
    assert desktop.run("key").out == key + "\n"


def test_a_failed_start_names_the_next_step_and_leaves_no_half_journal(world):
    laptop, desktop = world.device("laptop"), world.device("desktop")
    assert "check the URL" in laptop.fails("init", "--remote", world.root / "nowhere.git")
    assert "journal init" in laptop.fails("status")
    laptop.init("--remote", world.remote)
    assert "journal join" in desktop.fails("init", "--remote", world.remote)
    assert "JOURNAL_KEY" in desktop.fails("join", world.remote)
    assert "mistyped" in desktop.fails("join", world.remote, env={"JOURNAL_KEY": "abc"})
    desktop.join(laptop)
    assert [device["name"] for device in desktop.json("device", "list")] == ["desktop", "laptop"]


def test_settings_are_checked_and_only_shared_ones_travel(world):
    laptop, desktop = world.pair()
    laptop.run("config", "budget", "5")
    laptop.run("config", "timeout", "7")
    world.sync()
    assert (desktop.json("config", "budget"), desktop.json("config", "timeout")) == (5, 30)
    assert desktop.json("config", "budget", env={"JOURNAL_BUDGET": "1.5"}) == 1.5
    assert "a number" in laptop.fails("config", "budget", "lots")
    assert "no setting" in laptop.fails("config", "colour", "red")


@pytest.mark.parametrize(("typed", "kept"), [("cafe\u0301", "caf\u00e9"), ("लैपटॉप", "लैपटॉप")])
def test_a_device_name_may_hold_combining_marks(laptop, typed, kept):
    laptop.run("config", "device", typed)
    assert laptop.json("status")["device"] == kept
    assert "a short name" in laptop.fails("config", "device", f"{typed}/..")


def test_a_remotes_credentials_are_never_shown(laptop):
    laptop.run("config", "remote", "https://me:" + "sesame12" + "@127.0.0.1:1/journal.git")
    shown = laptop.run("status").out + laptop.run("config").out + laptop.fails("sync")
    assert "sesame" not in shown


def test_linked_projects_share_their_memories(laptop, shop):
    fork = laptop.checkout("code/fork", "git@example.com:me/fork.git")
    laptop.run("remember", "The shop opens at nine.", cwd=fork)
    laptop.run("project", "link", "fork", cwd=shop)
    assert [m["project"] for m in laptop.json("memories", cwd=shop)] == ["example.com/acme/shop"]
    assert laptop.json("memories", cwd=fork) == laptop.json("memories", cwd=shop)


@pytest.mark.parametrize(
    "command",
    [
        *("status", "proposals", "memories", "skills", "digests", "context", "timeline"),
        *("brief", "log", "config", "project", "device"),
    ],
)
def test_an_empty_journal_gives_one_json_value_and_a_word_for_a_person(laptop, command):
    json.loads(laptop.run(command, "--json").out)
    outcome = laptop.run(command)
    assert (outcome.out + outcome.err).strip()


def test_the_help_is_short_and_says_how_to_see_every_command(laptop):
    def listed(option):
        return re.findall(r"^  ([a-z]+)  +\S", laptop.run(option).out, re.MULTILINE)

    assert {"init", "join", "status", "review", "search"} <= set(listed("--help"))
    assert len(listed("--help")) <= 15
    assert "`journal --help-all`" in laptop.run("--help").out
    assert listed("--help-all") == [name for section in SECTIONS.values() for name in section]
    assert "--help" in laptop.fails("nonsense")


def test_the_demo_runs_the_loop_and_leaves_nothing_behind(world, monkeypatch, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    device = world.device("laptop")
    steps = re.split(r"\n\n(?=\d+\. )", device.run("demo").out)
    assert "frozen on Thursdays" in steps[2]
    assert "linter" not in steps[2]
    assert "skill:" in steps[4]
    assert "linter" in steps[5]
    _, unrelated, related = steps[6].split("  you:")
    assert "VPN" not in unrelated and "unless the VPN is up" in related
    _, stopped, allowed = steps[8].split("The assistant tries:")
    assert "Run `ruff check` first." in stopped and "It may run." not in stopped
    assert "It may run." in allowed
    assert max(step.count("\n") for step in steps) < 20
    assert list(device.home.iterdir()) == list(scratch.iterdir()) == []


def test_status_says_when_no_agent_or_model_can_work_here(laptop):
    assert "wired" not in laptop.run().out
    (laptop.home / ".claude/settings.json").write_text("{")
    assert "settings.json is not valid JSON" in laptop.run().out
    (laptop.home / ".claude/settings.json").unlink()
    (laptop.home / ".codex").mkdir()
    assert "Claude Code is not wired" in laptop.run().out
    laptop.init()
    assert "cannot run" in laptop.run("config", "model", "anthropic").err
    assert all(step in laptop.run().out for step in ("under /hooks", "cannot run the model"))


def test_a_purge_names_what_else_goes_and_asks_even_when_its_output_is_piped(laptop, shop):
    laptop.session(shop, "Never use tabs in any file. Also remember that the shop opens at nine.")
    laptop.run("consolidate")
    (fact,) = laptop.json("memories", "--all")
    laptop.run("accept", laptop.json("proposals")[0]["id"])
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"n\n")
    _, asked = laptop.spawn("forget", "--purge", fact["id"], stdin=terminal).communicate()
    os.close(keyboard)
    os.close(terminal)
    assert "rule: Never use tabs" in asked
    assert len(laptop.texts("memories")) == 2
    assert "rule: Never use tabs" in laptop.run("forget", "--purge", fact["id"]).out


def test_a_mistyped_command_and_a_question_about_an_empty_day_get_true_hints(laptop, shop):
    laptop.session(shop, "Hello there")
    laptop.run("sync")
    assert "`journal search`" in laptop.fails("serach")
    assert "elsewhere" not in laptop.run("search", "what did we do today", cwd=shop).out


def test_an_argument_survives_a_locale_that_is_not_utf8(laptop):
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    laptop.spawn("remember", "--global", "The café opens at nine.", env=env).communicate()
    assert laptop.texts("memories") == ["The café opens at nine."]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["undo", ""], "empty"),
        (["init", "--yes", "--ignore", ""], "empty"),
        (["seed"], "no project"),
        (["config", "timeout", "0"], "above 0"),
        (["remember", "Ana owns billing.", "--global", "--project", "shop"], "not both"),
    ],
)
def test_a_slip_is_refused_and_changes_nothing(laptop, arguments, cause):
    laptop.run("remember", "--global", "The printer is upstairs.")
    before = laptop.json("log")
    assert cause in laptop.fails(*arguments, cwd=laptop.home)
    assert laptop.json("log") == before


def test_edit_with_no_terminal_and_no_editor_does_not_wait(laptop):
    id = laptop.json("remember", "--global", "The printer is upstairs.")["id"]
    assert "--file" in laptop.fails("edit", id)


@pytest.mark.parametrize("command", ["status", "memories", "search ovens", "explain app.py"])
def test_a_deleted_current_folder_is_named(laptop, command):
    (gone := laptop.home / "gone").mkdir()
    script = f'rmdir "$PWD" && exec "$0" -m journal {command}'
    done = subprocess.run(
        ["sh", "-c", script, sys.executable],
        cwd=gone,
        env=laptop.env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert done.stderr.endswith("the current folder has been deleted; change to another\n")
