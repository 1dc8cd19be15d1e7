import json

import pytest

from journal.agents.reading import read_transcript, start_of
from tests.agents.transcripts import CODEX, SAMPLES, mentioned, read, said, saved, spoken

MONDAY, TUESDAY = "2026-06-08T07:00:00.000Z", "2026-06-09T07:00:00.000Z"
MONDAY_MS, TUESDAY_MS = 1_780_902_000_000, 1_780_988_400_000
PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-x\n+y\n*** End Patch"


def uuid7(milliseconds):
    digits = f"{milliseconds:012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-000000000000"


def line(envelope, /, **payload):
    return {"timestamp": MONDAY, "type": envelope, "payload": payload}


def meta(thread="thread", **fields):
    return line("session_meta", id=thread, cwd="/shop", **fields)


def event(name, /, **fields):
    return line("event_msg", type=name, **fields)


def prompt(text, **fields):
    return event("user_message", message=text, **fields)


def turn(turn_id):
    return event("task_started", turn_id=turn_id)


def call(name, call_id="c", **given):
    arguments = json.dumps(given)
    return line(
        "response_item", type="function_call", name=name, call_id=call_id, arguments=arguments
    )


def output(text, call_id="c"):
    return line("response_item", type="function_call_output", call_id=call_id, output=text)


def message(role, text):
    return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}


def wrapped(text, code):
    return json.dumps({"output": text, "metadata": {"exit_code": code}})


def replayed(records):
    return [record | {"timestamp": TUESDAY} for record in records]


@pytest.mark.parametrize("name", CODEX)
def test_a_real_rollout_gives_what_happened(name):
    reading, expected = read_transcript(SAMPLES / "codex" / name), CODEX[name]
    assert (reading.agent, reading.cwd, reading.branch) == ("codex", expected["cwd"], "main")
    assert reading.remote == "https://git.example.invalid/acme/shop.git"
    assert said(reading, "user") == expected["user_prompts"]
    assert said(reading, "command") == expected["commands"]
    assert sorted(set(mentioned(reading, "file"))) == expected["files_touched"]
    assert reading.warnings == []
    if "inherited_user_prompts" in expected:
        assert reading.session == "01a2abaf-c476-7500-80c7-758f4c42656e"
        assert said(reading, "assistant") == []
    else:
        assert reading.session == expected["thread_id"]


def test_skills_summaries_and_failures_in_real_rollouts():
    terminal, direct = (
        read_transcript(next(SAMPLES.glob(f"codex/*T{time}-*")))
        for time in ("05-27-32", "05-32-23")
    )
    assert mentioned(terminal, "skill") == ["release"]
    assert [entry.role for entry in terminal.entries if "Summary:" in entry.text] == ["summary"]
    missing, rejected = said(direct, "failure")
    assert missing == "cat: tax.py: No such file or directory\n"
    assert rejected.startswith("apply_patch verification failed")


@pytest.mark.parametrize("turn_ids", [True, False])
def test_a_legacy_fork_replays_history_under_the_same_ids(turn_ids):
    parent = [
        meta(uuid7(MONDAY_MS - 1)),
        turn(uuid7(MONDAY_MS) if turn_ids else "1"),
        *(prompt("go"), call("shell", command=["ls"]), event("agent_message", message="ok")),
        prompt("go"),
    ]
    own = [turn(uuid7(TUESDAY_MS + 1) if turn_ids else "2"), prompt("go")]
    before, fork = read(parent), read(replayed([meta(uuid7(TUESDAY_MS)), *parent, *own]))
    assert fork.session == uuid7(TUESDAY_MS)
    assert [entry.id for entry in fork.entries[:-1]] == [entry.id for entry in before.entries]
    assert len({entry.id for entry in fork.entries}) == 5
    if turn_ids:
        assert [entry.time for entry in fork.entries] == [MONDAY] * 4 + [TUESDAY]


def test_the_same_words_in_unrelated_sessions_are_two_entries():
    first, second = (read([meta(name), turn("1"), prompt("go")]) for name in "ab")
    assert first.entries[0].id != second.entries[0].id


def test_a_legacy_subagent_gives_only_its_own_work():
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}}
    reading = read(
        [
            *(meta(uuid7(TUESDAY_MS), source=source), meta("parent")),
            *(turn(uuid7(MONDAY_MS)), prompt("theirs"), call("shell", command=["inherited"])),
            *(turn(uuid7(TUESDAY_MS + 1)), prompt("task"), call("shell", command=["own"])),
        ]
    )
    assert (reading.session, spoken(reading)) == ("parent", [("command", "own")])


def test_a_copy_of_a_claude_session_gives_only_what_was_added_in_codex():
    copy = [
        meta(),
        turn("external-import-turn-1"),
        prompt("a"),
        event("agent_message", message="b"),
    ]
    assert (read(copy).entries, read(copy).warnings) == ([], [])
    assert spoken(read([*copy, turn(uuid7(MONDAY_MS)), prompt("new")])) == [("user", "new")]


def test_a_rollback_drops_its_turns_and_their_writes():
    reading = read(
        [
            *(meta(), prompt("one"), prompt("two"), prompt("three")),
            *(call("apply_patch", input=PATCH), output(wrapped("ok", 0))),
            event("thread_rolled_back", num_turns=2),
            *(line("compacted", message="so far"), prompt("four")),
        ]
    )
    assert spoken(reading) == [("user", "one"), ("summary", "so far"), ("user", "four")]
    assert reading.mentions == []


def test_injected_text_and_ide_context_are_not_the_persons():
    records = [
        meta(),
        prompt("rules", kind="user_instructions"),
        prompt("<environment_context>\n<cwd>/x</cwd>\n</environment_context>"),
        prompt("# Context from my IDE setup:\n\nopen tabs\n\n## My request for Codex:\nFix it\n"),
        prompt("<skill> tags confuse me"),
    ]
    assert said(read(records), "user") == ["Fix it", "<skill> tags confuse me"]


@pytest.mark.parametrize(
    ("text", "failures", "commits"),
    [
        (wrapped("[main 1a2b3c4] x", 0), [], ["1a2b3c4"]),
        (wrapped("boom", 1), ["boom"], []),
        ("Exit code: 0\nWall time: 1 seconds\nOutput:\n[main 1a2b3c4] x", [], ["1a2b3c4"]),
        ("Exit code: 2\nWall time: 1 seconds\nOutput:\n", ["Exit code 2"], []),
        ("Chunk ID: 1\nProcess exited with code 1\nOutput:\nExit code: 0", ["Exit code: 0"], []),
        ("failed in sandbox: denied", ["failed in sandbox: denied"], []),
        ("exec command rejected by user", [], []),
        ("Wall time: 3 seconds\naborted by user", [], []),
        (wrapped("aborted", 1), [], []),
    ],
)
def test_each_form_of_legacy_output_is_understood(text, failures, commits):
    reading = read([meta(), call("shell", command=["zsh", "-lc", "git commit -m x"]), output(text)])
    assert said(reading, "command") == ["git commit -m x"]
    assert (said(reading, "failure"), mentioned(reading, "commit")) == (failures, commits)


def test_a_command_that_is_polled_fails_when_it_ends():
    command, failure = read(
        [
            *(meta(), call("exec_command", cmd="make", workdir="sub")),
            output("Process running with session ID 7\nOutput:\n"),
            call("write_stdin", "d", session_id=7),
            output("Process exited with code 2\nOutput:\nboom", "d"),
        ]
    ).entries
    assert (command.cwd, failure.id, failure.text) == ("/shop/sub", f"{command.id}:failure", "boom")


@pytest.mark.parametrize(
    "given",
    [
        {"command": ["apply_patch", PATCH], "workdir": "/shop/src"},
        {"command": f"cd src && apply_patch <<'EOF'\n{PATCH}\nEOF"},
    ],
)
def test_a_patch_sent_through_the_shell_is_a_write_once_it_succeeds(given):
    records = [meta(), call("shell", **given)]
    reading = read([*records, output(wrapped("Done!", 0))])
    assert (reading.entries, mentioned(reading, "file")) == (
        [],
        ["/shop/src/a.py", "/shop/src/b.py"],
    )
    assert read([*records, output(wrapped("no", 1))]).mentions == []


def test_a_patch_with_an_event_of_its_own_counts_once():
    ended = event("patch_apply_end", call_id="c", success=True, changes={"/shop/a.py": {}})
    records = [meta(), call("apply_patch", input=PATCH), ended, output(wrapped("ok", 0))]
    assert mentioned(read(records), "file") == ["/shop/a.py"]


def test_legacy_code_mode_gives_its_literal_commands():
    script = 'await tools.exec_command({cmd: "echo \\"a\\""}); tools.exec_command({cmd: "b" + c})'
    item = line("response_item", type="custom_tool_call", name="exec", call_id="c", input=script)
    assert said(read([meta(), item]), "command") == ['echo "a"']


def test_bare_items_take_the_headers_time_and_the_contexts_folder():
    records = [
        {"id": "early", "timestamp": MONDAY, "instructions": None},
        {"record_type": "state"},
        message("user", "<user_instructions>\nrules\n</user_instructions>"),
        message("user", "<environment_context>\n  <cwd>/shop</cwd>\n</environment_context>"),
        message("user", "go"),
        call("update_plan", plan=[{"step": "Look", "status": "completed"}])["payload"],
        {"type": "local_shell_call", "call_id": "c", "action": {"command": ["rg", "a b"]}},
        message("assistant", "ok"),
    ]
    reading = read(records)
    assert spoken(reading) == [
        ("user", "go"),
        ("plan", "[x] Look"),
        ("command", "rg 'a b'"),
        ("assistant", "ok"),
    ]
    assert {(entry.time, entry.cwd) for entry in reading.entries} == {(MONDAY, "/shop")}
    assert start_of(saved(records)).cwd == "/shop"


@pytest.mark.parametrize("indent", [2, None])
def test_the_earliest_document_keeps_its_ids_when_it_is_saved_again(indent):
    def document(*items):
        session = {"timestamp": MONDAY, "id": "first", "instructions": ""}
        return json.dumps({"session": session, "items": items}, indent=indent).encode()

    first = read(document(message("user", "go")))
    longer = document(message("user", "go"), message("assistant", "ok"))
    second = read(longer, first.cursor)
    assert (second.session, spoken(second)) == ("first", [("user", "go"), ("assistant", "ok")])
    assert second.entries[0] == first.entries[0]
    assert read(longer, second.cursor).entries == read(longer[:-9]).entries == []


@pytest.mark.parametrize(
    "records",
    [
        [line("utterance", words="hi")],
        [event("item_completed", item={"type": "UserMessage", "parts": ["hi"]})],
        [event("human_said", words="hi"), event("task_complete", last_agent_message="ok")],
        [line("response_item", **message(role, "hi")) for role in ("user", "assistant")],
    ],
)
def test_conversation_in_an_unknown_form_gives_a_warning(records):
    (warning,) = read([meta(), *records]).warnings
    assert "upgrade" in warning
