import random
import shlex
import shutil
import subprocess

import pytest

from journal.hooks.shell import script
from journal.hooks.shell.command import Command
from journal.hooks.shell.effects import Write

LETTERS = "ab-=/. \t\n'\"\\$`#;&|<>(){}*~!é"


def commands(line, folder="/"):
    return [step for step in script.steps(line, folder) if isinstance(step, Command)]


def text(rng):
    return "".join(rng.choices(LETTERS, k=rng.randint(0, 6)))


def quoted(rng, value):
    """In one of the shell's three ways."""
    way = rng.randrange(3)
    if way == 0 and value and "\n" not in value:
        return "".join(f"\\{char}" for char in value)
    if way == 1:
        return '"' + "".join(f"\\{char}" if char in '"\\$`' else char for char in value) + '"'
    return shlex.quote(value)


def test_words_are_those_that_shlex_finds():
    rng = random.Random(1)
    for _ in range(2000):
        # shlex keeps the backslash of a quoted `\$`, which a shell drops.
        values = [text(rng).replace("$", "").replace("`", "") for _ in range(6)]
        words = [
            quoted(rng, a) + quoted(rng, b) for a, b in zip(values[:3], values[3:], strict=True)
        ]
        line = " ".join(["stub", *words])
        assert [each.words for each in commands(line)] == [shlex.split(line)], line


def generated(rng, depth):
    """A line in which every branch is taken once, and which runs only `stub`."""
    if depth == 0:
        return " ".join(["stub", *(quoted(rng, text(rng)) for _ in range(rng.randint(0, 3)))])
    one, other, simple = (
        generated(rng, depth - 1),
        generated(rng, rng.randrange(depth)),
        generated(rng, 0),
    )
    end = f"END{depth}"
    return rng.choice(
        [
            f"{one} && {other}",
            f"{one}; {other}",
            f"{one} # stub 'no\n{other}",
            f"{simple} | {generated(rng, 0)}",
            f"( cd sub && {one} ); {other}",
            f"{{ {one}; }} 2>&1",
            f"if {one}; then {other}; fi",
            f"for x in 1; do {one}; done",
            f"case x in (y|x) {one};; esac",
            f"A=1 env B=2 {simple} >/dev/null",
            f"sh -c {quoted(rng, one)}",
            f"eval {quoted(rng, one)}",
            f'stub "$( {one} )"',
            f'V={quoted(rng, text(rng))}; stub "$V" a${{V}}b'.replace("*", "x"),
            f"{{ sh <<'{end}'\n{one}\n{end}\n}}",
            f"{{ stub <<{end}\nstub no\n{end}\n}}",
        ]
    )


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")
def test_the_commands_and_their_folders_are_those_that_sh_runs(tmp_path):
    folder, log = tmp_path.resolve(), tmp_path / "log"
    (folder / "sub/sub/sub").mkdir(parents=True)
    stub = folder / "stub"
    stub.write_text('#!/bin/sh\nset -eu\nprintf "%s\\0" "$PWD" "$@" END >> "$LOG"\n')
    stub.chmod(0o755)
    env = {"PATH": f"{folder}:/usr/bin:/bin", "LOG": str(log), "HOME": str(folder)}
    rng = random.Random(2)
    for _ in range(150):
        line = generated(rng, 3)
        log.write_text("")
        subprocess.run(["sh", "-c", line], cwd=folder, env=env, check=True, input=b"")
        ran = [each.split("\0")[:-1] for each in log.read_bytes().decode().split("END\0")[:-1]]
        found = [
            [each.folder, *(word.replace(script.UNKNOWN, "") for word in each.words[1:])]
            for each in commands(line, str(folder))
            if each.name == "stub"
        ]
        assert sorted(found) == sorted(ran), line


SYNTAX = "( ) (( $( ${ { } ` ' \" \\ $' <<E <<-E <<< E < > >& 2> | && ; ;; # [[ = a=$a$a $a ~ \0 ''"
NAMES = "case in esac for function cd sh -c eval sudo python -m git -C sed -i s/ printf % cp ssh --"
PIECES = [*SYNTAX.split(), *NAMES.split(), "find", "-exec", "docker", "run", "\n", " ", " ", " "]


def test_no_text_makes_the_parser_raise():
    rng = random.Random(3)
    for _ in range(5000):
        line = rng.choice(["", " "]).join(rng.choices(PIECES, k=rng.randint(1, 14)))
        assert all(each.words for each in commands(line)), line


@pytest.mark.parametrize(
    "piece",
    ["(", "$(", '"$(', "{ ", "sudo ", "eval ", "cd a;", "a=$a$a.;", "a='eval $a;eval $a';eval $a;"],
)
def test_what_is_found_stays_in_proportion_to_the_line(piece):
    line = piece * 300 + "ls $a"
    found = commands(line)
    assert sum(len(word) for each in found for word in each.words) < 40 * len(line) + 20_000
    assert all(len(each.folder) < 4096 for each in found)


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("cat <<-A >a; cat <<B >>b\n\tone\n\tA\ntwo\nB", {"/w/a": "one\n", "/w/b": "two\n"}),
        ("printf '%s=%s\\n' a 1 b 2 | tee -a ~/a >/dev/null", {"/h/a": "a=1\nb=2\n"}),
        ("cd x; cd -; echo $'a\\tb' >|a 2>&1", {"/w/a": "a\tb\n"}),
        ('cd x; cd "$(git rev-parse --show-toplevel)"; touch a', {"/w/a": ""}),
        ("sed -i '' -E 's/a\\/b/c\\/d/' a", {"/w/a": "c/d"}),
        ("cp -r a b dest", {"/w/dest/a": "", "/w/dest/b": ""}),
        ("echo $((1 > 2)) '> a' \\> b", {}),
    ],
)
def test_files_are_written_with_their_text(line, written):
    steps = script.steps(line, "/w", home="/h", root="/w")
    assert {each.path: each.text for each in steps if isinstance(each, Write)} == written
