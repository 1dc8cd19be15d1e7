"""Printing. Stored text passes through `printable`, so that it cannot drive the terminal.

A search has no time to import click, so what it prints does without.
"""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING

from journal.agents.registry import in_agent
from journal.base.patterns import regex
from journal.base.strings import one_line, printable

if TYPE_CHECKING:
    from rich.progress import Progress

_bars: list["Progress"] = []  # those on the screen
_COLOURS = {"red": 31, "green": 32, "yellow": 33, "cyan": 36}
_STYLE = regex(r"\x1b\[\d+m")


class Styled(str):
    """Text that is already safe to print."""


def styled(text: str, fg: str | None = None, bold: bool = False, dim: bool = False) -> Styled:
    plain = printable(text)
    if os.environ.get("NO_COLOR"):
        return Styled(plain)
    codes = (fg and _COLOURS[fg], bold and 1, dim and 2)
    return Styled("".join(f"\x1b[{code}m" for code in codes if code) + f"{plain}\x1b[0m")


def _unstyled(text: str) -> str:
    return _STYLE.sub("", text)


def _echo(text: str, err: bool = False) -> None:
    stream = sys.stderr if err else sys.stdout
    if os.name != "nt" and stream and stream.encoding == "utf-8":
        print(text if stream.isatty() else _unstyled(text), file=stream, flush=True)
    else:  # it knows Windows' consoles, and locales that wrongly claim ASCII
        import click

        click.echo(text, err=err)


def dim(text: str) -> Styled:
    return styled(text, dim=True)


def bold(text: str) -> Styled:
    return styled(text, bold=True)


def identifier(text: str) -> Styled:
    return styled(text, fg="cyan")


def say(*parts: str) -> None:
    _echo(" ".join(p if isinstance(p, Styled) else printable(p) for p in parts if p))


def warn(text: str) -> None:
    _echo(styled(f"journal: {one_line(text)}", fg="yellow"), err=True)


def indented(text: str, margin: str = "  ") -> str:
    return "\n".join(margin + line if line else line for line in text.split("\n"))


def emit(value: object) -> None:
    _echo(json.dumps(value, indent=2))


def table(rows: Iterable[Sequence[str]], margin: str = "") -> None:
    """Aligned columns, without lines."""
    cells = [[c if isinstance(c, Styled) else one_line(c) for c in row] for row in rows]
    widths = [max(len(_unstyled(c)) for c in column) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (c + " " * (w - len(_unstyled(c))) for c, w in zip(row, widths, strict=True))
        _echo(margin + "  ".join(padded).rstrip())


def local_time(time: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M}"


def on_terminal() -> bool:
    """Whether a person is there to be asked."""
    return sys.stdin.isatty() and sys.stdout.isatty() and not in_agent()


def confirm_for_good(question: str, yes: bool) -> None:
    """Before what cannot be undone. A person is asked even if the output goes to a pipe."""
    if sys.stdin.isatty() and not yes:
        import click

        click.confirm(printable(question), abort=True, err=True)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function that takes how many are done, and of how many."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        _bars.append(bar)
        try:
            yield lambda done, total: bar.update(task, completed=done, total=total)
        finally:
            _bars.remove(bar)


@contextmanager
def progress_paused() -> Iterator[None]:
    """While another program may prompt: a redrawn bar would wipe out its question."""
    for bar in reversed(_bars):
        bar.stop()
    try:
        yield
    finally:
        for bar in _bars:
            bar.start()
