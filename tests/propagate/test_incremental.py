"""What is brought up to date piece by piece equals what is made from nothing."""

import random

from journal.app import background, location
from journal.base import clock
from journal.base.home import Home
from journal.hooks import prepared
from journal.hooks.files import read_object
from journal.memory.visible import Visible
from journal.propagate import memory_folder, start_texts
from journal.propagate.written import Written
from journal.proposals.remember import said_now
from journal.recall import index
from journal.store import decisions
from journal.store.cache import cues, views
from journal.store.cache.items import item_id
from journal.store.records import Cues, Finding, Lesson
from journal.text import frontmatter
from tests.propagate.test_own_memories import save
from tests.propagate.test_spread import files_of
from tests.support.clocks import off_by

PROJECT, MEMORIES = "example.com/acme/shop", 710
WORDS = [a + b + "ork" for a in "bcdfglmprst" for b in ("a", "ee", "i", "oo", "u")]


def add(laptop, texts, **fields):
    with laptop.journal() as journal:
        for_all = {"kind": "fact", "project": PROJECT, "origin": "person"} | fields
        found = [
            Finding(
                id=item_id("fact", PROJECT, text),
                title=text[:40],
                text=text,
                evidence=[said_now(journal, text, "person")],
                **for_all,
            )
            for text in texts
        ]
        journal.add(decisions.about_item(journal, "remember", "active", each) for each in found)
    return [finding.id for finding in found]


def cue(laptop, id, **written):
    with laptop.journal() as journal:
        basis = cues.basis(views.item(journal.db, id))
        journal.add([Cues(time=clock.stamp(), project=PROJECT, subject=id, basis=basis, **written)])


def test_after_every_kind_of_change_all_is_as_if_made_anew(laptop, monkeypatch, tmp_path):
    shop = laptop.checkout(files={"web/cart.py": "def total():\n    return 1\n"})
    chance, build, builds = random.Random(1), index.entries, []

    def prose(n):
        words = " ".join(chance.choices(WORDS, range(1, len(WORDS) + 1), k=14))
        return f"Service{n} has the {words} in src/part{n % 9}.py, by `make part{n % 7}`."

    def run(*arguments, **options):
        return laptop.run(*arguments, cwd=shop, **options)

    def check():
        with laptop.journal() as journal, laptop.active(shop):
            visible, here = Visible(journal), location.here(journal)
            (path,) = laptop.data.recall.iterdir()
            data = path.read_bytes()
            lines = data[int.from_bytes(data[4:8], "little") :].decode().split("\n")[1:]
            found = dict(line.split("\t", 1) for line in lines)
            assert len(found) == len(lines)
            del found["root"], found["basis"], found["marks"]
            assert found == build(index.memories(visible, here))
            text = read_object(str(laptop.data.context / prepared.file_name(here.root)))["text"]
            assert text == start_texts.context_for(journal, here).text
            anew = tmp_path / f"anew-{chance.random()}"
            served, stale = visible.served_in(here), visible.stale(here)
            memory_folder.update(Written(Home(anew / "data"), anew), served, [], stale)
        ours = {p.name: p.read_text() for p in files_of(laptop, shop) if p.name != "own.md"}
        made = {path.name: path.read_text() for path in anew.glob("*.md")}
        assert ours == {name: text for name, text in made.items() if "hail" not in text}

    run("remember", "The till is blue.")
    ids = add(laptop, map(prose, range(MEMORIES)))
    run("sync")
    monkeypatch.setattr(background, "start_detached", lambda *given: None)
    monkeypatch.setattr(index, "entries", lambda found: builds.append(found) or build(found))
    lesson = Lesson(key="k", error="no such module", commands=["make test"], failed=clock.today())
    steps = [
        lambda: run("forget", *ids[:3]),
        lambda: run("undo"),
        lambda: run("edit", ids[3], "--file", "-", stdin="Deploys are frozen on Thursdays."),
        lambda: (run("pin", ids[4]), run("move", *ids[4:7], "--path", "web")),
        lambda: run("move", *ids[4:7], "--project", "shop"),
        lambda: cue(laptop, ids[7], words=["okapi"], commands=["tox -e lint"], errors=["bad tox"]),
        lambda: (run("forget", ids[7]), add(laptop, ["Tests need PYTHONPATH."], lesson=lesson)),
        lambda: run("remember", "Totals are rounded once.", "--anchor", "web/cart.py#total"),
        lambda: (shop / "web/cart.py").write_text("def total():\n    return 2 + rate\n"),
        lambda: run("remember", "The API is at a.example.com."),
        lambda: run("remember", "The API lives at b.example.com.", env={"CLAUDECODE": "1"}),
        lambda: save(laptop.memory_folder(shop), "own.md", "The roof leaks in hail."),
        lambda: laptop.session(shop, "Why is the cart slow?").edit("web/cart.py"),
    ]
    for step in steps:
        step()
        run("sync")
        check()
    add(laptop, ["The sale is on."], expires=clock.today())
    add(laptop, ["The demo is tomorrow.", "The build is broken right now."])
    add(laptop, ["The old shop ran on Perl."], project="example.com/acme/old")
    run("project", "link", "example.com/acme/old")
    check()
    run("forget", "--purge", "--yes", ids[9])
    check()
    with off_by(20):
        run("sync")
        check()
    run("sync")
    check()
    assert not builds

    worded = []
    monkeypatch.setattr(frontmatter, "dump", lambda *given: worded.append(given) or "---\n")
    run("forget", ids[8])
    run("sync")
    monkeypatch.setattr(Visible, "_in_force", property(lambda _: 1 / 0))
    laptop.session(shop, "And the till?").edit("web/till.py")
    with laptop.active():
        background.handle(laptop.data, [], may_push=True)
    assert "till.py" in "".join(path.read_text() for path in laptop.data.context.iterdir())
    assert not worded and not builds


def test_what_is_derived_across_midnight_does_not_pass_for_the_new_days(laptop, monkeypatch):
    add(laptop, ["The demo is tomorrow."])

    def slowly(item):
        monkeypatch.setattr(clock, "today", lambda: "2999-01-01")
        return "ahead"

    with laptop.journal() as journal:
        Visible(journal, stores=True).derived("phase", slowly)
        assert [*Visible(journal).derived("phase", lambda item: "past").values()] == ["past"]
