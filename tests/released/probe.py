"""What a program written against `journal` can see of it. Either release's Python runs this.

Standard input holds command lines, as JSON. It runs them all in one process, which is quicker.
"""

import asyncio
import io
import json
import sys
from contextlib import redirect_stdout
from importlib import import_module

import click
from mcp import Client

from journal import cli
from journal.mcp_server import server


def commands(command, name=""):
    context = click.Context(command)
    inner = command.list_commands(context) if isinstance(command, click.Group) else []
    found = {name: [parameter.to_info_dict() for parameter in command.params]}
    for each in inner:
        found |= commands(command.get_command(context, each), f"{name} {each}".strip())
    return found


async def tools():
    async with Client(server()) as client:
        return {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}


def answer(arguments):
    sys.stdin = io.TextIOWrapper(io.BytesIO())
    with redirect_stdout(io.StringIO()) as printed:
        cli.run([*arguments, "--json"])
    return json.loads(printed.getvalue())


if __name__ == "__main__":
    lines = json.load(sys.stdin)
    seen = {
        "commands": commands(
            getattr(cli, "cli", None) or import_module("journal.cli.commands").cli
        ),
        "tools": asyncio.run(tools()),
        "answers": {line: answer(line.split()) for line in lines},
    }
    print(json.dumps(seen, default=str))
