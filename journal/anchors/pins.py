"""Pins tie a memory to the code as it was when the memory was said or kept. They are shared."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from journal.anchors import claims, symbols
from journal.anchors.spans import Source, any_version
from journal.anchors.tree import Tree, is_inside, modified, seconds
from journal.errors import JournalError
from journal.projects import Checkout, Checkouts, portable, work_tree
from journal.store import views
from journal.store.items import Item, statement
from journal.store.journal import Journal
from journal.store.records import Anchor, Evidence, Record, encode
from journal.store.views import Session
from journal.text import one_line, short_id

SLACK_SECONDS = 60  # between a session's last turn and its last write
COMMITTED_WITHIN = 86_400  # a later commit is no longer taken for the session's edits
MOST_SEARCHED = 50  # of a session's files, for a symbol


class Pin(Record, kw_only=True):
    """A state of the code under which a memory holds. Its subject is the memory's id."""

    basis: str
    by: Literal["code", "person", "model"] = "code"
    anchors: list[Anchor] = []
    holds: bool = True  # false: a model was asked and did not confirm it


def basis(item: Item) -> str:
    """What a pin vouches for. Other words, or saying them again later, need a new one."""
    said = "" if _is_pinned(item) else _said(item).time
    return short_id(item.text, said, *(encode(a).decode() for a in item.anchors), length=16)


def by_basis(journal: Journal) -> dict[tuple[str, str], list[Pin]]:
    found = defaultdict(list)
    for _, pin in views.records(journal.db, Pin):
        found[pin.subject, pin.basis].append(pin)
    return found


def new(item: Item, anchors: list[Anchor], time: str, device: str) -> Pin:
    return Pin(
        time=time,
        device=device,
        project=item.project,
        subject=item.id,
        sources=[turn] if (turn := _said(item).turn) else [],
        basis=basis(item),
        anchors=anchors,
    )


def _is_pinned(item: Item) -> bool:
    return bool(item.anchors) and all(anchor.hash for anchor in item.anchors)


def _said(item: Item) -> Evidence:
    unknown = Evidence(quote="", time=item.added, day=item.added[:10])
    return max(item.evidence, key=lambda evidence: evidence.time, default=unknown)


def is_due(item: Item, pins: list[Pin], device: str) -> bool:
    """Any checkout can pin a memory, but only the one where it was said saw uncommitted edits."""
    if _is_pinned(item) or (pins and device != _said(item).device):
        return False
    if any(pin.device == device or pin.by == "person" for pin in pins):
        return False
    return bool(item.anchors or (item.kind == "fact" and item.project and claims.tools(item.text)))


def _mentions(text: str, project: str, manifests: list[Source], commit: str) -> list[Anchor]:
    """The manifest line of each tool that the memory speaks of."""
    found = []
    for tool in claims.tools(text):
        version = re.search(rf"{re.escape(tool)}`?\W+(?:\w+ ){{0,3}}v?\d", statement(text))
        hash = "" if version else any_version(tool)
        lead = Anchor(project=project, path="", mention=tool, commit=commit, hash=hash)
        found += [place for source in manifests if (place := source.at(lead))][:1]
    return found


def mentions_now(text: str, project: str, tree: Tree) -> list[Anchor]:
    if not claims.tools(text):
        return []
    return _mentions(text, project, list(filter(None, map(tree.read, tree.manifests()))), tree.head)


class Moment:
    """A project's code at the time when a memory was said."""

    def __init__(self, journal: Journal, item: Item, trees: list[Tree], device: str) -> None:
        said = _said(item)
        sessions = views.sessions(journal.db, named=[said.session]) if said.session else []
        self._item, self.time, self._seconds = item, said.time, seconds(said.time)
        self._session: Session | None = sessions[0] if sessions else None
        self._touched = list(claims.touched_files(sessions[0])) if sessions else []
        theirs = [t for t in trees if not sessions or portable(t.root) == sessions[0].path]
        self.tree = (theirs or trees)[0]
        self._said_here = bool(theirs) and said.device == device

    def tools(self, project: str) -> list[Anchor]:
        if not claims.tools(self._item.text):
            return []
        commit, found = self._commit(), dict[str, Anchor]()
        if self.tree.is_git and not commit and self.tree.head:
            return []
        paths = self.tree.manifests(commit)
        # What the session added counts, and so does what it went on to remove.
        later = (self._file(path) for path in self.tree.manifests() if path in self._touched)
        for sources in ((self._as_said(p) or self.tree.read(p, commit) for p in paths), later):
            for anchor in _mentions(self._item.text, project, list(filter(None, sources)), commit):
                found.setdefault(anchor.mention, anchor)
        return list(found.values())

    def pinned(self, lead: Anchor) -> list[Anchor]:
        """Nothing, if the code that a lead points to was not there."""
        if lead.hash:
            return [lead]
        if lead.commit:  # from another tool, whose symbols were never checked
            source = self.tree.read(lead.path, lead.commit)
            plain = [replace(lead, symbol=""), replace(lead, symbol="", lines=None)]
            places = (
                [*_symbols(source, lead, [lead.symbol]), *map(source.at, plain)] if source else []
            )
            return list(filter(None, places))[:1]
        lead = replace(lead, commit=self._commit())
        if not lead.path:
            sources = filter(None, map(self._file, self._touched[:MOST_SEARCHED]))
            places = [a for source in sources for a in _symbols(source, lead, [lead.symbol])]
            return list(filter(None, places)) if len(places) == 1 else []
        if not (source := self._file(lead.path)):
            return []
        names = [lead.symbol] if lead.symbol else claims.identifiers(self._item.text)
        return list(_symbols(source, lead, names)) or list(filter(None, [source.at(lead)]))

    def _as_said(self, path: str, until: float = 0) -> Source | None:
        """The work tree's file, if it has not been written since."""
        written = modified(self.tree.root / path)
        kept = self._said_here and written and written / 1e9 <= (until or self._seconds + 1)
        return self.tree.read(path) if kept else None

    def _file(self, path: str) -> Source | None:
        """As the session left it, if it was one of those that the session changed."""
        tree, session, commit = self.tree, self._session, self._commit()
        if not session or path not in self._touched:
            return self._as_said(path) or (tree.read(path, commit) if commit else None)
        ended = seconds(session.ended_at) + SLACK_SECONDS
        if source := self._as_said(path, ended):
            return source
        if not commit:
            return None
        if own := [each for each in session.commits if tree.has(each)]:
            last, before = tree.read(path, own[-1]), self._commit(seconds(session.started_at))
            if last and last.text != getattr(tree.read(path, before or commit), "text", None):
                return last
        versions = tree.log(self._branch(), "--", path)[::-1]
        during = [c for time, c in versions if seconds(session.started_at) <= time <= ended]
        soon = [c for time, c in versions if ended < time <= ended + COMMITTED_WITHIN]
        return tree.read(path, (during[-1:] or soon or [commit])[0])

    def _commit(self, time: float = 0) -> str:
        """What was checked out. The reflog knows; elsewhere the branch's history has to do."""
        time = time or self._seconds
        if self._said_here:
            moves = self.tree.ask("log", "-g", "--date=unix", "--format=%gd %H", "HEAD", "--")
            for when, commit in _moves(moves):
                if when <= time:
                    return commit
        history = self.tree.log("--first-parent", self._branch(), "--")
        first = history[-1][1] if history and not self.tree.is_shallow else ""
        return next((commit for when, commit in history if when <= time), first)

    def _branch(self) -> str:
        name = self._session.branch if self._session else ""
        refs = self.tree.ask("for-each-ref", "--sort=-committerdate", "--format=%(refname)").split()
        pattern = rf"refs/(?:heads|remotes/[^/]+)/{re.escape(name)}"
        return next((ref for ref in refs if re.fullmatch(pattern, ref)), "HEAD")


def _moves(reflog: str) -> Iterator[tuple[int, str]]:
    return ((int(found[1]), found[2]) for found in re.finditer(r"\{(\d+)\} (\w+)", reflog))


def _symbols(source: Source, lead: Anchor, names: list[str]) -> Iterator[Anchor]:
    matches = (symbols.named(source.defined, name) for name in names if name)
    for name in dict.fromkeys(match[0] for match in matches if len(match) == 1):
        if place := source.at(replace(lead, symbol=name)):
            yield place


def parse(journal: Journal, spec: str) -> tuple[Anchor, Checkout]:
    """`PATH`, `PATH#SYMBOL` or `PATH:LINES`, pinned to the file as it is now."""
    name, symbol, lines = spec, "", None
    if not os.path.isfile(spec):
        if found := re.fullmatch(r"(.+?)(?::L?|#L)(\d{1,9})(?:[-,]L?(\d{1,9}))?", spec):
            name, lines = found[1], (int(found[2]), int(found[3] or found[2]))
        elif found := re.fullmatch(r"(.+?)#([^/]+)", spec):
            name, symbol = found[1], found[2]
    shown, cwd = one_line(name), Path.cwd()
    tries = [Path(os.path.expanduser(name)), (work_tree(cwd) or cwd) / name]
    file = next((path.resolve() for path in tries if os.path.isfile(path)), None)
    if not file:
        raise JournalError(f"there is no file {shown}; anchor to PATH, PATH#SYMBOL or PATH:LINES")
    checkouts, scope = Checkouts(journal.home), views.scope(journal.db)
    known = (p for p in file.parents if p == cwd or str(p) in checkouts.known)
    checkout = checkouts.locate(work_tree(file.parent) or next(known, file.parent))
    if scope.leaves_out(*checkout.names):
        raise JournalError(f"{checkout.project} is ignored; see `journal project list`")
    tree, path = Tree(checkout), file.relative_to(checkout.root).as_posix()
    if not is_inside(path) or not (source := tree.read(path)):
        raise JournalError(f"{shown} is not one of the project's own files; anchor to another")
    anchor = Anchor(project=scope.canonical(checkout.project), path=path, commit=tree.head)
    if symbol:
        names = symbols.named(source.defined, symbol)
        if len(names) != 1:
            choice = f"say which: {one_line(', '.join(names), 200)}" if names else "use PATH:LINES"
            count = "several symbols" if names else "no symbol"
            raise JournalError(f"{shown} defines {count} {one_line(symbol)!r}; {choice}")
        anchor = replace(anchor, symbol=names[0])
    if not (place := source.at(replace(anchor, lines=lines))):
        raise JournalError(f"{shown} has lines 1-{len(source.lines)}; name a range within them")
    return place, checkout
