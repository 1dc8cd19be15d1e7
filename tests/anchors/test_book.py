from tests.anchors.shop import ROUNDING, change, remember


def export(laptop, path):
    laptop.run("export", "--project", "shop", "--book", path)
    return path.read_text()


def test_the_book_holds_the_projects_current_memories_and_nothing_personal(laptop, shop):
    laptop.session(shop, "Ugh, remember that deploys are frozen on Thursdays.")
    laptop.session(shop, "Remember that I am the only reviewer in this repo.")
    laptop.run("consolidate")
    laptop.run("remember", "--global", "The laptop has little memory.")
    laptop.run("remember", "The API runs on Flask.", cwd=shop)
    laptop.run("remember", "Never push on Fridays.", cwd=shop)  # waits for a yes
    remember(laptop, shop)
    (shop / "requirements.txt").unlink()
    change(shop / "cart.py", "ceil", "floor")
    assert export(laptop, shop / "MEMORIES.md").split("\n")[2:] == [
        "# What is known about shop",
        "",
        "## Facts",
        "",
        "- Deploys are frozen on Thursdays.",
        f"- {ROUNDING} (cart.py#total; may be out of date: the code has changed)",
        "",
    ]


def test_a_memory_is_only_text_in_the_book(laptop, shop):
    text = "The logo is ![a](//example.com/a) in <img src=x> and `a<b`.\n# Head of @notes.md"
    laptop.run("accept", laptop.json("remember", text, cwd=shop)["id"])
    assert export(laptop, shop / "book.md").endswith(
        "- The logo is !\\[a](//example.com/a) in \\<img src=x> and `a<b`. # Head of \\@notes.md\n"
    )


def test_a_book_replaces_only_a_book(laptop, shop):
    remember(laptop, shop)
    book = shop / "book.md"
    first = export(laptop, book)
    book.write_bytes(b"\xef\xbb\xbf" + first.replace("\n", "\r\n").encode())
    assert export(laptop, book) == first
    for theirs in ("Mine.\n", "\n\nMine, after blank lines.\n", f"Mine.\n{first}"):
        book.write_text(theirs)
        assert "not a book" in laptop.fails("export", "--project", "shop", "--book", book)
        assert book.read_text() == theirs
