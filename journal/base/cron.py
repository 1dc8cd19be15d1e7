"""When a schedule fires, in local time.

APScheduler's cron trigger is not cron: it counts weekdays from Monday, wants both day fields to
match, and loses or doubles a run when the clocks change. It is also too slow to import every turn.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

NIGHT = 3 * 60
MOST_RUNS_A_DAY = 96
_DAY = 24 * 60
_LONGEST_GAP_DAYS = 41 * 366  # 29 February on one given weekday
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_NICKNAMES = {
    "@hourly": "0 * * * *",
    **dict.fromkeys(("@daily", "@midnight"), "0 0 * * *"),
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    **dict.fromkeys(("@yearly", "@annually"), "0 0 1 1 *"),
}
_WANTED = f"off, 1 to {MOST_RUNS_A_DAY} runs per day, or a cron expression such as '30 2 * * 1-5'"


class Cron(NamedTuple):
    minutes: Sequence[int]  # since midnight, in order
    days: Sequence[int] = range(1, 32)
    months: Sequence[int] = range(1, 13)
    weekdays: Sequence[int] = range(7)  # from Sunday
    either_day: bool = False  # where both day fields are restricted, one match is enough

    def times(self, after: datetime) -> Iterator[datetime]:
        """A time that the clocks repeat fires once; one that they skip, an hour later."""
        first = after.astimezone().date()
        for day in filter(self._is_on, (first + timedelta(n) for n in range(_LONGEST_GAP_DAYS))):
            walls = (datetime.combine(day, time(*divmod(m, 60))) for m in self.minutes)
            for moment in sorted({wall.timestamp() for wall in walls}):
                if moment > after.timestamp():
                    yield datetime.fromtimestamp(moment).astimezone()

    def next_after(self, moment: datetime) -> datetime:
        return next(self.times(moment))

    def _is_on(self, day: date) -> bool:
        matches = day.day in self.days, day.isoweekday() % 7 in self.weekdays
        return day.month in self.months and (any if self.either_day else all)(matches)


def parse(text: str) -> Cron | None:
    """None stands for `off`. A ValueError says what was wanted."""
    text = text.strip().lower()
    if text == "off":
        return None
    if re.fullmatch("[0-9]{1,3}", text) and 1 <= (runs := int(text)) <= MOST_RUNS_A_DAY:
        return Cron(sorted((NIGHT + run * _DAY // runs) % _DAY for run in range(runs)))
    fields = _NICKNAMES.get(text, text).split()
    if len(fields) != 5:
        raise ValueError(_WANTED)
    minutes, hours = _field(fields[0], "minute", 0, 59), _field(fields[1], "hour", 0, 23)
    cron = Cron(
        [hour * 60 + minute for hour in hours for minute in minutes],
        _field(fields[2], "day", 1, 31),
        _field(fields[3], "month", 1, 12, _MONTHS),
        [day % 7 for day in _field(fields[4], "weekday", 0, 7, _WEEKDAYS)],
        either_day="*" not in (fields[2][0], fields[4][0]),
    )
    if not any(cron.times(datetime(2000, 1, 2))):
        raise ValueError("a cron expression with a date that exists")
    return cron


def checked(text: str) -> str:
    parse(text)
    return " ".join(text.lower().split())


def _field(text: str, what: str, low: int, high: int, names: Sequence[str] = ()) -> list[int]:
    wanted = ValueError(f"a cron expression whose {what} is within {low}-{high}, low to high")
    for number, name in enumerate(names, low):
        text = re.sub(rf"\b{name}\b", str(number), text)
    values: set[int] = set()
    for part in text.split(","):
        match = re.fullmatch(r"(?:\*|(\d\d?)(?:-(\d\d?))?)(?:/(\d\d?))?", part, re.ASCII)
        if not match:
            raise wanted
        start, step = int(match[1] or low), int(match[3] or 1)
        end = int(match[2] or (start if match[1] and not match[3] else high))
        if names == _WEEKDAYS and end == 0 < start:
            end = 7  # fri-sun
        if not (low <= start <= end <= high and step):
            raise wanted
        values.update(range(start, end + 1, step))
    return sorted(values)
