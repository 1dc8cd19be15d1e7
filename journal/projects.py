"""Which project a folder belongs to, and which projects are left out."""

import os
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path, PurePosixPath

from journal import files, git
from journal.errors import JournalError
from journal.home import Home
from journal.locks import lock
from journal.redact import redact
from journal.text import one_line

INSTRUCTION_FILES = ("CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md")

_URL = re.compile(r"(?:[a-z][\w+.-]*::)?[a-z][\w+.-]*://(?:.*@)?([^/]*?)(?::\d*)?(/.*)", re.I)
_SCP = re.compile(r"(?:[^/]*@)?([^/:]{2,}):(.*)")


@dataclass(frozen=True)
class Checkout:
    root: str  # this work tree, or the folder itself outside git
    main: str  # the repository's main work tree
    project: str
    head: str = ""  # a commit that it held, to tell it from another clone at the same path
    earlier: list[str] = field(default_factory=list)  # identities that it has had

    @property
    def names(self) -> list[str]:
        return [self.project, *self.earlier, portable(self.root), portable(self.main)]


def portable(path: str | Path) -> str:
    """A path as other devices may know it: under `~` where it can be."""
    return _portable(str(path), os.path.expanduser("~"))


@lru_cache(4096)
def _portable(path: str, home_folder: str) -> str:
    for home in (home_folder, os.path.realpath(home_folder)):
        if Path(path).is_relative_to(home):
            return PurePosixPath("~", *Path(path).relative_to(home).parts).as_posix()
    return Path(path).as_posix()


def within(root: str, file: str) -> str:
    """A file's path inside a checkout, or "". `root` is portable, and may be another device's."""
    file, folder = file.replace("\\", "/"), root.removeprefix("~").rstrip("/") + "/"
    if root.startswith("~") and folder != "/":
        return file.partition(folder)[2]
    return file.removeprefix(folder) if root != "~" and file.startswith(folder) else ""


def normalise_remote(url: str, base: Path = Path("/")) -> str:
    """`example.com/acme/shop`, however the remote is spelled, and without credentials."""
    url = url.strip()
    match = _URL.fullmatch(url) or (None if "://" in url else _SCP.fullmatch(url))
    if match and match[1]:
        name = f"{match[1]}/{re.split('[?#]', match[2])[0].strip('/')}".lower()
    else:
        name = portable(os.path.normpath(base / url.removeprefix("file://")))
    return name.removesuffix(".git").rstrip("/")


def work_tree(folder: Path) -> Path | None:
    """`hook.py` finds a session's text by the same walk."""
    return next((p for p in (folder, *folder.parents) if os.path.exists(p / ".git")), None)


def git_folder(root: Path) -> Path:
    """The folder that all work trees of a repository share."""
    folder = root / ".git"
    if folder.is_file():
        folder = root / files.read_text(folder).removeprefix("gitdir:").strip()
    if (folder / "commondir").is_file():
        folder /= files.read_text(folder / "commondir").strip()
    return folder.resolve()


def _ask(root: Path, *arguments: str) -> str | None:
    # Naming the git folder also works in a checkout that another user owns, as in containers.
    return git.ask(root, f"--git-dir={git_folder(root)}", *arguments)


def _identity(name: str) -> str:
    return one_line(redact(name))


def _inspect(root: Path) -> Checkout:
    shared = git_folder(root)
    main = root
    if (root / ".git").is_file() and "/worktrees/" in files.read_text(root / ".git"):
        main = shared.parent if shared.name == ".git" else shared
    listed = re.findall(r"^(\S+)\t(.+) \(fetch\)", _ask(root, "remote", "-v") or "", re.M)
    remotes = dict(sorted(listed))
    url = remotes.get("origin") or next(iter(remotes.values()), "")
    project = normalise_remote(url, main) if url else portable(main)
    return Checkout(str(root), str(main), _identity(project))


class Checkouts:
    """The checkouts seen on this device. It remembers those that were deleted, too."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._file = home.state("checkouts.json")
        self.known = {root: Checkout(**v) for root, v in files.read_json(self._file).items()}
        self._located: dict[str, Checkout] = {}

    def locate(self, folder: str | Path, remote: str = "") -> Checkout:
        """`remote` is what the agent recorded, which helps when the folder is gone."""
        if str(folder) not in self._located:
            path = Path(os.path.realpath(str(folder).replace("\0", "")))
            self._located[str(folder)] = self._locate(path, remote)
        return self._located[str(folder)]

    def _locate(self, folder: Path, remote: str) -> Checkout:
        root = work_tree(folder)
        if root and root != folder and os.path.isdir(folder):
            return self.locate(root)
        if not os.path.isdir(folder):
            for path in (folder, *folder.parents):
                if path == root:
                    return self.locate(root)
                known = self.known.get(str(path))
                if known and (path == folder or not os.path.isdir(path)):
                    return known
        if root:
            return self._with_history(_inspect(root))
        name = normalise_remote(remote) if remote else portable(folder)
        return self._with_history(Checkout(str(folder), str(folder), _identity(name)))

    def _with_history(self, found: Checkout) -> Checkout:
        before = self.known.get(found.root)
        if not before:
            return found
        if before.project == found.project:
            return replace(before, main=found.main)
        if before.head and _ask(Path(found.root), "cat-file", "-e", before.head) is None:
            return found
        earlier = {*before.earlier, before.project} - {found.project}
        return replace(found, earlier=sorted(earlier))

    def remember(self, checkout: Checkout) -> None:
        root = Path(checkout.root)
        checkout = self.known[checkout.root] if self._is_known(checkout) else checkout
        if not checkout.head and os.path.exists(root / ".git"):
            head = _ask(root, "rev-parse", "--verify", "-q", "HEAD") or ""
            checkout = replace(checkout, head=head.strip())
        if self.known.get(checkout.root) != checkout:
            self.known[checkout.root] = checkout
            with lock(self._home, "checkouts"):
                saved = files.read_json(self._file) | {checkout.root: asdict(checkout)}
                files.write_json(self._file, saved)

    def _is_known(self, checkout: Checkout) -> bool:
        before = self.known.get(checkout.root)
        return before is not None and replace(before, head=checkout.head) == checkout

    def present(self) -> list[Checkout]:
        return [checkout for checkout in self.known.values() if os.path.isdir(checkout.root)]


def normalise_glob(glob: str) -> str:
    """A glob as it is stored: paths under `~`, remotes as identities."""
    if not (glob := glob.strip()):
        raise JournalError("a project's name cannot be empty; give a name, a folder or a glob")
    if glob in (".", "..") or glob.startswith(("./", "../")) or os.path.isabs(glob):
        return portable(os.path.realpath(glob))
    if glob.startswith("~"):
        return portable(os.path.realpath(os.path.expanduser(glob)))
    return normalise_remote(glob) if ":" in glob else glob.rstrip("/")


def holds_home(path: str) -> bool:
    """Such a folder holds every project, so acting on it is almost always a slip."""
    folder, home = (Path(os.path.expanduser(name)) for name in (path, "~"))
    return folder.is_absolute() and home.resolve().is_relative_to(folder.resolve())


def matches(glob: str, names: Iterable[str]) -> bool:
    """Whether a glob covers one of these identities or paths, or a folder above one."""
    glob = glob.lower()
    patterns = [glob, f"{glob}/*"]
    if not glob.startswith(("/", "~")):
        patterns += [f"*/{pattern}" for pattern in patterns]
    spellings = set(names)
    if "/" in glob:
        spellings |= {os.path.expanduser(name) for name in spellings}
    return any(
        name == glob or any(fnmatchcase(n, p) for n in (name, f"{name}/") for p in patterns)
        for name in map(str.lower, spellings)
    )


@dataclass(frozen=True)
class Scope:
    """The shared decisions about projects."""

    ignore: list[str]
    only: list[str]
    links: dict[str, str]

    def canonical(self, project: str) -> str:
        seen = [project]
        while (following := self.links.get(seen[-1])) is not None:
            if following in seen:  # two devices linked in opposite directions
                return min(seen[seen.index(following) :])
            seen.append(following)
        return seen[-1]

    def identities(self, project: str) -> list[str]:
        """Every name under which a project's records may be stored."""
        canonical = self.canonical(project)
        return sorted({canonical, *(old for old in self.links if self.canonical(old) == canonical)})

    def ignores(self, *names: str) -> bool:
        return self._any_match(self.ignore, names)

    def leaves_out(self, *names: str) -> bool:
        """Needs a checkout's path as well as its identity, since `only` may name either."""
        return self.ignores(*names) or (bool(self.only) and not self._any_match(self.only, names))

    def _any_match(self, globs: list[str], names: Iterable[str]) -> bool:
        if not globs:
            return False
        every = {alias for name in names if name for alias in self.identities(name)}
        return any(matches(glob, every) for glob in globs)
