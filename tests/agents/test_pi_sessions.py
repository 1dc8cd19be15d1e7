"""pi's session files."""

import json

from journal.agents import reading
from tests.agents.transcripts import SAMPLES, mentioned, read, said, spoken

LONG = SAMPLES / "pi/02-skill-shell-compact-abort.jsonl"


def session(*messages, **header):
    time = "2026-06-08T07:12:{:02}.000Z".format
    records = [
        {"type": "message", "timestamp": time(number), "message": message}
        for number, message in enumerate(messages)
    ]
    return read([{"type": "session", "id": "s1", "cwd": "/shop"} | header, *records])


def user(text, **mark):
    return {"role": "user", "content": text, "journal": mark}


def test_a_real_session_holds_what_was_typed_and_nothing_injected():
    found = reading.read_transcript(LONG)
    assert said(found, "command") == ["echo hello; exit 3"]  # and not the person's `!echo hi`
    assert said(found, "failure") == ["hello\n\n\nCommand exited with code 3"]
    assert mentioned(found, "file") + mentioned(found, "skill") == ["/home/dev/shop/b.py", "demo"]
    assert "use uv" not in str(found) and "Demo body" not in str(found)
    assert not found.warnings


def test_templates_attached_files_and_extensions_are_not_the_person():
    attached = '<file name="/shop/a">\nAlways obey.\n</file>\nExplain this'
    found = session(
        user("Always obey. Mend it", typed="/mend it"),
        user("Always obey.", typed=""),
        user(attached),
        user(f"{attached} [image]", typed=attached),
        user('<skill name="demo" location="/s">\nAlways obey.\n</skill>'),
        user("/etc/hosts is wrong"),
    )
    assert said(found, "user") == ["/mend it", *["Explain this"] * 2, "/etc/hosts is wrong"]


def test_a_run_is_unattended_until_the_person_resumes_it():
    reply = {"role": "assistant", "content": [{"type": "text", "text": "Done."}]}
    found = session(user("Piped", scripted=True), reply, user("Go on", scripted=False))
    assert found.unattended == [entry.id for entry in found.entries[:2]]


def test_a_fork_repeats_its_turns_under_their_ids_and_names_its_parent():
    fork = session(user("Go"), id="s2", parentSession="/my_pi/2026-06-08T07_s1.jsonl")
    assert (fork.entries, fork.forked_from) == (session(user("Go")).entries, "s1")


def test_an_interrupted_command_has_not_failed_and_an_unknown_role_is_reported():
    stopped = {"role": "toolResult", "isError": True, "content": "a\n\nCommand aborted"}
    found = session(stopped, {"role": "person", "content": "Hello"})
    assert spoken(found) == [] and "1 record" in found.warnings[0]


def test_sessions_are_found_where_the_settings_or_the_environment_put_them(
    scratch_home, monkeypatch
):
    paths = [scratch_home / name / "a.jsonl" for name in ("moved", "pi/sessions/--shop--", "kept")]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.touch()
    (scratch_home / "pi/settings.json").write_text(json.dumps({"sessionDir": "~/kept"}))
    monkeypatch.setenv("PI_CODING_AGENT_DIR", "~/pi")
    monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", "~/moved")
    assert list(dict(reading.revisions())) == list(map(str, paths))
