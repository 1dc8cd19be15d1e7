"""The commands of a line and the files that it writes, in order. Every branch counts as taken."""

import time

from journal.hooks.shell import effects, syntax, wrappers
from journal.hooks.shell.command import MAX_PATH, UNKNOWN, Command, resolve
from journal.hooks.shell.effects import MAX_TEXT, Write
from journal.hooks.shell.syntax import Expansion, Statement, Word

MAX_DEPTH = 48  # of wrappers, groups and scripts within one another
MAX_VARIABLES = 64
# What expansions and wrappers may add to the line, in characters: they can multiply its length.
GROWTH = 16
SECONDS = 1.0  # the statements that have not been reached by then are left out

_DECLARERS = ("export", "declare", "local", "readonly")
_OUTPUT = (">", ">>", ">|", "&>", "&>>", ">&", "1>", "1>>")


class Read:
    def __init__(self, path: str) -> None:
        self.path = path


Step = Command | Write | Read


def steps(line: str, folder: str, home: str = "", root: str = "") -> list[Step]:
    """A wrapper and what it starts are a command each. `root` is the checkout's top folder."""
    line = line[:MAX_TEXT]
    run = _Run(GROWTH * len(line) + 20_000, root or UNKNOWN)
    run.statements(syntax.parse(line), _Shell(folder, {"HOME": [home or f"/{UNKNOWN}"]}), UNKNOWN)
    return run.steps


class _Shell:
    def __init__(self, folder: str, variables: dict[str, list[str]]) -> None:
        self.folder = self.previous = folder
        self.variables = variables  # a loop's variable has all its values at once
        self.exported: dict[str, str] = {}
        self.wrapper: Command | None = None

    def copy(self) -> "_Shell":
        shell = _Shell(self.folder, dict(self.variables))
        shell.exported, shell.wrapper = self.exported, self.wrapper
        return shell

    def assign(self, name: str, values: list[str], export: bool = False) -> None:
        if name in self.variables or len(self.variables) < MAX_VARIABLES:
            self.variables[name] = values
            if export:
                self.exported = self.exported | {name: " ".join(values)}


def _is_assignment(text: str) -> bool:
    name, equals, _ = text.partition("=")
    return bool(equals) and name.isidentifier()


class _Run:
    def __init__(self, budget: int, root: str) -> None:
        self.steps: list[Step] = []
        self.written: dict[str, str] = {}
        self.budget, self.depth, self.root = budget, 0, root
        self.deadline = time.monotonic() + SECONDS

    def spend(self, size: int) -> bool:
        self.budget -= size
        return self.budget >= 0 and self.depth < MAX_DEPTH

    def kept(self, text: str) -> str:
        return text if self.spend(len(text)) else UNKNOWN

    def statements(self, statements: list[Statement], shell: _Shell, given: str) -> str:
        """Returns what they print."""
        self.depth += 1
        printed: list[str] = []
        before: list[Command] = []
        for statement in statements:
            if time.monotonic() > self.deadline:
                break
            start, piped = len(self.steps), statement.piped and bool(printed)
            text = self.statement(statement, shell, printed.pop() if piped else given)
            printed.append(self.kept(text))
            ran = [step for step in self.steps[start:] if isinstance(step, Command)]
            for command in ran if piped else ():
                command.piped_from = command.piped_from or before
            before = ran[-8:]
        self.depth -= 1
        return "".join(printed)

    def statement(self, statement: Statement, shell: _Shell, given: str) -> str:
        words: list[str] = []
        for word in statement.words:
            assigns = isinstance(word[0], str) and _is_assignment(word[0]) if word else False
            words += self.expand(word, shell, split=not assigns)
        outputs: list[tuple[str, str]] = []
        for operator, word in statement.redirections:
            target = " ".join(self.expand(word, shell, split=False))
            if "<<" in operator:
                given = f"{target}\n" if operator.endswith("<<<") else target
            elif operator == "<":
                self.steps.append(Read(resolve(shell.folder, target)))
                given = self.written.get(resolve(shell.folder, target), UNKNOWN)
            elif not (operator.endswith("&") and (target.isdigit() or target == "-")):
                outputs.append((operator, resolve(shell.folder, target)))
        if statement.body is not None:
            inner = shell.copy() if statement.subshell else shell
            printed = self.statements(statement.body, inner, given)
        else:
            printed = self.command(words, shell, given)
        for operator, path in outputs:
            self.write(Write(path, printed if operator in _OUTPUT else UNKNOWN))
        return "" if any(operator in _OUTPUT for operator, _ in outputs) else printed

    def write(self, write: Write) -> None:
        if not write.path.startswith("/dev/") or write.path.startswith("/dev/shm/"):
            write.text = self.written[write.path] = self.kept(write.text)
            self.steps.append(write)

    def expand(self, word: Word, shell: _Shell, split: bool) -> list[str]:
        fields: list[list[str]] = [[]]
        for part in word:
            if isinstance(part, str):
                fields[-1].append(part)
                continue
            values = self.values(part, shell)
            if split and not part.quoted:
                values = " ".join(values).replace("\n", " ").replace("\t", " ").split(" ")
            first, *others = [[value] if value or part.quoted else [] for value in values]
            fields[-1] += first
            fields += others
        return ["".join(field) for field in fields if field]

    def values(self, part: Expansion, shell: _Shell) -> list[str]:
        if part.body is not None:
            return [self.statements(part.body, shell.copy(), UNKNOWN).rstrip("\n")]
        values = [shell.folder] if part.name == "PWD" else shell.variables.get(part.name, [UNKNOWN])
        affordable = self.budget > 0 and self.spend(sum(len(value) + 1 for value in values))
        return values if affordable else [UNKNOWN]

    def command(self, words: list[str], shell: _Shell, given: str) -> str:
        count = next((at for at, word in enumerate(words) if not _is_assignment(word)), len(words))
        if count:
            shell = shell.copy() if words[count:] else shell
            for word in words[:count]:
                name, _, value = word.partition("=")
                shell.assign(name, [value], export=count < len(words))
        if not (words := words[count:]):
            return ""
        if words[0] in ("for", "select"):
            shell.assign("".join(words[1:2]), words[3:] or [UNKNOWN])
            return ""
        command = Command(words, shell.folder, shell.wrapper)
        command.variables, command.input = shell.exported, given
        self.steps.append(command)
        self.change(shell, command)
        self.steps += [Read(path) for path in effects.reads(command)]
        if command.program in effects.PATCHERS and not self.spend(len(given)):
            return UNKNOWN
        for write in effects.writes(command):
            self.write(write)
        return self.started_by(command, shell)

    def change(self, shell: _Shell, command: Command) -> None:
        if command.program in ("cd", "pushd", "popd"):
            target = (command.operands or shell.variables["HOME"])[0][:MAX_PATH]
            goes_back = target == "-" or command.program == "popd"
            folder = shell.previous if goes_back else command.path(target)
            shell.folder, shell.previous = folder, shell.folder
        elif command.program in _DECLARERS:
            for word in filter(_is_assignment, command.operands):
                name, _, value = word.partition("=")
                shell.assign(name, [value], export=command.program == "export")

    def started_by(self, command: Command, shell: _Shell) -> str:
        """Follows what a command starts. Returns what is printed."""
        script = wrappers.inner_script(command)
        if self.written and not script and (command.wrapper or command.name != command.words[0]):
            script = self.written.get(command.path(command.words[0]), "")
            script = script if wrappers.is_shell_file(command, script) else ""
        words = [] if script else wrappers.inner_words(command)
        if not script and not words:
            if command.words == ["git", "rev-parse", "--show-toplevel"]:
                return self.root
            return effects.output(command, self.written) if self.budget > 0 else UNKNOWN
        if not self.spend(len(script) + sum(len(word) + 1 for word in words)):
            return UNKNOWN
        inner = shell.copy()
        inner.folder, inner.wrapper = command.folder, command
        if command.program == "ssh":
            inner.folder = f"/{UNKNOWN}"
        if script:
            given = UNKNOWN if script is command.input else command.input
            printed = self.statements(syntax.parse(script), inner, given)
        else:
            self.depth += 1
            printed = self.command(words, inner, command.input)
            self.depth -= 1
        if command.program in ("eval", "command", "builtin"):
            shell.folder = inner.folder
        return printed
