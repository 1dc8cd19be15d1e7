"""The session-start text of a checkout."""

from contextlib import suppress
from dataclasses import replace

import msgspec

from journal.anchors import verify
from journal.base import files, problems
from journal.hooks import prepared
from journal.memory import pins
from journal.memory.visible import Visible
from journal.projects import Checkout
from journal.propagate import context, memory_folder, own_memories
from journal.proposals.directive import directs_assistant
from journal.recall.recent import recent, start_lines
from journal.store.cache import database
from journal.store.journal import Journal
from journal.text.names import short_id


class _Outline(msgspec.Struct):
    """What a text rests on, apart from the recent sessions. It holds no memory's words."""

    # The shortlist and the number of all: for the text, and then for one with what is `held`.
    lists: list[tuple[list[str], int]]
    held: list[str]  # by the agent's own files
    disputed: set[str]
    lasting: set[str]
    stamp: str = ""


def context_for(journal: Journal, checkout: Checkout, folder: str = "") -> context.Context:
    with problems.watched(journal.home, "verification"):
        verify.refresh(journal)
    visible = Visible(journal)
    every = _served(visible, checkout, folder)
    return _render(visible, checkout, _not_held(visible, checkout, every))


def known_at_start(visible: Visible, checkout: Checkout, folder: str) -> set[str]:
    """The ids in that text, and those that it leaves to the agent's own files."""
    return set(_texts(visible, checkout, _outline(visible, checkout, folder))["ids"])


def index_for(journal: Journal, checkout: Checkout) -> str:
    """The block in MEMORY.md that goes with that text."""
    visible = Visible(journal)
    memories = _not_held(visible, checkout, _served(visible, checkout))
    lines = context.index(memories, journal.settings.context_tokens)
    return memory_folder.block(lines) if lines else ""


def crowded_out(journal: Journal, checkout: Checkout, folder: str) -> list[str]:
    """The rules and pins that a session there is not told."""
    visible = Visible(journal)
    visible.keep_to_rules_and(pins.pinned(journal))
    memories = _served(visible, checkout, folder)
    shown = set(context.render(memories, journal.settings.context_tokens).shown)
    return [item.id for item in memories.ranked if item.id not in shown]


def prepare(visible: Visible, checkout: Checkout | None, folder: str, stamp: str) -> files.Json:
    """Under the same `stamp` only the recent sessions differ, so most memories stay unread."""
    db, root = visible.journal.db, checkout.root if checkout else ""
    key = f"outline {prepared.file_name(root, folder)}"
    stamp = short_id(stamp, repr(checkout), folder)
    with suppress(msgspec.DecodeError):
        outline = msgspec.json.decode(database.get(db, key) or "", type=_Outline)
        if outline.stamp == stamp:
            return _texts(visible, checkout, outline)
    outline = _outline(visible, checkout, folder)
    outline.stamp = stamp
    database.put(db, key, msgspec.json.encode(outline).decode())
    return _texts(visible, checkout, outline)


def _outline(visible: Visible, checkout: Checkout | None, folder: str) -> _Outline:
    every = replace(_served(visible, checkout, folder), lasting=context.lasting(visible))
    memories = _not_held(visible, checkout, every)
    held = {item.id for item in every.ranked} - {item.id for item in memories.ranked}
    pages = [memories, every] if held else [memories]
    lists = [(context.shortlist(page), len(page.ranked)) for page in pages]
    ids = {id for listed, _ in lists for id in listed}
    return _Outline(
        lists=lists,
        held=sorted(held),
        disputed={id for id in ids if id in every.disputed},
        lasting={id for id in ids if id in every.lasting},
    )


def _texts(visible: Visible, checkout: Checkout | None, outline: _Outline) -> files.Json:
    pinned, stale, pages = pins.pinned(visible.journal), visible.stale(checkout), []
    for ids, total in outline.lists:
        found = {item.id: item for item in visible.in_force_among(ids)}
        ranked = [found[id] for id in ids if id in found]
        pages.append(
            context.Memories(
                ranked, pinned, stale, outline.disputed, outline.lasting, total - len(ids)
            )
        )
    told = _render(visible, checkout, pages[0])
    rules = context.for_subagent(pages[-1], visible.journal.settings.context_tokens)
    texts = {"text": told.text, "ids": told.shown, "rules": rules.text, "rule_ids": rules.shown}
    if outline.held:
        whole = _render(visible, checkout, pages[-1])
        texts |= {"ids": [*told.shown, *outline.held], "whole": whole.text}
        texts["whole_ids"] = whole.shown
    return texts


def _served(visible: Visible, checkout: Checkout | None, folder: str = "") -> context.Memories:
    served, pinned = visible.served_in(checkout, folder), pins.pinned(visible.journal)
    return context.Memories(served, pinned, visible.stale(checkout), visible.disputed(served))


def _not_held(
    visible: Visible, checkout: Checkout | None, every: context.Memories
) -> context.Memories:
    """Without what the agent's own files hold, unless it is pinned."""
    news = {item.id for item in own_memories.not_held(visible, checkout, every.ranked)}
    return replace(every, ranked=[i for i in every.ranked if i.id in news or i.id in every.pinned])


def _render(
    visible: Visible, checkout: Checkout | None, memories: context.Memories
) -> context.Context:
    lines = start_lines(recent(visible, checkout), visible, directs_assistant)
    return context.render(memories, visible.journal.settings.context_tokens, lines)
