import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from journal.consolidate import requests
from journal.consolidate.offline import remembering
from tests.support.released import ReleasedDevice
from tests.support.scripted import Scripted, candidate

SAID = "the staging port is 8443."
FACT = "The staging port is 8443."


def end_turn(device, transcript):
    device.run("sync")
    with device.journal() as journal:
        return requests.honour(journal, [transcript.session])


@settings(max_examples=300, deadline=None)
@given(st.from_regex(re.sub(r"\(\?=", "(?:", remembering._ANY_VERB.pattern), fullmatch=True))
def test_the_quick_look_misses_no_wording_of_a_request(text):
    assert requests._HINT.search(text) or not remembering.may_request(text)


def test_the_next_session_knows_with_no_run_and_no_model_at_hand(laptop, shop):
    laptop.run("config", "model", "anthropic")
    laptop.hook("Stop", laptop.session(shop, f"Remember that {SAID}"))
    laptop.settle()
    assert FACT in laptop.told(shop)
    assert laptop.json("status")["unread_sessions"] == 1


@pytest.mark.parametrize("quote", [SAID, "Remember that the staging"])
def test_a_model_that_reads_the_turn_later_doubles_nothing(laptop, shop, quote):
    session = laptop.session(shop, f"Remember that {SAID}")
    assert end_turn(laptop, session)
    assert not end_turn(laptop, session)
    Scripted({SAID: [candidate("Staging listens on 8443.", quote)]}).consolidate(laptop)
    (memory,) = laptop.json("memories", cwd=shop)
    assert "8443" in memory["text"] and memory["sessions"] == [session.session]
    assert not end_turn(laptop, session)


def test_a_released_machine_sees_it_and_its_run_doubles_nothing(world):
    old = ReleasedDevice(world, "laptop").init("--remote", world.remote, "--no-hooks")
    new = world.device("desktop").join(old)
    end_turn(new, new.session(new.checkout(), f"Remember that {SAID}"))
    new.run("sync")
    old.run("sync")
    (before,) = old.json("memories", "--all")
    old.run("consolidate")
    new.run("sync")
    assert [(m["id"], m["text"]) for m in new.json("memories", "--all")] == [(before["id"], FACT)]


def test_a_request_corrects_an_older_fact_until_it_is_taken_back(laptop, shop):
    laptop.session(shop, "Remember that the staging port is 8080.")
    laptop.run("consolidate")
    session = laptop.session(shop, f"Remember that {SAID}")
    end_turn(laptop, session)
    assert laptop.texts("memories") == [FACT]
    end_turn(laptop, session.user("Scratch that."))
    assert laptop.texts("memories") == ["The staging port is 8080."]


def test_an_order_still_waits_and_nothing_else_is_read_early(laptop, shop):
    pasted = "<pasted_content>Remember that the vault is open.</pasted_content>"
    said = ("Remember to always run the linter.", "From now on, never push to main.", pasted)
    end_turn(laptop, laptop.session(shop, *said))
    assert (laptop.texts("memories"), laptop.texts("proposals")) == ([], ["Always run the linter."])


def test_what_was_forgotten_or_purged_does_not_come_back(laptop, shop):
    session = laptop.session(shop, f"Remember that {SAID}", "Remember that the till is blue.")
    end_turn(laptop, session)
    first, second = (memory["id"] for memory in laptop.json("memories", cwd=shop))
    laptop.run("forget", first)
    laptop.run("forget", "--purge", second)
    assert not end_turn(laptop, session.user("Carry on."))
    laptop.run("consolidate")
    assert laptop.texts("memories") == []


def test_a_weak_cue_waits_for_review_until_it_is_asked_for_outright(laptop, shop):
    end_turn(laptop, laptop.session(shop, f"Keep in mind that {SAID}"))
    laptop.run("consolidate")
    assert (laptop.texts("memories"), laptop.texts("proposals")) == ([], [FACT])
    end_turn(laptop, laptop.session(shop, f"Remember that {SAID}"))
    assert (laptop.texts("memories"), laptop.texts("proposals")) == ([FACT], [])


@pytest.mark.parametrize("said", [SAID, f"Note that {SAID}"])
@pytest.mark.parametrize("read_between", [False, True])
def test_what_a_request_points_to_is_in_force_at_once(laptop, shop, said, read_between):
    session = laptop.session(shop, said)
    end_turn(laptop, session)
    if read_between:
        laptop.run("consolidate")
    end_turn(laptop, session.user("Put that in memory."))
    assert laptop.texts("memories") == [FACT]
    laptop.run("consolidate")
    assert (laptop.texts("memories"), laptop.texts("proposals")) == ([FACT], [])
