"""Running a search and printing it, without click. `search` declares the command."""

from contextlib import nullcontext
from functools import partial
from typing import Any

from journal.base import clock
from journal.base.strings import one_line
from journal.cli import viewpoint
from journal.cli.output import Styled, dim, emit, identifier, progress, say, styled
from journal.recall.filters import Filters
from journal.recall.search import Answer, Result, search
from journal.recall.search.excerpts import Mark
from journal.store.cache.search.index import is_raw_due
from journal.store.journal import Journal
from journal.text.names import short_name

MOST = 10_000
_FLAGS = {"--raw": "raw", "--story": "story", "--all": "everywhere", "--json": "as_json"}
_DEFAULTS = {
    **dict.fromkeys(("limit", "project")),
    **dict.fromkeys(("device", "agent", "kind", "since", "until", "when"), ""),
}


def plainly_asked(arguments: list[str]) -> dict[str, Any] | None:
    """What click would make of them. None leaves it the rest: help, mistakes and rarer forms."""
    given: dict[str, Any] = _DEFAULTS | dict.fromkeys(_FLAGS.values(), False)
    query, rest = [], iter(arguments)
    for word in rest:
        if not word.startswith("-"):
            query.append(word)
        elif word in _FLAGS:
            given[_FLAGS[word]] = True
        elif word.startswith("--") and word[2:] in _DEFAULTS and (value := next(rest, "")):
            given[word[2:]] = value
        else:
            return None
    if limit := given["limit"]:
        if not (limit.isdecimal() and 1 <= float(limit) <= MOST):
            return None
        given["limit"] = int(limit)
    return given | {"query": tuple(query)} if query else None


def find(query: tuple[str, ...], raw: bool, story: bool, as_json: bool, **given: Any) -> None:
    filters, answer = Journal.read(partial(_answer, query=query, raw=raw, story=story, **given))
    if as_json:
        return emit(answer.as_json())
    if answer.loosened:
        say(dim(one_line(f"Loosened: {'; '.join(answer.loosened)}.")))
    for result in answer.results:
        _show(result, with_project=not filters.project, story=story)
    if answer.results:
        return say(dim("`journal show ID` tells more."))
    if answer.elsewhere:
        wider = "`--all` looks at every project" if filters.project else "try fewer filters"
        return say(f"Nothing found here, though there are matches elsewhere: {wider}.")
    return say("Nothing found.", "" if raw else "`--raw` also searches what was said.")


def _answer(
    journal: Journal,
    query: tuple[str, ...],
    raw: bool,
    story: bool,
    limit: int | None,
    **given: Any,
) -> tuple[Filters, Answer]:
    reader, is_here = viewpoint.reader(), not (given["everywhere"] or given["project"])
    checkout, project = None, ""
    if is_here or reader == "assistant":
        from journal.app import location

        checkout = location.here_to_read(journal)
        project = location.project_of(journal, checkout) if is_here else ""
    filters, question = viewpoint.chosen_filters(journal, given, project), " ".join(query)
    slow = raw and is_raw_due(journal.db)
    with progress("Indexing turns") if slow else nullcontext() as advance:
        return filters, search(
            journal,
            question,
            filters,
            raw=raw,
            story=story,
            limit=limit or 0,
            checkout=checkout,
            reader=reader,
            progress=advance,
        )


def _highlighted(text: str, marks: list[Mark], **style: Any) -> Styled:
    parts, done = [], 0
    for start, end in marks:
        parts.append(styled(text[done:start], **style))
        parts.append(styled(text[start:end], fg="yellow", bold=True))
        done = end
    return Styled("".join([*parts, styled(text[done:], **style)]))


def _show(result: Result, *, with_project: bool, story: bool) -> None:
    day = clock.local_day(result.time)
    about = [result.type or result.kind, short_name(result.project) if with_project else ""]
    if result.kind != "digest":
        about += [*result.devices[:2], "" if story else day]
    # A memory's title is its text cut short, and an untitled session's is its first prompt.
    repeats = result.excerpt.startswith(result.title.removesuffix("…"))
    title = _highlighted(result.title, result.title_highlights, bold=True)
    excerpt = _highlighted(result.excerpt, result.highlights)
    say(
        day if story else "",
        identifier(result.id),
        dim(one_line(", ".join(filter(None, about)))),
        styled("stale: its code has changed", fg="red") if result.stale else "",
        "" if repeats else title,
    )
    if result.excerpt:
        say(" ", excerpt)
