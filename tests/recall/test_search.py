import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from journal.base import clock
from journal.recall.filters import Filters
from journal.recall.search import search
from journal.store.records import Activity
from journal.text.terms import stem
from tests.support.devices import git
from tests.support.scripted import Scripted, candidate, conflicts_with

PROMPTS = {
    "queue": "The mail queue froze overnight because the worker held a lock while retrying",
    "config": "Move the authentication configuration of the gateway into one file",
    "camel": "Why is getUserById slow under load",
    "snake": "Rename parse_invoice_line in the importer",
    "chinese": "修复用户登录的问题",
    "cpp": "Port the solver to C++ and wrap a::b for foo-bar",
    "c": "The C bindings leak, and bar comes before foo there",
    "signs": 'The template prints a stray " after every => arrow',
    "accents": "The café page has the wrong timezone",
}


@pytest.fixture
def history(laptop, shop):
    sessions = {name: laptop.session(shop, text).session for name, text in PROMPTS.items()}
    laptop.run("sync")
    return sessions


def results(device, *arguments, **options):
    return device.json("search", *arguments, **options)["results"]


def test_questions_find_their_sessions_whatever_the_form_of_the_words(laptop, history):
    for question, name in {
        "why was the mail queue frozen?": "queue",
        "locking retries": "queue",
        "where did we move the auth config": "config",
        "getuserbyid": "camel",
        "get_user_by_id": "camel",
        "which user lookup was slow": "camel",
        "parseInvoiceLine": "snake",
        "invoices": "snake",
        "用户登录有什么问题": "chinese",
        "cafe": "accents",
        "time zones": "accents",
        "authentcation": "config",
        "gatewya": "config",
    }.items():
        assert results(laptop, "--all", question)[0]["session"] == history[name], question


@pytest.mark.parametrize("raw", [(), ("--raw",)])
def test_signs_and_identifiers_are_found_where_present_and_nowhere_else(laptop, history, raw):
    for query, name in {
        "用户": "chinese",
        "C++": "cpp",
        "a::b": "cpp",
        "foo-bar": "cpp",
        '"': "signs",
        "=>": "signs",
    }.items():
        (found,) = results(laptop, "--all", query, *raw)
        assert found["session"] == history[name]
        assert [found["excerpt"][start:end] for start, end in found["highlights"]] == [query]


def test_it_says_how_a_question_was_loosened(laptop, history):
    for question, how in {
        "gatewya": "read gatewya as gateway",
        '"queue mail"': "its parts were tried",
        "gateway zeppelin": "nothing has the word zeppelin",
        "gateway solver": "nothing has every word",
    }.items():
        answer = laptop.json("search", "--all", question)
        assert answer["results"] and how in answer["reading"]
        assert how in laptop.run("search", "--all", question).out
    assert laptop.json("search", "--all", "mail queue")["loosened"] == []
    assert len(results(laptop, "--all", '"mail queue" gateway')) == 1


def test_no_question_raises(laptop, history):
    syntax = ['"', "*", "^", "(", ")", ":", "-", "+", "#", "\0", "\ud800", " ", "'", "\\", "%", "_"]
    words = ["AND", "NOT", "NEAR(", "title:", "queue", "the", "用", "İ", "ß", "ﬁ", "²", "\u0301"]
    words += ["yesterday", "last week", "999 years ago", "laſt week", "x" * 300, "aB", "ies"]
    pieces = st.one_of(st.sampled_from(syntax + words), st.text(max_size=4))

    @settings(max_examples=400, suppress_health_check=list(HealthCheck))
    @given(st.lists(pieces, max_size=8).map("".join), st.booleans(), st.booleans())
    def ask(question, raw, story):
        for found in search(journal, question, Filters(), raw=raw, story=story).results:
            assert all(0 <= start < end <= len(found.excerpt) for start, end in found.highlights)

    with laptop.journal() as journal:
        ask()
    assert results(laptop, "--all", "--force-with-lease") == results(laptop, "--all", "") == []


def test_turns_are_reached_and_indexed_only_with_raw(laptop, shop):
    said = laptop.session(shop, "Look at the build").command("make pelican").assistant("Done.")
    laptop.run("sync")
    assert results(laptop, "pelican", cwd=shop) == []
    with laptop.journal() as journal:
        assert not journal.db.execute("SELECT 1 FROM search_raw_docsize").fetchone()
    assert results(laptop, "pelican", "--raw", cwd=shop)[0]["excerpt"] == "make pelican"
    said.user("Now the walrus")
    laptop.run("sync")
    assert len(results(laptop, "pelican walrus", "--raw", cwd=shop)) == 1
    assert results(laptop, "walrus", cwd=shop) == []


def test_filters_narrow_by_project_device_agent_kind_and_time(world):
    laptop, desktop = world.pair()
    shop, blog = laptop.checkout(), desktop.checkout("blog", "git@example.com:acme/blog.git")
    old = laptop.session(shop, "Tune the cache", at="2024-03-05T10:00:00Z").session
    new = desktop.session(blog, "Purge the cache").session
    world.sync()

    def found(*arguments):
        return {r["session"] for r in results(laptop, "cache", *arguments, cwd=shop)}

    assert found() == found("--all", "--when", "2024-03") == {old}
    assert found("--all", "--until", "30d") == {old}
    assert found("--project", "blog") == found("--all", "--device", "desktop") == {new}
    assert found("--all", "--since", "30d") == {new}
    assert found("--all", "--agent", "claude", "--kind", "session") == {old, new}
    assert found("--agent", "codex") == found("--kind", "memory") == set()
    assert "--all" in laptop.run("search", "purge", cwd=shop).out
    assert [r["session"] for r in results(laptop, "purge cache", "--all", "--story")][-1] == new
    assert "not a time" in laptop.fails("search", "cache", "--since", "soonish")
    laptop.run("project", "link", "blog", "shop")
    assert found() == {old, new}


def test_a_time_in_the_question_is_preferred_or_listed(laptop, shop):
    day = clock.stamp(clock.now().replace(hour=12) - timedelta(days=1))
    then = laptop.session(shop, "Fix the cache and the many other broken parts", at=day).session
    laptop.session(shop, "Fix the cache", at="2024-03-05T10:00:00Z")
    laptop.run("sync")
    assert results(laptop, "yesterday's cache fix", cwd=shop)[0]["session"] == then
    listed = results(laptop, "what did we do yesterday?", "--kind", "session", cwd=shop)
    assert [found["session"] for found in listed] == [then]


def test_a_memory_names_its_session_and_a_digest_is_found(laptop, shop):
    fact = "Deploys are frozen on Thursdays."
    said = laptop.session(shop, f"Remember that {fact}")
    laptop.session(shop, "Rename the till")
    laptop.run("consolidate")
    found = {r["kind"]: r for r in results(laptop, "deploy freeze", cwd=shop)}
    assert found.keys() == {"memory", "session", "digest"}
    assert (found["memory"]["excerpt"], found["memory"]["session"]) == (fact, said.session)
    for each in found.values():
        laptop.run("show", each["id"])


def test_what_is_pending_replaced_or_forgotten_is_not_repeated_by_any_result(laptop, shop):
    rule, old, new = "Never mock the ledger.", "The API listens on 8080.", "The API is now on 9090."
    model = Scripted(
        {rule: [candidate(rule, kind="rule")], old: [candidate(old)], new: [candidate(new)]},
        conflicts_with("8080"),
    )
    for text in (rule, old, new):
        laptop.session(shop, f"Fix the invoice tests. {text}")
        model.consolidate(laptop)

    def shown(question):
        return " ".join(r["title"] + r["excerpt"] for r in results(laptop, question, cwd=shop))

    assert shown("mock ledger") == shown("8080") == ""
    assert "9090" in shown("invoice tests api")
    assert not any(word in shown("invoice tests api") for word in ("ledger", "8080"))
    laptop.run("accept", laptop.json("proposals")[0]["id"])
    assert rule in shown("mock ledger")
    memory = results(laptop, "9090", "--kind", "memory", cwd=shop)[0]["id"]
    laptop.run("forget", memory)
    assert shown("9090") == ""
    laptop.run("undo", memory)
    assert new in shown("9090")


def test_a_forgotten_session_is_gone_and_a_purged_one_leaves_no_trace(laptop, history):
    assert results(laptop, "--all", "--raw", "gateway")
    laptop.run("forget", history["config"])
    assert results(laptop, "--all", "--raw", "gateway") == []
    laptop.run("undo", history["config"])
    assert results(laptop, "--all", "--raw", "gateway")
    laptop.run("forget", history["config"], "--purge", "--yes")
    assert results(laptop, "--all", "--raw", "gateway") == []
    assert b"gateway" not in laptop.stored_bytes()


def test_only_the_latest_version_of_an_activity_row_is_found(laptop):
    row = {"time": clock.stamp(), "subject": "1", "source": "calendar", "type": "meeting"}
    for revision, (title, withdrawn, expected) in enumerate(
        [("Budget draft", False, 1), ("Budget review", False, 1), ("Budget review", True, 0)]
    ):
        with laptop.journal() as journal:
            journal.add([Activity(**row, title=title, revision=revision, withdrawn=withdrawn)])
        found = results(laptop, "budget", "--kind", "meeting")
        assert [each["title"] for each in found] == [title] * expected


def test_a_cache_that_cannot_be_written_still_answers_with_what_is_new(laptop, history):
    with laptop.journal() as journal:
        row = Activity(time=clock.stamp(), subject="1", source="s", type="note", title="Gateway")
        journal.add([row])
        with closing(sqlite3.connect(f"{laptop.data.cache.as_uri()}?mode=ro", uri=True)) as db:
            db.row_factory, db.isolation_level = sqlite3.Row, None
            journal.db, writable = db, journal.db
            found = search(journal, "gateway", Filters(), raw=True).results
            journal.db = writable
    assert {each.kind for each in found} == {"session", "activity"}


@pytest.mark.parametrize("options", [[], ["--all"]])
def test_a_warm_search_imports_nothing_heavy(laptop, shop, history, options):
    command = [sys.executable, "-X", "importtime", "-m", "journal", "search", "gateway", *options]
    env = os.environ | laptop.env
    done = subprocess.run(command, env=env, cwd=shop, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "gateway" in done.stdout and "sqlite3" in imported
    assert not imported & {"pygit2", "cryptography", "rich", "msgspec"}
    assert ("journal.projects" in imported) == (not options)


@pytest.mark.parametrize(
    "forms",
    [
        "deploy deploys deployed deploying deployment deployments",
        "retry retries retried retrying",
        "migrate migrated migration migrations",
        "configure configured configuration",
        "cache caches cached caching",
        "run runs running ran",
        "use uses used using",
        "fix fixes fixed fixing",
        "add adds added adding",
        "class classes",
        "normalise normalized normalization",
        "flaky flakiness",
        "time timed timing",
        "bug bugs",
        "id ids",
        "implement implemented implementation",
        "document documented documents documentation",
        "apply applies applied",
        "string strings",
        "status statuses",
        "pass passed passing passes",
    ],
)
def test_the_forms_of_a_word_share_a_stem(forms):
    assert len(set(map(stem, forms.split()))) == 1


def test_unrelated_words_keep_apart():
    for first, second in [("note", "not"), ("string", "str"), ("C++", "C"), ("C#", "C")]:
        assert stem(first) != stem(second)


def test_a_stale_memory_is_marked_and_ranks_lower_and_an_invalidated_one_is_left_out(laptop):
    files = {f"{name}.py": f"def {name}():\n    return 1\n" for name in ("vat", "duty", "fee")}
    shop = laptop.checkout(files=files)
    for name, text in (("vat", "Rounding: vat."), ("duty", "Rounding of duty is done per line.")):
        laptop.run("remember", text, "--anchor", f"{name}.py#{name}", cwd=shop)
    laptop.run("remember", "Rounding of a fee.", "--anchor", "fee.py#fee", cwd=shop)
    assert results(laptop, "rounding", cwd=shop)[0]["excerpt"] == "Rounding: vat."
    (shop / "vat.py").write_text("def vat():\n    return 2\n")
    git(shop, "rm", "-q", "fee.py")
    git(shop, "commit", "-qam", "Change the sums")
    laptop.run("verify", cwd=shop, check=False)
    found = results(laptop, "rounding", cwd=shop)
    assert [("vat" in r["excerpt"], r["stale"]) for r in found] == [(False, False), (True, True)]
    assert "stale" in laptop.run("search", "rounding", cwd=shop).out


def test_a_digest_is_not_listed_beside_its_only_session(laptop, shop):
    def kinds(*options):
        found = laptop.json("search", "webhook", *options, cwd=shop)["results"]
        return sorted(result["kind"] for result in found)

    laptop.session(shop, "Mend the webhook retries")
    laptop.run("consolidate")
    assert (kinds(), kinds("--kind", "digest")) == (["session"], ["digest"])
    laptop.session(shop, "Rename the till")
    laptop.run("consolidate")
    assert kinds() == ["digest", "session"]
