"""Other people's transcripts from older clients. They are not ours to distribute."""

from pathlib import Path

import pytest

from journal.agents.reading import read_transcript
from tests.agents.transcripts import said

PUBLIC = Path(__file__).parents[3] / "shared" / "formats" / "public"
pytestmark = pytest.mark.skipif(not PUBLIC.is_dir(), reason="the public transcripts are absent")


def public(name):
    return read_transcript(next(PUBLIC.glob(f"*/{name}.jsonl")))


@pytest.mark.parametrize(
    ("name", "prompts"),
    [
        ("claude-2.1.143-compaction", 2),
        ("claude-2.1.143-queued-message", 2),
        ("claude-2.1.96-denial-and-esc", 4),
        ("codex-0.128.0-multi-turn", 3),
        ("codex-unversioned-no-envelope", 4),
    ],
)
def test_prompts_are_counted_once(name, prompts):
    assert len(said(public(name), "user")) == prompts


def test_api_errors_are_not_answers():
    assert said(public("claude-2.1.148-api-error"), "assistant") == []


def test_a_fork_adds_only_its_own_prompt():
    entries = [e for side in ("parent", "child") for e in public(f"codex-*-fork-{side}").entries]
    assert len({entry.id for entry in entries if entry.role == "user"}) == 3


def test_every_file_is_read_without_a_warning():
    for path in PUBLIC.glob("*/*.jsonl"):
        reading = read_transcript(path)
        assert reading.entries, path
        assert (reading.agent, reading.warnings) == (path.name.partition("-")[0], []), path
