"""Transcripts that are files of one JSON record a line, read on from an offset."""

import itertools
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import msgspec

from journal.agents.base import Revision, Source, TranscriptStore
from journal.agents.lines import DAMAGED, Lines
from journal.agents.reader import READER_VERSION, Reader
from journal.agents.transcript import Reading
from journal.base import files
from journal.base.errors import JournalError
from journal.base.files import Json
from journal.text.counts import counted

# How far into a file to look for a record that names its agent, or its working directory.
MAX_LEADING_RECORDS = 1000
_ENDINGS = (".jsonl", ".jsonl.zst")


class _Cursor(msgspec.Struct):
    version: int
    agent: str
    offset: Annotated[int, msgspec.Meta(ge=0, le=1 << 40)]
    fingerprint: str
    state: Json


class LineFiles(TranscriptStore):
    def __init__(self, sources: Sequence[Source]) -> None:
        """Asking an agent for its reader imports that, so none is asked before it is needed."""
        self._sources = {source.name: source for source in sources}

    def holds(self, transcript: str) -> bool:
        return True

    def revision(self, transcript: str) -> Revision:
        status = os.stat(transcript)
        # Compressing an old file gives it a new time, but nothing new.
        modified = 0 if transcript.endswith(".zst") else status.st_mtime
        return Revision(f"{status.st_size} {status.st_mtime_ns}", modified)

    def read(self, transcript: str, cursor: Json | None) -> Reading:
        path = Path(transcript)
        with files.open_regular(path) as file:
            lines = Lines(file)
            reader = self._resumed(lines, cursor) if cursor else None
            records, resumed = lines.records(), reader is not None
            reader = reader or self._identified(path, lines, records)
            if reader is None:
                return Reading("", warnings=_skipped(lines))
            for record in records:
                reader.read(record)
            fingerprint = lines.fingerprint(lines.offset)
        reading = reader.reading()
        reading.resumed = resumed
        parent = reader.parent(path) if reader.state.subagent and reading.entries else None
        if parent and _may_be_private(parent) and (private := self.read(str(parent), None).private):
            reading.withhold(private)
        state = msgspec.to_builtins(reader.state)
        reading.cursor = msgspec.to_builtins(
            _Cursor(READER_VERSION, reader.agent, lines.offset, fingerprint, state)
        )
        reading.warnings = _skipped(lines)
        if missed := reader.missed():
            reading.warnings.append(
                f"{counted(missed, 'record')} of conversation in a form that this version"
                " does not know; upgrade journal, and the file is read again"
            )
        return reading

    def start(self, transcript: str) -> Reading:
        with files.open_regular(Path(transcript)) as file:
            lines = Lines(file)
            records = lines.records()
            reader = self._identified(Path(transcript), lines, records)
            if reader is None:
                return Reading("")
            state = reader.state
            for _ in range(MAX_LEADING_RECORDS):
                if (state.session and state.start) or (record := next(records, None)) is None:
                    break
                reader.read(record)
        return Reading(reader.agent, session=state.session, cwd=state.start, remote=state.remote)

    def among(self, paths: Sequence[str]) -> list[str]:
        """With the files beside them that should be transcripts and are not, to be reported."""
        superseded = {f"{path}.zst" for path in paths}
        if len(paths) > 1:  # one file alone may have any name
            paths = [p for p in paths if p.endswith((*_ENDINGS, ".json")) and p not in superseded]
        if not any(map(self._is_transcript, paths)):
            return []
        return [path for path in paths if path.endswith(_ENDINGS) or self._is_transcript(path)]

    def _is_transcript(self, path: str) -> bool:
        with suppress(JournalError, OSError):
            return bool(self.start(path).agent)
        return False

    def _resumed(self, lines: Lines, cursor: Json) -> Reader[Any] | None:
        try:
            saved = msgspec.convert(cursor, _Cursor)
            reader_type = self._sources[saved.agent].line_reader()
            if reader_type is None:
                return None
            state = msgspec.convert(saved.state, reader_type.state_type)
        except (msgspec.ValidationError, KeyError):
            return None
        if saved.version != READER_VERSION or saved.fingerprint != lines.fingerprint(saved.offset):
            return None
        # A cursor holds no text, and later turns may repeat the private part.
        if state.private or state.awaits:
            return None
        lines.offset = saved.offset
        return reader_type(state)

    def _identified(self, path: Path, lines: Lines, records: Iterator[Json]) -> Reader[Any] | None:
        """A reader that has read up to the first record that it knows; None while there is none."""
        foreign = False
        readers = [found for each in self._sources.values() if (found := each.line_reader())]
        for record in itertools.islice(records, MAX_LEADING_RECORDS):
            # The earliest agent's test of a record is the loosest.
            for reader_type in reversed(readers):
                if reader_type.claims(record):
                    reader = reader_type(reader_type.state_type())
                    reader.note_path(path)
                    reader.read(record)
                    return reader
            foreign = True
        if foreign or lines.skipped[DAMAGED]:
            raise JournalError(
                f"{path} is not an agent's transcript, which holds one JSON record a line;"
                " check the path"
            )
        return None


def _may_be_private(path: Path) -> bool:
    with suppress(OSError):
        return _may_hold_tag(path, path.stat().st_size)
    return False


@lru_cache(maxsize=16)
def _may_hold_tag(transcript: Path, size: int) -> bool:
    """Far quicker than reading its records. `size` keeps the cache true as the file grows."""
    tag, tail = re.compile(rb"(?i)< {0,3}private"), b""
    with transcript.open("rb") as file:
        while size > 0 and (chunk := file.read(1 << 20)):
            if tag.search(tail + chunk):
                return True
            tail, size = chunk[-16:], size - len(chunk)
    return False


def _skipped(lines: Lines) -> list[str]:
    return [f"skipped {counted(count, 'line')}: {why}" for why, count in lines.skipped.items()]
