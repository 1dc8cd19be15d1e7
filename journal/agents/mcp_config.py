"""Registering the MCP server with each agent. The rest of their files stays byte for byte."""

import json
import os
import re
import shlex
import sys
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from journal import files
from journal.agents import claude, codex
from journal.errors import JournalError
from journal.files import Json
from journal.home import Home

NAME = "journal"
_STATE = "mcp.json"
_BOM = "\ufeff"
# Codex passes almost no environment on to a server, so the launcher carries these.
_CARRIED = ("CLAUDE_CONFIG_DIR", "CODEX_HOME")
_TOML_TABLES = rf"""(?mx)
    (?: (?<![^\n]) \r?\n | \r?\n (?=.*\n.*\n\Z) )?
    ^\[mcp_servers\."?{NAME}"?(?:\.[^\]\n]*)?\] .* \n?
    (?: (?:[ \t\r]*(?:\#.*)?\n)* [ \t]*[^\s\[\#] .* \n? )*"""


def launcher(home: Home) -> Path:
    """The one path that the agents' files name; an upgrade changes only what is in it."""
    return home.launcher.with_stem("journal-mcp")


def register(home: Home) -> list[str]:
    """Safe to repeat. Returns what could not be done; one agent's file does not stop the other."""
    _write_launcher(home)
    failures = []
    for config in _configs():
        try:
            _register(home, config)
        except (JournalError, OSError) as error:
            failures.append(f"{config.agent} has no journal tools: {error}")
    return failures


def registered(home: Home) -> dict[str, bool]:
    """For each installed agent, whether it would start this journal's server."""
    found = {}
    for config in _configs():
        try:
            command = _command(config.parse(_read(config.file)[0]).get(config.key, {}))
        except (JournalError, OSError):
            command = None
        found[config.agent] = command == str(launcher(home)) and launcher(home).exists()
    return found


def unregister(home: Home) -> None:
    """If nothing else has changed since, each file comes back byte for byte."""
    made = files.read_json(home.state(_STATE))
    failures = []
    for file in dict.fromkeys([*map(Path, made), *(config.file for config in _configs())]):
        try:
            _unregister(file, made.get(str(file), {}))
        except (JournalError, OSError) as error:
            failures.append(error)
    if failures:
        raise failures[0]
    home.state(_STATE).unlink(missing_ok=True)
    launcher(home).unlink(missing_ok=True)


def _unregister(file: Path, was: Json) -> None:
    """`was` says what the file had before we came."""
    config = _codex(file) if file.suffix == ".toml" else _claude(file)
    text, encoding = _read(file)
    if "journal-mcp" not in text or not _is_ours(_command(config.parse(text).get(config.key, {}))):
        return
    text = _without(config, text, keep_table=was.get("table", True))
    if not was.get("file", True) and text.strip() in ("", "{}"):
        file.resolve().unlink()
    else:
        _write(file, text.removesuffix("{}") if was.get("blank") else text, encoding)


def _write_launcher(home: Home) -> None:
    variables = {name: os.path.abspath(os.environ[name]) for name in _CARRIED if os.getenv(name)}
    # -E and -P: neither the project's environment nor its files may stand in for our modules.
    words = [sys.executable, "-E", "-P", "-m", "journal", "mcp"]
    if os.name == "nt":
        pairs = {**variables, "JOURNAL_HOME": home.root}.items()
        lines = [*(f'@set "{n}={v}"' for n, v in pairs), "@" + " ".join(f'"{w}"' for w in words)]
        script = "".join(line.replace("%", "%%") + "\r\n" for line in lines)
    else:
        lines = [f'[ -n "${n}" ] || export {n}={shlex.quote(v)}' for n, v in variables.items()]
        lines += [f"export JOURNAL_HOME={shlex.quote(str(home.root))}", f"exec {shlex.join(words)}"]
        script = "\n".join(["#!/bin/sh", *lines, ""])
    files.write(launcher(home), script, mode=0o700)


@dataclass(frozen=True)
class _Config:
    agent: str
    file: Path
    key: str  # of the table of servers
    loads: Callable[[str], object]
    add: Callable[[str, str], str]  # to the file's text, the server with this command
    remove: Callable[[str, bool], str]  # and whether to keep the table if that empties it

    def parse(self, text: str) -> Json:
        try:
            found = self.loads(text.removeprefix(_BOM)) if text.removeprefix(_BOM).strip() else {}
        except (ValueError, RecursionError) as error:
            raise JournalError(
                f"{self.file} is not valid ({error}); mend it and try again"
            ) from None
        if not isinstance(found, dict) or not isinstance(found.get(self.key, {}), dict):
            raise JournalError(f"`{self.key}` in {self.file} should name servers; mend it")
        return found

    def checked(self, before: str, after: str) -> str:
        """An edit to the text is used only if a real parser sees no other change."""

        def rest(text: str) -> tuple[Json, Json]:
            found = self.parse(text)
            return found, {k: v for k, v in found.pop(self.key, {}).items() if k != NAME}

        try:
            if repr(rest(before)) == repr(rest(after)) and before != after:
                return after
        except JournalError:
            pass
        raise JournalError(
            f"`{self.key}` in {self.file} cannot be edited safely; change `{NAME}` there yourself"
        )


def _claude(file: Path) -> _Config:
    return _Config("Claude Code", file, "mcpServers", json.loads, _add_json, _remove_json)


def _codex(file: Path) -> _Config:
    return _Config("Codex", file, "mcp_servers", tomllib.loads, _add_toml, _remove_toml)


def _configs() -> list[_Config]:
    folder = claude.folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
    found = [_claude(folder / ".claude.json")]
    return [*found, _codex(codex.folder() / "config.toml")] if codex.is_installed() else found


def _register(home: Home, config: _Config) -> None:
    text, encoding = _read(config.file)
    parsed, wanted = config.parse(text), str(launcher(home))
    servers = parsed.get(config.key, {})
    if _command(servers) == wanted:
        return
    if NAME not in servers:
        was = {"file": config.file.exists(), "table": config.key in parsed}
        was["blank"] = not text.removeprefix(_BOM).strip()
        made = files.read_json(home.state(_STATE))
        files.write_json(home.state(_STATE), made | {str(config.file): was})
    elif _is_ours(_command(servers)):  # the data folder has moved
        text = _without(config, text, keep_table=True)
    else:
        raise JournalError(
            f"your own server named `{NAME}` in {config.file} stays; rename it and run this again"
        )
    _write(config.file, config.checked(text, config.add(text, wanted)), encoding)


def _without(config: _Config, text: str, *, keep_table: bool) -> str:
    return config.checked(text, config.remove(text, keep_table))


def _command(servers: Json) -> object:
    entry = servers.get(NAME)
    return entry.get("command") if isinstance(entry, dict) else None


def _is_ours(command: object) -> bool:
    return isinstance(command, str) and bool(re.search(r"bin[/\\]journal-mcp(\.cmd)?$", command))


def _read(file: Path) -> tuple[str, str]:
    """With its byte order mark, line ends and stray bytes, so that writing it back changes none."""
    data = file.read_bytes() if file.exists() else b""
    encoding = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(data[:2], "utf-8")
    try:
        return data.decode(encoding, "surrogateescape"), encoding
    except UnicodeError:
        raise JournalError(f"{file} is not text; mend it and try again") from None


def _write(file: Path, text: str, encoding: str) -> None:
    files.write(file, text.encode(encoding, "surrogateescape"))


def _line_ends(addition: str, text: str) -> str:
    return addition.replace("\n", "\r\n") if "\r\n" in text else addition


def _add_toml(text: str, command: str) -> str:
    table = f"\n[mcp_servers.{NAME}]\ncommand = {json.dumps(command, ensure_ascii=False)}\n"
    return text + _line_ends(table, text)


def _remove_toml(text: str, keep_table: bool) -> str:
    """With the tables under ours, in which Codex notes approvals."""
    return re.sub(_TOML_TABLES, "", text)


class _Member(NamedTuple):
    """Offsets in a JSON text."""

    start: int  # just after the brace or the comma before it
    value: int
    end: int


def _members(text: str, brace: int) -> dict[str, _Member]:
    """Of the object that opens at `brace`, in valid JSON."""
    decoder, found, start = json.JSONDecoder(), {}, brace + 1
    before_name, before_value = re.compile(r'\s*(?=")'), re.compile(r"\s*:\s*")
    while space := before_name.match(text, start):
        name, after = decoder.raw_decode(text, space.end())
        colon = before_value.match(text, after)
        assert colon
        end = decoder.raw_decode(text, colon.end())[1]
        found[name] = _Member(start, colon.end(), end)
        if not (comma := re.compile(r"\s*,").match(text, end)):
            break
        start = comma.end()
    return found


def _add_json(text: str, command: str) -> str:
    text = text if "{" in text else text + "{}"
    brace, entry = text.index("{"), json.dumps({"type": "stdio", "command": command, "args": []})
    if servers := _members(text, brace).get("mcpServers"):
        brace, member = servers.value, f'\n    "{NAME}": {entry}'
    else:
        member = f'\n  "mcpServers": {{"{NAME}": {entry}}}'
    member += "," if _members(text, brace) else ""
    return text[: brace + 1] + _line_ends(member, text) + text[brace + 1 :]


def _remove_json(text: str, keep_table: bool) -> str:
    top = _members(text, text.index("{"))
    servers = _members(text, top["mcpServers"].value)
    members, name = (servers, NAME) if keep_table or len(servers) > 1 else (top, "mcpServers")
    start, _, end = members[name]
    if text[start - 1] == ",":
        start -= 1
    elif len(members) > 1:
        end = text.index(",", end) + 1
    return text[:start] + text[end:]
