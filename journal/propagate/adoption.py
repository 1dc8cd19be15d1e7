"""Takes the memories that an agent writes by itself into the journal."""

import os
from collections.abc import Container, Mapping
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from journal.base import files
from journal.base.errors import JournalError
from journal.base.strings import one_line
from journal.hooks import off_record
from journal.projects import Checkout
from journal.projects.ignored_sessions import IgnoredSessions
from journal.propagate.memory_folder import is_accident
from journal.propagate.own_memories import File, Folder, signature_of, stamp
from journal.proposals import arrivals
from journal.proposals.remember import amend, decide, said_now
from journal.store import scopes
from journal.store.cache import views
from journal.store.cache.items import Item
from journal.store.journal import Journal
from journal.store.records import Decision, Finding, Status
from journal.text import frontmatter
from journal.text.redact import redact

QUOTE_LIMIT = 1_000


def adopt(
    journal: Journal, folders: Mapping[Path, Checkout | None], restored: Container[Path]
) -> bool:
    """Whether anything had changed. A folder that projects share comes with no checkout."""
    if not journal.home.is_wired():
        return False
    started = journal.home.state("adopting-since")
    if not started.exists():
        started.touch(0o600)
    adoption = _Adoption(journal, started.stat().st_mtime_ns)
    before = stamp(journal.home), journal.commit
    for path, checkout in folders.items():
        if (folder := Folder(journal.home, path)).has_changed():
            adoption.read(folder, checkout, restored=path in restored)
    return (stamp(journal.home), journal.commit) != before


class _Adoption:
    def __init__(self, journal: Journal, since: int) -> None:
        self._journal, self._since = journal, since

    def read(self, folder: Folder, checkout: Checkout | None, *, restored: bool) -> None:
        """Of a restored folder, only files that are altogether new count."""
        self._journal.vault.require_key()
        seen = {}
        for name, (path, status) in sorted(folder.present.items(), key=lambda f: f[1][1].st_mtime):
            file = folder.seen.get(name)
            if not file or file.signature != signature_of(status):
                try:
                    text = files.read_text(path)
                except OSError:
                    pass
                else:
                    file = self._take(path, text, status, checkout, file, restored) or file
            if file:
                seen[name] = file
        deleted = [file for name, file in folder.seen.items() if name not in seen]
        if not restored and not is_accident(folder.path, len(deleted), len(folder.seen)):
            self._forget(deleted, seen)
        folder.save(seen)

    def _take(
        self,
        path: Path,
        text: str,
        status: os.stat_result,
        checkout: Checkout | None,
        before: File | None,
        restored: bool,
    ) -> File | None:
        """None while it cannot be told which project the file belongs to."""
        fields, body = frontmatter.load(text)
        file = File(signature_of(status))
        if arrivals.field(fields, "journal"):
            return file  # a copy of one of ours
        session = one_line(redact(arrivals.field(fields, "originsessionid")), 200)
        if off_record.covers_note(str(self._journal.home.root), str(path), session):
            return replace(before, signature=file.signature) if before else file
        project = self._project(checkout, session)
        about, type = (arrivals.field(fields, name) for name in ("description", "type"))
        try:
            found = arrivals.memory(body or about, about, type.lower(), project, "model")
        except JournalError:
            return replace(before, signature=file.signature) if before else file
        file.wordings = [arrivals.wording(found)]
        if restored and before:
            if arrivals.is_among(found, before.wordings):
                return replace(before, signature=file.signature)
            return replace(file, item=before.item, adopted=before.adopted)
        if status.st_mtime_ns < self._since or (restored and file.wordings[0] in self._outdated):
            return file
        if not project:
            return None
        said = said_now(self._journal, redact(body or about), "agent", QUOTE_LIMIT)
        found.evidence = [replace(said, session=session)]
        item, file.adopted = self._store(found, before)
        if item:
            file.item, file.wordings = item.id, [*file.wordings, arrivals.wording(item)]
        return file

    @cached_property
    def _outdated(self) -> set[str]:
        """Wordings that decisions once gave, and that nothing in force has."""
        made = views.records(self._journal.db, Decision)
        given = {arrivals.wording(decision.item) for _, decision in made if decision.item}
        return given - set(map(arrivals.wording, views.in_force(self._journal.db)))

    def _project(self, checkout: Checkout | None, session: str) -> str | None:
        if IgnoredSessions(self._journal.home).only_visited(session):
            return None
        if checkout:
            scope = scopes.local_scope(self._journal)
            return scope.canonical(checkout.project) if scope.admits(checkout) else None
        # The sessions of ignored projects are never stored, so their memories stay out.
        for known in views.sessions(self._journal.db, named=[session]):
            ignored = views.scope(self._journal.db).leaves_out(known.project, known.path)
            return None if ignored else known.project
        return None

    def _store(self, found: Finding, before: File | None) -> tuple[Item | None, bool]:
        journal = self._journal
        earlier = views.item(journal.db, before.item) if before else None
        others = arrivals.Arrivals(views.items(journal.db, project=found.project))
        others.identify(found)
        known = others.known(found)
        if before and earlier and earlier.status not in arrivals.GONE:
            reworded = not arrivals.is_among(found, before.wordings)
            # New reasons for the same statement count too, unless somebody else has had a say.
            ours = before.adopted and not earlier.binding and known and known.id == earlier.id
            if (reworded and not known) or (ours and found.text != earlier.text):
                return self._update(earlier, found), before.adopted
            if not reworded:
                return earlier, before.adopted
        known = known or next((i for i in others.items if arrivals.told_twice(found, i)), None)
        if known:
            return known, False
        status: Status = "active" if found.kind == "fact" else "pending"
        return decide(journal, "remember", status, found, "agent"), True

    def _update(self, item: Item, found: Finding) -> Item | None:
        """In place where nobody has vouched for it; otherwise as a proposal to replace it."""
        if item.binding or item.origin == "person":
            return amend(self._journal, item, found.text)
        status: Status = "active" if found.kind == "fact" and not item.held else "pending"
        content = replace(
            found, id=item.id, anchors=item.anchors, replaces=item.replaces, held=item.held
        )
        return decide(self._journal, "edit", status, content, "agent")

    def _forget(self, deleted: list[File], left: dict[str, File]) -> None:
        """Otherwise what the agent dropped as wrong would be written back to it."""
        for file in (file for file in deleted if file.adopted):
            if renamed := [other for other in left.values() if other.item == file.item]:
                renamed[0].adopted = True
            elif item := views.item(self._journal.db, file.item):
                untouched = not item.binding and arrivals.is_among(item, file.wordings)
                if untouched and item.status == "active":
                    decide(self._journal, "forget", "forgotten", item, "agent")
