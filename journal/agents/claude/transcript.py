"""Reads Claude Code's transcripts: a tree of records, linked by `parentUuid`."""

from pathlib import Path

import msgspec

from journal.agents.claude import prompts
from journal.agents.claude.queue import Queue
from journal.agents.fields import absolute, checklist, mapping, mappings, string, texts
from journal.agents.reader import Call, Reader, State
from journal.base.files import Json
from journal.text import plans
from journal.text.names import short_id

_SHELL_TOOLS = ("Bash", "PowerShell")
_WRITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_SPEAKERS = ("user", "assistant")
_SILENT_BLOCKS = ("image", "document", "text")
_COPIES = ("api-request", "queue-operation", "system")
_TEXT_FIELDS = ("message", "content", "text", "role", "payload")
_KEYBOARD = ("typed", "queued")
_SCRIPTED = ("sdk-cli", "sdk-ts", "sdk-py", "mcp", "claude-code-github-action")


class ClaudeState(State, omit_defaults=True):
    named: bool = False  # the person chose a title, which a generated one does not replace
    has_tasks: bool = False
    records_queued: bool = False  # the client gives every queued prompt a record of its own


class _Turn(msgspec.Struct):
    """Its other fields are turn numbers, which also serve as a clock."""

    parent: int
    last_active: int
    replaced_by: int = 0


class ClaudeReader(Reader[ClaudeState]):
    agent = "claude"
    notes_branch = True
    state_type = ClaudeState

    def __init__(self, state: ClaudeState) -> None:
        super().__init__(state)
        self._turns = [_Turn(0, 0)]
        self._turn_of: dict[str, int] = {}  # by a record's uuid
        self._turn_after: dict[str, int] = {}  # by the uuid of a prompt's parent
        # A cursor keeps no text, so only a reading that saw the first task knows the whole list.
        self._tasks: dict[str, Json] | None = None if state.has_tasks else {}
        self._task_calls: dict[str, Json] = {}
        self._queue = Queue()
        self._last_command = ("", "")  # its entry's id and its words, until the assistant replies

    @staticmethod
    def parent(subagent: Path) -> Path | None:
        for folder in subagent.parents:
            if folder.name == "subagents":
                return folder.parent.with_name(f"{folder.parent.name}.jsonl")
        return None

    @staticmethod
    def claims(record: Json) -> bool:
        kind = string(record.get("type"))
        if kind in _SPEAKERS:
            return "parentUuid" in record or "content" in mapping(record.get("message"))
        marks = ("sessionId", "parentUuid", "leafUuid")
        return kind.startswith("file-history-") or (bool(kind) and any(m in record for m in marks))

    def read(self, record: Json) -> None:
        state, kind = self.state, record.get("type")
        uuid = string(record.get("uuid"))
        spoken = kind in _SPEAKERS
        # Older clients start a resumed session's file with records under the earlier id.
        if (spoken or not state.session) and record.get("sessionId") != state.session:
            session = string(record.get("sessionId")) or state.session
            state.session = session or string(record.get("session_id"))
        self.note_time(record.get("timestamp"))
        if not uuid and not spoken and kind != "attachment":
            self._bookkeeping(record)
            state.awaits = bool(self._queue)
            return
        self.note_cwd(record.get("cwd"))
        state.branch = string(record.get("gitBranch")) or state.branch
        # Older clients keep a subagent's records in the main file.
        state.subagent = record.get("isSidechain") is True
        parent = string(record.get("parentUuid") or record.get("logicalParentUuid"))
        self.turn = self._turn_of.get(uuid) or self._turn_of.get(parent, 0)
        record_id = uuid or short_id(state.session, repr(record), length=32)
        if kind == "assistant":
            self._assistant(record, record_id)
        elif kind == "user":
            self._user(record, record_id)
        elif kind == "attachment":
            self._attachment(mapping(record.get("attachment")), record_id)
        elif kind == "system":
            self._system(record, record_id)
        elif kind != "progress":
            if mapping(record.get("message")).get("role") in _SPEAKERS:
                self.unrecognised += 1
            else:
                self.doubtful += 1
        if uuid:
            self._turn_of[uuid] = self.turn
        state.awaits = bool(self._queue)

    def withdrawn(self) -> set[int]:
        """A branch that went on after it was replaced is a second terminal, and stays."""
        turns = self._turns
        for turn in reversed(turns):
            parent = turns[turn.parent]
            parent.last_active = max(parent.last_active, turn.last_active)
        withdrawn: set[int] = set()
        for number, turn in enumerate(turns):
            if turn.last_active < turn.replaced_by or turn.parent in withdrawn:
                withdrawn.add(number)
        return withdrawn

    def _start_turn(self, record: Json, record_id: str) -> None:
        """A rewind leaves no marker: the next prompt has the same parent as the abandoned one."""
        self.state.prompted = True
        if record_id in self._turn_of:
            return
        number = len(self._turns)
        self._turns.append(_Turn(parent=self.turn, last_active=number))
        self.turn = number
        parent = string(record.get("parentUuid"))
        # Before prompts had ids, a second root could also follow `/clear`.
        if parent or ("promptId" in record and record.get("parentUuid", "") is None):
            if abandoned := self._turn_after.get(parent):
                self._turns[abandoned].replaced_by = number
            self._turn_after[parent] = number

    def _bookkeeping(self, record: Json) -> None:
        kind = string(record.get("type"))
        if kind == "custom-title" and (title := string(record.get("customTitle"))):
            self.title, self.state.named = title, True
        elif kind == "ai-title" and not self.state.named:
            self.title = string(record.get("aiTitle"))
        elif kind == "queue-operation":
            if self.state.prompted and not self.state.records_queued:
                self._queue.note(record)
        elif not kind.startswith(_COPIES) and not record.keys().isdisjoint(_TEXT_FIELDS):
            self.doubtful += 1

    def _user(self, record: Json, record_id: str) -> None:
        blocks = mappings(_blocks(mapping(record.get("message"))))
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for number, result in enumerate(results):
            self._result(record, result, f"{record_id}:result{number}")
        if not results:
            self.unrecognised += not any(block.get("type") in _SILENT_BLOCKS for block in blocks)
            self._prompt(record, record_id, texts(blocks))
        elif len(blocks) > len(results) and _from_person(record):
            # What the person adds when they approve a tool comes beside its result.
            beside = [block for block in blocks if block.get("type") == "text"]
            self.add(record_id, "user", _prose(texts(beside), typed=False))

    def _prompt(self, record: Json, record_id: str, parts: list[str]) -> None:
        first = parts[0] if parts else ""
        typed = record.get("promptSource") in _KEYBOARD
        self.state.records_queued |= "promptSource" in record
        self._queue.recorded("\n".join(parts))
        plan, feedback = prompts.handed_plan(record, first)
        if self.state.subagent or _from_person(record):
            self._note_attendance(record)
        if not typed:
            self.note_first_prompt(first)
        if record.get("isCompactSummary") or (
            not typed and first.startswith(prompts.SUMMARY_START)
        ):
            self.add(record_id, "summary", "\n".join(parts))
        elif plan and not self.state.subagent:
            self._start_turn(record, record_id)
            self.state.forked_from = prompts.planned_in(first)
            self.add(record_id, "assistant", plans.approved(plan))
            self.add(f"{record_id}:feedback", "user", feedback)
            self.title = self.title if self.state.named else plans.subject(plan)
        elif self.state.subagent or not _from_person(record):
            self.doubtful += "origin" in record and record.get("promptSource") != "system"
        elif text := _prose(parts, typed=typed):
            self._start_turn(record, record_id)
            command_id, words = self._last_command
            if words == text.strip():  # older clients send the words after `/plan` as a prompt too
                self.take_back(command_id)
            self.add(record_id, "user", text)
        else:
            if skills := [name for name in map(prompts.skill_invoked, parts) if name]:
                self._start_turn(record, record_id)
                self.mention("skill", skills)
            self._command(record_id, parts)

    def _note_attendance(self, record: Json) -> None:
        """Editors and desktop apps use the SDK too, under an entry point of their own."""
        by_person = mapping(record.get("origin")).get("kind") == "human"
        self.state.unattended = record.get("entrypoint") in _SCRIPTED and not by_person

    def _command(self, record_id: str, parts: list[str]) -> None:
        if command := next(filter(None, map(prompts.command, parts)), None):
            self._queue.recorded(command.typed)
            self._last_command, self.state.prompted = (record_id, command.words), True
            self.add(record_id, "user", command.typed)
        else:
            self.not_typed.append(record_id)

    def _system(self, record: Json, record_id: str) -> None:
        content = string(record.get("content"))
        if record.get("subtype") == "local_command":
            self._command(record_id, [content])
        elif words := prompts.after_unknown_command(content):
            self._note_attendance(record)
            self.add(record_id, "user", words)

    def _attachment(self, attachment: Json, record_id: str) -> None:
        """What is typed while a tool runs has no user record."""
        if attachment.get("type") != "queued_command":
            return
        parts = texts(attachment.get("prompt"))
        self._queue.recorded("\n".join(parts))
        if attachment.get("commandMode") in (None, "prompt") and _from_person(attachment):
            typed = mapping(attachment.get("origin")).get("kind") == "human"
            if text := _prose(parts, typed=typed):
                self.add(record_id, "user", text)
            else:
                self._command(record_id, parts)

    def _assistant(self, record: Json, record_id: str) -> None:
        message = mapping(record.get("message"))
        self._last_command = "", ""
        if not self.state.subagent:
            for entry_id, text in self._queue.delivered().items():
                self.add(entry_id, "user", text)
        if record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return
        self._turns[self.turn].last_active = len(self._turns) - 1
        content = _blocks(message)
        if not isinstance(content, list):
            self.unrecognised += 1
            return
        for number, block in enumerate(content):
            entry_id = f"{record_id}:{number}" if number else record_id
            kind = mapping(block).get("type")
            if kind == "tool_use":
                self._call(block, entry_id)
            elif kind == "text" and block.get("text") != "(no content)":
                self.add(entry_id, "assistant", string(block.get("text")))

    def _call(self, block: Json, entry_id: str) -> None:
        name, given, cwd = block.get("name"), mapping(block.get("input")), self.state.cwd
        call_id = string(block.get("id"))
        if name in _SHELL_TOOLS:
            self.expect(call_id, self.add_command(entry_id, string(given.get("command")), cwd))
        elif name in _WRITING_TOOLS:
            path = absolute(string(given.get("file_path") or given.get("notebook_path")), cwd)
            self.expect(call_id, Call(entry_id, cwd, writes=(path,)))
        elif name == "Skill":
            skill = string(given.get("skill") or given.get("command"))
            self.mention("skill", [skill.strip().removeprefix("/")])
        elif name == "SlashCommand":
            self.mention("skill", string(given.get("command")).removeprefix("/").split()[:1])
        elif name == "TodoWrite":
            self.add(entry_id, "plan", checklist(given.get("todos"), "content"))
        elif name in ("TaskCreate", "TaskUpdate"):
            self.state.has_tasks |= not self.state.subagent
            self._task_calls[call_id] = given

    def _note_task(self, given: Json, outcome: Json, entry_id: str) -> None:
        """Each call changes one task, and only its result tells a new task's number."""
        if self._tasks is None or self.state.subagent or outcome.get("success") is False:
            return
        number = given.get("taskId") or mapping(outcome.get("task")).get("id")
        self._tasks.setdefault(str(number or len(self._tasks) + 1), {}).update(given)
        steps = [task for task in self._tasks.values() if task.get("status") != "deleted"]
        self.add(entry_id, "plan", checklist(steps, "subject"))

    def _result(self, record: Json, result: Json, entry_id: str) -> None:
        call = self.state.calls.pop(string(result.get("tool_use_id")), None)
        task = self._task_calls.pop(string(result.get("tool_use_id")), None)
        outcome = mapping(record.get("toolUseResult"))
        if not result.get("is_error"):
            if task is not None:
                self._note_task(task, outcome, entry_id)
            elif "answers" in outcome:
                questions, answers = prompts.typed_answers(outcome)
                self.add(f"{entry_id}:question", "assistant", questions)
                self.add(entry_id, "user", answers)
            elif "isAgent" in outcome:  # ExitPlanMode's, with any edits that were made to it
                self.add(entry_id, "assistant", plans.approved(string(outcome.get("plan"))))
            if call and (call.writes or call.commits):
                self.succeeded(call, "\n".join(texts(result.get("content"))))
            return
        output = "\n".join(texts(result.get("content")))
        if prompts.is_refusal(output) or record.get("toolDenialKind"):
            self.add(entry_id, "user", prompts.refusal_reason(output))
        elif not outcome.get("interrupted"):
            output = output.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
            self.failed(call or Call(entry_id, self.state.cwd), output)


def _blocks(message: Json) -> object:
    content = message.get("content")
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _prose(parts: list[str], *, typed: bool) -> str:
    return "\n".join([text for part in parts if (text := prompts.prose(part, typed=typed))])


def _from_person(record: Json) -> bool:
    return (
        mapping(record.get("origin")).get("kind") in (None, "human")
        and record.get("promptSource") != "system"
        and record.get("rowSource") not in ("harness", "hook")
        and not record.get("isMeta")
        and not record.get("isVisibleInTranscriptOnly")
    )
