"""Memories that arrive ready-made: from `remember`, MCP or a memory folder."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

from msgspec.structs import replace

from journal.base import clock
from journal.base.errors import JournalError
from journal.base.strings import one_line
from journal.memory.places import holds_in
from journal.proposals.directive import directs_assistant
from journal.proposals.wording import clean, title_of
from journal.store import decisions
from journal.store.cache import item_table, views
from journal.store.cache.items import Item, identified, item_id
from journal.store.journal import Journal
from journal.store.records import Action, Anchor, Evidence, Finding, Kind, Status
from journal.text.comparing import repeats
from journal.text.corrections import corrects, opening
from journal.text.names import short_id
from journal.text.words import statement

Author = Literal["person", "agent"]


def remember(
    journal: Journal,
    text: str,
    project: str | None,
    by: Author,
    *,
    anchors: Sequence[Anchor] = (),
    folder: str = "",
) -> Item:
    """A fact applies at once and a rule waits. An agent never overrules an earlier decision.

    It corrects only what holds in `folder`, where it was said.
    """
    text, scope = clean(text), views.scope(journal.db)
    if scope.ignores(project):
        raise JournalError(f"{project} is ignored; see `journal project list`")
    project = project and scope.canonical(project)
    kind: Kind = "rule" if directs_assistant(text) else "fact"
    content = Finding(
        id=item_id(kind, project, text),
        kind=kind,
        origin="person" if by == "person" else "model",
        project=project,
        title=title_of(text),
        text=text,
        anchors=list(anchors),
        evidence=[said_now(journal, text, by)],
    )
    id = identified(content, partial(views.item, journal.db)).id
    if by == "person" and id in views.purged(journal.db).ids:
        id = short_id(id, clock.stamp())
    known = views.item(journal.db, id)
    if by == "agent":
        gone = views.items(journal.db, "skipped", "forgotten", "replaced", project=project)
        known = known or next((item for item in gone if repeats(text, item.text)), None)
    binding = bool(known and known.binding and known.status == "active")
    if known and (by == "agent" or (binding and known.text == text and not anchors)):
        return known
    corrected = _corrected_by(journal, content) if by == "person" else []
    outdated = [old.id for old in corrected if holds_in(old, folder)]
    content.id = known.id if known else id
    content.replaces = sorted({*(known.replaces if known else []), *outdated} - {id})
    status: Status = "active" if kind == "fact" or binding else "pending"
    return _store(journal, "remember", status, content, by)


def _corrected_by(journal: Journal, new: Finding) -> list[Item]:
    """Most are ruled out by one word, without being parsed."""
    word, others = opening(new.text), item_table.active_texts(journal.db, new.kind, new.project)
    near = ((id, text) for id, text in others if word in text.replace("’", "'").casefold())
    ids = [id for id, text in near if corrects(new.text, statement(text))]
    return views.in_force_among(journal.db, ids)


def amend(journal: Journal, item: Item, text: str, description: str = "") -> Item:
    """A change to a propagated file. Nobody can tell who made it, so it counts as an agent's."""
    text = clean(text)
    content = replace(
        item.finding(),
        text=text,
        title=item.title if item.kind == "skill" else title_of(text),
        description=clean(description) if description else item.description,
        evidence=[said_now(journal, text, "agent")],
    )
    if item.kind == "fact" and directs_assistant(text):
        content = replace(content, kind="rule")
    if content.kind == "fact" and item.status == "active" and not item.binding:
        return _store(journal, "edit", "active", content, "agent")
    id = short_id(item.id, text)
    proposal = replace(content, id=id, replaces=[item.id], held="its file was changed")
    return views.item(journal.db, id) or _store(journal, "remember", "pending", proposal, "agent")


def said_now(journal: Journal, text: str, by: Author, limit: int = 300) -> Evidence:
    return Evidence(
        quote=one_line(text, limit),
        time=clock.stamp(),
        day=clock.today(),
        role="user" if by == "person" else "assistant",
        device=journal.device,
    )


def decide(
    journal: Journal, action: Action, status: Status, content: Finding, by: Author
) -> Item | None:
    """Returns the item as it then stands; None if it was purged."""
    journal.add([decisions.about_item(journal, action, status, content, by)])
    return views.item(journal.db, content.id)


def _store(journal: Journal, action: Action, status: Status, content: Finding, by: Author) -> Item:
    journal.vault.require_key()
    stored = decide(journal, action, status, content, by)
    if not stored:
        raise JournalError("that was purged from the journal, so it is not stored again")
    return stored
