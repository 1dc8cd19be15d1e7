"""In a large journal a command only strikes what it withdraws, and a worker does the rest."""

import re
import threading

import pytest

from journal.app import background
from journal.base.locks import lock
from journal.hooks import recall
from journal.propagate import update
from journal.store.cache import change_list, database
from tests.propagate.test_incremental import add
from tests.propagate.test_spread import accept_skill, files_of
from tests.support.devices import wait_until

FACT, OTHER = "The zebra till port is 8080.", "Invoices go out monthly."
RULE = "Never deploy with zebratool."


@pytest.fixture
def ids(laptop, shop, monkeypatch):
    """Of the fact and the rule, whose guard is in force. From here on no worker starts."""
    laptop.run("remember", OTHER, cwd=shop)
    fact, rule = (laptop.json("remember", text, cwd=shop)["id"] for text in (FACT, RULE))
    laptop.run("accept", rule)
    laptop.run("guards", "write", rule, "--file", "-", stdin="run: zebratool")
    laptop.run("accept", laptop.json("proposals")[0]["id"])
    monkeypatch.setattr(background, "MANY_ITEMS", 0)
    monkeypatch.setattr(background, "start_detached", lambda *given: None)
    return fact, rule


@pytest.fixture
def quickly(laptop, shop, monkeypatch):
    def run(*arguments, **options):
        with monkeypatch.context() as patched:
            patched.setattr(update, "propagate", lambda *_, **__: pytest.fail("it propagated"))
            return laptop.run(*arguments, cwd=shop, **options)

    return run


def routes(laptop, shop, word):
    """Those that would tell it."""
    moment = recall.Moment(prompt=f"{FACT} {RULE} {OTHER} Is it 8443?", folder=str(shop))
    ids = [m["id"] for m in laptop.json("log") for m in m["changes"]]
    indexes = [str(path) for path in laptop.data.recall.iterdir()]
    recalled = [m for i in indexes for m in (*recall.recall(i, moment), *recall.by_ids(i, ids))]
    texts = {
        "start": [path.read_text() for path in laptop.data.context.iterdir()],
        "recall": [memory.line for memory in recalled],
        "files": [path.read_text() for path in laptop.memory_folder(shop).glob("*.md")],
        "guards": [path.read_text() for path in laptop.data.guards.glob("*")],
    }
    return {route for route, found in texts.items() if word in "".join(found)}


EVERYWHERE = {"start", "recall", "files"}


@pytest.mark.parametrize(
    ("command", "then"),
    [
        (["forget", "ID"], ""),
        (["undo", "ID"], ""),
        (["edit", "ID", "--file", "-"], "8443"),
        (["remember", "The zebra till port is 8443."], "8443"),
        (["move", "ID", "--project", "blog"], ""),
    ],
)
def test_no_route_tells_a_fact_once_it_is_withdrawn(laptop, shop, ids, quickly, command, then):
    blog = laptop.checkout("code/blog", "git@example.com:acme/blog.git")
    laptop.run("remember", "Posts are in Markdown.", cwd=blog)
    assert routes(laptop, shop, "8080") == EVERYWHERE
    quickly(*(ids[0] if word == "ID" else word for word in command), stdin="The port is 8443.")
    assert not routes(laptop, shop, "8080")
    assert routes(laptop, shop, "monthly") == EVERYWHERE
    laptop.settle()
    assert ("8080" in laptop.told(blog)) == ("move" in command)
    assert "8080" not in laptop.told(shop)
    assert not then or routes(laptop, shop, then) == EVERYWHERE
    assert not [event for event in laptop.json("log")[1:] if event["action"] == "forget"]


def test_guards_follow_at_once(laptop, shop, ids, quickly):
    def stops(command):
        return laptop.json("guards", "try", command, cwd=shop)["stopped"]

    (guard,) = laptop.json("guards", cwd=shop)
    quickly("forget", guard["id"])
    assert not stops("zebratool")
    quickly("accept", guard["id"])
    assert stops("zebratool")
    quickly("edit", guard["id"], "--file", "-", stdin="run: okapitool")
    assert stops("okapitool") and not stops("zebratool")
    quickly("forget", ids[1])
    assert not routes(laptop, shop, "zebratool") and not stops("okapitool")


@pytest.mark.parametrize("back", ["undo", "accept"])
def test_a_rule_that_comes_back_has_its_guard_at_once_and_is_not_called_withdrawn(
    laptop, shop, ids, quickly, back
):
    session = laptop.session(shop)
    laptop.hook("SessionStart", session, source="startup")
    laptop.settle()
    quickly("forget" if back == "undo" else "undo", ids[1])
    laptop.settle()
    assert "guards" not in routes(laptop, shop, "zebratool") and laptop.data.news.exists()
    quickly(back, ids[1])
    assert "guards" in routes(laptop, shop, "zebratool")
    assert not laptop.data.news.exists()


def test_a_file_saved_by_hand_before_the_worker_ran_is_read_and_put_right(
    laptop, shop, ids, quickly
):
    (file,) = (path for path in files_of(laptop, shop) if ids[0] in path.name)
    in_editor = file.read_text()
    quickly("edit", ids[0], "--file", "-", stdin="The zebra till port is 8443.")
    file.write_text(in_editor + "Sam knows why.\n")
    laptop.settle()
    (proposal,) = laptop.json("proposals")
    assert "Sam knows why." in proposal["text"]
    quickly("skip", proposal["id"])
    assert not routes(laptop, shop, "8080")
    assert routes(laptop, shop, "8443") == EVERYWHERE


@pytest.mark.parametrize("first", ["forget", "edit"])
def test_a_purge_leaves_nothing_of_what_was_struck(laptop, shop, ids, quickly, first):
    add(laptop, [f"Service{n} is written in Go." for n in range(30)])  # so the index is patched
    laptop.run("sync")
    quickly(first, ids[0], *(["--file", "-"] if first == "edit" else []), stdin="Tills are red.")
    laptop.run("forget", "--purge", "--yes", ids[0])
    paths = [*laptop.data.root.rglob("*"), *laptop.memory_folder(shop).iterdir()]
    held = {path: path.read_bytes() for path in paths if path.is_file()}
    assert not [path for path, data in held.items() if re.search(rb"(?i)till.port| 8080\b", data)]


def test_what_comes_back_before_the_worker_ran_is_told_again(laptop, shop, ids, quickly):
    quickly("forget", ids[0])
    quickly("undo")
    laptop.settle()
    assert routes(laptop, shop, "8080") == EVERYWHERE


def test_a_forgotten_session_takes_its_facts_and_its_line(laptop, shop, ids, quickly):
    said = laptop.session(shop, "Remember that the okapi queue holds 9090 jobs.")
    laptop.run("consolidate")
    assert routes(laptop, shop, "9090") == EVERYWHERE
    assert routes(laptop, shop, "Recent sessions") == {"start"}
    quickly("forget", said.session)
    assert not routes(laptop, shop, "9090") and not routes(laptop, shop, "Recent sessions")
    quickly("undo")
    laptop.settle()
    assert routes(laptop, shop, "9090") == EVERYWHERE


def test_a_skill_goes_and_comes_back_under_its_name(laptop, shop, ids, quickly):
    id, _ = accept_skill(laptop, shop)
    laptop.settle()
    (skill,) = shop.glob(".claude/skills/*/SKILL.md")
    quickly("forget", id)
    assert not skill.exists()
    quickly("undo")
    laptop.settle()
    assert list(shop.glob(".claude/skills/*/SKILL.md")) == [skill]


def test_an_open_session_hears_of_it_and_a_new_one_waits_for_the_text(laptop, shop, ids, quickly):
    session = laptop.session(shop)
    laptop.hook("SessionStart", session, source="startup")
    laptop.settle()
    quickly("edit", ids[0], "--file", "-", stdin="The port is 8443.")
    assert "8443" in laptop.data.news.read_text()
    quickly("forget", ids[0])
    assert "Withdrawn" in str(laptop.hook("UserPromptSubmit", session, prompt="Go on."))
    quickly("undo")
    assert "8443" in laptop.told(shop)


def test_the_persons_own_line_about_the_file_stays(laptop, shop, ids, quickly):
    (file,) = (path for path in files_of(laptop, shop) if ids[0] in path.name)
    index = file.with_name("MEMORY.md")
    index.write_text((mine := f"See [this]({file.name}) first.\n") + index.read_text())
    quickly("forget", ids[0])
    assert index.read_text().startswith(mine) and index.read_text().count(ids[0]) == 1


@pytest.mark.parametrize("doubt", ["edited", "no cache"])
def test_what_cannot_be_struck_is_propagated_by_the_command(laptop, shop, ids, doubt):
    (file,) = (path for path in files_of(laptop, shop) if ids[0] in path.name)
    if doubt == "edited":
        file.write_text(file.read_text() + "Ask Sam.\n")
    else:
        database.delete(laptop.data)
    laptop.run("forget", ids[0])
    assert not file.exists() and "8080" not in laptop.told(shop)


def test_an_undo_that_ignores_a_project_again_takes_all_its_memories(laptop, shop, ids):
    laptop.run("project", "ignore", "example.com/acme/shop")
    laptop.run("project", "unignore", "example.com/acme/shop")
    assert routes(laptop, shop, "8080") == EVERYWHERE
    laptop.run("undo")
    assert not routes(laptop, shop, "8080")


def test_a_worker_that_read_the_journal_earlier_cannot_write_it_back(laptop, shop, ids):
    began, before = threading.Event(), {p: p.read_bytes() for p in laptop.data.context.iterdir()}

    def slow_worker():
        with lock(laptop.data, "propagate"):
            db = database.connect(laptop.data)
            changes = change_list.read(db)
            began.set()
            wait_until(lambda: ids[0] in change_list.read(db))
            for path, text in before.items():
                path.write_bytes(text)
            change_list.clear(db, changes)
            db.close()

    (worker := threading.Thread(target=slow_worker)).start()
    began.wait()
    laptop.run("forget", ids[0])
    worker.join()
    assert not routes(laptop, shop, "8080")
