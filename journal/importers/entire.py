"""Entire's checkpoints: copies of agents' transcripts, kept in refs beside a repository's code."""

import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from journal.base import git
from journal.base.errors import JournalError
from journal.importers import membook, transcripts
from journal.importers.base import Found, Importer, Options
from journal.importers.history import Report
from journal.projects import Checkouts, commits
from journal.store import scopes
from journal.store.journal import Journal
from journal.text.counts import counted
from journal.text.names import short_id
from journal.text.redact import redact

# One branch for all checkpoints, or one ref for each. A repository may have both.
_REFS = (
    "refs/heads/entire/checkpoints/*",
    "refs/remotes/*/entire/checkpoints/*",
    "refs/entire/checkpoints/*",
)
_GLOBS = [f"--glob={pattern}" for pattern in _REFS]
_CHUNK = re.compile(r"full\.jsonl(\.\d{3})?")  # a large transcript is cut at line ends
_SUBAGENT = re.compile(r"(.*?)tasks/[^/]+/(agent-[\w-]+\.jsonl)")


@dataclass
class _Copy:
    """A session as one checkpoint has it."""

    blobs: dict[str, str] = field(default_factory=dict)  # by file name; empty once deleted
    authors: set[str] = field(default_factory=set)

    def chunks(self) -> list[str]:
        named = sorted(self.blobs.items())
        return [blob for name, blob in named if blob and _CHUNK.fullmatch(name)]

    def subagents(self) -> dict[str, str]:
        return {n: blob for n, blob in self.blobs.items() if blob and n.startswith("agent-")}


class Entire(Importer):
    format = "entire"
    description = "Entire checkpoints"
    of_another_tool = True

    def find(self, path: Path) -> list[Found]:
        is_repository = (path / ".git").exists() or (path / "HEAD").is_file()
        if not (is_repository and git.ask(path, "rev-list", "-1", *_GLOBS)):
            return []
        return [*membook.Membook().find(path), Found(self, path)]

    def detect(self, journal: Journal) -> Iterator[Found]:
        checkouts = filter(scopes.local_scope(journal).admits, Checkouts(journal.home).present())
        for root in sorted({Path(checkout.main) for checkout in checkouts}):
            if (root / ".entire").is_dir():
                yield from self.find(root)[-1:]

    def run(self, journal: Journal, found: Found, options: Options) -> Report:
        root, report = found.path, Report()
        if not scopes.local_scope(journal).admits(Checkouts(journal.home).locate(root)):
            report.skip(root.name, "ignored project")
            return report
        # The transcripts name folders on another machine, which only the remote ties to this one.
        remote = (git.ask(root, "remote", "get-url", "origin") or str(root)).strip()
        with (
            closing(git.Objects(root)) as blobs,
            tempfile.TemporaryDirectory(prefix="journal-") as folder,
        ):
            paths = []
            for session, copies in _own(_sessions(root, blobs), root, options, report).items():
                file = Path(folder, f"{short_id(ascii(session))}.jsonl")
                if written := _unpack(copies, blobs, file):
                    paths += written
                else:
                    report.skip(redact(session), "its transcript is not in this clone")
            stored = transcripts.store(journal, paths, options, copied_from=remote)
        stored.skipped += report.skipped
        return stored


def _copies(root: Path) -> list[_Copy]:
    """Newest first. Only the log tells who wrote each, and it has every ref's files at once."""
    shape = ["--raw", "--root", "--no-abbrev", "--no-renames", "--format=%x00%S %aE"]
    log = git.ask(root, "log", "--date-order", "--no-show-signature", *shape, *_GLOBS)
    if log is None:
        raise JournalError(f"git cannot read the checkpoints in {root}; try `git fsck` there")
    copies: dict[tuple[str, str], _Copy] = defaultdict(_Copy)
    for commit in log.split("\0")[1:]:
        heading, *changes = commit.split("\n")
        ref, _, author = heading.partition(" ")
        for about, _, path in (change.partition("\t") for change in changes if change):
            *_, blob, status = about.split()
            subagent = _SUBAGENT.fullmatch(path)
            folder, _, name = path.rpartition("/")
            if subagent:  # it lies beside the sessions' folders, and names its session itself
                folder = f"{subagent[1]}0"
            copy = copies[ref if ref.startswith("refs/entire/") else "", folder]
            copy.blobs.setdefault(name, "" if status == "D" else blob)
            if author and status == "A" and _CHUNK.fullmatch(name):
                copy.authors.add(author.lower())
    return [copy for copy in copies.values() if copy.chunks()]


def _sessions(root: Path, blobs: git.Objects) -> dict[str, list[_Copy]]:
    """Oldest first. A session is in every checkpoint that it led to."""
    found = defaultdict(list)
    for copy in reversed(_copies(root)):
        session = copy.chunks()[0]
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            metadata = blobs.read(copy.blobs["metadata.json"]) or b""
            session = str(json.loads(metadata)["session_id"])
        found[session].append(copy)
    return found


def _own(
    sessions: dict[str, list[_Copy]], root: Path, options: Options, report: Report
) -> dict[str, list[_Copy]]:
    """A teammate's words are not the person's, and could otherwise come into force as theirs."""
    authors = {id: set[str]().union(*(c.authors for c in each)) for id, each in sessions.items()}
    everyone = set[str]().union(*authors.values())
    own = commits.own_emails(root) | {author.lower() for author in options.authors}
    if not own and len(everyone) == 1:  # git knows nobody here, and the person named this path
        own = everyone
    kept, left = {}, defaultdict(list)
    for session, copies in sessions.items():
        # Entire leaves out the author of what it imported, which in a team could be anyone's.
        writers = authors[session] or (everyone - own and {"unknown"})
        if others := sorted(writers - own):
            left[others[0]].append(session)
        else:
            kept[session] = copies
    for author, theirs in left.items():
        reason = f"its author is {author}; if that is you, add `--author {author}`"
        report.skip(counted(len(theirs), "session"), reason)
    return kept


def _unpack(copies: list[_Copy], blobs: git.Objects, file: Path) -> list[str]:
    """The longest copy and its subagents, laid out as their agent keeps them."""
    longest = b""
    for chunks in {tuple(copy.chunks()) for copy in copies}:
        parts = (blobs.read(chunk) or b"" for chunk in chunks)  # a partial clone may lack one
        text = b"".join(part.removesuffix(b"\n") + b"\n" for part in parts)
        longest = max(longest, text, key=len)
    if not longest.strip():
        return []
    file.write_bytes(longest)
    folder = file.with_suffix("") / "subagents"
    subagents = {folder / name: blob for copy in copies for name, blob in copy.subagents().items()}
    for path, blob in subagents.items():
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(blobs.read(blob) or b"")
    return list(map(str, [file, *subagents]))
