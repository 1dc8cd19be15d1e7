"""What calls for a memory at each kind of moment. Each function gives its matches best first."""

import os

from journal.hooks.payloads import field, parse
from journal.hooks.recall import scoring
from journal.hooks.recall.scoring import Match
from journal.hooks.recall.table import Table
from journal.hooks.recall.terms import stems

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from journal.hooks.shell.command import Command

END_CHARACTERS = 1_000  # of a long text only both ends are read, where the request or the error is
MOST_PATHS = 20
MOST_COMMANDS, COMMAND_CHARACTERS, SHORT_LINE = 20, 10_000, 200
# What these are given is looked at, looked for or printed, and so is not about to happen.
_BROWSERS = "awk bat cat cd echo fd find grep head jq less ls nl printf rg sed sort tail tree wc"
BROWSERS = _BROWSERS.split()
WRITERS = ("git", "gh", "glab", "hg", "jj", "journal")  # their quoted arguments are prose


def for_prompt(index: Table, prompt: str, folder: str) -> list[Match]:
    """A long prompt must share more, so its first and last line are also judged by themselves."""
    if not (text := ends(prompt.strip())):
        return []
    lines = text.split("\n")
    found = scoring.by_words(index, text, scoring.PROMPT)
    for line in dict.fromkeys([lines[0], lines[-1]]) if len(lines) > 1 else ():
        found += scoring.by_words(index, line, scoring.LINE)
    paths = from_root(index, _paths_in(text), folder)
    named = [match for path in paths for match in _naming(index, path)]
    return scoring.best(index, found) + scoring.best(index, named)


def _paths_in(text: str) -> list[str]:
    words = (word.strip("@`'\"()[],;:!?").removesuffix(".") for word in text.split())
    return [word.partition(":")[0] for word in words if "." in word and "/" in word]


def for_paths(index: Table, paths: "Sequence[str]", folder: str) -> list[Match]:
    """Where no memory names a file, its name and its folder's are tried as words."""
    named, worded = [], []
    for path in from_root(index, paths, folder):
        named += _naming(index, path)
        subject = " ".join(os.path.splitext(path)[0].split("/")[-2:])
        worded += scoring.by_words(index, subject, scoring.FILE)
    return scoring.best(index, named) or scoring.best(index, worded)


def _naming(index: Table, path: str) -> list[Match]:
    """An entry's path starts at the checkout's root if it starts with `/`, and else anywhere."""
    found = []
    for name in path.split("/"):
        for entry in filter(None, index.get(f"file {name}").split("\t")):
            number, strength, named = entry.split(" ", 2)
            rooted = named.startswith("/")
            if f"{path}/".startswith(f"{named}/") if rooted else f"/{named}/" in f"{path}/":
                score = int(strength) if path.endswith(named) else int(strength) / 2  # its folder
                found.append(Match(number, score, f"it is about {named.lstrip('/')}"))
    return found


def for_command(index: Table, line: str, folder: str) -> list[Match]:
    if not line or _is_plainly_idle(index, line, folder):
        return []
    from journal.hooks.shell import script
    from journal.hooks.shell.command import Command

    steps = script.steps(line[:COMMAND_CHARACTERS], folder or "/")
    commands = [step for step in steps if isinstance(step, Command)][:MOST_COMMANDS]
    wrappers = [command.wrapper for command in commands]
    texts = [_acting(c) for c in commands if c.program not in BROWSERS and c not in wrappers]
    found = []
    for text in dict.fromkeys(text[:END_CHARACTERS] for text in texts):
        found += scoring.by_words(index, text, scoring.COMMAND, _phrases(index, "command", [text]))
    paths = [step.path for step in steps if not isinstance(step, Command)]
    return scoring.best(index, found) + for_paths(index, paths, folder)


def _is_plainly_idle(index: Table, line: str, folder: str) -> bool:
    """Whether a short line matches nothing even as it stands, which spares loading the parser."""
    if len(line) > SHORT_LINE:
        return False
    words = line.translate(dict.fromkeys(b"\"'`;|&<>()=", " ")).split()
    return not (
        any(index.get(f"file {name}") for word in words for name in word.split("/"))
        or scoring.by_words(index, line, scoring.COMMAND, _phrases(index, "command", [line]))
        or for_paths(index, [word for word in words if "." in word], folder)
    )


def _acting(command: "Command") -> str:
    """Its words, with its wrappers' and its variables, but without a commit's message."""
    words = [word for word in command.words if " " not in word or command.program not in WRITERS]
    wrapper = command.wrapper
    while wrapper:
        words = [w for w in wrapper.words if " " not in w and w not in words] + words
        wrapper = wrapper.wrapper
    return " ".join([*(f"{name}={value}" for name, value in command.variables.items()), *words])


def for_failure(index: Table, failure: str, command: str) -> list[Match]:
    if not failure:
        return []
    output = ends(failure)
    cued = _phrases(index, "error", output.split("\n"))
    return _lessons(index, output, command) + scoring.by_words(index, output, scoring.FAILURE, cued)


def _phrases(index: Table, kind: str, lines: list[str]) -> dict[str, str]:
    """Reasons by memory. A phrase is filed under one of its words, and needs all in one line."""
    found = {}
    for present in (set(stems(line)) for line in dict.fromkeys(lines)):
        for word in sorted(present):
            for entry in filter(None, index.get(f"{kind} {word}").split("\t")):
                number, *needed = entry.split(" ")
                if present.issuperset(needed):
                    found[number] = f"the {kind} has: {' '.join(needed)}"
    return found


def _lessons(index: Table, output: str, command: str) -> list[Match]:
    found, printed, typed = [], output.lower(), set(ends(command).split())
    for entry in filter(None, index.get("lessons").split("\t")):
        lesson = parse(entry.encode())
        if field(lesson, "error") in printed and typed.issuperset(field(lesson, "command").split()):
            found.append(Match(field(lesson, "number"), 1, "this failure was mended before"))
    return found


def from_root(index: Table, paths: "Sequence[str]", folder: str) -> list[str]:
    """`/src/app.py` for a file of the checkout. One outside it keeps only its name."""
    root, found = os.path.join(index.get("root"), ""), []
    for given in paths[:MOST_PATHS]:
        path = os.path.normpath(os.path.join(folder, given.replace("\0", "")))
        if not path.startswith(root):
            path = os.path.realpath(path)
        if root and path.startswith(root):
            found.append("/" + path.removeprefix(root).replace(os.sep, "/"))
        else:
            found.append("//" + os.path.basename(path))
    return found


def ends(text: str) -> str:
    if len(text) <= 2 * END_CHARACTERS:
        return text
    return f"{text[:END_CHARACTERS]}\n\n{text[-END_CHARACTERS:]}"
