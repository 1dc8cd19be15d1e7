"""What capture may keep of a session that is off the record, and which sessions follow it."""

from datetime import UTC, datetime
from itertools import dropwhile, takewhile

from msgspec.structs import replace

from journal.agents.transcript import Entry, Reading
from journal.base import clock
from journal.capture.pieces import turn_id
from journal.hooks import off_record, sessions
from journal.hooks.payloads import field
from journal.store.cache import queries
from journal.store.journal import Journal


class TooEarly(Exception):
    """The hook has seen the request, and the agent has yet to write it down."""


class OffRecord:
    def __init__(self, journal: Journal) -> None:
        self._db, self._home = journal.db, str(journal.home.root)
        # This profile's capture has come to the point from which it keeps nothing.
        self._closed = f"closed={journal.home.profile}"
        self._marks = off_record.noted(self._home)
        self._hidden = {word for words in self._marks.values() for word in words}

    def recent_transcripts(self) -> list[str]:
        """To be read first, since a fork is told by the turns that it has copied from them."""
        noted = (field(sessions.started(self._home, name), "transcript") for name in self._marks)
        return sorted(filter(None, noted))

    def allowed(self, reading: Reading) -> Reading | None:
        """At most what precedes the request, and that once: any later reading gives None."""
        session, entries = reading.session, reading.entries
        before = list(takewhile(lambda entry: not _is_request(entry), entries))
        has_request, words = len(before) < len(entries), []
        if off_record.holds(self._home, session):
            words = off_record.noted_of(self._home, session)
            asked = "" if self._closed in words else _time(words, off_record.ASKED)
            before = [entry for entry in before if entry.time <= asked]
            if not has_request:
                if asked and before == entries:
                    raise TooEarly
                before = []
        elif self._is_new_fork(reading):
            before = []
        elif not has_request:
            return reading
        elif before:  # no hook saw it, and those turns may be another profile's
            milliseconds = round(datetime.fromisoformat(before[-1].time).timestamp() * 1000) + 1
            off_record.note(self._home, session, [f"{off_record.ASKED}={milliseconds}"])
        new = {self._closed, *self._own_turns(reading, words)}.difference(words)
        self._hidden |= new
        off_record.note(self._home, session, sorted(new))
        # A title or a file's name has no place in the order of turns.
        return replace(reading, entries=before, mentions=[], title="") if before else None

    def _is_new_fork(self, reading: Reading) -> bool:
        """One that is on the record already was made before its parent left it."""
        copies = bool(self._hidden) and any(map(self._is_hidden, reading.entries))
        follows = copies or off_record.holds(self._home, reading.forked_from)
        return follows and not queries.session_row(self._db, reading.session)

    def _own_turns(self, reading: Reading, words: list[str]) -> list[str]:
        """Without those from before, which sessions on the record may share."""
        since = _time(words, off_record.ASKED) or _time(words, off_record.SINCE)

        def is_earlier(entry: Entry) -> bool:
            is_later = since and entry.time >= since
            return not (is_later or _is_request(entry) or self._is_hidden(entry))

        own = list(dropwhile(is_earlier, reading.entries))
        if not own and (reading.resumed or not since):
            own = reading.entries
        return [turn_id(entry.id) for entry in own if entry.role in ("user", "assistant")]

    def _is_hidden(self, entry: Entry) -> bool:
        return turn_id(entry.id) in self._hidden


def _is_request(entry: Entry) -> bool:
    return entry.role == "user" and off_record.is_request(entry.text)


def _time(words: list[str], label: str) -> str:
    """With which a mark begins, as a stamp; empty if it begins otherwise."""
    name, _, milliseconds = "".join(words[:1]).partition("=")
    if name != label or not milliseconds.isdecimal():
        return ""
    return clock.stamp(datetime.fromtimestamp(int(milliseconds) / 1000, UTC))
