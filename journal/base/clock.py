"""Times are UTC strings that sort as text; days are the person's local days."""

from datetime import UTC, datetime, timedelta


def now() -> datetime:
    return datetime.now(UTC)


def stamp(moment: datetime | None = None) -> str:
    """`2026-06-08T07:12:00.000Z`, of now by default."""
    utc = (moment or now()).astimezone(UTC)
    return utc.isoformat(timespec="milliseconds").removesuffix("+00:00") + "Z"


def local_day(time: str) -> str:
    return datetime.fromisoformat(time).astimezone().date().isoformat()


def today() -> str:
    return now().astimezone().date().isoformat()


def midnight(days_ahead: int) -> datetime:
    """When that local day begins."""
    return datetime.fromisoformat(today()) + timedelta(days=days_ahead)
