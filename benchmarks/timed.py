"""A scratch machine on which `performance.py` times whole processes."""

import fcntl
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from journal.agents.claude.hooks import ClaudeHooks

JOURNAL = Path(sys.executable).with_name("journal")


@dataclass
class Cost:
    seconds: float
    cpu: float
    megabytes: float = 0
    printed: str = ""

    def __add__(self, other):
        return Cost(self.seconds + other.seconds, self.cpu + other.cpu)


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


class Machine:
    def __init__(self, home, repeats):
        self.repeats = repeats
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

    def json(self, *arguments):
        return json.loads(self.journal(*arguments, "--json").printed)

    def init(self):
        self.journal("init", "--yes", "--no-import", "--remote", self.remote)

    def payload(self, event, transcript, cwd, **more):
        fields = {
            "session_id": transcript.stem,
            "transcript_path": str(transcript),
            "cwd": str(cwd),
        }
        return json.dumps({"hook_event_name": event, **fields, **more})

    def hook(self, event, transcript, cwd, **more):
        """With no worker running, which is the dearer case: the hook has to start one."""
        command = [self.data / "bin/journal-hook", *ClaudeHooks(Path()).arguments(event).split()]
        cost = measure(command, self.env, self.payload(event, transcript, cwd, **more))
        self.wait_for_worker()
        return cost

    def wait_for_worker(self):
        while any((self.data / "queue").glob("*.json")):
            time.sleep(0.05)
        for name in ("worker", "sync", "propagate"):
            with (self.data / "locks" / name).open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)

    def worker_pass(self, transcript, cwd):
        """A whole worker process for one Stop, with its push, less the wait to settle."""
        note = self.data / "queue/1.json"
        note.parent.mkdir(exist_ok=True)
        note.write_text(self.payload("Stop", transcript, cwd))
        for path in (note, self.data / "state/sync-tried"):
            os.utime(path, (time.time() - 100,) * 2)
        return measure([sys.executable, "-E", "-P", "-m", "journal.worker"], self.env)

    def starts(self, work, repeats=None):
        """Taken in turns with the baseline, so that both see the same machine."""
        bare, repeats = [sys.executable, "-c", "pass"], repeats or self.repeats
        pairs = [(measure(bare, self.env).seconds, work().seconds) for _ in range(repeats)]
        start, seconds = map(statistics.median, zip(*pairs, strict=True))
        return f"{seconds / start:.1f} starts ({seconds * 1000:.0f} ms against {start * 1000:.0f})"
