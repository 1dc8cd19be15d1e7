"""The lessons and repeated requests that one project's sessions show.

Each is a result of its own that names no `sources`, so it takes no turn from the result that read
it. Its evidence names sessions and no turns for the same reason; `borrows` ties it to the turns.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta

from msgspec.structs import replace

from journal.base import clock
from journal.base.strings import one_line
from journal.consolidate import extract, passages
from journal.consolidate.habits import lessons, requests, wording
from journal.consolidate.habits.attempts import Attempt, attempts
from journal.consolidate.habits.lessons import Pattern
from journal.consolidate.habits.requests import Request, Said
from journal.consolidate.passages import Passage
from journal.proposals.queue import passes_gate
from journal.proposals.wording import skill_name, title_of
from journal.store import scopes
from journal.store.cache import decision_table, views
from journal.store.cache.items import Item
from journal.store.journal import Journal
from journal.store.records import READ_BY_MODEL, Evidence, Finding, Lesson, Piece, Result
from journal.text.comparing import repeats
from journal.text.counts import counted
from journal.text.names import short_id
from journal.text.words import statement

NEWEST_SESSIONS = 300  # of each project
QUOTE_LONGEST = 200
_EVERY_TURN = READ_BY_MODEL + 1
_DICTATED = "the error's own text suggested this remedy"


def history(journal: Journal, project: str) -> list[list[Passage]]:
    """Each recent session's passages in this project, oldest first."""
    scope, found = scopes.sending_scope(journal), []
    for session in views.sessions(journal.db, project=project, limit=NEWEST_SESSIONS):
        pieces = views.records(journal.db, Piece, session=session.session)
        retold = all(piece.history_only for _, piece in pieces)
        if not retold and not scope.leaves_out(session.project, session.path):
            said = passages.of(journal, session, _EVERY_TURN)
            found.append([passage for passage in said if passage.session.project == project])
    return sorted(filter(None, found), key=lambda said: said[0].turns[0].time)


class Project:
    def __init__(self, journal: Journal, project: str, run: str) -> None:
        self._journal, self._project, self._run = journal, project, run
        self._items = views.items(journal.db, project=project)

    def results(self) -> Iterator[Result]:
        sessions = history(self._journal, self._project)
        tried = [attempts(said) for said in sessions]
        patterns = lessons.patterns(tried)
        for pattern in patterns:
            yield from self._lesson(pattern)
        yield from self._unsupported({pattern.key for pattern in patterns}, tried)
        said = list(requests.sentences(passage for said in sessions for passage in said))
        for request in requests.repeated(said):
            yield from self._request(request)
        for rule in (item for item in self._items if item.kind == "rule" and item.binding):
            yield from self._said_again(rule, said)

    def _lesson(self, pattern: Pattern) -> Iterator[Result]:
        own = (item for item in self._items if item.lesson and item.lesson.key == pattern.key)
        id = next((item.id for item in own), short_id("lesson", self._project, pattern.key))
        known, holds = views.item(self._journal.db, id), pattern.holds
        if not known and not holds:
            return
        evidence = list(map(_failed, pattern.failures))
        last, said = evidence[-1].day, wording.statement(pattern)
        machines = ", ".join(sorted({each.device for each in evidence}))
        avoided = [a.turn.day for a in pattern.avoided if known and a.turn.time > known.added]
        lesson = Finding(
            id=id,
            kind="fact",
            origin="offline",
            project=self._project,
            title=title_of(said),
            text=f"{said}. Seen in {_sessions(evidence, known)} on {machines}, last on {last}.",
            expires="" if holds else _past(last),
            evidence=evidence,
            held=_DICTATED if pattern.is_dictated else "",
            lesson=Lesson(
                key=pattern.key,
                commands=[" ".join(f.fails) for f in pattern.forms if f.way != "skill"],
                error=pattern.error,
                frequent=pattern.is_frequent,
                failed=last,
                avoided=max(avoided, default=""),
            ),
        )
        turns = [t.id for a in pattern.failures for t in (a.turn, a.failure) if t]
        yield from self._revised(lesson, turns)
        if not lesson.held and (not known or known.status == "active"):
            yield from self._edits(pattern, lesson, turns)

    def _edits(self, pattern: Pattern, lesson: Finding, turns: list[str]) -> Iterator[Result]:
        """An edit names its lesson in its description, by which it is withdrawn with it."""
        files = extract.instruction_files(self._journal, self._project)
        wanted = set()
        for file, old, new in [] if lesson.expires else wording.edits(pattern, files):
            edit = replace(
                lesson,
                id=short_id(lesson.id, file, old),
                kind="instructions",
                title=f"{file} asks for a command that fails",
                description=f"{lesson.text} (Lesson {lesson.id}.)",
                file=file,
                old=old,
                text=new,
                lesson=None,
            )
            wanted.add(edit.id)
            yield from self._revised(edit, turns)
        for item in self._items:
            if item.file and lesson.id in item.description and item.id not in wanted:
                yield from self._withdrawn(item, turns)

    def _unsupported(self, keys: set[str], tried: list[list[Attempt]]) -> Iterator[Result]:
        """Lessons whose sessions were forgotten, or lie too far back to be looked at."""
        for item in self._items:
            if item.lesson and item.lesson.key not in keys:
                later = sum(bool(each) and each[0].turn.day > item.lesson.failed for each in tried)
                if len(item.sessions) < lessons.FEWEST_SESSIONS or later >= lessons.UNUSED_SESSIONS:
                    stored = views.records(self._journal.db, Result, subject=item.id)
                    turns = [turn for _, result in stored[-1:] for turn in result.borrows]
                    yield from self._withdrawn(item, turns)

    def _withdrawn(self, item: Item, turns: list[str]) -> Iterator[Result]:
        if item.evidence:
            yield from self._revised(replace(item.finding(), expires=_past(item.days[-1])), turns)

    def _request(self, request: Request) -> Iterator[Result]:
        asked, steps = request.wording, request.steps()
        alike = (item for item in self._items if _answerer(item)(request.words))
        known = next((item for item in alike if not item.tentative or passes_gate(item)), None)
        if known and not views.records(self._journal.db, Result, subject=known.id):
            return  # the person has a rule or a skill for it from elsewhere
        id = known.id if known else short_id("request", self._project, *sorted(request.words))
        evidence = list(map(_quoted, request.times))
        count = f"Asked in {_sessions(evidence, known)}, last on {evidence[-1].day}."
        lead = "Before finishing, settle" if requests.is_question(asked) else "Where it applies, do"
        proposal = Finding(
            id=id,
            kind="rule",
            origin="offline",
            project=self._project,
            title=title_of(asked, asked),
            text=f"{lead} this without being asked: “{asked}”\n\nWhy: {count}",
            evidence=evidence,
        )
        if len(steps) >= 2 and len({each.day for each in evidence}) >= 2:
            when = f"Use when asked: “{asked}”"
            listed = "\n".join(f"{n}. Run `{step}`" for n, step in enumerate(steps, 1))
            text, name = f"{when}\n\n{listed}\n\n{count}", skill_name(asked, id)
            proposal = replace(proposal, kind="skill", title=name, description=when, text=text)
        yield from self._revised(proposal, [said.turn.id for said in request.times])

    def _said_again(self, rule: Item, said: Sequence[Said]) -> Iterator[Result]:
        """Reading a session finds only what is put as a rule, which a weary repeat seldom is."""
        known, text = set(rule.sessions), statement(rule.text)
        since = [s for s in said if s.turn.time > rule.decided and s.session not in known]
        answers = _answerer(rule)
        again = {
            each.session: each
            for each in since
            if repeats(each.sentence, text) or answers(requests.words_of(each.sentence))
        }
        if again:
            evidence = list(map(_quoted, again.values()))
            found = replace(rule.finding(), origin="offline", evidence=evidence, confirms=True)
            yield self._result(found, [each.turn.id for each in again.values()])

    def _revised(self, finding: Finding, turns: list[str]) -> Iterator[Result]:
        """Nothing, if that is what stands already or the matter is out of the journal's hands."""
        db = self._journal.db
        known = views.item(db, finding.id)
        if not known:
            runs = {result.run for _, result in views.records(db, Result, subject=finding.id)}
            if runs.isdisjoint(decision_table.values(db, "run")):
                yield self._result(finding, turns)
        elif not known.decided and known.origin == "offline" and known.status != "replaced":
            finding = replace(finding, held=known.held)
            if _content(known) != _content(finding):
                new = [each for each in finding.evidence if each.session not in known.sessions]
                evidence, revision = new or finding.evidence[-1:], known.revision + 1
                yield self._result(replace(finding, evidence=evidence, revision=revision), turns)

    def _result(self, finding: Finding, turns: list[str]) -> Result:
        return Result(
            time=clock.stamp(),
            device=self._journal.device,
            project=self._project,
            subject=finding.id,
            origin="offline",
            run=self._run,
            day=clock.today(),
            findings=[finding],
            borrows=sorted(set(turns)),
        )


def _answerer(item: Item) -> Callable[[frozenset[str]], bool]:
    """Tells whether a rule or a skill is for the request of some words."""
    said = (e.quote for e in item.evidence if e.role == "user")
    texts = (item.title, *said) if item.kind in ("rule", "skill") else ()
    known = set(map(requests.words_of, texts))
    return lambda words: any(requests.is_alike(words, theirs) for theirs in known)


def _content(finding: Finding) -> tuple[object, ...]:
    return finding.text, finding.description, bool(finding.expires), finding.lesson


def _sessions(evidence: list[Evidence], known: Item | None) -> str:
    """Those whose turns have since expired still count."""
    sessions = {each.session for each in evidence}.union(known.sessions if known else ())
    return counted(len(sessions), "session")


def _past(day: str) -> str:
    return min(day, clock.local_day(clock.stamp(clock.now() - timedelta(days=1))))


def _failed(attempt: Attempt) -> Evidence:
    """It quotes the command: the error's text is a stranger's."""
    quote = attempt.cause.phrase if attempt.cause and not attempt.steps else attempt.turn.text
    return replace(_quoted(Said(quote, attempt.turn, attempt.passage)), role=attempt.turn.role)


def _quoted(said: Said) -> Evidence:
    return Evidence(
        quote=one_line(said.sentence, QUOTE_LONGEST),
        time=said.turn.time,
        day=said.turn.day,
        session=said.session,
        device=said.passage.device,
    )
