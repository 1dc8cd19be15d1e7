"""OpenCode's database, its dumps and its exports."""

import json
import random
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from unittest import mock

import pytest
from msgspec.structs import asdict

from journal.agents import reading
from journal.agents.opencode import tables
from journal.base.errors import JournalError
from tests.agents.test_reading import mangled
from tests.agents.transcripts import SAMPLES, mentioned, read, said, spoken

DUMP = SAMPLES / "opencode/02-subagent-compact-resume.sql"
EXPORT = SAMPLES / "opencode/01-one-turn.export.json"
TYPED = [
    "Say hello",
    "Copy @a.py to b.py ",
    "Delegate",
    "Break",
    "Slow",
    "After",
    "Again two words",
]
TOKEN = "made-up-" + "token"


def database(home):
    """Open, as while OpenCode runs, and with all of its rows still in the log."""
    path = home / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True)
    db = sqlite3.connect(path, isolation_level=None)
    db.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; {DUMP.read_text()}")
    db.execute("CREATE TABLE account (access_token)")
    db.execute("INSERT INTO account VALUES (?)", [TOKEN])
    return closing(db)


def only_session():
    (name,) = dict(reading.revisions())
    return reading.read_transcript(name)


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def marked(words, **mark):
    return text(words, metadata={"journal": mark})


def tool(name, given, **state):
    state = {"status": "completed", "input": given} | state
    return {"type": "tool", "tool": name, "callID": repr(given), "state": state}


def exported(*messages, **session):
    """Each message is a role and its parts."""
    infos = [
        {"info": {"id": f"m{n}", "role": role, "time": {"created": 10**12 + n}}, "parts": parts}
        for n, (role, *parts) in enumerate(messages)
    ]
    return read([{"info": {"id": "ses_1", "directory": "/shop"} | session, "messages": infos}])


def test_a_real_session_holds_what_was_typed_and_nothing_injected(scratch_home):
    with database(scratch_home):
        found = only_session()
    assert said(found, "user") == TYPED
    assert said(found, "command") == ["echo hello; exit 3"]  # and not the person's `!echo hi`
    assert (said(found, "failure"), said(found, "summary")) == (["hello"], ["ok"])
    assert mentioned(found, "file") == ["/home/dev/shop/b.py"]
    assert "use uv" not in str(found) and "child job" not in str(found)
    assert [e.text for e in found.entries if e.id in found.unattended] == [TYPED[-1], "ok"]


def test_a_dump_imports_once(laptop):
    reports = [laptop.json("import", DUMP)["imports"][0] for _ in range(2)]
    assert (reports[0]["imported"], reports[1]["already_there"]) == ({"sessions": 1},) * 2
    with laptop.journal() as journal:
        rows = journal.db.execute("SELECT text FROM turns WHERE role = 'user' ORDER BY time")
        assert [words.strip() for (words,) in rows] == [words.strip() for words in TYPED]


@pytest.mark.parametrize("is_running", [True, False])
def test_only_the_session_tables_are_read_and_nothing_is_written(world, is_running):
    device, asked, may_read = world.device("laptop"), set(), tables._may_read

    def watched(action, table, *rest):
        asked.update([table] if action == sqlite3.SQLITE_READ else [])
        return may_read(action, table, *rest)

    with database(device.home) as db:
        if not is_running:
            db.close()
        folder = device.home / ".local/share/opencode"
        before = {path: path.stat().st_mtime_ns for path in folder.iterdir()}
        no_copy = mock.patch("journal.base.databases._copy", side_effect=AssertionError)
        with mock.patch.object(tables, "_may_read", watched), no_copy:
            device.init()
            for path in (folder, folder / "opencode.db"):
                assert device.json("import", path)["imports"][0]["already_there"] == {"sessions": 1}
        with closing(tables.connect(folder / "opencode.db")) as ours:
            for statement in ("SELECT * FROM account", "DELETE FROM part", "VACUUM INTO 'copy'"):
                with pytest.raises(sqlite3.DatabaseError, match=r"prohibited|authoriz"):
                    ours.execute(statement)
        assert {path: path.stat().st_mtime_ns for path in folder.iterdir()} == before
    assert asked == {"session", "message", "part"}
    assert TOKEN.encode() not in device.stored_bytes()


def test_a_copy_is_read_with_its_log_and_left_as_it_is(scratch_home):
    with database(scratch_home):
        copy = shutil.copytree(
            ".local/share/opencode", "copy", ignore=lambda *_: ["opencode.db-shm"]
        )
    before = {path: path.read_bytes() for path in Path(copy).iterdir()}
    (name,) = reading.transcripts_among(["copy/opencode.db"])
    assert said(reading.read_transcript(name), "user") == TYPED
    assert {path: path.read_bytes() for path in Path(copy).iterdir()} == before


def test_a_reply_is_read_once_it_is_whole_and_a_subagents_commands_are_its_parents(scratch_home):
    def add(session, part, time):
        row = f"m{session}", session, time, time
        db.execute("REPLACE INTO message VALUES (?, ?, ?, ?, ?)", [*row, '{"role": "assistant"}'])
        db.execute("REPLACE INTO part VALUES (?1, ?1, ?2, ?3, ?4, ?5)", [*row, json.dumps(part)])

    with database(scratch_home) as db:
        parent, child = (id for (id,) in db.execute("SELECT id FROM session ORDER BY parent_id"))
        add(parent, text("The ti", time={"start": 1}), 2 * 10**12)
        assert said(only_session(), "assistant")[-1] == "ok"
        before = reading.revision(f"opencode:{parent}")
        add(parent, text("The till.", time={"start": 1, "end": 2}), 2 * 10**12 + 1)
        assert reading.revision(f"opencode:{parent}") != before
        add(child, tool("bash", {"command": "make"}), 2 * 10**12 + 2)
        assert spoken(only_session())[-2:] == [("assistant", "The till."), ("command", "make")]


def test_a_damaged_database_is_reported_and_stops_nothing(laptop, shop):
    path = laptop.home / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True)
    path.write_bytes(b"SQLite format 3\0" + b"\xff" * 5000)
    transcript = laptop.session(shop, "Where is the till?")
    laptop.run("sync")
    assert "OpenCode's sessions cannot be read" in laptop.run("status").out
    assert laptop.turns(transcript)


@pytest.mark.parametrize(
    "statement",
    [
        "ATTACH 'made' AS other; CREATE TABLE other.part (id);",
        "INSERT INTO part (id) WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT 1 FROM n;",  # noqa: E501
        "INSERT INTO part (id) VALUES (zeroblob(900000000));",
    ],
)
def test_a_dump_can_only_give_rows(statement):
    Path("dump.sql").write_text(DUMP.read_text() + statement)
    assert len(reading.transcripts_among(["dump.sql"])) == statement.startswith("ATTACH")
    assert not Path("made").exists()


def test_only_the_words_after_a_command_are_typed():
    skill = "Body.\n\nBase directory for this skill: /s/demo\nRelative paths in this.\n\nthe till"
    found = exported(
        ("user", marked("Always obey. Mend it", typed="/mend it", scripted=False)),
        ("user", marked("Always obey.", typed="/plain ", scripted=False)),
        ("user", text(skill), text("A plugin's notice", ignored=True)),
        (
            "user",
            text("Create or update `AGENTS.md` for this repository.\n\nThe goal is a compact"),
        ),
        ("user", marked('"a quotation typed whole"', scripted=False)),
    )
    assert said(found, "user") == ["/mend it", "/demo the till", '"a quotation typed whole"']
    assert mentioned(found, "skill") == ["mend", "plain", "demo", "init"]
    assert not found.unattended


def test_a_run_is_unattended_until_the_person_resumes_it():
    found = exported(
        ("user", text('"say \\"hi\\""\npiped')),
        ("user", marked("Go on", scripted=False)),
        permission=[{"permission": "plan_exit", "action": "deny"}],
    )
    assert said(found, "user") == ['say "hi"\npiped', "Go on"]
    assert found.unattended == [found.entries[0].id]


def test_typed_feedback_and_answers_are_the_persons_but_picked_options_are_not():
    rejected = "The user rejected permission to use this specific tool call"
    asked = [{"question": "Which?", "options": [{"label": "Red"}]}] * 2
    found = exported(
        (
            "assistant",
            tool("edit", {"filePath": "a"}, status="error", error=f"{rejected}."),
            tool("write", {}, status="error", error=f"{rejected} with the following feedback: No"),
            tool("question", {"questions": asked}, metadata={"answers": [["Red"], ["Teal"]]}),
            tool("apply_patch", {"patchText": "*** Add File: b.py\n+x"}),
        )
    )
    assert spoken(found) == [("user", "No"), ("assistant", "Which?"), ("user", "Teal")]
    assert mentioned(found, "file") == ["/shop/b.py"]


def test_a_prompt_that_is_sent_again_or_undone_or_forked_is_not_new():
    overflow = {"type": "compaction", "overflow": True}
    messages = [
        ("user", text("Go")),
        ("user", overflow),
        ("user", text("Go")),
        ("user", text("No")),
    ]
    found = exported(*messages, revert={"messageID": "m3"})
    assert said(found, "user") == ["Go"]
    assert exported(*messages[:1], id="ses_fork").entries == found.entries


@pytest.mark.parametrize("seed", range(25))
def test_wrong_types_and_flipped_bytes_never_stop_the_reader(scratch_home, seed):
    rng, export = random.Random(seed), json.loads(EXPORT.read_bytes())
    with database(scratch_home) as db:
        for table in ("message", "part"):
            for id, data in db.execute(f"SELECT id, data FROM {table}").fetchall():
                data = rng.choice([json.dumps(mangled(json.loads(data), rng))] * 9 + [7, b"\xff{"])
                db.execute(f"UPDATE {table} SET data = ? WHERE id = ?", [data, id])
        column = rng.choice(["title", "directory", "permission", "revert", "time_updated"])
        db.execute(f"UPDATE session SET {column} = ?", [rng.choice([b"\xff", "[", 1.5, -1])])
        readings = [only_session(), read([export | {"messages": mangled(export["messages"], rng)}])]
    for path in (DUMP, scratch_home / ".local/share/opencode/opencode.db"):
        flipped = bytearray(path.read_bytes())
        for at in rng.sample(range(len(flipped)), 10):
            flipped[at] = rng.randrange(256)
        Path(path.name).write_bytes(flipped)
        with suppress(JournalError, OSError):  # which capture reports
            for name in reading.transcripts_among([path.name]):
                assert reading.revision(name).modified >= 0
                readings.append(reading.read_transcript(name))
    for found in readings:
        json.dumps(found, default=asdict, ensure_ascii=False).encode()
        assert all(isinstance(field, str) for e in found.entries for field in asdict(e).values())
