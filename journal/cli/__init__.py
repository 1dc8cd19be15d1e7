"""The command line: parse, call, print. `commands` lists what there is."""

import os
import sys

from journal.app import choosing
from journal.base import collector
from journal.store.command import given


def _decoded(argument: str) -> str:
    """Where the locale is not UTF-8, Python hands over an argument's bytes as lone surrogates."""
    try:
        return argument.encode(errors="surrogateescape").decode(errors="replace")
    except UnicodeEncodeError:
        return argument.encode(errors="replace").decode()


def run(arguments: list[str]) -> int:
    """Any failure becomes one line on stderr and an exit status."""
    with given(), choosing.for_command():
        try:
            status, message = _run(list(map(_decoded, arguments)))
        except KeyboardInterrupt:
            status, message = 130, "stopped; nothing is lost, and the command can be run again"
        except BrokenPipeError:  # as under `| head`. Python would meet it again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            status, message = 1, ""
        except Exception as error:
            from journal.base import problems

            status, message = 1, problems.describe(choosing.for_errors(), error)
    if message:
        import click

        from journal.base.strings import one_line
        from journal.text.redact import redact

        click.echo(f"journal: {one_line(redact(message))}", err=True)
    return status


def _run(arguments: list[str]) -> tuple[int, str]:
    if arguments[:1] == ["search"]:  # importing click would be a third of its time
        from journal.cli import finding

        if asked := finding.plainly_asked(arguments[1:]):
            finding.find(**asked)
            return 0, ""
    from journal.cli import commands

    return commands.run(arguments)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    collector.relax()
    sys.exit(run(sys.argv[1:]))
