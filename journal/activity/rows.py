"""Reading what a source prints: JSON Lines, and the forms that tools print instead."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from time import monotonic
from typing import Any, NamedTuple

from journal.base import clock, files
from journal.base.files import Json
from journal.base.patterns import regex
from journal.base.strings import one_line, printable, well_formed
from journal.capture.pieces import REDACTION_WINDOW
from journal.store.records import Activity, encode
from journal.text.names import short_id
from journal.text.redact import redact

TITLE_CHARACTERS, BODY_CHARACTERS = 300, 20_000
ROW_BYTES, DEEPEST = 200_000, 30
MOST_FAULTS = 1000  # then it gives up: placing each syntax error scans all the text before it
MOST_ROWS, REFUSED_ROWS = 10_000, 50_000

_LATE = "it printed more than could be read within its time limit"
_TOO_LARGE = f"is larger than {ROW_BYTES // 1000} KB"
_NAMED = ("time", "kind", "title", "body", "url")
_BETWEEN = regex(r"(?:[\s,\[\]\ufeff\x1a\x1e]+|(?:#|//|```).*)*+")
_NEXT_ROW = regex(r"\n(?=\S)|\n[ \t]*(?=\{.*\},?[ \t]*$)|\Z", re.MULTILINE)
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda name: None)


class TooMuch(Exception):
    """Its message is the cause. It holds the rows that are kept all the same."""

    def __init__(self, cause: str, rows: list[Activity]) -> None:
        super().__init__(cause)
        self.rows = rows


class _Dated(NamedTuple):
    time: str
    line: int
    start: int
    given: Json


def read(source: str, output: bytes, seconds: float = math.inf) -> tuple[list[Activity], list[str]]:
    """The redacted rows, and for each one that could not be read its line and the cause."""
    deadline = monotonic() + seconds
    faults: list[tuple[int, str]] = []
    dated = _dated(files.decode(output), faults, deadline)
    excess = f"it printed more than {MOST_ROWS:,} rows" if len(dated) > MOST_ROWS else ""
    found = {}
    # Redacting is what takes time, so only the newest get that far, and they go first.
    for each in sorted(dated, reverse=True)[:MOST_ROWS]:
        if monotonic() > deadline:
            excess = excess or _LATE
            break
        try:
            found[each.start] = _row(source, each.time, each.given)
        except ValueError as fault:
            faults.append((each.line, str(fault)))
    rows = [found[start] for start in sorted(found)]
    # Rows that share an address and a time are told apart by their words.
    shared = Counter(row.subject for row in rows)
    for row in rows:
        if shared[row.subject] > 1 and row.fields.get("id") in (None, ""):
            row.subject = short_id(row.subject, row.title, row.body, length=20)
    if excess:
        raise TooMuch(excess, rows)
    return rows, [f"line {line} {fault}" for line, fault in sorted(faults)]


def _dated(text: str, faults: list[tuple[int, str]], deadline: float) -> list[_Dated]:
    dated = []
    line, counted_to = 1, 0
    for start, value in _values(text):
        line, counted_to = line + text.count("\n", counted_to, start), start
        try:
            given = _given(value)
            dated.append(_Dated(_time(given.get("time")), line, start, given))
        except ValueError as fault:
            faults.append((line, str(fault)))
        if len(dated) > REFUSED_ROWS:
            raise TooMuch(f"it printed more than {REFUSED_ROWS:,} rows, so none was read", [])
        if monotonic() > deadline:
            raise TooMuch(_LATE, [])
        if len(faults) == MOST_FAULTS:
            break
    return dated


def _values(text: str) -> Iterator[tuple[int, object]]:
    """Also the members of an array, and objects spread over lines. None for what is not JSON."""
    position = 0
    while (start := _end(_BETWEEN, text, position)) < len(text):
        try:
            value, position = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, dict):
            position = _end(_NEXT_ROW, text, start + 1)
        yield start, value


def _end(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.search(text, position)
    return match.end() if match else len(text)


def _given(value: object) -> Json:
    if not isinstance(value, dict):
        raise ValueError("is not a JSON object")
    given: Json = {}
    for key, member in value.items():
        plain = key.strip().lower()
        is_ours = plain in (*_NAMED, "id", "project") and plain not in value
        given[plain if is_ours else key] = member
    return given


def _row(source: str, time: str, given: Json) -> Activity:
    when = given.pop("time")
    for name in ("title", "body"):
        if isinstance(given.get(name), str):
            given[name] = given[name][: BODY_CHARACTERS + REDACTION_WINDOW]
    try:
        size = len(json.dumps(given, ensure_ascii=False))
    except RecursionError:
        raise ValueError("is nested too deeply") from None
    if size > 2 * ROW_BYTES:  # before the work of redacting it
        raise ValueError(_TOO_LARGE)
    fields = _redacted(given)
    kind, title, body, url = (_text(fields.pop(name, None)) for name in _NAMED[1:])
    if not (title := title or body.partition("\n")[0] or url):
        raise ValueError("has no title")
    kind = one_line(kind, 40) or source
    id = given.get("id")
    identity = [id] if id not in (None, "") else [when, url or title]
    row = Activity(
        time=time,
        subject=short_id("row", source, kind, *map(_text, identity), length=20),
        source=source,
        type=kind,
        title=one_line(title, TITLE_CHARACTERS),
        body=body[:BODY_CHARACTERS],
        url=one_line(url),
        fields=fields,
    )
    if len(encode(row)) > ROW_BYTES:
        raise ValueError(_TOO_LARGE)
    return row


def _text(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return "" if value is None else printable(text).strip()


def _time(value: object) -> str:
    if not (text := _text(value)):
        raise ValueError("has no time")
    for parse in (_from_epoch, _from_iso, _from_mail):
        with suppress(ValueError, OverflowError, OSError):
            if 1970 <= (moment := parse(text)).year < 9999:
                return clock.stamp(moment)
    shown = one_line(redact(text), 40)
    raise ValueError(f"has the time {shown!r}, not one like 2026-06-08T09:30:00Z")


def _from_epoch(text: str) -> datetime:
    if not re.fullmatch(r"\d{9,}(\.\d*)?", text):
        raise ValueError(text)
    seconds = float(text)
    while 1e11 < seconds < 1e20:  # milli-, micro- or nanoseconds
        seconds /= 1000
    return datetime.fromtimestamp(seconds, UTC)


def _from_iso(text: str) -> datetime:
    """Without a zone it is local time. 01/02/2026 is refused, since it has two readings."""
    text = re.sub(r"^(\d{4})[/.](\d\d)[/.]", r"\1-\2-", text.upper())
    text = re.sub(r" ?(UTC|GMT)$", "Z", text)
    return datetime.fromisoformat(re.sub(r" (?=[+-]\d\d:?\d\d$)", "", text))


def _from_mail(text: str) -> datetime:
    from email.utils import parsedate_to_datetime  # slow to import, and every worker loads this

    # The parser would pass over AM and PM, and take a zone that it does not know for none.
    if not re.search(r":\d\d ([+-]\d{4}|GMT|UTC?|Z|[ECMP][SD]T)$", text):
        raise ValueError(text)
    moment = parsedate_to_datetime(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _redacted(value: Any, key: str = "", depth: int = 0) -> Any:
    if depth > DEEPEST:
        raise ValueError("is nested too deeply")
    if isinstance(value, dict):
        return {redact(printable(k)): _redacted(v, k, depth + 1) for k, v in value.items()}
    if isinstance(value, list):
        return [_redacted(member, key, depth + 1) for member in value]
    if value is None or isinstance(value, bool):
        return value
    text = redact(printable(str(value)))
    # Some secrets show only by the name that they stand under.
    name = redact(well_formed(key)[-80:])
    if key not in _NAMED and redact(pair := f'"{name}": "{text}"') != pair:
        return "[REDACTED:secret]"
    is_number = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_number else text
