"""Every command, under one group. A command's module is imported only when it runs."""

from importlib import import_module

import click

from journal.app import choosing

# Section -> command -> the module of `journal.cli` that defines `<command>_command`.
SECTIONS = {
    "Start here": {
        "init": "setup",
        "join": "setup",
        "status": "status",
        "review": "review",
        "search": "search",
    },
    "Proposals": {
        **dict.fromkeys(("proposals", "accept", "skip"), "deciding"),
        "edit": "editing",
        **dict.fromkeys(("log", "undo"), "deciding"),
    },
    "Memory": {
        **dict.fromkeys(("memories", "skills"), "listing"),
        **dict.fromkeys(("context", "remember", "forget"), "memory"),
        **dict.fromkeys(("pin", "unpin", "move"), "placing"),
        **dict.fromkeys(("verify", "seed"), "anchors"),
        "guards": "guards",
    },
    "Recall": {
        **dict.fromkeys(("brief", "timeline"), "timeline"),
        **dict.fromkeys(("digests", "show"), "show"),
        "explain": "explain",
        "dashboard": "dashboard",
        "handoff": "handoff",
    },
    "Data": {
        "sync": "sync",
        "consolidate": "loop",
        "import": "importing",
        "export": "exporting",
        "project": "projects",
        "profile": "profiles",
        "device": "access",
        "source": "sources",
    },
    "Operation": {
        "config": "config",
        "key": "access",
        **dict.fromkeys(("schedule", "daemon"), "schedule"),
        "doctor": "doctor",
        "mcp": "mcp",
        "demo": "demo",
        "uninstall": "uninstall",
    },
}
_MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}
# What plain `--help` shows.
EVERYDAY = {
    "Start here": ("init", "join", "status", "doctor", "config"),
    "Memory": ("memories", "review", "remember", "edit", "pin", "move", "forget", "undo"),
    "Recall": ("search", "show"),
}
_EVERY_COMMAND = "every command"


def _note_profile(ctx: click.Context, option: click.Parameter, name: str | None) -> None:
    if name is not None and not name.strip():
        raise click.UsageError("--profile needs a name")
    if name:
        choosing.option.set(name)


# `journal profile --help` tells of it, since most people have one journal.
_PROFILE = click.Option(["--profile"], hidden=True, expose_value=False, callback=_note_profile)


def _with_profile(command: click.Command) -> click.Command:
    if _PROFILE not in command.params:
        command.params.append(_PROFILE)
        for inner in getattr(command, "commands", {}).values():
            _with_profile(inner)
    return command


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"journal.cli.{_MODULES[cmd_name]}")
        return _with_profile(getattr(module, f"{cmd_name}_command"))

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES:
            from difflib import get_close_matches

            for close in get_close_matches(args[0], _MODULES, 1):
                ctx.fail(f"there is no command {args[0]!r}, but there is `journal {close}`")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _MODULES))
        every = ctx.meta.get(_EVERY_COMMAND)
        for title, names in (SECTIONS if every else EVERYDAY).items():
            commands = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(title):
                formatter.write_dl(
                    [(n.ljust(width), c.get_short_help_str(64)) for n, c in commands if c]
                )
        formatter.write_paragraph()
        if not every:
            formatter.write_text(f"`journal --help-all` lists all {len(_MODULES)} commands.")
        formatter.write_text("`journal COMMAND --help` tells more about one.")


def _help_all(ctx: click.Context, param: click.Parameter, wanted: bool) -> None:
    if wanted:
        ctx.meta[_EVERY_COMMAND] = True
        click.echo(ctx.get_help())
        ctx.exit()


@click.group(
    cls=_Commands,
    params=[_PROFILE],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="journal", prog_name="journal")
@click.option("--json", "as_json", is_flag=True, hidden=True)
@click.option(
    "--help-all",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_help_all,
    help="List every command and exit.",
)
@click.pass_context
def cli(ctx: click.Context, as_json: bool) -> None:
    """One memory for your coding agents, across all your machines."""
    if ctx.invoked_subcommand is None:
        from journal.cli.status import status_command

        ctx.invoke(status_command, as_json=as_json)
    elif as_json:
        # Also, an option before the command would slip past the agents' permission rules.
        raise click.UsageError("--json goes after the command")


def run(arguments: list[str]) -> tuple[int, str]:
    """The exit status, and what click has to say of a failure."""
    try:
        status = cli.main(arguments, "journal", standalone_mode=False)
        return status if isinstance(status, int) else 0, ""
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "journal"
        return 2, f"{error.format_message().rstrip('.')}; see `{path} --help`"
    except click.ClickException as error:
        return 1, error.format_message()
    except click.Abort:
        raise KeyboardInterrupt from None
