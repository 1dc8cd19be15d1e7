"""Logging in to the remote: once for a whole set-up, and what to do when it fails."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from journal.base import git
from journal.base.patterns import regex

# Clears the screen of spinners while git runs, and yields a function that shows a line.
Terminal = Callable[[], AbstractContextManager[Callable[[str], None]]]
KEPT_SECONDS = 1800  # after its last use; it matters only if set-up is killed
FRESH_SECONDS = 10
_SCP_LIKE = regex(r"(?:[^/@]+@)?(\[[^/\]]+\]|[^/:]{2,}):(?!:|//)")


class Login(msgspec.Struct):
    terminal: Terminal | None = None  # None if nobody may be asked
    config: list[str] = []
    variables: dict[str, str] = {}
    _tip: tuple[str, str | None] | None = None
    _noted_at: float = 0

    def note_tip(self, url: str, tip: str | None) -> None:
        self._tip, self._noted_at = (url, tip), time.monotonic()

    def forget_tip(self) -> None:
        self._tip = None

    def knows_tip(self, url: str, tip: str | None) -> bool:
        """Set-up syncs several times in a row, and over HTTPS every fetch is another login.

        If the remote has moved meanwhile, the next push is refused and the tip forgotten.
        """
        return self._tip == (url, tip) and time.monotonic() - self._noted_at < FRESH_SECONDS

    def environment(self) -> dict[str, str]:
        environment = git.environment()
        if self.terminal:  # the person's own values, in place of those that forbid prompts
            environment = {name: os.environ[name] for name in environment if name in os.environ}
        return environment | {"LC_ALL": "C"} | self.variables


# Not in os.environ, so that no process that is started meanwhile inherits the right to prompt.
_shared: ContextVar[Login | None] = ContextVar("login", default=None)


def current() -> Login:
    return _shared.get() or Login()


@contextmanager
def shared(repository: Path, url: str, terminal: Terminal | None) -> Iterator[None]:
    """One login serves every fetch and push inside, and ends with the block."""
    login = Login(terminal)
    with ExitStack() as stack:
        if needed(url) and sys.platform != "win32":  # which has no sockets for either
            # A socket's path holds about 100 bytes, and macOS's own temporary folder takes half.
            short = "/tmp" if os.access("/tmp", os.W_OK) else None
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=short)))
            respelled = _ask_git(repository, "ls-remote", "--get-url", "--", url)  # by insteadOf
            if host := _ssh_host(respelled):
                ssh = _ssh_command(repository)
                stack.enter_context(_one_connection(login, ssh, host, folder))
            elif terminal:
                stack.enter_context(_remembered_password(login, folder / "password"))
        stack.callback(_shared.reset, _shared.set(login))
        yield


def needed(url: str) -> bool:
    """A folder has no login."""
    return bool(url) and not url.startswith("file://") and not os.path.isabs(url)


def _ask_git(repository: Path, *arguments: str) -> str:
    """The repository need not exist yet. Naming it shuts out the current checkout's settings."""
    return _output(["git", f"--git-dir={repository}", *arguments]).strip()


def _ssh_host(url: str) -> str:
    if url.startswith(("ssh://", "git+ssh://", "ssh+git://")):
        with suppress(ValueError):
            return urlsplit(url).hostname or ""
    found = _SCP_LIKE.match(url)
    return found[1].strip("[]") if found else ""


def _ssh_command(repository: Path) -> str:
    """In git's own order."""
    return (
        os.environ.get("GIT_SSH_COMMAND")
        or _ask_git(repository, "config", "core.sshCommand")
        or shlex.quote(os.environ.get("GIT_SSH") or "ssh")
    )


@contextmanager
def _one_connection(login: Login, ssh: str, host: str, folder: Path) -> Iterator[None]:
    socket = folder / "%C"  # one for each host, as a push may be sent to another
    options = ["ControlMaster=auto", f"ControlPath={socket}", f"ControlPersist={KEPT_SECONDS}"]
    ssh += "".join(f" -o {shlex.quote(option)}" for option in options)
    shell = ["sh", "-c", f'{ssh} "$@"', "ssh"]
    # -G only prints the settings. It is also how git tells OpenSSH from other clients.
    if str(folder) in _output([*shell, "-G", "--", host]):
        login.variables["GIT_SSH_COMMAND"] = ssh
    try:
        yield
    finally:
        for socket in list(folder.iterdir()):
            _output([*shell, "-S", str(socket), "-O", "exit", "--", host])


@contextmanager
def _remembered_password(login: Login, socket: Path) -> Iterator[None]:
    """In memory, and after the person's own helpers, which are still given it to store."""
    options = [f"--socket={socket}", f"--timeout={KEPT_SECONDS}"]
    login.config.append(f"credential.helper=cache {shlex.join(options)}")
    try:
        yield
    finally:
        _output(["git", "credential-cache", *options, "exit"])


def _output(command: list[str]) -> str:
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.check_output(
            command,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            errors="replace",
            env=git.environment(),
            start_new_session=True,
            timeout=10,
        )
    return ""


def next_step(said: str, url: str, otherwise: str) -> str:
    """What to do after git has `said` that. `url` holds no credential."""
    again = "run this command again" if _shared.get() else "run `journal sync`"
    return f"{_remedy(said, url) or otherwise}, then {again}"


def _remedy(said: str, url: str) -> str:
    """Git and ssh tell these causes apart only in words."""
    could_ask, by_hand = bool(current().terminal), f"`git ls-remote {shlex.quote(url)}`"
    if "HOST IDENTIFICATION HAS CHANGED" in said:
        return (
            "the host's key has changed: if it is one that the host publishes, "
            "remove the old one with `ssh-keygen -R HOST`"
        )
    if "Host key verification failed" in said:
        if could_ask:
            return "answer yes if the fingerprint is one that the host publishes"
        return f"run {by_hand} on a terminal and accept the host's key"
    if re.search(r"Permission denied \(.*publickey", said):
        upload = "add your public key to your account on the host"
        if could_ask:
            return f"check the passphrase, or {upload}"
        return f"{_unlock_key()}; or {upload}"
    if re.search(r"could not read (Username|Password)|[Cc]annot prompt", said):
        return f"{_store_password()}, and log in once with {by_hand}"
    if "Authentication failed" in said:
        token = "as the password, give an access token that may write to the repository"
        return token if could_ask else f"log in with {by_hand} and, {token}"
    return ""


def _unlock_key() -> str:
    if sys.platform == "darwin":
        return (
            "if your key has a passphrase, run `ssh-add --apple-use-keychain` and put "
            "`UseKeychain yes` and `AddKeysToAgent yes` in ~/.ssh/config"
        )
    if sys.platform == "win32" or os.environ.get("SSH_AUTH_SOCK"):
        return "if your key has a passphrase, give it to the SSH agent with `ssh-add`"
    return (
        "if your key has a passphrase, set SSH_AUTH_SOCK to an SSH agent's socket "
        '(`eval "$(ssh-agent)"` does) and run `ssh-add`'
    )


def _store_password() -> str:
    helper = {"darwin": "osxkeychain", "win32": "manager"}.get(sys.platform, "store")
    caution = " (it writes a plain file)" if helper == "store" else ""
    command = f"git config --global credential.helper {helper}"
    return f"if git has no credential helper, run `{command}`{caution}"
