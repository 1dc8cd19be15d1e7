"""Makes text from a person or a model safe to store and to print."""

from journal.base.patterns import regex

_SURROGATE = regex("[\ud800-\udfff]")
_ESCAPE_SEQUENCE = regex(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
# Controls, and invisible characters that could make what is approved differ from what is read.
_INVISIBLE = regex(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060\u2066-\u2069\ufeff\U000e0000-\U000e007f]"
)


def well_formed(text: str) -> str:
    """Without lone surrogates, which JSON admits and UTF-8, SQLite and HTTP do not."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def printable(text: str) -> str:
    """Without anything that a terminal would act on or hide."""
    if text.isprintable():
        return text
    return _INVISIBLE.sub("", _ESCAPE_SEQUENCE.sub("", well_formed(text)))


def one_line(text: str, limit: int = 0) -> str:
    line = " ".join(printable(text).split())
    return line[: limit - 1].rstrip() + "…" if 0 < limit < len(line) else line


def both_ends(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]}\n[…]\n{text[-limit // 2 :]}"
