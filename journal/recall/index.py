"""Builds the table from which `hooks/recall` picks the memories for a moment, or revises it.

Every list goes best first. The keys are:

    root                    the checkout
    order                   the ids of all memories
    everyday                the terms that make no match by themselves
    id ID                   the name by which the entries below know a memory, which is its id
    memory ID               what is shown of it, as JSON
    word TERM               ID WEIGHT of each memory that the term points to
    command STEM, error STEM    ID STEMS of each phrase filed under that stem
    file NAME               ID STRENGTH PATH of each path that ends in that name
    lessons                 the error and the command of each lesson, as JSON
    folders                 those that have memories of their own
    only FOLDER             the ids of those memories
    entering FOLDER         those of them that come unasked: rules, pins and the best facts

Only the next revision reads these:

    basis, marks            what the whole table, and each memory in `order`, was built from
    holders TERM            ID COUNT TERMS of each memory that has the term
"""

import json
import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence, Set
from datetime import datetime
from zlib import crc32

from msgspec import Struct

from journal.base.strings import one_line
from journal.hooks.recall.terms import stems
from journal.memory import disputes, pins
from journal.memory.visible import Visible
from journal.projects import Checkout
from journal.recall import INDEX_VERSION, weights
from journal.recall.patching import Patchable
from journal.store.cache import cues
from journal.store.cache.items import Item
from journal.store.records import Cues, Lesson
from journal.text.inert import inert

SHOWN_CHARACTERS, MATCHED_CHARACTERS = 700, 2_000
FOLDER_FACTS = 10
MOST_REVISED = 0.1  # of the memories: finding the entries of more takes as long as a new table
_LISTS, _OF_FOLDER = ("holders ", "file ", "command ", "error "), ("only", "entering")
# How surely a memory is about a file: it is anchored there, or names its path or just its name.
ANCHORED, PATH_NAMED, NAMED = 10, 9, 7
_CODE = re.compile(r"`([^`\n]+)`")
_PATH = re.compile(r"(?<![\w/:.-])(?:(?:[\w.-]+/)+[\w.-]*\w|[\w-]*\.[A-Za-z][\w.-]*\w)")


class Memory(Struct):
    """All that the index is built from."""

    id: str
    text: str
    said: str
    is_rule: bool = False
    pinned: bool = False
    folder: str = ""
    stale: bool = False
    disputed: bool = False
    expires: str = ""
    anchored: list[str] = []
    cues: Cues | None = None
    lesson: Lesson | None = None


def memories(
    visible: Visible, checkout: Checkout, among: Container[str] | None = None
) -> list[Memory]:
    """Those that the session-start text could hold; none in a checkout that is left out."""
    served, stale = _served(visible, checkout), visible.stale(checkout)
    disputed, pinned = visible.disputed(served), pins.pinned(visible.journal)
    chosen = [item for item in served if among is None or item.id in among]
    written, scope = cues.by_item(visible.journal.db, chosen), visible.scope
    here = scope.project_at(checkout)
    return [
        Memory(
            id=item.id,
            text=item.text,
            said=max([evidence.time for evidence in item.evidence] or [item.added]),
            is_rule=item.kind == "rule",
            pinned=item.id in pinned,
            folder=one_line(item.folder),
            stale=item.id in stale,
            disputed=item.id in disputed,
            expires=item.expires,
            anchored=[a.path for a in item.anchors if scope.canonical(a.project) == here],
            cues=written.get(item.id),
            lesson=item.lesson,
        )
        for item in chosen
    ]


def _served(visible: Visible, checkout: Checkout) -> list[Item]:
    return [] if visible.scope.leaves_out(checkout) else visible.served(checkout)


def marks(visible: Visible, checkout: Checkout, cued: Mapping[str, str]) -> dict[str, str]:
    """By id, best first, what changes with each of `memories`. `cued` is `cues.stamps`."""
    served, scope = _served(visible, checkout), visible.scope
    found = {i.id: visible.marks[i.id] + f"{crc32(cued.get(i.id, '').encode()):x}" for i in served}
    here = scope.project_at(checkout)
    labels = {
        "stale": visible.stale(checkout),
        "disputed": visible.disputed(served),
        "pinned": set(pins.pinned(visible.journal)),
    }
    for label, ids in labels.items():
        found |= {id: f"{found[id]},{label}" for id in ids if id in found}
    for item in served:
        for anchor in item.anchors:
            found[item.id] += "+" if scope.canonical(anchor.project) == here else "-"
    return found


def entries(memories: Sequence[Memory]) -> dict[str, str]:
    """A whole table."""
    found = _changes(Patchable(b""), [memory.id for memory in memories], memories, set())
    found |= _groups(memories) | {"everyday": " ".join(sorted(weights.everyday()))}
    return {key: text for key, text in found.items() if text}


def basis(marks: Mapping[str, str]) -> dict[str, str]:
    size = weights.size_class(len(marks))
    return {"basis": f"{INDEX_VERSION} {size}", "marks": " ".join(marks.values())}


def revision(
    old: Patchable, visible: Visible, checkout: Checkout, marks: Mapping[str, str]
) -> dict[str, str] | None:
    """The entries that must change, for it to be as if built anew. None if it had better be."""
    before = dict(zip(old.get("order").split(), old.get("marks").split(), strict=False))
    same = [id for id, mark in marks.items() if before.get(id) == mark]
    gone, new = before.keys() - same, marks.keys() - same
    if (
        old.get("basis") != basis(marks)["basis"]
        or len(gone) > MOST_REVISED * len(marks)
        or same != [id for id in before if id not in gone]
        or any(old.place(f"memory {id}") < 0 for id in same)  # struck, or lost in a crash
    ):
        return None
    if not (gone or new):
        return {}
    grouped = {item.id for item in _served(visible, checkout) if item.folder or item.lesson}
    read = memories(visible, checkout, new | grouped)
    emptied = [f"{key} {each}" for each in old.get("folders").split("\t") for key in _OF_FOLDER]
    changes = _changes(old, list(marks), [memory for memory in read if memory.id in new], gone)
    return dict.fromkeys(emptied, "") | changes | _groups(read) | basis(marks)


def _changes(
    old: Patchable, order: Sequence[str], new: Sequence[Memory], gone: Set[str]
) -> dict[str, str]:
    """An empty text stands for a key that goes."""
    changes = {f"{key} {id}": "" for id in gone for key in ("id", "memory")}
    lists: dict[str, list[str]] = defaultdict(list)
    lists |= {key: [] for id in gone for key in old.keys_naming(id) if key.startswith(_LISTS)}
    for memory in new:
        changes |= {f"id {memory.id}": memory.id, f"memory {memory.id}": _shown(memory)}
        for key, entry in _filed(memory):
            lists[key].append(entry)
    places, size = {id: n for n, id in enumerate(order)}, weights.size_class(len(order))
    for key, listed in lists.items():
        if len(new) < len(order) or gone:
            kept = [e for e in old.get(key).split("\t") if e and e.partition(" ")[0] not in gone]
            listed = sorted(kept + listed, key=lambda entry: places[entry.partition(" ")[0]])
        changes[key] = "\t".join(listed)
        if (term := key.removeprefix("holders ")) != key:
            changes[f"word {term}"] = weights.posting(term, listed, size)
    return changes | {"order": f" {' '.join(order)} "}


def _filed(memory: Memory) -> Iterator[tuple[str, str]]:
    """Its entries in `_LISTS`, each with the key."""
    for strength, path in _paths(memory):
        yield f"file {path.rpartition('/')[2]}", f"{memory.id} {strength} {path}"
    for kind, phrase in _phrases(memory):
        if needed := stems(phrase):
            yield f"{kind} {max(needed, key=len)}", " ".join([memory.id, *needed])
    counts = weights.counts(_lines(memory))
    for term, count in counts.items():
        yield f"holders {term}", f"{memory.id} {count} {len(counts)}"


def _groups(memories: Sequence[Memory]) -> dict[str, str]:
    """Needs all the lessons, and all that hold in one folder."""
    lessons, by_folder = [], defaultdict(list)
    for memory in memories:
        if memory.folder:
            by_folder[memory.folder].append(memory)
        if lesson := memory.lesson:
            for command in lesson.commands or [""]:
                about = {"number": memory.id, "error": lesson.error, "command": command}
                lessons.append(json.dumps(about))
    lists = {"lessons": lessons, "folders": list(by_folder)}
    for folder, own in by_folder.items():
        essential = [memory.id for memory in own if memory.is_rule or memory.pinned]
        facts = [memory.id for memory in own if memory.id not in essential][:FOLDER_FACTS]
        lists[f"only {folder}"] = [memory.id for memory in own]
        lists[f"entering {folder}"] = essential + facts
    return {key: "\t".join(listed) for key, listed in lists.items()}


def _shown(memory: Memory) -> str:
    text = inert(one_line(memory.text, SHOWN_CHARACTERS))
    if memory.expires and memory.expires not in text:
        text += f" (until {memory.expires})"
    labels = ["a rule that the person accepted"] if memory.is_rule else []
    labels += [f"only in {inert(memory.folder)}/"] if memory.folder else []
    labels += ["stale: its code has changed since"] if memory.stale else []
    labels += [disputes.MARK] if memory.disputed else []
    said = int(datetime.fromisoformat(memory.said).timestamp())
    about = {"id": memory.id, "label": ", ".join(labels), "said": said, "expires": memory.expires}
    return json.dumps(about | {"text": text})


def _paths(memory: Memory) -> Iterator[tuple[int, str]]:
    for path in memory.anchored:
        yield ANCHORED, f"/{one_line(path)}"
    for path in [*_PATH.findall(memory.text), *(memory.cues.files if memory.cues else [])]:
        if path := one_line(path).removeprefix("./").strip("/"):
            yield PATH_NAMED if "/" in path else NAMED, path


def _phrases(memory: Memory) -> Iterator[tuple[str, str]]:
    if memory.cues:
        yield from (("command", phrase) for phrase in memory.cues.commands)
        yield from (("error", phrase) for phrase in memory.cues.errors)
    else:
        yield from (("command", code) for code in _CODE.findall(memory.text) if " " in code)


def _lines(memory: Memory) -> list[str]:
    lines = [memory.text[:MATCHED_CHARACTERS]]
    if written := memory.cues:
        lines += [*written.requests, *written.words, *written.errors]
    return lines
