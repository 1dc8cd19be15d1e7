"""Keeps what is not in force out of recalled text.

A first prompt, a summary or a digest can repeat a rule that still waits for a yes, or a fact that
was since corrected or forgotten. Read by an assistant, that would undo the person's decision.
"""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from journal.store.cache import item_table, verdict_table
from journal.text.comparing import covers
from journal.text.sentences import clauses
from journal.text.terms import meaningful

# How much of the shorter of two wordings the other must hold to count as a repeat.
SAME_SESSION, ELSEWHERE = 0.5, 0.8


class Withheld:
    """Search has no time to import the record types, so this reads items as plain JSON."""

    def __init__(self, db: sqlite3.Connection, *, forgotten_only: bool = False) -> None:
        self._db, self._forgotten_only = db, forgotten_only
        self._bodies: dict[str, list[str]] = defaultdict(list)
        self._known: dict[str, list[set[str]]] = {}
        if forgotten_only:
            self._invalidated = set()
            rows = [row for row in item_table.withheld_json(db, ()) if row[0] == "forgotten"]
        else:
            self._invalidated = verdict_table.invalidated_anywhere(db)
            rows = item_table.withheld_json(db, self._invalidated)
        self._forgotten: list[set[str]] = []  # any session may repeat these, having been told them
        self._quoted: list[set[str]] = []
        for status, body in rows:
            if status == "forgotten":
                item = json.loads(body)
                self._forgotten += _stated(item["text"].partition("\n\n")[0])
                self._quoted += [w for e in item.get("evidence", []) for w in _stated(e["quote"])]
                if forgotten_only and '"session":"' not in body:
                    continue
            for session in set(re.findall('"session":"([^"]*)"', body)) or [""]:
                self._bodies[session].append(body)

    def touches(self, session: str) -> bool:
        return bool(self._wordings(session))

    def scrub(self, text: str, sessions: Iterable[str]) -> str:
        """The text of these sessions without the sentences that repeat something withheld."""
        wordings = [(w, SAME_SESSION) for session in sessions for w in self._wordings(session)]
        wordings += [(wording, ELSEWHERE) for wording in self._wordings("")]
        if not wordings and not self._forgotten:
            return text

        def repeats(ours: set[str]) -> bool:
            return any(covers(ours, theirs) for theirs in self._forgotten) or any(
                len(ours & theirs) >= max(min(2, len(theirs)), share * min(len(ours), len(theirs)))
                and not self._states_another(ours, ours & theirs)
                for theirs, share in wordings
            )

        return _without(text, repeats)

    def _states_another(self, sentence: set[str], shared: set[str]) -> bool:
        """Whether a memory in force accounts for the words that it shares with a forgotten one."""
        return any(shared <= words and covers(sentence, words) for words in self._in_force)

    @cached_property
    def _in_force(self) -> list[set[str]]:
        """None for an assistant, which had better miss a sentence than read a withheld one."""
        if not self._forgotten_only:
            return []
        items = map(json.loads, item_table.memories_json(self._db, "active"))
        return [words for item in items for words in _stated(item["text"].partition("\n\n")[0])]

    def scrub_repeats(self, text: str) -> str:
        """Any text, without the sentences that hold nearly all of a forgotten memory or quote."""
        wordings = self._forgotten + self._quoted
        if not wordings:
            return text
        return _without(text, lambda ours: any(covers(ours, theirs) for theirs in wordings))

    def _wordings(self, session: str) -> list[set[str]]:
        if session not in self._known:
            texts = []
            for item in map(json.loads, self._bodies.get(session, [])):
                if session:
                    texts += [e["quote"] for e in item["evidence"] if e.get("session") == session]
                if item["status"] != "active" or item["id"] in self._invalidated:
                    texts.append(item["text"].partition("\n\n")[0])
            self._known[session] = [words for text in texts if (words := meaningful(text))]
        return self._known[session]


def _stated(statement: str) -> list[set[str]]:
    """The words of a statement, and of each of its sentences that can stand alone."""
    parts = [words for part in clauses(statement) if len(words := meaningful(part)) > 2]
    return [words for words in (meaningful(statement), *parts) if words]


def _without(text: str, repeats: Callable[[set[str]], bool]) -> str:
    """`repeats` judges a sentence by its words. Lines that repeat nothing stay as they are."""
    lines = []
    for line in text.split("\n"):
        parts = clauses(line)
        kept = [part for part in parts if not repeats(meaningful(part))]
        if kept == parts:
            lines.append(line)
        elif kept:
            bullet = "- " if line.startswith("- ") and kept[0] != parts[0] else ""
            lines.append(bullet + " ".join(kept))
    return "\n".join(lines).strip("\n")
