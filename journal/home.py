"""Where the journal keeps its files on this device."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Home:
    """`hook.py` imports nothing from this package, so it spells some of these names again."""

    root: Path

    @classmethod
    def find(cls) -> "Home":
        if chosen := os.environ.get("JOURNAL_HOME"):
            return cls(Path(chosen).expanduser().absolute())
        from platformdirs import user_data_path

        return cls(user_data_path("journal", appauthor=False))

    def folder(self, name: str) -> Path:
        """A private subfolder, made if need be."""
        self.root.mkdir(parents=True, exist_ok=True, mode=0o700)
        (self.root / name).mkdir(exist_ok=True, mode=0o700)
        return self.root / name

    def state(self, name: str) -> Path:
        """A small file about this device that cannot be derived from the records."""
        return self.folder("state") / name

    @property
    def key(self) -> Path:
        return self.root / "key"

    @property
    def settings(self) -> Path:
        return self.root / "settings.json"

    @property
    def repository(self) -> Path:
        return self.root / "records.git"

    @property
    def cache(self) -> Path:
        return self.root / "cache.sqlite"

    @property
    def dashboard(self) -> Path:
        return self.root / "dashboard.html"

    @property
    def launcher(self) -> Path:
        return self.root / "bin" / ("journal-hook.cmd" if os.name == "nt" else "journal-hook")
