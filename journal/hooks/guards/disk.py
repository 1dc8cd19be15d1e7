"""A checkout as guards see it in a session, where its files can be looked at."""

import os

from journal.hooks import files, prepared
from journal.hooks.guards.check import Checkout
from journal.hooks.shell.command import UNKNOWN

SMALL_FILE = 64_000


class OnDisk(Checkout):
    def __init__(self, root: str) -> None:
        head = files.read(os.path.join(prepared.git_folder(root), "HEAD"), 1000)
        branch = head.partition("ref: refs/heads/")[2].strip()
        super().__init__(root, branch, os.path.expanduser("~"))
        self._real: dict[str, str] = {}

    def real(self, path: str) -> str:
        """The agent may name the checkout through a link."""
        if path.startswith(self.root):
            return path
        if path not in self._real:
            real = os.path.realpath(path)
            self._real[path] = real if real.startswith(self.root) else path
        return self._real[path]

    def exists(self, path: str) -> bool:
        return os.path.lexists(path)

    def text(self, path: str) -> str:
        return files.read(path, SMALL_FILE) if os.path.isfile(path) else UNKNOWN
