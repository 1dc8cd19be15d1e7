"""Tests that need an outside program skip without it, except where everything must run."""

import os
import shutil
from pathlib import Path

import pytest

TOOLS = Path(__file__).resolve().parents[2] / ".tools"


def require(available, reason):
    """Skip the test unless `available`; with JOURNALTEST_REQUIRE_TOOLS=1, fail it instead."""
    if available:
        return
    if os.environ.get("JOURNALTEST_REQUIRE_TOOLS") == "1":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def require_tool(name):
    """The full path of a program, from .tools/bin or PATH."""
    path = shutil.which(name, path=TOOLS / "bin") or shutil.which(name)
    require(path, f"{name} is not installed (.ci/run installs it)")
    return path
