"""Runs in a new network namespace: starts a mock there, then becomes the command.

isolated.py MOCK_MODULE PORT FOLDER COMMAND...
"""

import importlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path


def main(mock, port, folder, *command):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    script = json.loads(Path(folder, "script.json").read_bytes())
    log = Path(folder, "requests.jsonl")
    server = importlib.import_module(mock).MockServer(script, log, int(port))
    parent = os.getpid()
    if os.fork():
        # Python ignores these two, and the command would inherit that.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        os.execvp(command[0], command)
    os.setsid()
    with Path(folder, "mock.log").open("w") as errors:
        for stream in range(3):
            os.dup2(errors.fileno(), stream)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    while os.getppid() == parent:
        time.sleep(0.1)


if __name__ == "__main__":
    main(*sys.argv[1:])
