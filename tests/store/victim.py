"""Runs commands in forked children and kills them, without paying for an interpreter each time.

Reads one JSON order a line, and answers with how the child ended and how long it ran.
"""

import json
import os
import select
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import journal.cli.loop  # noqa: F401  (so that the children need not import it)
from journal import cli
from tests.support.scripted import Scripted, candidate


def descendants(pid):
    """Stops each on the way, so that none can start another unseen."""
    found = [pid]
    with suppress(OSError):
        os.kill(pid, signal.SIGSTOP)
        for task in Path(f"/proc/{pid}/task").iterdir():
            for child in (task / "children").read_text().split():
                found += descendants(int(child))
    return found


def carry_out(env, arguments, facts, after, with_children):
    began = time.monotonic()
    if not (pid := os.fork()):
        try:
            os.environ.update(env)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            with Scripted({fact: [candidate(fact)] for fact in facts}, usd=0).installed():
                os._exit(cli.run(arguments))
        finally:
            os._exit(70)
    handle = os.pidfd_open(pid)
    if not select.select([handle], [], [], after)[0]:
        for doomed in descendants(pid) if with_children else [pid]:
            with suppress(ProcessLookupError):
                os.kill(doomed, signal.SIGKILL)
    os.close(handle)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), time.monotonic() - began


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(carry_out(**json.loads(line))), flush=True)
