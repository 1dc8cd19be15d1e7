"""What is left of a record after the purges. Every device derives the same remainder."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from journal.store.records import (
    Decision,
    Digest,
    Finding,
    Piece,
    Purge,
    Result,
    Stored,
    decode,
    encode,
    record_id,
)
from journal.text.names import short_id

IDS_A_RECORD = 100_000


def session_id(session: str) -> str:
    """The short id of a session, from the agent's own."""
    return short_id("session", session)


def project_id(project: str) -> str:
    return short_id("project", project, length=16)


def title_id(session: str) -> str:
    """Names a session's title alone, which an agent words from what was said."""
    return short_id("title", session, length=16)


class Purged(Struct, frozen=True):
    ids: frozenset[str] = frozenset()
    expired: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.ids or self.expired)

    def remainder(self, data: bytes) -> bytes | None:
        """The same bytes if nothing in them is purged, None if everything is."""
        if not self:
            return data
        record = decode(data)
        original = record.was or record_id(data)
        if isinstance(record, Purge):
            return data
        left = None if original in self.ids else self._trim(record)
        if left is None:
            return None
        return data if left == record else encode(replace(left, was=original))

    def _trim(self, record: Stored) -> Stored | None:
        if self._covers(record.session, record.project) or record.subject in self.ids:
            return None
        match record:
            case Piece():
                return self._trim_piece(record)
            case Result():
                return self._trim_result(record)
            case Decision(item=Finding() as item):
                evidence = [e for e in item.evidence if not self._covers(e.session, turn=e.turn)]
                if item.evidence and not evidence:
                    return None
                return replace(record, item=replace(item, evidence=evidence))
            case Digest():
                if any(map(self._covers, record.sessions)):
                    return None
                if any(self._covers("", project) for project in record.projects):
                    return None
        return record if self.ids.isdisjoint(record.sources) else None

    def _covers(self, session: str, project: str | None = None, turn: str = "") -> bool:
        return (
            turn in self.ids
            or (bool(session) and session_id(session) in self.ids)
            or (project is not None and project_id(project) in self.ids)
        )

    def _trim_piece(self, piece: Piece) -> Piece | None:
        """Expired turns stay as ids in `sources`, so a later purge does what an earlier would."""
        held = {*piece.sources, *(turn.id for turn in piece.turns)}
        left = held - self.ids
        if held and not left:  # a fork repeats its parent's files and title along with its turns
            return None
        if left != held or title_id(piece.session) in self.ids:
            piece = replace(piece, title="")
        turns = [turn for turn in piece.turns if turn.id in left and turn.id not in self.expired]
        if left == held and len(turns) == len(piece.turns):
            return piece
        return replace(piece, turns=turns, sources=sorted(left - {turn.id for turn in turns}))

    def _trim_result(self, result: Result) -> Result | None:
        sources = [turn for turn in result.sources if turn not in self.ids]
        if not self.ids.isdisjoint(result.borrows) or (result.sources and not sources):
            return None
        findings = [
            finding
            for finding in result.findings
            if finding.id not in self.ids
            and not self._covers("", finding.project)
            and not any(self._covers(e.session, turn=e.turn) for e in finding.evidence)
        ]
        if (sources, findings) == (result.sources, result.findings):
            return result
        return replace(result, sources=sources, findings=findings, summary="")


def in_chunks(ids: Iterable[str]) -> list[list[str]]:
    """One for each purge record."""
    ordered = sorted(ids)
    return [ordered[start : start + IDS_A_RECORD] for start in range(0, len(ordered), IDS_A_RECORD)]
