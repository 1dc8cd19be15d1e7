"""Standing decisions and projects. Apart from the other views, as these need no record type."""

import json
import sqlite3
from typing import Any

from journal.projects import Scope


def standing(db: sqlite3.Connection, topic: str) -> dict[str, Any]:
    rows = db.execute("SELECT name, value FROM standing WHERE topic = ?", (topic,))
    return {name: json.loads(value) for name, value in rows}


def scope(db: sqlite3.Connection) -> Scope:
    return Scope(list(standing(db, "ignore")), list(standing(db, "only")), standing(db, "link"))


def projects(db: sqlite3.Connection) -> list[str]:
    links = scope(db)
    rows = db.execute("SELECT project FROM sessions UNION SELECT project FROM items")
    return sorted({links.canonical(project) for (project,) in rows if project})
