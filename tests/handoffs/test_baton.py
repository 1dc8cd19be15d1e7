"""Stop asks for a handoff as the context fills."""

import threading

import pytest

WINDOW = {"context_window": {"context_window_size": 1000}}


@pytest.fixture
def session(window, laptop, shop):
    laptop.run("config", "baton", "on")
    return window(laptop, shop).say("Split the refund module.")


def reply(session, percent, text="Done.", **fields):
    usage = {"input_tokens": percent, "cache_read_input_tokens": percent * 9}
    message = {"role": "assistant", "content": [{"type": "text", "text": text}], "usage": usage}
    session.transcript.record(type="assistant", message=message, **fields)


def request_at(session, percent, **fields):
    reply(session, percent)
    return session.hook("Stop", **WINDOW, **fields).get("reason", "")


def test_it_asks_once_a_level_and_ever_more_firmly(session):
    requests = [request_at(session, percent) for percent in (54, 55, 69, 70, 70, 82, 99)]
    assert [bool(request) for request in requests] == [0, 1, 0, 1, 0, 1, 0]
    assert "If the work" in requests[1] and "Write a" in requests[3] and "must" in requests[5]


def test_it_is_off_by_default(window, laptop, shop):
    assert not request_at(window(laptop, shop), 99)


def test_levels_passed_in_one_turn_are_asked_for_once(session):
    assert "must" in request_at(session, 90)
    assert not request_at(session, 91)


def test_it_never_answers_the_turn_that_it_caused(session):
    assert request_at(session, 56)
    assert not request_at(session, 75, stop_hook_active=True)
    assert request_at(session, 76)


def test_the_levels_are_a_setting(session, laptop):
    laptop.run("config", "baton_levels", "30, 10")
    assert [bool(request_at(session, percent)) for percent in (9, 10, 30, 90)] == [0, 1, 1, 0]


def test_a_compaction_starts_the_levels_again_and_a_resume_does_not(session):
    assert request_at(session, 60)
    assert not request_at(session.start("resume"), 60)
    session.transcript.record(type="system", subtype="compact_boundary")
    assert session.start("compact").hook("Stop", **WINDOW) == {}
    assert request_at(session, 60)


def test_it_reads_past_subagents_long_lines_and_damage(session):
    reply(session, 60)
    reply(session, 99, isSidechain=True)
    session.transcript.record(type="api-request", body={"usage": "x" * 2_000_000})
    with session.transcript.path.open("ab") as file:
        file.write(b'["usage"]\n\xff"usage"\n{"type": "assistant", "message": {"usage"')
    assert "60%" in session.hook("Stop", **WINDOW)["reason"]


def test_it_waits_for_a_reply_that_is_not_on_disk_yet(session):
    late = threading.Timer(0.1, reply, (session, 60, "The last word."))
    late.start()
    output = session.hook("Stop", last_assistant_message="The last word.", **WINDOW)
    late.join()
    assert "60%" in output["reason"]


def test_it_does_not_ask_in_an_ignored_project(session, laptop):
    laptop.settle()
    laptop.run("project", "ignore", "acme/shop")
    assert not request_at(session, 90)
