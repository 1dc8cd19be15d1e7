"""The standing decisions. Apart from the other views, since these need no record type."""

import json
import sqlite3
from typing import Any

from journal.projects import Scope


def standing(db: sqlite3.Connection, topic: str) -> dict[str, Any]:
    rows = db.execute("SELECT name, value FROM standing WHERE topic = ?", (topic,))
    return {name: json.loads(value) for name, value in rows}


def scope(db: sqlite3.Connection) -> Scope:
    return Scope(list(standing(db, "ignore")), list(standing(db, "only")), standing(db, "link"))
