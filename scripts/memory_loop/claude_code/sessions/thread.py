"""Turns one agent's rows, of any release, into its steps, its loads and what became of each call. Pure."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from memory_loop.claude_code.messages import blocks_of, call_of, is_refusal, is_synthetic, text_of
from memory_loop.claude_code.sessions.files import Places, worktrees_added
from memory_loop.claude_code.tools import writes_whole_file
from memory_loop.core.loose_json import Record, object_in, objects_in, text_in
from memory_loop.core.system import paths
from memory_loop.core.text import normalized, printable
from memory_loop.transcripts.site import Site
from memory_loop.transcripts.steps import Ending, Kind, Step, added_lines

_RAN, _UNKNOWN = (Ending.RAN, ""), (Ending.UNKNOWN, "")

_INTERRUPTION = "[Request interrupted by user"
_SKILL = "<command-message>"
_NOT_PROMPTS = ("<command-", "<local-command-", "<bash-", "<task-notification>")
_ATTACHED = ("<system-reminder>", "<ide_")


class CallResults:
    """What became of each call of all the agents of a session, by its id. A result may precede its call."""

    def __init__(self) -> None:
        self.whole_files: dict[str, tuple[str, ...]] = {}
        """The lines of each call that writes a whole file. Its result tells which of them are new."""
        self._new_lines: dict[str, tuple[str, ...]] = {}
        self._endings: dict[str, tuple[Ending, str]] = {}

    def add_success(self, call: str) -> None:
        self._endings[call] = _RAN

    def add(self, result: Record, row: Record) -> None:
        call = text_in(result, "tool_use_id")
        self._endings[call] = _ending(result, row)
        if lines := self.whole_files.get(call):
            self._new_lines[call] = _new_among(lines, object_in(row, "toolUseResult"))

    def completed(self, call: Step) -> Step:
        ending, said = self._endings.get(call.id, _UNKNOWN)
        return call._replace(ending=ending, result=said, added=self._new_lines.get(call.id, call.added))


def _ending(result: Record, row: Record) -> tuple[Ending, str]:
    """How a call ended, and what the person said if they refused it."""
    denial = text_in(row, "toolDenialKind")
    if not (result.get("is_error") or denial):
        return _RAN
    text = text_of(result.get("content"))
    if denial == "user-rejected" or (not denial and is_refusal(result)):
        quoted = text.partition("he user said:")[2].partition("<system-reminder>")[0]
        return Ending.REFUSED, normalized(text_in(row, "userFeedback") or quoted).strip()
    is_denied = denial.startswith("permission") or text.startswith("Permission to use ")
    return Ending.DENIED if is_denied else Ending.FAILED, ""


def _new_among(lines: Sequence[str], report: Record) -> tuple[str, ...]:
    """The written lines that the file's old text lacked. If the report omits that text, its patch tells."""
    old, new = text_in(report, "originalFile"), "\n".join(lines)
    if not old and (patch := objects_in(report.get("structuredPatch"))):
        hunks = (hunk["lines"] for hunk in patch if isinstance(hunk.get("lines"), list))
        changed = [line for hunk in hunks for line in hunk if isinstance(line, str)]
        old, new = ("\n".join(line[1:] for line in changed if line.startswith(sign)) for sign in "-+")
    return tuple(added_lines(normalized(old), normalized(new)))


class Load(NamedTuple):
    """Instruction files, as the host gave them to the model."""

    texts: Mapping[str, str]
    """Each file's text, by path. A later load names only those that changed. One that is gone is empty."""
    is_full: bool
    """Whether it is what a session starts with, so that a file which no load has named was not given."""
    at: str


class Thread:
    """The main agent's part of a session, or one subagent's."""

    def __init__(self, places: Places, results: CallResults) -> None:
        self.entries: list[Step | Load] = []
        self.spawned_by = ""
        """For a subagent, the id of the call that started it, where that is known."""
        self._site = Site(places.root, checkouts=places.checkouts)
        self._results = results
        self._last = Step(Kind.COMPACTION)
        self._parent_of_prompt = ""

    def add(self, row: Record) -> None:
        kind = row.get("type")
        if kind == "assistant":
            self._add_output(row)
        elif kind == "user":
            self._add_input(row)
        elif kind == "attachment":
            self._add_load(object_in(row, "attachment"), text_in(row, "timestamp"))
        elif row.get("subtype") == "compact_boundary":
            self._add(Kind.COMPACTION, row)

    def _add_output(self, row: Record) -> None:
        message = object_in(row, "message")
        model = printable(text_in(message, "model"))
        if row.get("isApiErrorMessage"):
            self._add(Kind.INTERRUPTION, row, ending=Ending.FAILED)
            return
        is_hosts = is_synthetic(row)
        for index, block in enumerate(blocks_of(row)):
            if block.get("type") == "tool_use":
                self._add_call(block, row, "" if is_hosts else model)
            elif (text := text_in(block, "text")).strip() and not is_hosts:
                is_mid_turn = message.get("stop_reason") == "tool_use"
                self._add(Kind.MESSAGE, row, text, model=model, index=index, is_mid_turn=is_mid_turn)

    def _add_call(self, block: Record, row: Record, model: str) -> None:
        step = call_of(block)
        site = self._site_in(paths.one_form(normalized(text_in(row, "cwd"))), step.command)
        if writes_whole_file(step):
            self._results.whole_files[step.id] = step.added
        self._last = step._replace(
            reads=step.reads and tuple(map(site.relative, step.reads)),
            edits=step.edits and tuple(map(site.relative, step.edits)),
            site=site if step.command else None,
            model=model,
            at=printable(text_in(row, "timestamp")),
        )
        self.entries.append(self._last)

    def _site_in(self, cwd: str, command: str) -> Site:
        """The site in which a call runs. The host's shell keeps its folder from one call to the next."""
        if cwd != self._site.cwd:
            self._site = self._site._replace(cwd=cwd)
        if "worktree add" in command and self._site.checkout_of(cwd):
            self._site = self._site._replace(checkouts=self._site.checkouts + worktrees_added(command, cwd))
        return self._site

    def _add_input(self, row: Record) -> None:
        blocks = blocks_of(row)
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for result in results:
            self._results.add(result, row)
        texts = [text_in(block, "text").strip() for block in blocks]
        if any(text.startswith(_INTERRUPTION) for text in texts):
            self._add(Kind.INTERRUPTION, row)
        typed = [text for text in texts if not text.startswith((_INTERRUPTION, *_ATTACHED))]
        is_persons = text_in(row.get("origin"), "kind") in ("", "human")
        if typed and is_persons and not (results or row.get("isMeta") or row.get("isCompactSummary")):
            self._add_prompt("\n".join(typed).strip(), row)

    def _add_prompt(self, text: str, row: Record) -> None:
        if text.startswith(_NOT_PROMPTS):
            # A skill that the person calls after the agent's last word begins a new turn, without words.
            if text.startswith(_SKILL) and self._last.kind is Kind.MESSAGE:
                self._add(Kind.PROMPT, row)
            return
        parent = text_in(row, "parentUuid")
        if parent and parent == self._parent_of_prompt and self._last.kind is Kind.PROMPT:
            # Esc before any output leaves no mark but this.
            self._add(Kind.INTERRUPTION, row, index=1)
        self._parent_of_prompt = parent
        self._add(Kind.PROMPT, row, text)

    def _add_load(self, attachment: Record, timestamp: str) -> None:
        is_full = attachment.get("type") == "instructions"
        if is_full or attachment.get("type") == "nested_memory":
            files = (
                objects_in(attachment.get("files"))
                if is_full
                else [attachment | object_in(attachment, "content")]
            )
            removed = attachment.get("removed")
            texts = dict.fromkeys(map(str, removed if isinstance(removed, list) else ()), "")
            texts |= {text_in(file, "path"): text_in(file, "content") for file in files}
            self.entries.append(Load(texts, is_full, timestamp))

    def _add(
        self,
        kind: Kind,
        row: Record,
        text: str = "",
        *,
        model: str = "",
        ending: Ending = Ending.UNKNOWN,
        index: int = 0,
        is_mid_turn: bool = False,
    ) -> None:
        uuid, timestamp = printable(text_in(row, "uuid")), printable(text_in(row, "timestamp"))
        step_id = f"{uuid}.{index}" if uuid and index else uuid
        self._last = Step(
            kind, normalized(text), step_id, ending=ending, model=model, at=timestamp, is_mid_turn=is_mid_turn
        )
        self.entries.append(self._last)
