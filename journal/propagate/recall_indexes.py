"""The recall index of each checkout, prepared for the hook to read."""

from contextlib import suppress
from pathlib import Path

from journal.base import files
from journal.hooks import prepared
from journal.hooks.recall import table
from journal.memory.visible import Visible
from journal.projects import Checkout
from journal.recall import index
from journal.recall.patching import Patchable
from journal.store.cache import cues


def write(visible: Visible, checkouts: list[Checkout]) -> None:
    """One file a checkout; none where it is left out, or where there is nothing to tell."""
    home, cued = visible.journal.home, cues.stamps(visible.journal.db)
    folder, present = home.make(home.recall), home.ours(home.recall)
    wanted, built = [], dict[tuple[str, ...], dict[str, str]]()
    for checkout in checkouts if visible.journal.settings.recall else []:
        if not (marks := index.marks(visible, checkout, cued)):
            continue
        path = folder / Path(prepared.file_name(checkout.root)).with_suffix(".index")
        wanted.append(path)
        old, changes = Patchable(path.read_bytes() if path in present else b""), None
        if old.get("root") == checkout.root:
            with suppress(KeyError, ValueError):  # it is damaged
                changes = index.revision(old, visible, checkout, marks)
        if changes is None:
            if (key := tuple(marks.values())) not in built:  # worktrees mostly have the same
                built[key] = index.entries(index.memories(visible, checkout)) | index.basis(marks)
            files.write(path, table.pack(built[key] | {"root": checkout.root}), durable=False)
        elif changes:
            files.write(path, old.patched(changes), durable=False)
    for path in set(present).difference(wanted):
        path.unlink(missing_ok=True)
