import json

import pytest

from tests.anchors.shop import change
from tests.support.scripted import Scripted

README = """\
# Shop is the best shop of 2026.

Welcome! You can find more below. Run `make` first.

Orders are stored in **Postgres** and never
deleted. It is fast.

```
The cache is kept in /tmp for 3 days.
```

- Invoices are sent by the `billing` worker
- Always run the linter before pushing.
"""
ORDERS = "Orders are stored in Postgres and never deleted."
INVOICES = "Invoices are sent by the `billing` worker."


@pytest.fixture
def shop(laptop):
    passed_over = dict.fromkeys(["CHANGELOG.md", "CLAUDE.md"], "The port is 81 now.")
    return laptop.checkout(files={"README.md": README, **passed_over})


class Reader(Scripted):
    def __init__(self, *found):
        super().__init__()
        self.said = [{"kind": "fact", "title": "", "text": t, "quote": q} for t, q in found]

    def answer(self, input, schema):
        return {"memories": self.said}

    def seed(self, device, cwd):
        with self.installed():
            return device.json("seed", "--model", "anthropic", cwd=cwd)


def test_descriptive_statements_wait_for_review_and_follow_their_passage(laptop, shop):
    found = {item["text"]: item for item in laptop.json("seed", cwd=shop)}
    assert laptop.texts("proposals") == sorted(found) == [INVOICES, ORDERS]
    assert laptop.texts("memories") == []
    assert found[ORDERS]["anchors"][0]["lines"] == [5, 6]
    assert found[ORDERS]["evidence"][0]["role"] == "document"
    laptop.run("accept", found[ORDERS]["id"])
    change(shop / "README.md", "Welcome!", "Hello.\n\n")
    assert laptop.json("memories", cwd=shop)[0]["state"] == "verified"
    change(shop / "README.md", "Postgres", "MySQL")
    assert laptop.json("memories", cwd=shop)[0]["state"] == "stale"


def test_nothing_is_proposed_twice_and_what_was_skipped_stays_gone(laptop, shop):
    laptop.run("remember", "Invoices are all sent by the billing worker.", cwd=shop)
    (orders,) = laptop.json("seed", cwd=shop)
    laptop.run("skip", orders["id"])
    assert "0 new proposals, 2 known" in laptop.run("seed", cwd=shop).out
    assert Reader(("No purchase gets erased.", "and never deleted.")).seed(laptop, shop) == []
    assert laptop.texts("proposals") == []


def test_a_model_needs_a_true_quote_and_reads_a_document_once(laptop, shop):
    reader = Reader(
        ("Orders are kept for ever.", "and never deleted"),
        ("Always run the linter before a push.", "Always run the linter"),
        ("Orders are stored in Oracle.", "Orders are stored in Oracle"),
    )
    assert [item["kind"] for item in reader.seed(laptop, shop)] == ["memory", "rule"]
    assert reader.seed(laptop, shop) == []
    assert len(reader.requests) == 1
    assert laptop.texts("memories") == []


def test_a_run_of_seed_can_be_undone(laptop, shop):
    laptop.run("seed", cwd=shop)
    laptop.run("undo")
    assert laptop.texts("proposals") == []


def test_the_caller_can_be_the_model(laptop, shop, tmp_path):
    arguments = ("seed", "--answers", tmp_path / "answers")
    assert laptop.run(*arguments, cwd=shop, check=False).status == 75
    (request,) = (tmp_path / "answers").iterdir()
    said = Reader((ORDERS, "Orders are stored in")).answer("", {})
    request.with_name(request.name.replace("request", "answer")).write_text(json.dumps(said))
    assert [item["text"] for item in laptop.json(*arguments, cwd=shop)] == [ORDERS]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_loose_notes_are_read_as_saved_and_get_no_anchor(laptop, shop, encoding):
    notes, secret = laptop.home / "notes.txt", "ghp_" + "aB3dE6gH9" * 4
    text = f"Zoé owns the tax tables\r\nThe deploy token is {secret}\r\n"
    notes.write_bytes(text.encode(encoding))
    (found,) = laptop.json("seed", notes, cwd=shop)
    assert (found["text"], found["anchors"]) == ("Zoé owns the tax tables.", [])
    assert secret.encode() not in laptop.stored_bytes()


def test_bad_input_gets_one_line(laptop, shop):
    (shop / "logo.png").write_bytes(b"\x89PNG\0\0")
    assert "is not text" in laptop.fails("seed", "logo.png", cwd=shop)
    assert "there is no file" in laptop.fails("seed", "absent.md", cwd=shop)
    assert "no documentation" in laptop.fails("seed", cwd=laptop.checkout("code/bare", None))
    laptop.run("project", "ignore", "example.com/acme/shop")
    assert "is ignored" in laptop.fails("seed", shop / "README.md")
