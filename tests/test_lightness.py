"""What keeps the frequent work quick, counted and never timed: imports, processes and writes."""

import json
import os
import subprocess

import pytest

from journal.app import background
from journal.propagate import guard_files, memory_folder, recall_indexes
from tests.support.devices import git

FACT = "The till is blue."
FOR_WRITING = {"pygit2", "cryptography", "msgspec", "journal.text.redact"}
FOR_ASKING = {
    "rich",
    "anthropic",
    "httpx2",
    "apscheduler",
    "tomlkit",
    "journal.consolidate.run",
    "journal.consolidate.extract",
    "journal.models.asking",
}
FOR_OTHER_COMMANDS = FOR_WRITING | FOR_ASKING | {"click", "dataclasses", "hashlib"}
_WATCHED = """import json, sys
started = []
sys.addaudithook(lambda name, given: name == "subprocess.Popen" and started.append(given[1]))
{}
print(json.dumps([list(sys.modules), started], default=str))"""


def watch(device, code, cwd=None):
    """The modules that it loads in a new process, and the commands that it starts."""
    command, env = [device.python, "-c", _WATCHED.format(code)], os.environ | device.env
    printed = subprocess.check_output(command, env=env, cwd=cwd or device.home, text=True)
    modules, started = json.loads(printed.splitlines()[-1])
    return set(modules), started


def watch_command(device, *arguments, cwd=None):
    return watch(device, f"from journal import cli; assert not cli.run({[*arguments]})", cwd)


@pytest.fixture
def remembered(laptop, shop):
    laptop.run("remember", FACT, cwd=shop)
    laptop.run("sync")
    return laptop.json("memories", "--all")[0]["id"]


def test_a_search_loads_nothing_heavy_and_starts_no_process(laptop, shop, remembered):
    for flags in ([], ["--all", "--raw"], ["--project", "shop", "--story", "--limit", "3"]):
        modules, started = watch_command(laptop, "search", "till", *flags, cwd=shop)
        assert (modules & FOR_OTHER_COMMANDS, started) == (set(), [])


def test_an_agents_search_finds_its_journal_without_heavy_imports(laptop, shop, remembered):
    code = "import os; os.environ['CLAUDECODE'] = '1'; del os.environ['JOURNAL_HOME']\n"
    code += "from journal import cli; assert not cli.run(['search', 'till'])"
    modules, started = watch(laptop, code, shop)
    assert (modules & FOR_OTHER_COMMANDS, started) == (set(), [])


def test_an_agents_search_notices_a_remote_that_is_ignored(laptop, shop, remembered):
    def found():
        return laptop.json("search", "till", cwd=shop, env={"CLAUDECODE": "1"})["results"]

    laptop.run("project", "ignore", "example.com/secret/*")
    assert found()
    git(shop, "remote", "add", "upstream", "git@example.com:secret/shop.git")
    assert not found()


def test_a_pass_for_one_turn_loads_no_model_and_starts_git_five_times(world):
    laptop = world.device("laptop").init("--remote", world.remote)
    transcript = laptop.session(shop := laptop.checkout(), "Why is the cart slow?")
    laptop.run("sync")
    transcript.user("And the till?").assistant("It waits for the cart.")
    note = {"hook_event_name": "Stop", "session_id": transcript.session, "cwd": str(shop)}
    laptop.data.make(laptop.data.queue).joinpath("1-1.json").write_text(json.dumps(note))
    os.utime(laptop.data.sync_tried, (0, 0))
    modules, started = watch(laptop, "from journal import worker; worker.main([])")
    assert not modules & FOR_ASKING
    assert not modules & {"journal.consolidate.offline", "journal.agents.codex.rollout"}
    assert "journal.recall.timeline" not in modules
    steps = ["config", "fast-import", "fetch", "fast-import", "push"]
    assert [next((word for word in each if word in steps), each) for each in started] == steps

    modules, started = watch_command(laptop, "sync")
    assert not modules & FOR_ASKING
    assert len(started) == 1 and "fetch" in started[0]


def test_a_prompt_that_only_hints_at_a_request_is_read_once(laptop, shop):
    def loads_the_reader():
        laptop.run("sync")
        code = "from journal.consolidate.requests import Journal, honour\n"
        code += f"honour(Journal.open(), [{transcript.session!r}])"
        return "journal.consolidate.offline" in watch(laptop, code)[0]

    transcript = laptop.session(shop, "Why does the cart use so much memory?")
    assert loads_the_reader()
    transcript.user("And the till?").assistant("It waits for the cart.")
    assert not loads_the_reader()
    transcript.user("Remember that the till is blue.").assistant("Noted.")
    assert loads_the_reader()
    assert [memory["text"] for memory in laptop.json("memories", "--all")] == [FACT]


def test_a_worker_leaves_git_the_certificates_that_the_person_chose(laptop, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "/etc/company.pem")
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    before = dict(os.environ)
    background.load(laptop.data)
    assert os.environ == before


def test_a_consolidation_with_nothing_to_do_loads_nothing_that_reads_sessions(laptop, shop):
    laptop.session(shop, "Why is the cart slow?")
    reading = {f"journal.consolidate.{name}" for name in ("offline", "rounds", "habits.project")}
    assert reading <= watch_command(laptop, "consolidate")[0]
    assert not reading & watch_command(laptop, "consolidate")[0]


def test_a_sync_with_nothing_to_do_prepares_nothing_again(laptop, shop, remembered, monkeypatch):
    written, calls = sorted(laptop.memory_folder(shop).glob("*.md")), []
    with monkeypatch.context() as patched:
        patched.setattr(memory_folder, "update", lambda _, found, *rest: calls.extend(found))
        for module in (guard_files, recall_indexes):
            patched.setattr(module, "write", lambda *given: calls.append(given))
        laptop.run("sync")
    assert not calls
    (index,) = laptop.data.recall.iterdir()
    for path in (index, *written):
        path.unlink()
    laptop.run("sync")
    assert all(path.exists() for path in (index, *written))


def test_in_a_large_journal_only_a_withdrawal_is_applied_by_the_command(laptop, shop, monkeypatch):
    def prepared():
        return "".join(path.read_text() for path in laptop.data.context.iterdir())

    monkeypatch.setattr(background, "MANY_ITEMS", 0)
    monkeypatch.setattr(background, "start_detached", lambda *given: None)
    laptop.run("remember", FACT, cwd=shop)
    assert FACT not in prepared()
    laptop.settle()
    assert FACT in prepared()
    laptop.run("forget", laptop.json("memories", "--all")[0]["id"])
    assert FACT not in prepared()


def test_a_withdrawal_in_a_large_journal_loads_no_pass(laptop, shop, remembered):
    large = "from journal.app import background as b; b.MANY_ITEMS, b.push_soon = 0, id"
    code = f"{large}; from journal import cli; assert not cli.run(['forget', '{remembered}'])"
    modules, started = watch(laptop, code, shop)
    assert not modules & {"journal.app.passes", "journal.recall.index", "yaml", *FOR_ASKING}
    assert len(started) == 1 and "fast-import" in started[0]


def test_many_transcripts_are_swept_only_now_and_then(laptop, shop, monkeypatch):
    def captured_by_a_pass():
        with laptop.active():
            background.handle(laptop.data, [], may_push=True)
        with laptop.journal() as journal:
            return journal.db.execute("SELECT count(*) FROM sessions").fetchone()[0]

    monkeypatch.setattr(background, "MANY_TRANSCRIPTS", 0)
    laptop.session(shop, "Why is the cart slow?")
    assert captured_by_a_pass() == 1
    laptop.session(shop, "And the till?")
    assert captured_by_a_pass() == 1
    os.utime(laptop.data.state("swept"), (0, 0))
    assert captured_by_a_pass() == 2
