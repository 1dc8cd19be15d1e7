"""What a transcript holds, whichever agent wrote it. Nothing here is redacted yet."""

from typing import Literal

import msgspec

from journal.base.files import Json
from journal.text.redact.private import Private, continued

# user: prose that the person typed. command: a shell command that the assistant ran.
# failure: the output of a failed tool call. summary: written by the client at a compaction.
# plan: the assistant's to-do list, one `[ ] step` or `[x] step` a line.
# A failure comes after its command, though not always next, since calls run in parallel. Its id is
# the command's with `:failure` added.
Role = Literal["user", "assistant", "command", "failure", "summary", "plan"]


class Entry(msgspec.Struct):
    id: str  # the same wherever a fork, a resume or a copy repeats this entry
    role: Role
    time: str  # as `clock.stamp` writes it
    cwd: str
    text: str


class Mention(msgspec.Struct):
    """A file that was changed, a skill that was invoked or a commit that was made."""

    kind: Literal["file", "skill", "commit"]
    cwd: str
    value: str


class Reading(msgspec.Struct):
    """What a transcript gained since a cursor."""

    agent: str  # empty while nothing shows whose it is
    session: str = ""  # the agent's own id; a subagent's file names its parent's
    forked_from: str = ""  # the session whose context it began with, where it names one
    cwd: str = ""  # where the session started
    branch: str = ""
    notes_branch: bool = False  # its agent would have noted one in a checkout
    remote: str = ""  # the checkout's git remote, where the agent records it
    title: str = ""
    entries: list[Entry] = []
    mentions: list[Mention] = []
    # Ids under which an earlier reader may have taken another's words for the person's.
    not_typed: list[str] = []
    unattended: list[str] = []  # ids of the entries of scripted turns
    bookkeeping: bool = False  # another tool ran the agent to keep its own notes
    resumed: bool = False  # it began at the cursor, and not at the top
    private: Private | None = None  # what its prompts marked so, for whatever else may repeat it
    cursor: Json = {}  # to read on from; holds no conversation text
    warnings: list[str] = []  # one line each, with no content

    def withhold(self, private: Private) -> None:
        """A title or a summary retells in other words, so it goes whole."""
        self.private = private
        self.entries = [entry for entry in self.entries if entry.role != "summary"]
        scrub(self.entries, private)
        self.mentions = [m for m in self.mentions if private.scrub(m.value) == m.value]
        if private.may_be_in(self.title):
            self.title = ""


def private_in(entries: list[Entry]) -> Private:
    prompts = [entry for entry in entries if entry.role == "user"]
    for prompt, text in zip(prompts, continued([p.text for p in prompts]), strict=True):
        prompt.text = text
    return Private(prompt.text for prompt in prompts)


def scrub(entries: list[Entry], private: Private) -> None:
    """Take repetitions out of all but the prompts, whose own tags `redact` deals with."""
    for entry in entries:
        if entry.role != "user":
            entry.text = private.scrub(entry.text)
