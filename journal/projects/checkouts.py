"""Finds the checkout that a folder belongs to, with every name that could have it ignored."""

import os
from collections import ChainMap
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from journal.base import files
from journal.base.home import Home
from journal.base.locks import lock
from journal.projects import repository
from journal.projects.identity import (
    Config,
    holds_home,
    is_path,
    not_apart,
    portable,
    spellings,
    storable,
)
from journal.projects.repository import Unreadable, work_tree

# gone: deleted before it was ever seen. unreadable: git has never been able to read it.
# unchecked: git cannot read it at present, and its names are those last seen.
Doubt = Literal["", "gone", "unreadable", "unchecked"]
_STATE = "checkouts.json"


class Checkout(NamedTuple):
    root: str  # this work tree, or the folder itself outside git
    main: str  # the repository's main work tree
    project: str
    head: str = ""  # a commit that it held, to tell it from another clone at the same path
    earlier: list[str] = []  # identities that it has had
    spellings: list[str] = []  # of its remote; none outside git
    related: list[str] = []  # other remotes, and repositories around it
    parents: list[str] = []  # the projects that it is a submodule of
    born: float = 0
    signature: str = ""
    doubt: Doubt = ""

    @property
    def own_names(self) -> list[str]:
        paths = portable(self.root), portable(self.main)
        return [self.project, *self.spellings, *self.earlier, *paths]

    @property
    def names(self) -> list[str]:
        return [*self.own_names, *self.related]

    @property
    def is_repository(self) -> bool:
        return bool(self.spellings or self.head) or not is_path(self.project)


def _with_related(checkout: Checkout, names: Iterable[str]) -> Checkout:
    return checkout._replace(related=sorted({*checkout.related, *names} - {*checkout.own_names}))


def _folder(path: Path, doubt: Doubt = "") -> Checkout:
    return Checkout(str(path), str(path), storable(portable(path)), doubt=doubt)


def _saved(home: Home) -> dict[str, Checkout]:
    return {
        root: Checkout(**{name: value for name, value in saved.items() if name in Checkout._fields})
        for root, saved in files.read_json(home.state_folder / _STATE).items()
    }


def _may_have_changed(checkout: Checkout) -> bool:
    root = Path(checkout.root)
    if checkout.doubt or repository.is_closed(root):
        return True
    is_repository = os.path.lexists(root / ".git") and not repository.is_placeholder(root)
    return is_repository and checkout.signature != repository.signature(root)


class Checkouts:
    """The checkouts seen on this device. It remembers those that were deleted, too."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.known = _saved(home)
        # Profiles must agree on what a folder is, so each also goes by what the others have seen.
        elsewhere = (_saved(other) for other in home.others())
        self.seen = ChainMap(self.known, *elsewhere)
        self._located: dict[str, Checkout] = {}
        self._inspecting: set[Path] = set()
        self._worktrees: dict[Path, dict[Path, Path]] = {}

    def locate(self, folder: str | Path, remote: str = "") -> Checkout:
        """`remote` is what the agent recorded, which outlives the folder and what it held."""
        if str(folder) not in self._located:
            path = Path(os.path.realpath(str(folder).replace("\0", "")))
            self._located[str(folder)] = self._locate(path)
        found = self._located[str(folder)]
        if not remote:
            return found
        names = spellings(remote, self._personal_config)
        if found.doubt == "gone" or not (found.is_repository or found.doubt):
            return found._replace(project=names[0], spellings=names, doubt="")
        return _with_related(found, names)

    @cached_property
    def _personal_config(self) -> Config:
        return repository.personal_config()

    def _locate(self, folder: Path) -> Checkout:
        root = work_tree(folder)
        if repository.is_closed(folder):
            closed = (str(p) for p in (folder, *folder.parents) if repository.is_closed(p))
            return self._in_doubt(Path(next(filter(self.seen.get, closed), folder)))
        if root == folder:
            return self._inspect(root)
        if not os.path.isdir(folder):
            for path in (folder, *folder.parents):
                if os.path.isdir(path):
                    break
                if found := self.seen.get(str(path)) or self._former_worktree(path):
                    return found
            if not root or holds_home(str(root)):
                return _folder(folder, "gone")
        if not root:
            return self._with_history(_folder(folder))
        if not os.path.isdir(folder) or str(folder) in self.seen:
            urls = filter(None, repository.submodule_remotes(root, folder))
            names = [name for url in urls for name in spellings(url, self._personal_config)]
            was = self.seen[str(folder)].own_names if str(folder) in self.seen else []
            return _with_related(self.locate(root), [*names, *was])
        return self.locate(root)

    def _former_worktree(self, path: Path) -> Checkout | None:
        """By the lists that the known repositories and those beside it keep."""
        if path.parent not in self._worktrees:
            roots = list(map(Path, self.seen)) if os.path.isdir(path.parent) else []
            with suppress(OSError):
                roots += path.parent.iterdir()
            listed = {tree: root for root in roots for tree in repository.worktrees(root)}
            self._worktrees[path.parent] = listed
        root = self._worktrees[path.parent].get(path)
        return self.locate(root)._replace(root=str(path)) if root else None

    def _in_doubt(self, root: Path) -> Checkout:
        before = self.seen.get(str(root))
        if before and before.doubt != "unreadable":
            return before._replace(doubt="unchecked")
        return _folder(root, "unreadable")

    def _inspect(self, root: Path) -> Checkout:
        if root in self._inspecting:  # two clones may be each other's remote
            return _folder(root)
        self._inspecting.add(root)
        try:
            if repository.is_orphan(root):
                return self._orphan(root)
            if repository.is_placeholder(root):
                return self._with_surroundings(self._with_history(_folder(root)), root)
            return self._read(root)
        except Unreadable:
            return self._with_surroundings(self._in_doubt(root), root)
        finally:
            self._inspecting.remove(root)

    def _orphan(self, root: Path) -> Checkout:
        if before := self.seen.get(str(root)):
            return before._replace(signature=repository.signature(root))
        owner = repository.owner(repository.own_folder(root))
        return self.locate(owner)._replace(root=str(root)) if owner else _folder(root, "gone")

    def _read(self, root: Path) -> Checkout:
        signature, read = repository.signature(root), repository.inspect(root)
        found = self._with_history(
            Checkout(
                str(root),
                str(read.main),
                read.spellings[0],
                spellings=read.spellings,
                related=read.remotes,
                born=repository.born(root),
                signature=signature,
            )
        )
        if read.tree != root and os.path.exists(read.tree / ".git"):
            main = self.locate(read.tree)
            if not_apart(main.project) == found.project:
                found = found._replace(project=main.project)
            found = _with_related(found, main.names)
        # A clone of a checkout on this disk is that repository too.
        for name in filter(is_path, [*read.spellings, *read.remotes]):
            source = Path(os.path.expanduser(name))
            if source not in (root, read.main) and os.path.exists(source / ".git"):
                found = _with_related(found, self.locate(source).names)
        return self._with_surroundings(self._with_surroundings(found, read.tree), root)

    def _with_surroundings(self, found: Checkout, root: Path) -> Checkout:
        """What is inside an ignored repository is ignored, as it would be by that one's path."""
        if root == root.parent or not (above := work_tree(root.parent)):
            return found
        kept_above = repository.owner(repository.git_folder(root)) is not None
        is_submodule = kept_above or bool(repository.submodule_remotes(above, root))
        if holds_home(str(above)) and not is_submodule:
            return found  # a home folder under version control holds everything
        outer = self.locate(above)
        if is_submodule and outer.doubt != "unreadable":
            parents = dict.fromkeys([*found.parents, outer.project, *outer.parents])
            found = found._replace(parents=list(parents))
        if outer.doubt and not found.doubt:
            found = found._replace(doubt="unchecked")
        return _with_related(found, outer.names)

    def _with_history(self, found: Checkout) -> Checkout:
        before = self.seen.get(found.root)
        if not before or before.doubt == "unreadable":
            return found
        if not found.is_repository:
            # What is left of a removed worktree, say, whose last sessions are still to come.
            return _with_related(found, before.names)
        if not_apart(before.project) == found.project:
            same_clone = before.born in (0, found.born)
            project = before.project if same_clone else found.project
            return found._replace(project=project, head=before.head, earlier=before.earlier)
        if before.head and not repository.holds(Path(found.root), before.head):
            return found
        earlier = {*before.earlier, before.project, *before.spellings} - {found.project}
        return found._replace(earlier=sorted(earlier))

    def remember(self, checkout: Checkout) -> None:
        if checkout.doubt == "gone":
            return
        before = self.known.get(checkout.root)
        if checkout.spellings and not checkout.head and not checkout.doubt:
            same = before and before.project == checkout.project
            head = (before.head if before and same else "") or repository.head(Path(checkout.root))
            checkout = checkout._replace(head=head)
        if before != checkout:
            self.known[checkout.root] = checkout
            for folder, located in self._located.items():
                if located.root == checkout.root and located.project != checkout.project:
                    self._located[folder] = checkout
            with lock(self._home, "checkouts"):
                file = self._home.state(_STATE)
                files.write_json(file, files.read_json(file) | {checkout.root: checkout._asdict()})

    def present(self) -> list[Checkout]:
        return [checkout for checkout in self.known.values() if os.path.isdir(checkout.root)]

    def recall(self, folder: Path) -> Checkout:
        """As `locate`, but without asking git of a checkout that is known and not `outdated`.

        So it has the names that session-start texts go by. Use it to read, and never to store.
        """
        around = [self.known[str(p)] for p in (folder, *folder.parents) if str(p) in self.known]
        is_known = around and around[0].signature and Path(around[0].root) == work_tree(folder)
        if (
            is_known
            and not repository.is_closed(folder)
            and not any(map(_may_have_changed, around))
        ):
            return around[0]
        return self.locate(folder)

    def outdated(self) -> list[str]:
        """The roots whose names may have changed. Told from the files, so it starts no git."""
        present = self.present()
        changed = [checkout.root for checkout in present if _may_have_changed(checkout)]
        # A checkout carries the names of the repositories that it is in.
        return [c.root for c in present if any(map(Path(c.root).is_relative_to, changed))]
