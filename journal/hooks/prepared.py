"""The files that the worker prepares for the hook: one for each checkout, in several folders."""

import os
import time
import zlib

from journal.hooks import files
from journal.hooks.payloads import Payload, strings


def work_tree(folder: str) -> str | None:
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def root_of(cwd: str) -> str:
    """The checkout that holds a folder, or else the folder."""
    cwd = os.path.realpath(cwd or ".")
    return work_tree(cwd) or cwd


def git_folder(root: str) -> str:
    folder = os.path.join(root, ".git")
    return os.path.join(root, files.read(folder, 5000).partition("gitdir: ")[2].strip() or folder)


def file_name(root: str, inside: str = "") -> str:
    name = f"{root}//{inside}" if inside else root  # that folder may be a checkout too
    return f"{zlib.crc32(os.fsencode(name)):08x}.json"


def exists(home: str, folder: str, root: str) -> bool:
    return os.path.exists(f"{home}/{folder}/{file_name(root)}")


def read(home: str, folder: str, root: str) -> Payload:
    prepared = files.read_object(f"{home}/{folder}/{file_name(root)}")
    return prepared if prepared.get("root") == root else {}


def narrowed(home: str, context: Payload, cwd: str) -> Payload:
    """A checkout's context, or that of the deepest folder around `cwd` with memories of its own."""
    root = str(context.get("root"))
    for folder in sorted(strings(context, "folders"), reverse=True):
        top = os.path.normpath(f"{root}/{folder}") + os.sep
        if (os.path.realpath(cwd) + os.sep).startswith(top):
            own = files.read_object(f"{home}/{files.CONTEXT}/{file_name(root, folder)}")
            return own if (own.get("root"), own.get("folder")) == (root, folder) else context
    return context


def git_signature(root: str) -> int | None:
    """Changes when the checkout gets another remote, or another repository takes its place."""
    return files.modified(os.path.join(root, ".git", "config")) if root else None


def is_fresh(home: str, root: str, context: Payload) -> bool:
    until, anchored = context.get("until"), context.get("anchored", {})
    if not isinstance(until, float) or time.time() > until:
        return False
    if context.get("git") != git_signature(root):
        return False
    if not isinstance(anchored, dict) or files.have_changed(anchored):
        return False
    return not is_sync_due(home, context)


def is_sync_due(home: str, context: Payload) -> bool:
    fresh = context.get("fresh")
    age = time.time() - (files.modified(f"{home}/{files.SYNC_TRIED}") or 0) / 1e9
    return isinstance(fresh, (int, float)) and not -1 < age < fresh
