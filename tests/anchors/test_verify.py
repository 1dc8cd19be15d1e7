import shutil
import subprocess
from unittest import mock

import pytest

from journal.anchors import baselines, verdicts
from journal.app import passes
from journal.capture.enrolment import enrol_folders
from journal.store import decisions
from journal.store.cache import database
from journal.store.records import Anchor, Finding
from tests.anchors.shop import (
    CART,
    FILES,
    ROUNDING,
    change,
    clone,
    commit,
    memory,
    remember,
    state,
)
from tests.support.devices import git

TOTAL = CART[CART.index("def total") : CART.index("def describe")]
both_ways = pytest.mark.parametrize("settle", [commit, str], ids=["committed", "uncommitted"])
spans = pytest.mark.parametrize("place", ["cart.py#total", "cart.py:6-9"])


@spans
def test_an_edit_elsewhere_in_the_file_keeps_a_memory_verified(laptop, shop, place):
    assert remember(laptop, shop, place)["state"] == "verified"
    change(shop / "cart.py", "import math\n", "import math\nimport os\n")
    change(shop / "cart.py", "items", "articles")
    (anchor,) = memory(laptop, shop)["anchors"]
    assert (anchor["state"], anchor["lines"]) == ("verified", [7, 10])


@both_ways
@pytest.mark.parametrize("place", ["cart.py", "cart.py#total", "cart.py:6-9"])
def test_a_renamed_file_is_followed_and_still_watched(laptop, shop, place, settle):
    remember(laptop, shop, place)
    (shop / "cart.py").rename(shop / "basket.py")
    settle(shop)
    (anchor,) = memory(laptop, shop)["anchors"]
    assert (anchor["state"], anchor["path"]) == ("verified", "basket.py")
    change(shop / "basket.py", "ceil", "floor")
    assert state(laptop, shop) == "stale"


def test_a_moved_file_is_not_taken_for_gone_while_git_fails(laptop, shop):
    remember(laptop, shop)
    (shop / "cart.py").rename(shop / "basket.py")
    commit(shop)
    index = (shop / ".git/index").read_bytes()
    (shop / ".git/index").write_bytes(b"torn")
    found = memory(laptop, shop)
    assert found["state"] == "unverified" and "`git diff` fails" in found["reason"]
    (shop / ".git/index").write_bytes(index)
    commit(shop)
    assert state(laptop, shop) == "verified"


def test_a_checkout_without_commits_is_no_failure(laptop, shop):
    git(shop, "checkout", "-q", "--orphan", "fresh")
    laptop.run("remember", "The shop uses Flask.", cwd=shop)
    assert state(laptop, shop) == "verified"


def test_a_symbol_is_followed_to_a_new_name_and_another_file(laptop, shop):
    remember(laptop, shop)
    change(shop / "cart.py", "def total", "def gross_total")
    assert memory(laptop, shop)["reason"] == "cart.py#total is now cart.py#gross_total"
    (shop / "cart.py").write_text(CART.replace(TOTAL, ""))
    (shop / "prices.py").write_text(TOTAL)
    assert memory(laptop, shop)["reason"] == "cart.py#total is now prices.py#total"


def test_a_twin_that_was_always_there_does_not_pass_for_a_deleted_symbol(laptop, shop):
    (shop / "cart.py").write_text(CART + TOTAL.replace("total", "other"))
    (shop / "copy.py").write_text(TOTAL)
    commit(shop)
    remember(laptop, shop)
    change(shop / "cart.py", TOTAL, "")
    (shop / "copy.py").write_text(TOTAL + "X = 1\n")
    assert state(laptop, shop) == "invalidated"


@both_ways
@spans
def test_an_edit_inside_makes_it_stale_and_a_removal_invalidates_it(laptop, shop, place, settle):
    remember(laptop, shop, place)
    change(shop / "cart.py", "ceil", "floor")
    settle(shop)
    assert state(laptop, shop) == "stale"
    (shop / "cart.py").write_text(CART.replace(TOTAL, ""))
    settle(shop)
    assert state(laptop, shop) == "invalidated"


def test_a_file_with_a_syntax_error_or_other_line_ends_changes_nothing(laptop, shop):
    remember(laptop, shop)
    (shop / "cart.py").write_bytes(f"{CART}\ndef half(:\n".replace("\n", "\r\n").encode())
    assert state(laptop, shop) == "verified"


def test_a_stale_memory_is_marked_and_comes_last(laptop, shop):
    laptop.run("remember", "Invoices go out monthly.", cwd=shop)
    id = remember(laptop, shop)["id"]
    assert laptop.told(shop).endswith(f"{ROUNDING}\n- Invoices go out monthly.")
    laptop.settle()
    change(shop / "cart.py", "ceil", "floor")
    assert laptop.told(shop).endswith(f"monthly.\n- {ROUNDING} (stale: its code has changed since)")
    laptop.settle()
    (file,) = laptop.memory_folder(shop).glob(f"*{id}.md")
    assert "stale" in file.read_text()
    assert "stale" in laptop.run("memories", cwd=shop).out
    assert "cart.py#total has changed" in laptop.run("show", id, cwd=shop).out
    assert "1 anchored memory: 1 stale." in laptop.run("verify", cwd=shop).out


def test_a_deletion_withholds_it_from_the_next_session_without_forgetting_it(laptop, shop):
    laptop.run("remember", "Invoices go out monthly.", cwd=shop)
    anchor = ("--anchor", "cart.py")
    id = laptop.json("remember", ROUNDING, *anchor, cwd=shop, env={"CLAUDECODE": "1"})["id"]
    (shop / "cart.py").unlink()
    assert ROUNDING not in laptop.told(shop)
    laptop.settle()
    laptop.run("sync")
    assert not any(id in path.read_text() for path in laptop.memory_folder(shop).iterdir())
    git(shop, "checkout", "--", "cart.py")
    assert ROUNDING in laptop.told(shop)
    laptop.settle()
    assert list(laptop.memory_folder(shop).glob(f"*{id}.md"))


def test_a_change_in_another_project_reaches_the_next_session(laptop, shop):
    site = laptop.checkout("code/site", "git@example.com:acme/site.git")
    (anchor,) = remember(laptop, site, "../shop/cart.py#total")["anchors"]
    assert anchor["project"] == "example.com/acme/shop"
    change(shop / "cart.py", TOTAL, "")
    assert ROUNDING not in laptop.told(site)
    laptop.settle()
    shutil.rmtree(shop)
    assert memory(laptop, site)["reason"].startswith(
        "there is no checkout of example.com/acme/shop"
    )


def test_verdicts_belong_to_a_checkout_and_come_back_with_the_branch(laptop, shop):
    id = remember(laptop, shop)["id"]
    other = laptop.home / "code/other"
    git(shop, "worktree", "add", "-q", "-b", "rewrite", other)
    (other / "cart.py").unlink()
    commit(other)
    assert (state(laptop, other), state(laptop, shop)) == ("invalidated", "verified")
    with laptop.journal() as journal:
        assert verdicts.states(journal) == {id: "verified"}
    git(other, "checkout", "-q", "--detach", "main")
    assert state(laptop, other) == "verified"


def test_two_machines_on_different_branches_write_nothing_at_each_other(world):
    laptop, desktop = world.pair()
    shop = laptop.checkout(files=FILES)
    remember(laptop, shop)
    copy = clone(desktop, shop)
    change(copy / "cart.py", "ceil", "floor")
    world.sync()
    tip = world.remote_tip()
    assert (state(laptop, shop), state(desktop, copy)) == ("verified", "stale")
    world.sync()
    assert world.remote_tip() == tip


@both_ways
def test_a_file_of_another_branch_is_not_taken_for_deleted(laptop, shop, settle):
    git(shop, "checkout", "-q", "-b", "feature")
    (shop / "tax.py").write_text("RATE = 7\n")
    settle(shop)
    remember(laptop, shop, "tax.py")
    commit(shop)
    git(shop, "checkout", "-q", "main")
    assert state(laptop, shop) == "unverified"
    git(shop, "merge", "-q", "feature")
    (shop / "tax.py").unlink()
    commit(shop)
    assert state(laptop, shop) == "invalidated"


def test_a_file_that_was_never_committed_is_missed_even_after_the_cache_is_lost(laptop, shop):
    (shop / "tax.py").write_text("RATE = 7\n")
    remember(laptop, shop, "tax.py")
    (shop / "tax.py").unlink()
    database.delete(laptop.data)
    assert state(laptop, shop) == "invalidated"


def test_a_shallow_clone_says_only_what_it_can_know(world):
    laptop, desktop = world.pair()
    shop = laptop.checkout(files=FILES)
    remember(laptop, shop)
    remember(laptop, shop, "cart.py#describe", "Descriptions count the items.")
    change(shop / "cart.py", "ceil", "floor")
    commit(shop)
    copy = clone(desktop, shop, "--depth", "1")
    desktop.run("sync")
    kept, changed = desktop.json("verify", cwd=copy)
    assert (kept["state"], changed["state"]) == ("verified", "unverified")
    assert "shallow" in changed["reason"]
    git(copy, "fetch", "-q", "--unshallow", f"file://{shop}")
    assert {m["state"] for m in desktop.json("memories", cwd=copy)} == {"verified", "stale"}


def test_a_rebase_that_loses_the_pinned_commit_loses_no_verdict(laptop, shop):
    git(shop, "checkout", "-q", "-b", "feature")
    change(shop / "cart.py", "RATE)", "RATE) + 1")
    pinned = commit(shop)
    remember(laptop, shop)
    git(shop, "checkout", "-q", "main")
    commit(shop)
    git(shop, "rebase", "-q", "main", "feature")
    (shop / ".git/objects" / pinned[:2] / pinned[2:]).unlink()
    assert laptop.json("verify", cwd=shop)[0]["state"] == "verified"
    change(shop / "cart.py", "ceil", "floor")
    assert state(laptop, shop) == "stale"


def test_a_folder_without_git_is_checked_by_its_files(laptop):
    folder = laptop.home / "plain"
    folder.mkdir()
    (folder / "cart.py").write_text(CART)
    assert remember(laptop, folder)["state"] == "verified"
    (folder / "cart.py").rename(folder / "basket.py")
    assert state(laptop, folder) == "verified"
    (folder / "basket.py").rename(folder / "cart.py")
    change(folder / "cart.py", "ceil", "floor")
    assert state(laptop, folder) == "stale"
    (folder / "cart.py").unlink()
    assert state(laptop, folder) == "invalidated"


def test_a_sparse_checkout_does_not_invalidate_what_it_leaves_out(laptop, shop):
    remember(laptop, shop)
    git(shop, "sparse-checkout", "set", "--no-cone", "/requirements.txt")
    assert "sparse" in memory(laptop, shop)["reason"]


def store(laptop, shop, anchors):
    with laptop.journal() as journal:
        enrol_folders(journal, [str(shop)])
        about = {
            "kind": "fact",
            "origin": "import",
            "project": "example.com/acme/shop",
            "title": "",
        }
        facts = [
            Finding(id=f"{n:010x}", text=f"Fact {n}.", anchors=[anchor], **about)
            for n, anchor in enumerate(anchors)
        ]
        journal.add([decisions.about_item(journal, "remember", "active", f) for f in facts])


def test_an_imported_anchor_is_pinned_at_its_commit(laptop, shop):
    about = {"project": "example.com/acme/shop", "commit": git(shop, "rev-parse", "HEAD")}
    (laptop.home / "code/secret").write_text("outside")
    change(shop / "cart.py", "ceil", "floor")
    commit(shop)
    anchors = [
        Anchor(path="cart.py", symbol="total", **about),
        Anchor(path="cart.py", symbol="describe", lines=(1, 9), **about),
        Anchor(path="cart.py", symbol="unheard_of", lines=(1, 3), **about),
        Anchor(path="cart.py", **about | {"commit": "a" * 40}),
        Anchor(path="cart.py", **about | {"commit": "--output=x"}),
        Anchor(path="../secret", **about),
    ]
    store(laptop, shop, anchors)
    found = sorted(laptop.json("verify", cwd=shop), key=lambda memory: memory["id"])
    assert [m["state"] for m in found] == ["stale", "verified", "verified", *["unverified"] * 3]
    assert "has not been fetched" in found[3]["reason"]


def test_a_thousand_anchors_start_no_process_each_and_none_when_nothing_has_moved(laptop):
    code = "".join(f"def f{n}():\n    return {n}\n" for n in range(20))
    shop = laptop.checkout(files={f"m{n}.py": code for n in range(50)})
    about = {"project": "example.com/acme/shop", "commit": git(shop, "rev-parse", "HEAD")}
    anchors = [Anchor(path=f"m{n // 20}.py", symbol=f"f{n % 20}", **about) for n in range(1000)]
    store(laptop, shop, anchors)
    laptop.data.launcher.unlink()  # no memory folder: writing it is not what is tested
    with mock.patch("subprocess.Popen", wraps=subprocess.Popen) as started:
        assert "1,000 verified" in laptop.run("verify", cwd=shop).out
        assert started.call_count < 20
        started.reset_mock()
        with laptop.journal() as journal, mock.patch.object(baselines, "by_basis") as checked:
            passes.propagate(journal, thorough=False)
        assert (started.call_count, checked.call_count) == (0, 0)


@pytest.mark.parametrize(
    ("place", "complaint"),
    [
        ("nothing.py", "there is no file nothing.py"),
        (".", "there is no file"),
        ("cart.py#missing", "defines no symbol 'missing'"),
        ("cart.py:9-6", "has lines 1-13"),
        ("cart.py:0", "has lines 1-13"),
        ("cart.py:12-99", "has lines 1-13"),
        (".git/config", "not one of the project's own files"),
    ],
)
def test_a_bad_anchor_is_refused_and_nothing_is_stored(laptop, shop, place, complaint):
    assert complaint in laptop.fails("remember", ROUNDING, "--anchor", place, cwd=shop)
    assert laptop.texts("memories") == []


def test_an_ignored_project_cannot_be_anchored_to(laptop, shop):
    laptop.run("project", "ignore", "example.com/acme/shop")
    assert "is ignored" in laptop.fails("remember", ROUNDING, "--anchor", shop / "cart.py")
