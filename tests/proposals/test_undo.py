import pytest

from journal.app import passes
from journal.proposals import history
from tests.support.devices import git

FACTS = ["Heron is the staging host.", "Invoices go out monthly.", "Lunch is at noon."]
RULES = ["Always run the linter first.", "Never push to main."]


def remember(device, texts, shop):
    for text in texts:
        device.session(shop, f"From now on: {text}" if text in RULES else f"Remember that {text}")
    device.run("consolidate")


def ids(device, listing):
    return [item["id"] for item in device.json(listing, "--all")]


def state(device):
    lists = [device.texts("memories"), device.texts("proposals")]
    return lists, device.json("config"), device.run("project", "list").out


@pytest.mark.parametrize(
    ("verb", "listing"), [("forget", "memories"), ("accept", "proposals"), ("skip", "proposals")]
)
def test_one_undo_takes_back_every_id_of_a_command_and_no_more(laptop, shop, verb, listing):
    remember(laptop, [*FACTS, *RULES], shop)
    laptop.run("config", "budget", "7")
    before, named = state(laptop), ids(laptop, listing)
    laptop.run(verb, *named)
    assert laptop.run("undo").out.count("Undid") == len(named) > 1
    assert state(laptop) == before


def test_one_undo_takes_back_a_whole_review(laptop, shop):
    remember(laptop, RULES, shop)
    before = laptop.json("proposals")
    laptop.run("review", stdin="gas", cwd=shop)
    assert laptop.json("proposals") == []
    laptop.run("undo")
    assert laptop.json("proposals") == before


def test_one_undo_takes_back_an_ignore_of_several_projects(laptop, shop):
    remember(laptop, FACTS[:1], shop)
    before = state(laptop)
    laptop.run("project", "ignore", "example.com/acme/*")
    laptop.run("undo")
    assert state(laptop) == before


def test_undo_takes_back_a_retirement_and_not_the_decision_before(world):
    laptop, _ = world.pair()
    laptop.run("remember", "--global", FACTS[0])
    laptop.run("device", "retire", "desktop")
    laptop.run("undo")
    assert not any(device["retired"] for device in laptop.json("device", "list"))
    assert laptop.texts("memories") == FACTS[:1]


def test_undo_passes_over_what_the_journal_did_by_itself(laptop):
    notes = laptop.checkout("notes", remote=None)
    remember(laptop, FACTS[:1], notes)
    laptop.run("forget", *ids(laptop, "memories"))
    git(notes, "remote", "add", "origin", "git@example.com:acme/notes.git")
    laptop.session(notes, f"Remember that {FACTS[1]}")
    laptop.run("sync")
    with laptop.journal() as journal:
        passes.consolidate(journal, None, automatic=True)
    laptop.run("undo")
    assert laptop.texts("memories") == FACTS[:2]


def test_undo_after_a_purge_takes_back_nothing_else(laptop, shop):
    remember(laptop, FACTS[:1], shop)
    (purged,) = ids(laptop, "memories")
    laptop.run("remember", "--global", FACTS[1])
    laptop.run("forget", "--purge", "--yes", purged)
    assert "cannot be undone" in laptop.fails("undo")
    assert laptop.texts("memories") == FACTS[1:2]


def test_an_id_takes_back_one_decision_of_a_command(laptop, shop):
    remember(laptop, FACTS, shop)
    named = ids(laptop, "memories")
    laptop.run("forget", *named)
    laptop.run("undo", named[0])
    assert ids(laptop, "memories") == named[:1]


def test_undo_takes_back_an_import_and_not_the_decision_before(laptop, shop):
    laptop.run("remember", "--global", FACTS[0])
    (notes := laptop.home / "notes").mkdir()
    (notes / "one.md").write_text(f"---\nname: one\ntype: user\n---\n{FACTS[1]}\n")
    laptop.run("import", notes, cwd=shop)
    assert laptop.texts("memories") == FACTS[:2]
    laptop.run("undo")
    assert laptop.texts("memories") == FACTS[:1]


def test_a_command_is_found_whole_beyond_the_latest_decisions(laptop, shop, monkeypatch):
    monkeypatch.setattr(history, "RECENT", 1)
    facts = ["Invoices go out monthly.", "The till is blue."]
    ids = [laptop.json("remember", fact, cwd=shop)["id"] for fact in facts]
    laptop.run("forget", *ids)
    laptop.run("undo")
    assert laptop.texts("memories") == facts
    laptop.run("undo")
    assert laptop.texts("memories") == facts[:1]
