"""Keeps what is not in force out of recalled text.

A first prompt, a summary or a digest can repeat a rule that still waits for a yes, or a fact that
was since corrected or forgotten. Read by an assistant, that would undo the person's decision.
"""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable

from journal.recall.terms import meaningful, sentences

# How much of the shorter of two wordings the other must hold to count as a repeat.
SAME_SESSION, ELSEWHERE = 0.5, 0.8


class Withheld:
    """Search has no time to import the record types, so this reads items as plain JSON."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._bodies: dict[str, list[str]] = defaultdict(list)
        self._known: dict[str, list[set[str]]] = {}
        checked = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'verdicts'").fetchone()
        query = "SELECT item FROM verdicts WHERE state = 'invalidated'"
        self._outgrown = {id for (id,) in db.execute(query)} if checked else set()
        # An edit makes the person the origin, and leaves the earlier wording in the evidence.
        rows = db.execute(
            """SELECT CAST(body AS TEXT) AS json FROM items WHERE kind != 'skill'
               AND (status != 'active' OR instr(json, '"origin":"person"')
               OR id IN (SELECT value FROM json_each(?)))""",
            (json.dumps(list(self._outgrown)),),
        )
        for (body,) in rows:
            for session in set(re.findall('"session":"([^"]*)"', body)) or [""]:
                self._bodies[session].append(body)

    def touches(self, session: str) -> bool:
        return bool(self._wordings(session))

    def scrub(self, text: str, sessions: Iterable[str]) -> str:
        """The text of these sessions without the sentences that repeat something withheld."""
        wordings = [(w, SAME_SESSION) for session in sessions for w in self._wordings(session)]
        wordings += [(wording, ELSEWHERE) for wording in self._wordings("")]
        if not wordings:
            return text

        def repeats(sentence: str) -> bool:
            ours = meaningful(sentence)
            return any(
                len(ours & theirs) >= max(min(2, len(theirs)), share * min(len(ours), len(theirs)))
                for theirs, share in wordings
            )

        lines = (
            " ".join(s for s in sentences(line) if not repeats(s)) for line in text.split("\n")
        )
        return "\n".join(filter(None, lines))

    def _wordings(self, session: str) -> list[set[str]]:
        if session not in self._known:
            texts = []
            for item in map(json.loads, self._bodies.get(session, [])):
                if session:
                    texts += [e["quote"] for e in item["evidence"] if e.get("session") == session]
                if item["status"] != "active" or item["id"] in self._outgrown:
                    texts.append(item["text"].partition("\n\n")[0])
            self._known[session] = [words for text in texts if (words := meaningful(text))]
        return self._known[session]
