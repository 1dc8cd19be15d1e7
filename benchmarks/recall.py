#!/usr/bin/env python3
"""How often `journal search` finds the session that a corpus's question is about.

    recall.py CORPUS.json

Lays the corpus out in a scratch folder, joins its devices to one journal, consolidates `offline`
and scores the questions with `--raw` and without. `score` does the same for an existing home.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def journal(home: Path, timezone: str, *arguments: str, **variables: str) -> str:
    """Run a command as the device whose home folder this is, and as nothing else."""
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "TZ": timezone, "LANG": "C.UTF-8"}
    env |= {"JOURNAL_SCHEDULE": "off"} | variables
    command = [sys.executable, "-m", "journal", *arguments]
    return subprocess.check_output(command, env=env, cwd=home, text=True)


def score(corpus: Json, manifest: Json, home: Path, *, raw: bool, **variables: str) -> Json:
    """A result is right if it is a right session, or a memory drawn from one.

    `manifest` is what build.py wrote. Pass JOURNAL_HOME if the journal is not in its default place.
    """
    places = {}
    for question in corpus["labels"]["questions"]:
        right = {manifest["sessions"][session] for session in question["sessions"]}
        arguments = ["search", "--all", "--json", *["--raw"] * raw, "--", question["ask"]]
        results = json.loads(journal(home, corpus["timezone"], *arguments, **variables))["results"]
        found = (place for place, result in enumerate(results, 1) if result["session"] in right)
        places[question["ask"]] = next(found, None)
    return {
        "questions": len(places),
        "first": sum(place == 1 for place in places.values()),
        "top_three": sum(place in (1, 2, 3) for place in places.values()),
        "not_first": {question: place for question, place in places.items() if place != 1},
    }


def consolidated_offline(corpus_file: Path, folder: Path) -> tuple[Json, Path]:
    """The manifest, and the home of a device that has every session."""
    build = Path(__file__).parent / "corpus" / "build.py"
    subprocess.run([sys.executable, build, corpus_file, folder], check=True)
    manifest = json.loads((folder / "manifest.json").read_bytes())
    remote, zone = str(folder / "remote.git"), manifest["timezone"]
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", remote], check=True)
    first, *others = (folder / device for device in manifest["devices"])
    journal(first, zone, "init", "--yes", "--device", first.name, "--remote", remote)
    key = journal(first, zone, "key").strip()
    for home in others:
        journal(home, zone, "join", remote, "--yes", "--device", home.name, JOURNAL_KEY=key)
    journal(first, zone, "consolidate", "--model", "offline")
    return manifest, first


def main(corpus_file: Path) -> None:
    corpus = json.loads(corpus_file.read_bytes())
    with tempfile.TemporaryDirectory() as folder:
        manifest, home = consolidated_offline(corpus_file, Path(folder).resolve())
        report = {
            name: score(corpus, manifest, home, raw=raw)
            for name, raw in (("raw", True), ("distilled_offline", False))
        }
    print(json.dumps(report, indent=2, ensure_ascii=False))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
