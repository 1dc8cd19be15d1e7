"""Measure lessons on a folder of transcripts, with no model.

    python benchmarks/lessons.py FOLDER WORK [--cases FILE]

It consolidates the first third of the sessions and reads the session-start text. Then it replays
all of them in order, and counts the repeats of each failure that had a lesson waiting.
"""

import argparse
import json
import sys
from collections import defaultdict
from pathlib import Path

from machine import ROOT, Machine

sys.path.insert(0, str(ROOT))

from journal.agents import reading
from journal.base.home import Home
from journal.consolidate.habits import lessons, wording
from journal.consolidate.habits.attempts import attempts
from journal.consolidate.habits.project import history
from journal.store.cache import views
from journal.store.journal import Journal

CASES_SHOWN = 5


def learn(machine, name, sessions):
    folder = machine.home / name
    folder.mkdir()
    for number, path in enumerate(path for paths in sessions for path in paths):
        (folder / f"{number}.jsonl").write_bytes(Path(path).read_bytes())
    machine.run("import", folder)
    machine.consolidate()


def sessions_in(folder):
    """The transcripts of each session, oldest first."""
    paths, began = defaultdict(list), {}
    for path in reading.transcripts_among(sorted(map(str, folder.rglob("*.jsonl")))):
        read = reading.read_transcript(path)
        if read.entries:
            paths[read.session].append(path)
            began[read.session] = min(began.get(read.session, "~"), read.entries[0].time)
    return [paths[session] for session in sorted(paths, key=began.get)]


def had_a_lesson(pattern, sessions, failure, field):
    """From other sessions' commands of an earlier `time` or `day` than the failure."""
    limit = getattr(failure.turn, field)
    earlier = [
        [attempt for attempt in tried if getattr(attempt.turn, field) < limit]
        for tried in sessions
        if tried and tried[0].session != failure.session
    ]
    known = (each for each in lessons.patterns(earlier) if each.key == pattern.key)
    return any(each.holds and not each.is_dictated and each.is_repeat(failure) for each in known)


def replayed(pattern, sessions):
    repeats = pattern.failures[1:]
    return {
        "lesson": wording.statement(pattern),
        "sessions": len(pattern.failures),
        "repeats": len(repeats),
        "waiting_if_run_after_each_session": sum(
            had_a_lesson(pattern, sessions, failure, "time") for failure in repeats
        ),
        "waiting_if_run_each_night": sum(
            had_a_lesson(pattern, sessions, failure, "day") for failure in repeats
        ),
    }


def cases(pattern, sessions):
    """For an audit: failures from all through the history, each with the commands after it."""
    yield f"## {wording.statement(pattern)} ({len(pattern.failures)} sessions)"
    step = -(-len(pattern.failures) // CASES_SHOWN)
    for failed in pattern.failures[::step]:
        tried = next(each for each in sessions if failed in each)
        yield f"### {failed.turn.day}, session {failed.session[:8]}"
        for attempt in tried[tried.index(failed) :][: lessons.TRIES + 1]:
            command = attempt.turn.text[:200] if attempt.steps else "(another tool)"
            yield f"    $ {command!r} -> {attempt.output[:300] or 'no failure'!r}"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="transcripts of Claude Code or Codex")
    parser.add_argument("work", type=Path, help="a scratch folder that does not exist yet")
    parser.add_argument("--cases", type=Path, metavar="FILE", help="write each lesson's cases here")
    arguments = parser.parse_args()
    if arguments.work.exists():
        parser.error(f"{arguments.work} exists; name a new folder")
    if not (transcripts := sessions_in(arguments.folder)):
        parser.error(f"{arguments.folder} holds no transcripts")
    machine, third = Machine(arguments.work.resolve()), -(-len(transcripts) // 3)

    machine.init()
    learn(machine, "first", transcripts[:third])
    journal = Journal.open(Home(machine.data))
    projects = views.projects(journal.db)
    start_texts = {project: machine.run("context", "--project", project) for project in projects}
    if transcripts[third:]:
        learn(machine, "rest", transcripts[third:])

    journal.refresh()
    figures, audit = [], []
    for project in views.projects(journal.db):
        sessions = [attempts(said) for said in history(journal, project)]
        for pattern in lessons.patterns(sessions):
            opening = wording.statement(pattern).partition(";")[0]
            early = {"in_start_text_after_a_third": opening in start_texts.get(project, "")}
            figures.append(replayed(pattern, sessions) | early)
            audit += cases(pattern, sessions)
    figures.sort(key=lambda each: -each["sessions"])
    if arguments.cases:
        arguments.cases.write_text("\n\n".join(audit) + "\n")
    report = {"sessions": len(transcripts), "first_third": third, "lessons": figures}
    print(json.dumps(report, indent=2, ensure_ascii=False))


if __name__ == "__main__":
    main()
