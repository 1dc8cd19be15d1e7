"""review: proposals and outgrown memories, one key at a time, then the new, dead and doubled."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from itertools import groupby

import click

from journal.anchors.verdicts import DOUBTED, Verdict
from journal.app import location, memories, tidying
from journal.app.repeats import repeated_rules
from journal.base.errors import JournalError
from journal.base.strings import one_line
from journal.cli import common, deciding, guard_views, items, viewpoint
from journal.cli.output import bold, dim, identifier, say, table, warn
from journal.guards.state import Guard, Guards
from journal.memory import disputes, places
from journal.memory.visible import Visible
from journal.proposals import queue
from journal.store.cache import views
from journal.store.cache.items import Item
from journal.store.journal import Journal
from journal.text.counts import counted
from journal.text.names import short_name
from journal.text.words import statement

UNTIDY_SHOWN = 20


class _Quit(Exception):
    pass


@click.command("review")
@common.project_options
def review_command(everywhere: bool, project: str | None) -> None:
    """Decide proposals; see what is new, dead or doubled."""
    journal = common.open_to_decide()
    project = project and location.find_project(journal, project)
    waiting, has_quit = queue.pending(journal, project), True
    try:
        with suppress(_Quit):
            for number, item in enumerate(waiting, 1):
                if (item := queue.find(journal, item.id)).status == "pending":
                    say(dim(f"Proposal {number} of {len(waiting)}"))
                    _decide(journal, item)
                    say()
            if not _guards(journal, project) and not waiting:
                say("No proposals are waiting.")
            _outgrown(journal, project)
            _disputed(journal, project)
            has_quit = False
        for repeat in repeated_rules(journal, views.in_force(journal.db, project)):
            say(str(repeat))
        _new_facts(journal, project)
        with suppress(_Quit):
            _tidy(journal, project, ask=not has_quit)
    finally:
        common.pass_on(journal, can_wait=True)


def _key(choices: Mapping[str, str]) -> str:
    choices = {**choices, "l": "leave", "q": "quit"}
    click.echo("  ".join(f"[{bold(key)}] {name}" for key, name in choices.items()) + " ", nl=False)
    while True:
        key = (click.getchar() if sys.stdin.isatty() else sys.stdin.read(1) or "q").lower()
        if key in choices:
            say(choices[key])
            if key == "q":
                raise _Quit
            return key


def _decide(journal: Journal, item: Item) -> None:
    sessions = views.sessions(journal.db, named=item.sessions)
    project = item.project or (sessions[0].project if sessions else location.project_here(journal))
    while True:
        items.show(journal, item)
        choices = {"a": "accept", "s": "skip", "e": "edit"}
        if item.kind != "instructions":
            choices["g"] = "make it global" if item.project else f"only for {one_line(project)}"
        key = _key(choices)
        try:
            if key == "e":
                item = deciding.edit_in_editor(journal, item)
            elif key == "g":
                places.move(journal, [item], None if item.project else project)
                item = queue.find(journal, item.id)
            else:
                if key == "a":
                    deciding.accept(journal, item)
                elif key == "s":
                    queue.skip(journal, [item])
                return
        except JournalError as error:
            warn(str(error))


def _guards(journal: Journal, project: str | None) -> bool:
    """After the rules, since a decision on one can take its guard away. False if none waits."""
    waiting = Guards(journal).all("pending", project=project)
    for number, guard in enumerate(waiting, 1):
        say(dim(f"Guard {number} of {len(waiting)}"))
        _decide_guard(journal, guard)
        say()
    return bool(waiting)


def _decide_guard(journal: Journal, guard: Guard) -> None:
    while True:
        guard_views.show(guard, guard_views.replay_of(journal, guard))
        key = _key({"a": "accept", "s": "skip", "e": "edit"})
        try:
            if key == "e":
                guard = guard_views.edit_in_editor(journal, guard.rule) or guard
                continue
            if key == "a":
                deciding.accept(journal, guard)
            elif key == "s":
                queue.skip(journal, [guard])
            return
        except JournalError as error:
            warn(str(error))


def _outgrown(journal: Journal, project: str | None) -> None:
    doubted = {id: v for id, v in memories.checked(journal).items() if v.state in DOUBTED}
    outgrown = [item for item in views.in_force(journal.db, project) if item.id in doubted]
    for number, item in enumerate(outgrown, 1):
        say(dim(f"The code has changed under memory {number} of {len(outgrown)}"))
        _reconsider(journal, item, doubted[item.id])
        say()


def _reconsider(journal: Journal, item: Item, verdict: Verdict) -> None:
    while True:
        items.show(journal, item)
        key = _key({"k": "keep", "e": "edit", "f": "forget"})
        try:
            if key == "k":
                memories.keep(journal, item, verdict, edited=False)
            elif key == "f":
                queue.forget(journal, [item.id])
            elif key == "e":
                if (edited := deciding.edit_in_editor(journal, item)) is item:
                    continue
                memories.keep(journal, edited, verdict, edited=True)
            return
        except JournalError as error:
            warn(str(error))


def _disputed(journal: Journal, project: str | None) -> None:
    for new, old in disputes.pairs(journal, views.in_force(journal.db, project)):
        _choose(journal, new, old, "These seem to contradict each other. Which holds?")


def _choose(journal: Journal, new: Item, old: Item, question: str) -> None:
    if any(queue.find(journal, item.id).status != "active" for item in (new, old)):
        return
    say(dim(question))
    items.show(journal, old)
    items.show(journal, new)
    key = _key({"n": "the newer", "o": "the older", "b": "both"})
    if key == "b":
        disputes.keep_both(journal, new, old)
    elif key != "l":
        memories.forget(journal, [old.id if key == "n" else new.id])
    say()


def _new_facts(journal: Journal, project: str | None) -> None:
    if new := memories.unreviewed(journal, project):
        say(bold(f"{counted(len(new), 'fact')} added since your last review"))
        for day, group in groupby(new, lambda fact: max(fact.days, default=fact.added[:10])):
            say(" ", dim(day))
            table(map(_row, group), "    ")
        say(dim("`journal forget ID...` or `journal edit ID...` corrects them."))
        memories.note_reviewed(journal, new)


def _row(item: Item) -> tuple[str, ...]:
    where = dim(short_name(item.project) or "every project")
    return identifier(item.id), where, statement(places.placed(item))


def _tidy(journal: Journal, project: str | None, *, ask: bool) -> None:
    visible = Visible(journal, viewpoint.reader())
    dead = tidying.dead(journal, visible.items(project))
    doubled = tidying.doubled(journal, visible.items(project))
    if dead:
        say(bold(f"What looks dead: {counted(len(dead), 'fact')}"))
        for reason in sorted({why for _, why in dead}):
            facts = [fact for fact, why in dead if why == reason]
            say(" ", dim(reason))
            table(map(_row, facts[:UNTIDY_SHOWN]), "    ")
            _say_more(len(facts))
    if doubled:
        say(bold(f"What looks doubled: {counted(len(doubled), 'pair')}"))
        for new, old in doubled[:UNTIDY_SHOWN]:
            table([("-", *_row(old)), ("", *_row(new))], "  ")
        _say_more(len(doubled))
    if dead:
        unused = f"--unused-since {tidying.DEAD_DAYS}d --older-than {tidying.DEAD_DAYS}d"
        say(dim(f"`journal edit {unused}` opens the unused ones in one editor."))
    if ask and (dead or doubled) and _key({"g": "go through them"}) == "g":
        for new, old in doubled:
            _choose(journal, new, old, "These seem to say the same. Which stays?")
        for fact, why in dead:
            _spare(journal, fact, why)


def _say_more(count: int) -> None:
    if count > UNTIDY_SHOWN:
        say(dim(f"    and {count - UNTIDY_SHOWN:,} more"))


def _spare(journal: Journal, fact: Item, why: str) -> None:
    if queue.find(journal, fact.id).status == "active":
        items.show(journal, fact)
        say(dim(f"  It looks dead: {why}."))
        key = _key({"k": "keep", "f": "forget"})
        if key == "k":
            tidying.keep(journal, fact)
        elif key == "f":
            memories.forget(journal, [fact.id])
        say()
