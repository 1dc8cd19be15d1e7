"""Markdown with frontmatter: strict when written, lenient when read."""

import json
import re
from collections.abc import Mapping

from journal.base.files import Json
from journal.base.strings import one_line

_BLOCK = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"([\w-]+)[ \t]*:[ \t]*(.*)")


def dump(fields: Mapping[str, str | bool | Mapping[str, str]], body: str) -> str:
    """Every value is one quoted line, so that text cannot add a field or end the block."""

    def lines(mapping: Mapping[str, object], indent: str) -> list[str]:
        written = []
        for name, value in mapping.items():
            if isinstance(value, Mapping):
                written += [f"{indent}{name}:", *lines(value, indent + "  ")]
            else:
                value = one_line(value) if isinstance(value, str) else value
                # Some readers end the block at the first three hyphens, wherever they are.
                quoted = json.dumps(value, ensure_ascii=False).replace("---", "--\\u002d")
                written.append(f"{indent}{name}: {quoted}")
        return written

    return "\n".join(["---", *lines(fields, ""), "---", "", body.strip(), ""])


def load(text: str) -> tuple[Json, str]:
    """The fields, with lower-case names and all scalars as text, and the body."""
    block = _BLOCK.match(text)
    if not block:
        return {}, text.strip()
    import yaml

    try:
        fields = yaml.load(block[1], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        # People write `description: Use when: x`, which is not YAML.
        matches = (_FIELD.fullmatch(line.strip()) for line in block[1].splitlines())
        fields = {match[1]: _unquoted(match[2]) for match in matches if match}
    if not fields and block[1].strip():
        return {}, text.strip()  # two horizontal rules, not frontmatter
    return _lowered(fields), text[block.end() :].strip()


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" else value


def _lowered(fields: Json, depth: int = 2) -> Json:
    return {
        str(name).lower(): _lowered(value, depth - 1)
        if depth and isinstance(value, dict)
        else value
        for name, value in fields.items()
    }
