"""Indexing only the memories that changed gives what indexing them all gives."""

from journal.base import clock
from journal.store.cache import cues, views
from journal.store.cache.search import documents, index
from journal.store.records import Cues

INDEXED = """SELECT subject, title, text, cues, shown FROM search_documents
             JOIN search_text ON search_text.rowid = row WHERE family = 'item' ORDER BY subject"""


def assert_current(device):
    with device.journal() as journal:
        index.update(journal.db)
        kept = journal.db.execute(INDEXED).fetchall()
        journal.db.execute("BEGIN")
        index._create(journal.db, "main")
        index._catch_up(journal.db, "main")
        afresh = journal.db.execute(INDEXED).fetchall()
        journal.db.rollback()
    assert list(map(tuple, kept)) == list(map(tuple, afresh))


def test_the_index_follows_every_change_to_a_memory(laptop, shop):
    laptop.session(shop, "Remember that the till is blue.", "From now on, always use tabs.")
    laptop.run("consolidate")
    till, tabs = laptop.json("memories", "--all")[0]["id"], laptop.json("proposals")[0]["id"]
    for command in (
        ["remember", "The scanner is red."],
        ["accept", tabs],
        ["move", till, "--global"],
        ["forget", tabs],
        ["undo"],
        ["forget", tabs, "--purge", "--yes"],
        ["remember", "The printer is grey."],
    ):
        laptop.run(*command, cwd=shop)
        assert_current(laptop)
    with laptop.journal() as journal:
        item = views.in_force(journal.db)[0]
        about = {"project": item.project, "subject": item.id, "basis": cues.basis(item)}
        journal.add([Cues(time=clock.stamp(), words=["checkout"], **about)])
    assert_current(laptop)


def test_a_new_memory_is_indexed_alone_even_in_an_earlier_releases_cache(laptop, shop, monkeypatch):
    def remember(text):
        read.clear()
        laptop.run("remember", text, cwd=shop)
        assert laptop.json("search", text, cwd=shop)["results"]
        return len(read)

    read, document = [], documents.Document
    monkeypatch.setattr(documents, "Document", lambda **all: read.append(all) or document(**all))
    remember("The till is blue.")
    with laptop.journal() as journal:
        for change in ("INSERT", "UPDATE", "DELETE"):
            journal.db.execute(f"DROP TRIGGER search_after_{change}")
        journal.db.execute("DROP TABLE search_due_items")
    assert [remember("The scanner is red."), remember("The printer is grey.")] == [2, 1]
