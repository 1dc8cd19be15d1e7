"""One memory, session, digest or record, as far as its reader may see it."""

from msgspec.structs import replace

from journal.base.errors import JournalError
from journal.base.files import Json
from journal.memory.visible import Visible
from journal.store.cache import views
from journal.store.cache.items import Item
from journal.store.cache.views import DayDigest, Session
from journal.store.records import Activity
from journal.text.times import ALL_DAYS, Days

QUOTES_SHOWN = 5


def item(visible: Visible, found: Item) -> Item:
    """A proposal passes as it is, for an assistant to show to the person who reviews it."""
    _require_project(visible, found.id, found.project)
    if visible.reader == "person" or found.status == "pending":
        return found
    if found.id not in {each.id for each in visible.items()}:
        successor = f"; {found.replaced_by} replaced it" if found.replaced_by else ""
        raise JournalError(f"{found.id} is not in force{successor}")
    edited = found.origin == "person"  # then the quotes hold the wording that was corrected
    evidence = [
        replace(e, quote="" if edited else visible.scrub(e.quote, [e.session]))
        for e in found.evidence
    ]
    return replace(found, evidence=evidence, conflicts=[])


def session(visible: Visible, name: str) -> tuple[Session, str]:
    """With its summary. `name` is the agent's own id."""
    db = visible.journal.db
    for found in views.sessions(db, named=[name]):
        _require_project(visible, found.id, found.project)
        texts = (found.title, found.first_prompt, views.summary(db, name))
        title, first_prompt, summary = (visible.scrub(text, [name]) for text in texts)
        return replace(found, title=title, first_prompt=first_prompt), summary
    raise JournalError(f"that session was forgotten; `journal undo {name}` brings it back")


def digests(visible: Visible, days: Days = ALL_DAYS) -> list[DayDigest]:
    found = (d for d in views.digests(visible.journal.db, days) if not visible.hides(*d.projects))
    return [replace(each, text=visible.scrub(each.text, each.sessions)) for each in found]


def digest(visible: Visible, id: str) -> DayDigest:
    found = next(each for each in views.digests(visible.journal.db) if each.id == id)
    _require_project(visible, id, *found.projects)
    return replace(found, text=visible.scrub(found.text, found.sessions))


def activity_row(visible: Visible, id: str) -> Activity:
    """The only record that an assistant reads whole: others hold wordings that are withheld."""
    for _, row in views.records(visible.journal.db, Activity, id=id):
        _require_project(visible, id[:10], row.project)
        return row
    raise JournalError(f"{id[:10]} is not a memory, session, digest or activity row in force")


def describe(visible: Visible, prefix: str) -> Json:
    """Whatever an id names, for a tool's answer."""
    kind, id = views.resolve(visible.journal.db, prefix)
    if kind == "item" and (memory := views.item(visible.journal.db, id)):
        return _described(visible, item(visible, memory))
    if kind == "session":
        found, summary = session(visible, id)
        return {"kind": kind, **found.as_json(), "summary": summary}
    if kind == "digest":
        return {"kind": kind, **digest(visible, id).as_json()}
    row = activity_row(visible, id)
    names = ("time", "project", "source", "type", "title", "body", "url", "fields")
    return {"id": id[:10], "kind": "activity"} | {name: getattr(row, name) for name in names}


def _described(visible: Visible, memory: Item) -> Json:
    if memory.status == "pending":
        raise JournalError(f"{memory.id} is a proposal, and only the person reviews those")
    evidence = [
        {"session": e.session, "device": e.device, "day": e.day, "quote": e.quote}
        for e in memory.evidence[-QUOTES_SHOWN:]
    ]
    fields = ("id", "kind", "project", "title", "text", "origin", "expires")
    shown = {name: getattr(memory, name) for name in fields}
    if memory.folder:
        shown["folder"] = memory.folder
    return shown | {"state": visible.state(memory.id), "evidence": evidence}


def _require_project(visible: Visible, id: str, *projects: str | None) -> None:
    if visible.hides(*projects):
        raise JournalError(f"{id} is of a project that is left out; see `journal project list`")
