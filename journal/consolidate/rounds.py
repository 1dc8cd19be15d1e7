"""The work of a run: extract, check, reconcile and publish in rounds, then write the digests."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial

from msgspec.structs import replace

from journal.base.strings import one_line
from journal.consolidate import (
    cues,
    digests,
    extract,
    offline,
    passages,
    reconcile,
)
from journal.consolidate.candidates import Extraction
from journal.consolidate.check import Checker
from journal.consolidate.known import Known
from journal.consolidate.passages import Passage
from journal.consolidate.reconcile import Judgements, Sighting
from journal.consolidate.report import RunReport
from journal.guards import drafting
from journal.models.asking import Asker
from journal.models.base import Awaited, Request, Unanswered
from journal.store.cache import views
from journal.store.journal import Journal
from journal.store.records import READ_BY_MODEL, READ_OFFLINE, Origin, Result
from journal.text.times import Days

PAID_ROUND, FREE_ROUND = 20, 2_000  # passages between publications
EXTRACT_SHARE = 0.6  # of the cap, so that what was extracted can still be reconciled
SUMMARY_LIMIT = 1_500


@dataclass
class _Extracted:
    passage: Passage
    summary: str
    sightings: list[Sighting]
    requests: list[Request]


class Rounds:
    def __init__(
        self, journal: Journal, asker: Asker | None, report: RunReport, days: Days
    ) -> None:
        self._journal, self._asker, self._report, self._days = journal, asker, report, days
        self._origin: Origin = "model" if asker else "offline"
        self._instructions = cache(partial(extract.instruction_files, journal))

    def read(self, sessions: Sequence[views.Session], progress: Callable[[int, int], None]) -> None:
        report, asker = self._report, self._asker
        # A caller gets all its requests at once, and the same ones until it has answered.
        size = FREE_ROUND if not asker or asker.is_caller else PAID_ROUND
        level = READ_BY_MODEL if asker else READ_OFFLINE
        batch: list[_Extracted] = []
        for done, session in enumerate(sessions):
            progress(done, len(sessions))
            for passage in passages.of(self._journal, session, level, self._days):
                if not report.stopped:
                    with self._report.attempt():
                        batch.append(self._extract(passage))
            if report.stopped:
                break
            if len(batch) >= size and not report.awaiting:
                self._publish(batch)
                batch = []
        if not report.awaiting:
            self._publish(batch)
        if not report.awaiting:
            self._write_digests()
            if asker:
                report.guards = drafting.draft(self._journal, asker, report)
                report.cues = cues.write(self._journal, asker, report)
        if asker:
            asker.count_failures()

    def _extract(self, passage: Passage) -> _Extracted:
        instructions = self._instructions(passage.session.project)
        requests, parts = [], []
        if self._asker and not extract.is_trivial(passage):
            requests = extract.requests(passage, instructions)
            wanted = extract.answer_type(passage)
            for request in requests:
                with suppress(Awaited):
                    part = self._asker.ask(request, wanted, share=EXTRACT_SHARE)
                    candidates = part.candidates if isinstance(part, Extraction) else []
                    parts.append(Extraction(part.summary, candidates))
            if missing := len(requests) - len(parts):
                self._report.awaiting += missing - 1
                raise Awaited
            blank = not any(part.summary.strip() or part.candidates for part in parts)
            # A result replaces the earlier one, and a blank one would remove what that holds.
            if blank and not self._asker.is_caller and offline.extract(passage.turns).candidates:
                raise self._asker.reject(requests, "gave an empty answer")
        else:
            parts = [offline.extract(passage.turns, passage.earlier, passage.session)]
        checker = Checker(passage, instructions, self._origin)
        found = (checker.finding(candidate) for part in parts for candidate in part.candidates)
        sightings = [Sighting(finding) for finding in found if finding]
        summary = one_line(" ".join(part.summary for part in parts), SUMMARY_LIMIT)
        return _Extracted(passage, summary, sightings, requests)

    def _publish(self, batch: list[_Extracted]) -> None:
        sightings = [sighting for each in batch for sighting in each.sightings]
        asked = self._reconcile(sightings) if sightings else []
        if self._report.awaiting:
            return
        # A passage with a sighting that could not be settled stays unread, with its answer spooled.
        batch = [each for each in batch if all(sighting.settled for sighting in each.sightings)]
        self._journal.add(result for each in batch for result in self._results(each))
        self._report.sessions.update(each.passage.session.session for each in batch)
        if self._asker:
            self._asker.published(asked + [request for each in batch for request in each.requests])

    def _reconcile(self, sightings: list[Sighting]) -> list[Request]:
        scope = views.scope(self._journal.db)
        items = [i for i in views.items(self._journal.db) if not scope.ignores(i.project)]
        known, asked = Known(items), []
        for stage in reconcile.stages(sightings):
            for group in stage:
                with self._report.attempt():
                    for start in range(0, len(group), reconcile.BATCH):
                        asked += self._settle(group[start : start + reconcile.BATCH], known)
            if self._report.awaiting:
                break
        if self._asker:
            reconcile.hold_sweeping_removals(sightings, items)
        reconcile.hold_retracted(sightings, items)
        return asked

    def _settle(self, batch: list[Sighting], known: Known) -> list[Request]:
        """A batch that fails is halved by session, so that one session holds up no other."""
        if not (self._asker and (request := reconcile.request(batch, known))):
            reconcile.settle(batch, known)
            return []
        if self._report.fatal:
            return []
        try:
            reconcile.settle(batch, known, self._asker.ask(request, Judgements).verdicts)
        except Unanswered as failure:
            sessions = list(dict.fromkeys(sighting.found.evidence[0].session for sighting in batch))
            if len(sessions) == 1 or self._asker.is_caller:
                self._report.failures.append(str(failure))
                return []
            first = sessions[: len(sessions) // 2]
            older = [sighting for sighting in batch if sighting.found.evidence[0].session in first]
            newer = [sighting for sighting in batch if sighting not in older]
            return self._settle(older, known) + self._settle(newer, known)
        return [request]

    def _results(self, extracted: _Extracted) -> Iterator[Result]:
        """One for each day. They share the summary, and each has the quotes from its own turns."""
        passage, report = extracted.passage, self._report
        outcomes = [sighting.outcome for sighting in extracted.sightings if sighting.outcome]
        borrows = {turn for sighting in extracted.sightings for turn in sighting.borrows}
        for day in dict.fromkeys(turn.day for turn in passage.turns):
            parts = (replace(f, evidence=[e for e in f.evidence if e.day == day]) for f in outcomes)
            yield replace(
                passage.blank_result(self._origin, report.run, report.model, self._journal.device),
                day=day,
                sources=[turn.id for turn in passage.turns if turn.day == day],
                generation=passage.generation,
                summary=extracted.summary,
                findings=[finding for finding in parts if finding.evidence],
                borrows=sorted(borrows.union(t.id for t in passage.turns if t.day != day)),
            )

    def _write_digests(self) -> None:
        """A day that the model cannot word now gets its summaries, and the wording later."""
        report, records, asked = self._report, [], []
        for day in list(digests.due(self._journal)):
            text = ""
            if self._asker and day.worth_a_call and not report.stopped:
                with self._report.attempt():
                    text = self._asker.ask(day.request(), digests.Written).text.strip()
                    text = text or day.composed()
                    asked.append(day.request())
            if text or day.outdated:
                records.append(day.record(self._journal, text, report.run))
        self._journal.add(records)
        report.digests = len(records)
        if self._asker:
            self._asker.published(asked)
