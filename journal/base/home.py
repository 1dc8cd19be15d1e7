"""Where the journal keeps its files on this device."""

import json
import os
import re
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path

from journal.hooks import files as hook_files
from journal.hooks import profiles

DASHBOARD_SIGNATURE = '<meta name="generator" content="journal dashboard">'
_DRAFT = r"\.(?:(.+)\.)?\d+\.tmp"  # the first release's hook gave no name
_THEIRS = "theirs.json"
# Where platformdirs, which is slow to import, will have put it.
_USUAL = {"linux": "~/.local/share/journal", "darwin": "~/Library/Application Support/journal"}
# While a command runs: how it chooses its profile. Not every command needs one.
chooser: ContextVar[Callable[[], "Home"] | None] = ContextVar("chooser", default=None)


class _Entry:
    """A name at the top of the data folder. Declaring it is what makes a wipe delete it."""

    def __init__(self, name: str, holds: str = "", common: bool = False) -> None:
        self.name = name
        self.holds = holds  # of a folder, our files' names: the person may keep others there
        self.common = common  # the person may have had something of this name before the journal

    def __get__(self, home: "Home", owner: type) -> Path:
        return home.root / self.name


class Home:
    """Only this class joins a name onto `root`."""

    # The repository is wiped first: whatever still runs takes its absence as the sign to end.
    repository = _Entry(hook_files.REPOSITORY)
    new_repository = _Entry("records.new")
    mended_repository = _Entry("mending.git")
    key = _Entry("key")
    next_key = _Entry("key.next")
    timer_variables = _Entry("timer.env")  # the person's additions, such as an API key
    cache = _Entry("cache.sqlite")
    cache_wal = _Entry("cache.sqlite-wal")
    cache_shm = _Entry("cache.sqlite-shm")
    cache_journal = _Entry("cache.sqlite-journal")
    settings = _Entry(hook_files.SETTINGS, common=True)
    dashboard = _Entry("dashboard.html", common=True)
    report = _Entry("report.txt", common=True)
    sources = _Entry("sources.json", common=True)
    log = _Entry("log", common=True)
    bin = _Entry("bin", r"journal-[a-z]+(\.cmd|\.ps1)?")
    claims = _Entry(hook_files.CLAIMS, r"[\w-]+\.([0-9a-f]{10}|to-[\w-]+)")
    context = _Entry(hook_files.CONTEXT, r"[0-9a-f]{8}\.json")
    guards = _Entry(hook_files.GUARDS, r"[0-9a-f]{8}\.json")
    handoffs = _Entry(hook_files.HANDOFFS, r"[0-9a-f]{8}\.json")
    news = _Entry(hook_files.NEWS, common=True)
    off_record = _Entry(hook_files.OFF_RECORD, r"[\w-]+")
    own_memories = _Entry("own-memories", r"[0-9a-f]{10}\.json")
    problems = _Entry(hook_files.PROBLEMS, r"[\w -]+|(source|died)-.+", common=True)
    queue = _Entry(hook_files.QUEUE, r"\d+-\d+\.json")
    recall = _Entry(hook_files.RECALL, r"[0-9a-f]{8}\.index")
    sessions = _Entry(
        hook_files.SESSIONS,
        r"[\w-]+(\.(ended|settled|left-out|guards|compacted|turn|baton-\d+))?",
        common=True,
    )
    spool = _Entry("spool", r"[0-9a-f]{16}\.(json|failed)")
    told = _Entry(hook_files.TOLD, r"[\w-]+(\.[\w-]+)?", common=True)
    unsealed = _Entry("unsealed", r"[0-9a-f]{32}\.json")
    written = _Entry("written", r"[0-9a-f]{10}\.json")
    state_folder = _Entry(hook_files.STATE, r"[\w -]+(\.json)?|pulled-.+", common=True)
    locks = _Entry(hook_files.LOCKS, r"[\w-]+", common=True)

    def __init__(self, root: Path) -> None:
        self.root = root

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Home) and self.root == other.root

    def __hash__(self) -> int:
        return hash(self.root)

    @classmethod
    def find(cls) -> "Home":
        return (chooser.get() or cls.from_environment)()

    @classmethod
    def from_environment(cls) -> "Home":
        if chosen := os.environ.get("JOURNAL_HOME"):
            return cls(Path(chosen).expanduser().absolute())
        usual = None if os.environ.get("XDG_DATA_HOME") else _USUAL.get(sys.platform)
        if usual and os.path.isdir(root := os.path.expanduser(usual)):
            return cls(Path(root))
        from platformdirs import user_data_path

        return cls(user_data_path("journal", appauthor=False))

    @property
    def profile(self) -> str:
        return profiles.name_of(str(self.root))

    @property
    def first(self) -> "Home":
        """The machine's first journal, which holds the wiring for all."""
        return self.named(profiles.FIRST)

    def named(self, profile: str) -> "Home":
        return Home(Path(profiles.named(str(self.root), profile)))

    def others(self) -> list["Home"]:
        """The machine's other profiles."""
        names = (profiles.FIRST, *profiles.claims(str(self.root)))
        return [self.named(name) for name in names if name != self.profile]

    @property
    def launcher(self) -> Path:
        return self.first.bin / ("journal-hook.cmd" if os.name == "nt" else "journal-hook")

    @property
    def uninstalled(self) -> Path:
        return self.root / profiles.UNINSTALLED

    def is_wired(self) -> bool:
        """Whether the agents on this machine call it, so that their folders are its to fill."""
        return self.launcher.exists() and not self.uninstalled.exists()

    @property
    def sync_tried(self) -> Path:
        """The tip that a sync last had its chance at. Its time says when."""
        return self.root / hook_files.SYNC_TRIED

    @property
    def uses(self) -> Path:
        """The hook's log of what it showed and stopped."""
        return self.root / hook_files.USES

    @property
    def edit_prefix(self) -> str:
        """Of the temporary folders that hold its texts for an editor."""
        return f"journal-{zlib.crc32(os.fsencode(self.root)):x}-"

    def state(self, name: str) -> Path:
        """A small file about this device that cannot be derived from the records."""
        return self.make(self.state_folder) / name

    def make(self, folder: Path) -> Path:
        """One of the folders above, made private if it is not there yet."""
        self.root.mkdir(parents=True, exist_ok=True, mode=0o700)
        if not self.holds_journal() and not (self.state_folder / _THEIRS).exists():
            self._note_theirs()
        folder.mkdir(exist_ok=True, mode=0o700)
        return folder

    def holds_journal(self) -> bool:
        return self.repository.exists() or (self.locks / "store").exists()

    def entries(self) -> list[Path]:
        """Everything that the journal may make at the top of the data folder."""
        return [self.root / name for name in _ENTRIES]

    def folders(self) -> list[Path]:
        return [path for path in self.entries() if _ENTRIES[path.name].holds]

    def ours(self, *entries: Path) -> list[Path]:
        """What the journal made at or in these entries. Nothing else may be deleted."""
        theirs = []
        with suppress(OSError, ValueError):
            theirs = json.loads((self.state_folder / _THEIRS).read_text())
        found = [path for top in entries for path in self._named_like_ours(_ENTRIES[top.name])]
        return [path for path in found if path.relative_to(self.root).as_posix() not in theirs]

    def drafts(self) -> list[Path]:
        """Of files that are being written, or whose writer was killed."""
        return [path for path in self.ours(*self.entries()) if re.fullmatch(_DRAFT, path.name)]

    def _note_theirs(self) -> None:
        """What is there before the journal is the person's, even under one of our names."""
        common = [entry for entry in _ENTRIES.values() if entry.common]
        found = [path for entry in common for path in self._named_like_ours(entry)]
        if self.dashboard in found and DASHBOARD_SIGNATURE.encode() in self.dashboard.read_bytes():
            found.remove(self.dashboard)  # an earlier journal's
        self.state_folder.mkdir(exist_ok=True, mode=0o700)
        note = self.state_folder / _THEIRS
        note.touch(0o600)
        note.write_text(json.dumps([path.relative_to(self.root).as_posix() for path in found]))

    def _named_like_ours(self, entry: _Entry) -> list[Path]:
        folder = self.root / entry.name if entry.holds else self.root
        pattern = entry.holds or re.escape(entry.name)
        may_be_folder = not (entry.holds or entry.common)
        found = []
        with suppress(FileNotFoundError, NotADirectoryError):
            for path in sorted(folder.iterdir()):
                if draft := re.fullmatch(_DRAFT, path.name):
                    fits = re.fullmatch(pattern, draft[1]) if draft[1] else entry.holds
                else:
                    fits = re.fullmatch(pattern, path.name)
                if fits and (may_be_folder or not path.is_dir()):
                    found.append(path)
        return found


_ENTRIES = {entry.name: entry for entry in vars(Home).values() if isinstance(entry, _Entry)}
