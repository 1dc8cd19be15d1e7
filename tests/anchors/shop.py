"""A small project, and ways to change it."""

import os
from unittest import mock

from tests.support.devices import SHOP, git

CART = """\
import math

RATE = 0.2


def total(prices):
    net = sum(prices)
    gross = net * (1 + RATE)
    return math.ceil(gross)


def describe(prices):
    return f"{len(prices)} items"
"""
FILES = {"cart.py": CART, "requirements.txt": "flask==3.0\nrequests==2.32\n"}
ROUNDING = "Totals are rounded up."


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def commit(folder, at=None):
    git(folder, "add", "-A")
    with mock.patch.dict(os.environ, {"GIT_COMMITTER_DATE": at} if at else {}):
        git(folder, "commit", "-q", "--allow-empty", "-m", "Change")
    return git(folder, "rev-parse", "HEAD")


def clone(device, source, *options):
    folder = device.home / "src/shop"
    git(device.home, "clone", "-q", *options, f"file://{source}", folder)
    git(folder, "remote", "set-url", "origin", SHOP)
    return folder


def remember(device, cwd, place="cart.py#total", text=ROUNDING):
    return device.json("remember", text, "--anchor", place, cwd=cwd)


def memory(device, cwd):
    (only,) = device.json("memories", cwd=cwd)
    return only


def state(device, cwd):
    return memory(device, cwd)["state"]
