"""Any agent's transcripts, by name. Callers never take a name for a path: only its store knows."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from journal.agents.base import Revision, TranscriptStore
from journal.agents.line_files import LineFiles
from journal.agents.registry import AGENTS, sources
from journal.agents.transcript import Reading
from journal.base.files import Json


def _line_files() -> LineFiles:
    """One store for all agents, since a file that was copied elsewhere is told by its records."""
    return LineFiles(sources())


def _own_stores() -> list[TranscriptStore]:
    return [store for agent in sources() if (store := agent.transcript_store())]


def _store_of(transcript: str) -> TranscriptStore:
    return next(store for store in [*_own_stores(), _line_files()] if store.holds(transcript))


def revisions(agent_name: str | None = None) -> Iterator[tuple[str, Revision]]:
    """Each transcript of this agent or of all wired ones, but for those that cannot be reached."""
    for agent in AGENTS:
        if agent_name in (None, agent.name):
            store = agent.transcript_store() or _line_files()
            for transcript in agent.transcripts():
                with suppress(OSError):
                    yield transcript, store.revision(transcript)


def revision(transcript: str) -> Revision:
    return _store_of(transcript).revision(transcript)


def exists(transcript: str) -> bool:
    with suppress(OSError):
        return bool(revision(transcript))
    return False


def read_transcript(transcript: str | Path, cursor: Json | None = None) -> Reading:
    return _store_of(str(transcript)).read(str(transcript), cursor)


def start_of(transcript: str | Path) -> Reading:
    return _store_of(str(transcript)).start(str(transcript))


def with_subagents(transcripts: Iterable[str]) -> list[str]:
    found = []
    for transcript in transcripts:
        found.append(transcript)
        for agent in AGENTS:
            found += agent.subagent_transcripts(transcript)
    return found


def transcripts_of(session: str, noted: str) -> list[str]:
    """With the one that its hook named, which may lie elsewhere or behind a link."""
    found = [noted] if exists(noted) and not os.path.isdir(noted) else []
    for agent in AGENTS:
        found += [name for name in agent.transcripts() if agent.is_transcript_of(name, session)]
    return sorted({os.path.realpath(name) if os.path.isfile(name) else name for name in found})


def is_own_store(path: Path) -> bool:
    """Whether an agent keeps its transcripts in this file, in a way of its own."""
    return any(store.among([str(path)]) for store in _own_stores())


def transcripts_among(paths: Sequence[str]) -> list[str]:
    """An agent's other JSON files are not even opened, since its login is one of them."""
    for agent in sources():
        inside = os.path.join(os.path.realpath(agent.folder()), "")
        if unknown := {
            path for path in paths if path.startswith(inside) and path.endswith(".json")
        }:
            unknown -= set(map(os.path.realpath, agent.transcripts()))
            paths = [path for path in paths if path not in unknown]
    own = [transcript for store in _own_stores() for transcript in store.among(paths)]
    if own and len(paths) == 1:  # a database is not searched for lines: it may hold a login too
        return own
    return own + _line_files().among(paths)
