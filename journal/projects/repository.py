"""What the disk and git say of one of the person's repositories. A failure is never an answer."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from journal.base import files, git
from journal.base.patterns import regex
from journal.hooks import prepared
from journal.projects.identity import Config, portable, spellings, storable

_LARGEST_POINTER = 65_536
_REMOTE = regex(r"remote\.(.+)\.(url|pushurl)")
_PERSONAL_SETTINGS = ("~/.gitconfig", "~/.config/git/config", "~/.ssh/config")


class Unreadable(Exception):
    """The repository is there, or may be, and will not say what it is."""


class Repository(NamedTuple):
    main: Path
    spellings: list[str]  # of its identity, that one first
    remotes: list[str]  # of all other remotes
    tree: Path  # the main work tree, which for a submodule is not `main`


def work_tree(folder: Path) -> Path | None:
    root = prepared.work_tree(str(folder))
    return None if root is None else Path(root)


def is_closed(folder: Path) -> bool:
    """Whether we may not look into a folder, which to `os.path` is the same as its being gone."""
    try:
        os.stat(folder / ".git")
    except OSError as error:
        return isinstance(error, PermissionError)
    return False


def is_foreign(folder: Path) -> bool:
    """Closed because it is another user's, so that the agent could not look into it either."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    return is_closed(folder) and os.stat(nearest).st_uid != os.stat(Path.home()).st_uid


def _pointer(file: Path) -> Path | None:
    """Where a `.git`, `commondir` or `gitdir` file leads."""
    with suppress(OSError):
        text = files.read_text(file, _LARGEST_POINTER).strip()
        if text and text.isprintable() and (file.name != ".git" or text.startswith("gitdir:")):
            return Path(os.path.realpath(file.parent / text.removeprefix("gitdir:").strip()))
    return None


def own_folder(root: Path) -> Path:
    """The folder that holds this work tree's HEAD."""
    return _pointer(root / ".git") or Path(os.path.realpath(root / ".git"))


def git_folder(root: Path) -> Path:
    """The folder that all work trees of a repository share."""
    own = own_folder(root)
    return _pointer(own / "commondir") or own


def is_orphan(root: Path) -> bool:
    """A worktree or submodule whose repository was deleted or moved."""
    own = own_folder(root)
    return not os.path.lexists(own) and not is_closed(own)


def is_placeholder(root: Path) -> bool:
    """An empty `.git`, such as a sandbox leaves where it mounted over that name."""
    with suppress(OSError):
        return not os.listdir(root / ".git")
    return False


def owner(folder: Path) -> Path | None:
    """The work tree whose `.git` holds this worktree's or submodule's git folder."""
    return next((above.parent for above in folder.parents if above.name == ".git"), None)


def worktrees(root: Path) -> list[Path]:
    """Git lists a deleted one until it is pruned."""
    with suppress(OSError):
        entries = (git_folder(root) / "worktrees").iterdir()
        return [found.parent for entry in entries if (found := _pointer(entry / "gitdir"))]
    return []


def born(root: Path) -> float:
    """When it was cloned or created, by a file that git writes only then; 0 without one."""
    with suppress(OSError):
        return os.stat(git_folder(root) / "description").st_mtime
    return 0


def settings_files(root: Path) -> list[Path]:
    """What its names are worked out from."""
    personal = (Path(os.path.expanduser(name)) for name in _PERSONAL_SETTINGS)
    return [git_folder(root) / "config", *personal]


def signature(root: Path) -> str:
    """Changes whenever its names may have."""
    marks = []
    for path in settings_files(root):
        with suppress(OSError):
            status = os.stat(path)
            marks.append(f"{status.st_ino} {status.st_ctime_ns}")
    return repr((marks, is_closed(root), os.path.isfile(own_folder(root) / "HEAD")))


def ask(root: Path, *arguments: str, stdin: str = "") -> str:
    # Naming the git folder also works in a checkout that another user owns, as in containers.
    answer = git.ask(root, f"--git-dir={git_folder(root)}", *arguments, stdin=stdin)
    if answer is None:
        raise Unreadable
    return answer


def head(root: Path) -> str:
    with suppress(Unreadable):
        return ask(root, "rev-parse", "--verify", "-q", "HEAD").strip()
    return ""


def holds(root: Path, commit: str) -> bool:
    return "missing" not in ask(root, "cat-file", "--batch-check", stdin=f"{commit}\n")


def was_pushed_from(root: Path) -> bool:
    """People push to their own repository, and not to a starter that they cloned."""
    with suppress(Unreadable):
        return "update by push" in ask(root, "log", "-g", "--remotes", "--format=%gs", "-n500")
    return False


def personal_config() -> Config:
    """The settings that apply outside any repository."""
    return _parsed(git.ask(Path(os.sep), f"--git-dir={os.devnull}", "config", "-zl") or "")


def _parsed(listing: str) -> Config:
    entries = (entry.partition("\n") for entry in listing.split("\0"))
    return [(key, value) for key, _, value in entries if key]


def submodule_remotes(root: Path, folder: Path) -> list[str]:
    """The remotes of a submodule that holds `folder`, for when it is not checked out."""
    if not os.path.isfile(root / ".gitmodules"):
        return []
    config = _parsed(git.ask(root, "config", "-zl", "--file", ".gitmodules") or "")
    values = dict(config)
    return [
        values.get(f"{key.removesuffix('.path')}.url", "")
        for key, path in config
        if key.endswith(".path") and folder.is_relative_to(root / path)
    ]


def inspect(root: Path) -> Repository:
    shared, own = git_folder(root), own_folder(root)
    if not all(map(os.path.isfile, (shared / "config", shared / "HEAD", own / "HEAD"))):
        raise Unreadable  # git would wait for ever on a FIFO
    listing = _parsed(ask(root, "config", "-zl", "--includes"))
    # Without a repository that it can read, git lists the person's own settings and succeeds.
    if not any(key in ("core.repositoryformatversion", "core.bare") for key, _ in listing):
        raise Unreadable
    main = root
    if own != shared:
        main = shared.parent if shared.name == ".git" else shared
    tree = dict(listing).get("core.worktree")
    remotes = [(m[2], m[1], url) for key, url in listing if url and (m := _REMOTE.fullmatch(key))]
    # Where it fetches from, `origin` before the rest.
    remotes.sort(key=lambda remote: (remote[0] != "url", remote[1] != "origin", remote[1]))
    names = [spellings(url, listing, main) for _, _, url in remotes]
    if not remotes or remotes[0][0] != "url":
        names.insert(0, [storable(portable(main))])
    return Repository(
        main,
        names[0],
        [name for others in names[1:] for name in others],
        Path(os.path.realpath(shared / tree)) if tree else main,
    )
