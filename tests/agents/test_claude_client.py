"""What the real Claude Code writes for things that the sample transcripts lack."""

import pytest

from journal.agents.reading import read_transcript
from tests.agents.transcripts import said
from tests.support.clients import Claude

pytestmark = pytest.mark.clients


def use(tool, **given):
    return {"content": [{"tool": tool, "input": given}]}


def reading(home):
    return read_transcript(next(home.glob(".claude/projects/*/*.jsonl")))


def test_a_task_list_is_a_plan(scratch_home):
    replies = [use("TaskCreate", subject=s, description="d") for s in ("Test", "Drop", "Ship")]
    replies += [
        use("TaskUpdate", taskId="1", status="completed"),
        use("TaskUpdate", taskId="2", status="deleted"),
        use("TaskUpdate", taskId="9", subject="No such task"),
    ]
    # The client offers these tools to some models only.
    model = ["--model", "claude-sonnet-4-5"]
    with Claude(scratch_home).interactive(replies=[*replies, "All noted."], args=model) as terminal:
        terminal.say("Plan it")
        terminal.wait_for("All noted.")
        terminal.exit()
    assert said(reading(scratch_home), "plan")[-1] == "[x] Test\n[ ] Ship"


def test_typed_answers_and_reasons_are_the_persons_words_and_options_are_not(scratch_home):
    options = [{"label": label, "description": "d"} for label in ("Always use Redis", "Disk")]
    questions = [
        {"question": question, "header": "h", "multiSelect": False, "options": options}
        for question in ("Which cache?", "Which queue?")
    ]
    replies = [use("AskUserQuestion", questions=questions), use("Bash", command="touch x"), "Fine."]
    with Claude(scratch_home).interactive(replies=replies) as terminal:

        def at(text, *keys):
            terminal.wait_for(text)
            for key in keys:
                terminal.answer(key)
            terminal.wait_until_idle()

        terminal.type("Hello")
        at("Which cache?", "3")
        terminal.type("Neither, we use memcached")
        at("Which queue?", "1", "Enter")
        at("Do you want to proceed?", "Up", "Tab")
        terminal.type("never touch that")
        at("Fine.")
        terminal.exit()
    typed = said(reading(scratch_home), "user")
    assert typed == ["Hello", "Neither, we use memcached", "never touch that"]
