"""Changes that somebody made to propagated files flow back into the journal."""

from contextlib import suppress

from journal import frontmatter
from journal.errors import JournalError
from journal.inert import inert
from journal.propagate.memory_folder import INDEX
from journal.propagate.written import Written
from journal.proposals.remember import amend
from journal.store import decisions, views
from journal.store.journal import Journal
from journal.text import one_line

FEW = 3


def take_back(journal: Journal, written: Written) -> bool:
    """Whether anything had been touched. An edit that cannot be stored stays in its file."""
    touched = list(written.touched())
    deleted = sum(text is None for _, _, text in touched)
    # Losing the index, or most files at once, is an accident rather than a decision.
    vanished = not (written.folder / INDEX).exists() or deleted > max(FEW, len(written) / 2)
    for name, id, text in touched:
        item = views.item(journal.db, id)
        if not item:
            continue
        if text is None:
            if (
                not vanished
                and item.kind == "fact"
                and item.status == "active"
                and not item.binding
            ):
                journal.add([decisions.about_item(journal, "forget", "forgotten", item, "agent")])
            continue
        fields, body = frontmatter.load(text)
        description = str(fields.get("description", "")) if item.kind == "skill" else ""
        with suppress(JournalError):
            if one_line(body) != one_line(inert(item.text)):
                amend(journal, item, body, description)
            written.note_saved(name, restore=item.kind != "skill")
    return bool(touched)
