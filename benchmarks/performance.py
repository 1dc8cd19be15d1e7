"""Measure speed and growth against two baselines taken in the same run. Linux only.

    python benchmarks/performance.py [hooks] [facts] [growth] [scale] [turn]

The first four take about ten minutes. `scale` ends with a journal in full use; `turn` measures only
that, without the history, in about two. `--tiny` only shows that it all runs.

Run it with the interpreter that `journal` is installed in, on an otherwise idle machine.
Everything happens in a scratch folder, with a cleared environment.
"""

import argparse
import json
import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent / "corpus"))

from build import write_checkout, write_transcript
from bulk import exchanges, prose, write_history
from timed import JOURNAL, Machine, measure

FILL = Path(__file__).with_name("fill.py")
PARSE = """import glob, json, sys
for path in glob.glob(sys.argv[1] + "/.claude/projects/*/*.jsonl"):
    for line in open(path, "rb"):
        json.loads(line)"""


@dataclass
class Sizes:
    repeats: int = 15
    slow_repeats: int = 5  # of what waits for a worker
    stop_exchanges: tuple = (9, 535, 5350)  # 100 KB, 6 MB and 60 MB
    memories: int = 5000
    guards: int = 200
    turns: int = 100
    sessions: tuple = (1000, 10_000)


TINY = Sizes(1, 1, stop_exchanges=(9,), memories=300, guards=5, turns=2, sessions=(10,))


def row(work, figure):
    print(f"| {work} | {figure} |", flush=True)


def history(home, sessions, exchanges=10):
    """Written apart, since a command's peak memory is never reported below this process's."""
    with ProcessPoolExecutor(1) as apart:
        return apart.submit(write_history, home, sessions, exchanges).result()


def checkout_on(machine):
    return machine.home / "code/project0"


def set_up(home, sizes, sessions, exchanges=10):
    """A machine, and its last transcript. Nothing is captured yet."""
    machine = Machine(home, sizes.repeats)
    machine.init()
    return machine, history(home, sessions, exchanges)[-1]


def fill(machine, memories, guards):
    """Puts these in force in `checkout_on`, and returns the facts."""
    machine.journal("remember", "The till is blue.", cwd=checkout_on(machine))
    command = [sys.executable, FILL, "example.com/acme/project0", str(memories), str(guards)]
    measure(command, machine.env)
    machine.journal("sync")
    return [m for m in machine.json("memories", "--all") if m["text"].startswith("Service")]


class OpenSession:
    """One that has just begun in `checkout_on`, and been told its memories."""

    def __init__(self, machine, turns):
        self.machine, self.folder, seed = machine, checkout_on(machine), random.getrandbits(32)
        began, exchange = datetime.now(UTC) - timedelta(hours=2), exchanges(random.Random(seed))
        said = [turn for _ in range(turns) for turn in exchange()]
        session = {"id": seed, "start": began.isoformat(), "turns": said}
        self.transcript = write_transcript(session, machine.home, self.folder)
        self._to_come = []
        for line in self.transcript.read_text().splitlines(keepends=True):
            if '"promptSource"' in line:
                self._to_come.append("")
            self._to_come[-1] += line
        self.transcript.write_text("")
        self.told = self.hook("SessionStart").printed

    def hook(self, event, **fields):
        return self.machine.hook(event, self.transcript, self.folder, **fields)

    def turn(self):
        with self.transcript.open("a") as file:
            file.write(self._to_come.pop(0))
        return self.machine.worker_pass(self.transcript, self.folder)


def hooks(scratch, sizes):
    with socket.create_server(("127.0.0.1", 0), backlog=1000) as server:  # it never answers
        silent = f"git://127.0.0.1:{server.getsockname()[1]}/journal.git"
        for count in sizes.stop_exchanges:
            machine, transcript = set_up(scratch / f"stop-{count}", sizes, 1, count)
            machine.journal("sync")
            machine.env |= {"JOURNAL_REMOTE": silent, "JOURNAL_TIMEOUT": "0.3"}

            def unsynced(event="Stop", machine=machine, transcript=transcript):
                os.utime(machine.data / "state/sync-tried", (0, 0))
                return machine.hook(event, transcript, checkout_on(machine))

            label = f"Stop hook, {transcript.stat().st_size / 1e6:.1f} MB transcript, silent remote"
            row(label, machine.starts(unsynced, sizes.slow_repeats))
        machine.env["JOURNAL_TIMEOUT"] = "3"
        row("SessionStart, stale, silent remote", f"{unsynced('SessionStart').seconds:.2f} s")


def facts(scratch, sizes):
    took = []
    for count in (sizes.memories // 10, sizes.memories):
        machine = Machine(scratch / f"facts-{count}", sizes.repeats)
        machine.init()
        write_checkout(shop := machine.home / "shop", "git@example.com:acme/shop.git", {})
        said = [f"Remember that service {n} belongs to team {n * 7}." for n in range(count)]
        session = {"id": 1, "start": "2026-06-08T09:00:00Z", "turns": [{"user": s} for s in said]}
        write_transcript(session, machine.home, shop)
        took.append(machine.journal("consolidate").seconds)
        assert len(machine.json("memories", "--all")) == count
    figure = f"{took[1] / took[0]:.1f} times as long ({took[1]:.1f} s against {took[0]:.1f})"
    row(f"Consolidating {count:,} facts, against a tenth of them", figure)


def growth(scratch, sizes):
    machine, _ = set_up(scratch / "growth", sizes, 1)
    memories = fill(machine, 100 + 2 * sizes.turns, 0)

    def packed():
        subprocess.run(["git", "-C", machine.remote, "gc", "-q"], env=machine.env, check=True)
        return sum(path.stat().st_size for path in machine.remote.glob("objects/pack/*.pack"))

    before, session, recalls = packed(), OpenSession(machine, sizes.turns), 0
    for memory in [m for m in memories if m["text"] not in session.told][: sizes.turns]:
        recalls += bool(session.hook("UserPromptSubmit", prompt=memory["text"]).printed)
        session.turn()
    machine.journal("sync")  # it stores the records of use that are not due yet
    turns = machine.json("show", session.transcript.stem, "--raw")["turns"]
    kept, grown = sum(turn["role"] == "user" for turn in turns), (packed() - before) / 1000
    figure = f"{grown:.0f} KB, {kept} turns kept, {recalls} with a recall"
    row(f"Remote growth, {sizes.turns} turns", figure)


def scale(scratch, sizes):
    for count in sizes.sessions:
        machine, transcript = set_up(scratch / f"scale-{count}", sizes, count)
        at, is_last = f"{count:,} sessions", count == sizes.sessions[-1]
        first_steps(machine, at)
        for command in ("sync", "consolidate"):
            figure = machine.starts(lambda m=machine, c=command: m.journal(c), sizes.slow_repeats)
            row(f"{command} with nothing to do, {at}", figure)
        if is_last:
            in_full_use(machine, sizes, transcript, at)
        else:
            searches(machine, transcript, at)
            passes(machine, sizes, at)
            join(machine, at)


def turn(scratch, sizes):
    machine, transcript = set_up(scratch / "turn", sizes, 10)
    machine.journal("consolidate")
    in_full_use(machine, sizes, transcript, "10 sessions")


def first_steps(machine, at):
    bare = measure([sys.executable, "-c", PARSE, machine.home], machine.env).seconds
    with_remote, machine.env = machine.env, machine.env | {"JOURNAL_REMOTE": " "}
    cost = machine.journal("import", machine.home / ".claude/projects", "--yes")
    machine.env = with_remote
    against = f"{cost.seconds / bare:.1f} times json.loads ({bare:.2f} s)"
    row(f"Import, {at}", f"{cost.seconds:.1f} s, {against}, {cost.megabytes:.0f} MB")
    row(f"First push, {at}", f"{machine.journal('sync').seconds:.1f} s")
    row(f"First offline consolidation, {at}", f"{machine.journal('consolidate').seconds:.1f} s")


def join(machine, at):
    other = Machine(machine.home.with_name(f"{machine.home.name}-joined"), machine.repeats)
    other.env["JOURNAL_KEY"] = machine.journal("key").printed.strip()
    cost = other.journal("join", machine.remote, "--yes", "--device", "other")
    row(f"join, {at}", f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB")


def in_full_use(machine, sizes, transcript, at):
    machine.env["JOURNAL_FRESH_SECONDS"] = "86400"
    unguarded = partial(machine.hook, "PreToolUse", transcript, checkout_on(machine), **bash("ls"))
    row(f"PreToolUse without guards, {at}", machine.starts(unguarded))
    memories = fill(machine, sizes.memories, sizes.guards)
    at += f", {sizes.memories:,} memories, {sizes.guards} guards"
    searches(machine, transcript, at)
    passes(machine, sizes, at)
    row(f"sync with nothing to do, {at}", machine.starts(lambda: machine.journal("sync"), 3))
    decisions(machine, sizes, [memory["id"] for memory in memories[1:]], at)
    session_hooks(machine, sizes, memories[0]["text"], at)
    for name in ("work", "client"):
        machine.journal("profile", "add", name, "--for", f"example.com/{name}/*", "--yes")
    OpenSession(machine, 1)  # the first call in a folder asks git whose it is
    session_hooks(machine, sizes, memories[0]["text"], f"{at}, three profiles")


def searches(machine, transcript, at):
    with transcript.open() as lines:
        question = json.loads(next(lines))["message"]["content"].split()[:6]
    here = checkout_on(machine)

    def search_row(label, flags, env):
        def search():
            cost = measure([JOURNAL, "search", *question, *flags], env, cwd=here)
            assert "journal show" in cost.printed
            return cost

        first = search().seconds
        row(f"{label}, {at}", f"{machine.starts(search)}; the first took {first:.1f} s")

    modes = [], ["--project", here.name], ["--all"], ["--story"], ["--raw"], ["--all", "--raw"]
    for flags in modes:
        search_row(" ".join(["search", *flags]), flags, machine.env)
    search_row("search by an agent", [], machine.env | {"CLAUDECODE": "1"})


def passes(machine, sizes, at):
    """A session's first turns change its line in the start text, which is then written anew."""
    session, costs = OpenSession(machine, sizes.repeats), []

    def one_turn():
        costs.append(session.turn())
        return costs[-1]

    figure, cpu = machine.starts(one_turn), [cost.cpu * 1000 for cost in costs]
    figure += f", {statistics.median(cpu):.0f} ms of CPU, and {max(cpu):.0f} at most"
    row(f"Worker pass for one turn, {at}", figure)


def decisions(machine, sizes, memories, at):
    proposals = [proposal["id"] for proposal in machine.json("proposals")]
    for command, ids in (("pin", memories), ("accept", proposals), ("forget", memories)):
        whole = []

        def decide(command=command, ids=ids, whole=whole):
            began = time.perf_counter()
            cost = machine.journal(command, ids.pop(), cwd=checkout_on(machine))
            machine.wait_for_worker()
            whole.append(time.perf_counter() - began)
            return cost

        figure = machine.starts(decide, min(3, sizes.repeats))
        row(f"{command}, {at}", f"{figure}; passed on after {statistics.median(whole):.1f} s")


def bash(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}}


def session_hooks(machine, sizes, memory, at):
    here, text = checkout_on(machine), prose(random.Random(3))

    def call(event, expected="", **fields):
        """A new session's, so that it is never a repeat. With None it may print anything."""
        cost = machine.hook(event, machine.home / f"{uuid.uuid4()}.jsonl", here, **fields)
        if expected is not None:
            assert expected in cost.printed if expected else not cost.printed, cost.printed
        return cost

    def hook_row(label, event, expected="", repeats=None, **fields):
        row(f"{label}, {at}", machine.starts(lambda: call(event, expected, **fields), repeats))

    hook_row("SessionStart, recently synced", "SessionStart", "Never do", sizes.slow_repeats)
    hook_row("Stop", "Stop", "", sizes.slow_repeats)
    prompts = {
        "that recalls one": (f"Why is it that {memory}", memory.split()[0]),
        "of 30 words": (text(30), None),
        "of 100 KB": (text(30_000)[:100_000], None),
    }
    for label, (prompt, expected) in prompts.items():
        hook_row(f"Prompt hook, a prompt {label}", "UserPromptSubmit", expected, prompt=prompt)
    hook_row("PreToolUse that stops a command", "PreToolUse", "deny", **bash("tool0 deploy"))
    file = {"file_path": str(here / "cart.py")}
    tools = {
        "a command": bash("cd src && git add -A && git push origin main"),
        "a read": {"tool_name": "Read", "tool_input": file},
        "an edit": {"tool_name": "Edit", "tool_input": file | {"new_string": text(300)}},
    }
    for label, tool in tools.items():

        def both(tool=tool):
            before = call("PreToolUse", **tool)
            return before + call("PostToolUse", tool_response={"stdout": "3"}, **tool)

        row(f"Both hooks of {label}, with nothing to say, {at}", machine.starts(both))


def main():
    parts = {part.__name__: part for part in (hooks, facts, growth, scale, turn)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--sessions", type=int, nargs="+", help="the sizes for `scale`")
    parser.add_argument("--tiny", action="store_true", help="at sizes whose figures mean nothing")
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"there is no part {min(unknown)}; choose from {', '.join(parts)}")
    sizes = TINY if arguments.tiny else Sizes()
    sizes.sessions = arguments.sessions or sizes.sessions
    random.seed(4)
    # With `journal` in a payload's paths, the launcher would always start Python.
    with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch:
        for name in arguments.parts or [name for name in parts if name != "turn"]:
            parts[name]((arguments.keep or Path(scratch)).resolve(), sizes)


if __name__ == "__main__":
    main()
