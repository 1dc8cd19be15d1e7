"""A search that is read and printed without click behaves as any other command does."""

import os
import sqlite3
import subprocess
from contextlib import closing

import click
import pytest
from hypothesis import given
from hypothesis import strategies as st

from journal.app import passes
from journal.base import databases
from journal.cli import finding, output
from journal.cli.search import search_command
from journal.recall.search import search
from journal.store.cache import database

OPTIONS = [each for each in search_command.params if each.name not in ("query", "profile")]
WORDS = ["till", "two words", "", "-", "--", "-rf", "--raw=1", "3", "0", "10001", "1.5", "٣", "²"]


@given(st.lists(st.sampled_from([*WORDS, *(option.opts[0] for option in OPTIONS)]), max_size=6))
def test_arguments_are_read_as_click_reads_them_or_left_to_it(arguments):
    if asked := finding.plainly_asked(arguments):
        assert asked == search_command.make_context("search", arguments).params


def test_no_option_of_a_search_needs_click():
    for option in OPTIONS:
        arguments = ["till", *option.opts, *([] if option.is_flag else ["3"])]
        assert finding.plainly_asked(arguments) == search_command.make_context("", arguments).params


def test_text_is_styled_as_click_styles_it(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    for style in ({}, {"dim": True}, {"fg": "yellow", "bold": True}, {"fg": "cyan"}):
        assert output.styled("till", **style) == click.style("till", **style)


def test_a_search_prints_no_styles_to_a_pipe_and_ends_quietly_at_a_closed_one(laptop, shop):
    laptop.run("remember", "The till is blue.", cwd=shop)
    command = [laptop.python, "-m", "journal", "search", "till"]
    where = {"env": os.environ | laptop.env, "cwd": shop}
    assert b"  The till is blue.\n" in subprocess.check_output(command, **where)
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, **where)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


def test_an_interrupted_search_says_so(laptop, shop, monkeypatch):
    def interrupt(*given, **named):
        raise KeyboardInterrupt

    monkeypatch.setattr(finding, "search", interrupt)
    assert "stopped" in laptop.fails("search", "till", cwd=shop)


@pytest.fixture
def copies(laptop, shop, monkeypatch):
    """Makes the journal's folder seem read-only, and lists the copies made of its cache."""
    laptop.session(shop, "Why is the till slow?")
    laptop.run("sync")
    made, copy = [], databases.copy_in_memory
    monkeypatch.setattr(database, "is_read_only", lambda home: True)
    monkeypatch.setattr(databases, "copy_in_memory", lambda path: made.append(path) or copy(path))
    return made


@pytest.mark.parametrize("in_use", [False, True])
def test_a_sandboxed_search_copies_the_cache_only_to_index(laptop, shop, copies, in_use):
    with closing(sqlite3.connect(laptop.data.cache)) as other:
        if in_use:
            other.execute("SELECT 1 FROM meta").fetchall()
        before = sorted(laptop.data.root.iterdir()), laptop.data.cache.read_bytes()
        assert laptop.json("search", "till", cwd=shop)["results"] and not copies
        assert laptop.json("search", "till", "--raw", cwd=shop)["results"] and copies
        assert (sorted(laptop.data.root.iterdir()), laptop.data.cache.read_bytes()) == before


def test_a_sandboxed_search_shows_nothing_forgotten_since_the_last_indexing(
    laptop, shop, monkeypatch
):
    laptop.run("remember", "The scanner is red.", cwd=shop)
    (found,) = laptop.json("search", "scanner", cwd=shop)["results"]
    monkeypatch.setattr(passes, "index", lambda journal: None)
    laptop.run("forget", found["id"], cwd=shop)
    with laptop.journal() as journal:
        assert database.column(journal.db, "SELECT subject FROM search_documents") == [found["id"]]
    monkeypatch.setattr(database, "is_read_only", lambda home: True)
    assert not laptop.json("search", "scanner", cwd=shop)["results"]


def test_a_sandboxed_search_starts_again_if_the_cache_changes(laptop, shop, copies, monkeypatch):
    def torn(*given, **named):
        monkeypatch.setattr(finding, "search", search)
        os.utime(laptop.data.cache, (0, 0))
        raise KeyError

    monkeypatch.setattr(finding, "search", torn)
    assert laptop.json("search", "till", cwd=shop)["results"] and copies
