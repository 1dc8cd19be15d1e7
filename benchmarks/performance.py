"""Measure speed and growth against two baselines taken in the same run. Linux only.

    python benchmarks/performance.py [hooks] [growth] [scale] [--sessions 1000 10000]

Run it with the interpreter that `journal` is installed in, on an otherwise idle machine.
Everything happens in a scratch folder, with a cleared environment.
"""

import argparse
import fcntl
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent / "corpus"))

from build import write_checkout, write_transcript
from bulk import PROJECTS, write_history

JOURNAL = Path(sys.executable).with_name("journal")
REPEATS = 15
PARSE = """import glob, json, sys
for path in glob.glob(sys.argv[1] + "/.claude/projects/*/*.jsonl"):
    for line in open(path, "rb"):
        json.loads(line)"""


@dataclass
class Cost:
    seconds: float
    cpu: float
    megabytes: float
    printed: str


def measure(command, env, stdin="", cwd=None):
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as printed:
        given.write(stdin)
        given.seek(0)
        began = time.perf_counter()
        process = subprocess.Popen(command, env=env, cwd=cwd, stdin=given, stdout=printed)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        assert process.returncode == 0, command
        printed.seek(0)
        return Cost(
            seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, printed.read()
        )


def median(work, repeats):
    return statistics.median(work().seconds for _ in range(repeats))


def history(home, sessions, exchanges=10):
    """Written apart, since a command's peak memory is never reported below this process's."""
    with ProcessPoolExecutor(1) as apart:
        return apart.submit(write_history, home, sessions, exchanges).result()


def row(work, figure):
    print(f"| {work} | {figure} |", flush=True)


class Machine:
    def __init__(self, home):
        home.mkdir(parents=True, exist_ok=True)
        self.home, self.data, self.remote = home, home / "journal", home / "remote.git"
        self.env = {
            "PATH": "/usr/bin:/bin:/usr/local/bin",
            "HOME": str(home),
            "JOURNAL_HOME": str(self.data),
            "JOURNAL_SCHEDULE": "off",
            "LANG": "C.UTF-8",
        }
        subprocess.run(["git", "init", "-q", "--bare", self.remote], env=self.env, check=True)

    def journal(self, *arguments, cwd=None):
        return measure([JOURNAL, *arguments], self.env, cwd=cwd or self.home)

    def init(self):
        self.journal("init", "--yes", "--no-import", "--remote", self.remote)

    def payload(self, event, transcript, cwd):
        fields = {
            "session_id": transcript.stem,
            "transcript_path": str(transcript),
            "cwd": str(cwd),
        }
        return json.dumps({"hook_event_name": event, **fields})

    def hook(self, event, transcript, cwd):
        """With no worker running, which is the dearer case: the hook has to start one."""
        launcher = self.data / "bin/journal-hook"
        cost = measure([launcher], self.env, self.payload(event, transcript, cwd))
        while any((self.data / "queue").glob("*.json")):
            time.sleep(0.05)
        for name in ("worker", "sync", "propagate"):
            with (self.data / "locks" / name).open() as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
        return cost

    def worker_pass(self, transcript, cwd):
        """A whole worker process for one Stop, with its sweep and push, less the wait to settle."""
        note = self.data / "queue/1.json"
        note.parent.mkdir(exist_ok=True)
        note.write_text(self.payload("Stop", transcript, cwd))
        for path in (note, self.data / "state/sync-tried"):
            os.utime(path, (time.time() - 100,) * 2)
        return measure([sys.executable, "-E", "-P", "-m", "journal.worker"], self.env)

    def starts(self, work, repeats=REPEATS):
        """Taken in turns with the baseline, so that both see the same machine."""
        bare = [sys.executable, "-c", "pass"]
        pairs = [(measure(bare, self.env).seconds, work().seconds) for _ in range(repeats)]
        start, seconds = map(statistics.median, zip(*pairs, strict=True))
        return f"{seconds / start:.1f} starts ({seconds * 1000:.0f} ms against {start * 1000:.0f})"


def exchanges(transcript):
    """A transcript's lines, from each prompt up to the next."""
    groups = []
    for line in transcript.read_text().splitlines(keepends=True):
        if '"promptSource"' in line:
            groups.append("")
        groups[-1] += line
    return groups


def stop_hook(scratch, silent):
    for label, count in (("100 KB", 9), ("6 MB", 535), ("60 MB", 5350)):
        machine = Machine(scratch / f"stop-{count}")
        machine.init()
        (transcript,) = history(machine.home, 1, count)
        machine.journal("sync")
        machine.env |= {"JOURNAL_REMOTE": silent, "JOURNAL_TIMEOUT": "0.3"}

        def stop(machine=machine, transcript=transcript):
            os.utime(machine.data / "state/sync-tried", (0, 0))
            return machine.hook("Stop", transcript, machine.home / "code/project0")

        row(f"Stop hook, {label} transcript, silent remote", machine.starts(stop))


def start_hook(scratch, silent):
    for count in (500, 5000):
        machine = Machine(scratch / f"start-{count}")
        machine.init()
        shop = machine.home / "shop"
        write_checkout(shop, "git@example.com:acme/shop.git", {})
        turns = [
            {"user": f"Remember that service {n} belongs to team {n * 7}."} for n in range(count)
        ]
        session = {"id": 1, "start": "2026-06-08T09:00:00Z", "turns": turns}
        transcript = write_transcript(session, machine.home, shop)
        machine.journal("consolidate")
        assert len(json.loads(machine.journal("memories", "--all", "--json").printed)) == count

        def start(machine=machine, transcript=transcript, shop=shop):
            cost = machine.hook("SessionStart", transcript, shop)
            assert "belongs to team" in cost.printed
            return cost

        row(f"SessionStart, recently synced, {count:,} memories", machine.starts(start))
    machine.env |= {"JOURNAL_REMOTE": silent, "JOURNAL_TIMEOUT": "4"}

    def stale():
        os.utime(machine.data / "state/sync-tried", (0, 0))
        return start()

    row("SessionStart, stale, silent remote", f"{median(stale, 3):.2f} s")


def hooks(scratch, arguments):
    with socket.create_server(("127.0.0.1", 0), backlog=1000) as server:  # it never answers
        silent = f"git://127.0.0.1:{server.getsockname()[1]}/journal.git"
        stop_hook(scratch, silent)
        start_hook(scratch, silent)


def growth(scratch, arguments):
    machine = Machine(scratch / "growth")
    machine.init()
    (transcript,) = history(machine.home, 1, 100)
    parts = exchanges(transcript)

    def packed():
        subprocess.run(["git", "-C", machine.remote, "gc", "-q"], env=machine.env, check=True)
        return sum(path.stat().st_size for path in machine.remote.glob("objects/pack/*.pack"))

    before = packed()
    for count in range(1, len(parts) + 1):
        transcript.write_text("".join(parts[:count]))
        machine.journal("sync")
    turns = json.loads(machine.journal("show", transcript.stem, "--raw", "--json").printed)["turns"]
    kept = sum(turn["role"] == "user" for turn in turns)
    row("Remote growth, 100 turns", f"{(packed() - before) / 1000:.0f} KB, {kept} turns kept")


def scale(scratch, arguments):
    for count in arguments.sessions:
        at_size(Machine(scratch / f"scale-{count}"), count)


def at_size(machine, count):
    size = f"{count:,} sessions"
    machine.init()
    transcript = history(machine.home, count)[-1]
    *so_far, _ = parts = exchanges(transcript)
    transcript.write_text(so_far[0])
    bare = median(lambda: measure([sys.executable, "-c", PARSE, machine.home], machine.env), 3)
    with_remote, machine.env = machine.env, machine.env | {"JOURNAL_REMOTE": " "}
    cost = machine.journal("import", machine.home / ".claude/projects", "--yes")
    machine.env = with_remote
    against = f"{cost.seconds / bare:.1f} times json.loads ({bare:.2f} s)"
    row(f"Import, {size}", f"{cost.seconds:.1f} s, {against}, {cost.megabytes:.0f} MB")
    row(f"First push, {size}", f"{machine.journal('sync').seconds:.1f} s")
    row(f"First offline consolidation, {size}", f"{machine.journal('consolidate').seconds:.1f} s")

    question = json.loads(so_far[0].split("\n")[0])["message"]["content"].split()[:6]
    checkout = machine.home / "code" / f"project{(count - 1) % PROJECTS}"
    for flags in ([], ["--project", checkout.name], ["--all"], ["--raw"], ["--all", "--raw"]):

        def search(flags=flags):
            cost = machine.journal("search", *question, *flags, cwd=checkout)
            assert "journal show" in cost.printed
            return cost

        first = search().seconds
        label = " ".join(["search", *flags])
        row(f"{label}, {size}", f"{machine.starts(search)}; the first took {first:.1f} s")
    for command in ("sync", "consolidate"):
        figure = machine.starts(lambda command=command: machine.journal(command))
        row(f"{command} with nothing to do, {size}", figure)
    passes = []

    def one_turn():
        with transcript.open("a") as file:
            file.write(parts[len(passes) + 1])
        passes.append(machine.worker_pass(transcript, machine.home))
        return passes[-1]

    figure = machine.starts(one_turn, len(parts) - 1)
    cpu = statistics.median(cost.cpu for cost in passes)
    row(f"Worker pass for one turn, {size}", f"{figure}, {cpu * 1000:.0f} ms of CPU")

    other = Machine(machine.home.with_name(f"joined-{count}"))
    other.env["JOURNAL_KEY"] = machine.journal("key").printed.strip()
    cost = other.journal("join", machine.remote, "--yes", "--device", "other")
    row(f"join, {size}", f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB")


def main():
    parts = {part.__name__: part for part in (hooks, growth, scale)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--sessions", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="journal-benchmark-") as scratch:
        for name in arguments.parts or parts:
            parts[name]((arguments.keep or Path(scratch)).resolve(), arguments)


if __name__ == "__main__":
    main()
