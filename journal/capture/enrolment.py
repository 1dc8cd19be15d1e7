"""Keeps the known checkouts current, and tells a renamed remote from a starter used twice.

The first clone to change its remote takes the old identity along, since that is all that a rename
shows. What tells the two apart comes later: another clone of the old address, or a second change.
"""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from msgspec import structs

from journal.projects import Checkout, Checkouts, claims, portable, repository
from journal.projects.identity import is_path, set_apart
from journal.store import decisions
from journal.store.cache import views
from journal.store.journal import Journal
from journal.store.records import REFILED, Decision, Piece, Record
from journal.text.redact import redact


def enrol_folders(journal: Journal, folders: Iterable[str]) -> None:
    """Make these folders' checkouts known, so that they are propagated to."""
    checkouts = Checkouts(journal.home)
    for folder in folders:
        enrol(journal, checkouts, checkouts.locate(folder))


def enrol(journal: Journal, checkouts: Checkouts, checkout: Checkout) -> Checkout:
    """Remember a checkout, and return it under the identity that it is to have."""
    if checkout.signature:  # without the names that only one of its folders or sessions has
        checkout = checkouts.locate(checkout.root)
    before = checkouts.known.get(checkout.root)
    if claims.load(journal.home).is_foreign(checkout):  # no link may carry its name in here
        if before:
            checkouts.remember(checkout)
        return checkout
    if not before:
        claims.extend_to_clones(journal.home, checkouts, checkout)
    is_new = not (
        before
        and before.is_repository
        and before.born in (0, checkout.born)
        and before.project in (checkout.project, *checkout.earlier)
    )
    if not before and any(c.project == checkout.project for c in checkouts.known.values()):
        bring_up_to_date(journal, checkouts)  # another clone may have changed its remote unseen
    if is_new and _is_another_project(journal, checkout):
        clone = journal.device, checkout.main, str(checkout.born)
        checkout = checkout._replace(project=set_apart(checkout.project, *clone))
    if before and before.project in checkout.earlier:
        # Some people clone again after a rename, where others change the remote.
        cloned_again = not before.earlier and _in_common(before, checkout.project)
        if not is_new or not before.is_repository or cloned_again:
            _follow(journal, before.project, checkout)
    checkouts.remember(checkout)
    return checkout


def bring_up_to_date(journal: Journal, checkouts: Checkouts) -> None:
    for root in checkouts.outdated():
        if (checkout := checkouts.locate(root)).root == root:
            enrol(journal, checkouts, checkout)


def _after_host(project: str) -> str:
    return project if is_path(project) else project.partition("/")[2]


def _in_common(checkout: Checkout, other: str) -> bool:
    """A rename keeps the owner, and a move keeps the name."""
    ours, theirs = checkout.project.rpartition("/"), other.rpartition("/")
    return ours[0] == theirs[0] or ours[2] == theirs[2]


def _is_another_project(journal: Journal, checkout: Checkout) -> bool:
    """Whether a new clone bears a name that another took along when it changed its remote."""
    scope = views.scope(journal.db)
    if checkout.project not in scope.links or not checkout.signature or checkout.parents:
        return False
    _, link = views.records(journal.db, Decision, subject=f"link:{checkout.project}")[-1]
    successor = scope.links[checkout.project]
    if not link.path or _after_host(successor) == _after_host(checkout.project):
        return False
    if is_path(checkout.project):
        return link.device == journal.device
    changed = datetime.fromisoformat(link.time).timestamp()
    if link.device == journal.device:  # the link may have been made long after the change
        with suppress(OSError):
            settings = repository.git_folder(Path(link.path).expanduser()) / "config"
            changed = min(changed, settings.stat().st_mtime)
    return not (checkout.born < changed and _in_common(checkout, successor))


def _follow(journal: Journal, old: str, checkout: Checkout) -> None:
    scope = views.scope(journal.db)
    source, target = scope.canonical(old), scope.canonical(checkout.project)
    if source == target:
        return
    if source in checkout.earlier:
        _link(journal, source, checkout)
    elif _after_host(source) in map(_after_host, checkout.spellings):
        decisions.set_values(journal, "link", {target: source})
    else:
        journal.add(_taken_along(journal, checkout, source))


def _link(journal: Journal, old: str, checkout: Checkout) -> None:
    """The link names the checkout unless it is sure to hold for every clone."""
    link = decisions.about(journal, "link", old, checkout.project)
    if not repository.was_pushed_from(Path(checkout.root)):
        link.path = redact(portable(checkout.root))
    journal.add([link])


def _taken_along(journal: Journal, checkout: Checkout, source: str) -> list[Record]:
    """Moves this checkout's sessions, and what only they said, out of another clone's project."""
    place = journal.device, redact(portable(checkout.root))
    sessions = [
        s for s in views.sessions(journal.db, project=source) if (s.device, s.path) == place
    ]
    moved: list[Record] = [
        Piece(
            time=session.ended_at,
            device=session.device,
            project=checkout.project,
            path=session.path,
            session=session.session,
            agent=session.agent,
            started_at=session.started_at,
            imported=session.imported,
            subject=REFILED,
        )
        for session in sessions
    ]
    ours = {session.session for session in sessions}
    for item in views.items(journal.db, "active", "pending", project=source):
        if item.project and item.evidence and ours.issuperset(e.session for e in item.evidence):
            content = structs.replace(item.finding(), project=checkout.project)
            edit = decisions.about_item(journal, "edit", item.status, content)
            moved.append(edit if item.binding else structs.replace(edit, by="agent"))
    return moved
