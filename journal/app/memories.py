"""Memories as the commands need them: checked against the code here, added and listed."""

from collections.abc import Iterable
from pathlib import Path

from journal.anchors import verdicts, verify
from journal.anchors.verdicts import Outcome, Verdict
from journal.app import location
from journal.base import clock, files
from journal.projects import Checkout, Checkouts, work_tree
from journal.proposals import queue
from journal.proposals.remember import Author, remember
from journal.store.cache import database, item_table, views
from journal.store.cache.items import Item
from journal.store.journal import Journal

_REVIEWED = "reviewed.json"


def checked(journal: Journal, *, thorough: bool = False) -> dict[str, Verdict]:
    """The verdicts for the current folder, brought up to date."""
    checkout = location.here(journal)
    if database.is_read_only(journal.home) and not thorough:
        return verdicts.verdicts(journal, checkout)
    _enrol_if_concerned(journal, checkout)
    verify.refresh(journal, thorough=thorough)
    return verdicts.verdicts(journal, checkout)


def _enrol_if_concerned(journal: Journal, checkout: Checkout) -> None:
    """If it is not known yet, and a memory is about its project."""
    if checkout.root in Checkouts(journal.home).known:
        return
    identities = views.scope(journal.db).identities(location.project_of(journal, checkout))
    memories = views.in_force_among(journal.db, item_table.ids_naming(journal.db, identities))
    named = {i.project for i in memories} | {a.project for i in memories for a in i.anchors}
    if named.intersection(identities):
        from journal.capture.enrolment import enrol_folders

        enrol_folders(journal, [checkout.root])


def keep(journal: Journal, item: Item, was: Verdict | None, *, edited: bool) -> None:
    """Keeping or rewording a memory vouches for it under the code as it is now."""
    if was:
        from journal.anchors import baselines

        baselines.keep(journal, item, location.here(journal), was, edited=edited)
        verify.refresh(journal, only=item.id)


def verdict_here(journal: Journal, item: Item) -> Verdict:
    # The root alone picks a checkout's verdicts, and finding it starts no process.
    root = str(work_tree(Path.cwd()) or Path.cwd())
    unchecked = [Outcome(anchor, "unverified") for anchor in item.anchors if anchor.path]
    stored = verdicts.verdict(journal, item.id, Checkout(root, root, ""))
    return stored or Verdict("unverified", unchecked)


def add(
    journal: Journal,
    text: str,
    by: Author,
    name: str | None,
    spans: Iterable[str],
    *,
    everywhere: bool,
) -> Item:
    """For every project, the one named, or else the one here. `spans` become its anchors."""
    from journal.anchors import baselines
    from journal.capture.enrolment import enrol_folders

    here = location.here(journal)
    if by == "agent":
        from journal.handoffs.writing import require_on_record

        require_on_record(journal, here)
    if by == "agent" or not (name or everywhere):
        location.require_admitted(journal, here)
    anchored = [baselines.parse(journal, span) for span in dict.fromkeys(spans)]
    roots = [checkout.root for _, checkout in anchored]
    enrol_folders(journal, roots if name else [*roots, here.root])
    project = None if everywhere else location.named_or_here(journal, name)
    anchors = [anchor for anchor, _ in anchored]
    item = remember(journal, text, project, by, anchors=anchors, folder=location.folder_in(here))
    if name:
        _enrol_if_concerned(journal, here)
    if anchors or baselines.is_due(item, [], journal.device):
        verify.refresh(journal, only=item.id)
    return item


def forget(journal: Journal, ids: Iterable[str]) -> list[str]:
    forgotten = queue.forget(journal, ids)
    drop_dashboards(journal)
    return forgotten


def drop_dashboards(journal: Journal) -> None:
    for page in journal.home.ours(journal.home.dashboard):
        page.unlink(missing_ok=True)


def unreviewed(journal: Journal, project: str | None) -> list[Item]:
    """The facts that `review` has not shown on this machine, as they were said."""
    seen = _reviewed(journal)
    facts = [i for i in views.in_force(journal.db, project) if i.kind == "fact" and not i.binding]
    return sorted((f for f in facts if f.id not in seen), key=lambda f: f.said_rank or (f.added,))


def note_reviewed(journal: Journal, facts: list[Item]) -> None:
    ids = [*_reviewed(journal), *(fact.id for fact in facts)]
    files.write_json(journal.home.state(_REVIEWED), {"time": clock.stamp(), "facts": ids})


def _reviewed(journal: Journal) -> set[str]:
    # By id, not by time: a fact that another device found last week may have arrived today.
    return set(files.read_json(journal.home.state(_REVIEWED)).get("facts", []))
