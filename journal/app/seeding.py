"""Which documents `seed` may read, and in which checkout their anchors lie."""

from collections.abc import Iterable
from pathlib import Path

from journal.anchors.tree import Tree
from journal.app import location
from journal.base.errors import JournalError
from journal.capture.enrolment import enrol_folders
from journal.consolidate import documents
from journal.projects import Checkout, Checkouts, holds_home, work_tree
from journal.store import scopes
from journal.store.journal import Journal


def admit(journal: Journal, checkout: Checkout) -> None:
    location.require_admitted(journal, checkout)
    enrol_folders(journal, filter(None, [checkout.root]))


def named(journal: Journal, paths: Iterable[Path], current: Checkout) -> list[documents.Document]:
    return [documents.read(path, _tree_of(journal, path, current)) for path in paths]


def _tree_of(journal: Journal, path: Path, current: Checkout) -> Tree | None:
    """Loose notes get no anchor: throwing them away must not retire what was taken from them."""
    folder = path.resolve().parent
    checkout = Checkouts(journal.home).locate(folder)
    if scopes.local_scope(journal).ignores(checkout):
        raise JournalError(f"{checkout.project} is ignored; see `journal project list`")
    if work_tree(folder):
        admit(journal, checkout)
        return Tree(checkout)
    at_home = current.root in ("", str(Path.home().resolve()))
    return Tree(current) if not at_home and folder.is_relative_to(current.root) else None


def documentation(checkout: Checkout) -> list[documents.Document]:
    if not checkout.root:
        raise JournalError(f"{checkout.project} has no checkout here; run this in one")
    if holds_home(checkout.root):
        raise JournalError("this folder is no project; run this in one, or name the files to read")
    found = documents.of_project(Tree(checkout))
    if not found:
        raise JournalError(f"no documentation was found in {checkout.root}; name the files to read")
    return found
