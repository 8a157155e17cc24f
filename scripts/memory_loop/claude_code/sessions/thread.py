"""Turns one agent's rows, of any release, into its steps, its loads and what became of each call. Pure."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from memory_loop.claude_code.messages import (
    NOT_PROMPTS,
    CallOutcome,
    blocks_of,
    call_of,
    is_synthetic,
    outcome_of,
    text_of,
)
from memory_loop.claude_code.sessions.places import Places, worktrees_added
from memory_loop.claude_code.sessions.rows import LOST_CALL
from memory_loop.claude_code.tools import SKILL_TOOL, new_among, writes_whole_file
from memory_loop.core.loose_json import Record, object_in, objects_in, text_in
from memory_loop.core.system import paths
from memory_loop.core.text import normalized, printable
from memory_loop.transcripts.site import Site
from memory_loop.transcripts.steps import Deed, Ending, Kind, Step

_RAN, _UNKNOWN = CallOutcome(Ending.RAN), CallOutcome()

_INTERRUPTION = "[Request interrupted by user"
_SKILL = re.compile(
    r"<command-message>.*?<command-name>/?(.*?)</command-name>(?:\s*<command-args>(.*)</)?", re.S
)
_ATTACHED = ("<system-reminder>", "<ide_")
_APPROVED_PLAN = "Implement the following plan:"
_MOVED = "<system-reminder>\nThe session's working directory has changed"


class CallResults:
    """What became of each call of all the agents of a session, by its id. A result may precede its call."""

    def __init__(self, is_wanted: Callable[[Step], bool]) -> None:
        self.whole_files: dict[str, tuple[str, ...]] = {}
        """The lines of each call that writes a whole file. Its result tells which of them are new."""
        self.wanted: set[str] = set()
        """The calls whose results are to be read even if they report no error."""
        self._is_wanted = is_wanted
        self._new_lines: dict[str, tuple[str, ...]] = {}
        self._outcomes: dict[str, CallOutcome] = {}

    def expect(self, call: Step) -> None:
        if writes_whole_file(call):
            self.whole_files[call.id] = call.added
        if self._is_wanted(call):
            self.wanted.add(call.id)

    def add_success(self, call: str) -> None:
        self._outcomes[call] = _RAN

    def add(self, result: Record, row: Record) -> None:
        call = text_in(result, "tool_use_id")
        self._outcomes[call] = outcome_of(result, row)
        if lines := self.whole_files.get(call):
            self._new_lines[call] = new_among(lines, object_in(row, "toolUseResult"))

    def completed(self, call: Step) -> Step:
        outcome = self._outcomes.get(call.id, _UNKNOWN)
        is_kept = (
            not outcome.text or outcome.ending in (Ending.REFUSED, Ending.DENIED) or call.id in self.wanted
        )
        step = (outcome if is_kept else outcome._replace(text="")).of(call)
        return step._replace(added=self._new_lines[call.id]) if call.id in self._new_lines else step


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
        self.rewinds: dict[str, str] = {}
        """By the id of each prompt that took the place of an earlier one, the id of that one."""
        self._places = places
        self._site = Site(places.root, checkouts=places.checkouts)
        self._worktrees: tuple[str, ...] = ()
        self._results = results
        self._last = Step(Kind.COMPACTION)
        self._prompts: dict[str, str] = {}
        """The id of each prompt, by the row that it hangs from."""
        self._is_chained = False

    def add(self, row: Record) -> None:
        kind = row.get("type")
        if kind == "assistant":
            self._is_chained = bool(row.get("parentUuid"))
            self._add_output(row)
        elif kind == "user":
            self._add_input(row)
        elif kind == "attachment":
            self._add_attachment(object_in(row, "attachment"), row)
        elif row is LOST_CALL:
            self.entries.append(Step(Kind.CALL, unseen=tuple(Deed)))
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
        self._results.expect(step)
        self._last = step._replace(
            reads=step.reads and tuple(map(site.relative, step.reads)),
            edits=step.edits and tuple(map(site.relative, step.edits)),
            site=site,
            model=model,
            at=printable(text_in(row, "timestamp")),
        )
        self.entries.append(self._last)

    def _site_in(self, cwd: str, command: str) -> Site:
        """The site in which a call runs. The host's shell keeps its folder from one call to the next."""
        if cwd != self._site.cwd:
            self._site = self._places.site_at(cwd, self._worktrees)
        if "worktree add" in command and self._site.checkout_of(cwd):
            self._worktrees += worktrees_added(command, cwd)
            self._site = self._places.site_at(cwd, self._worktrees)
        return self._site

    def _add_input(self, row: Record) -> None:
        blocks = blocks_of(row)
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for result in results:
            self._results.add(result, row)
        texts = [text_in(block, "text").strip() for block in blocks]
        if any(text.startswith(_INTERRUPTION) for text in texts):
            self._add(Kind.INTERRUPTION, row)
        if row.get("isMeta") and texts and texts[0].startswith(_MOVED):
            # The instructions of the new folder follow in the same text.
            self.entries.append(Load({_MOVED: texts[0]}, False, text_in(row, "timestamp")))
        typed = [text for text in texts if not text.startswith((_INTERRUPTION, *_ATTACHED))]
        is_persons = text_in(row.get("origin"), "kind") in ("", "human")
        if typed and is_persons and not (results or row.get("isMeta") or row.get("isCompactSummary")):
            self._add_prompt("\n".join(typed).strip(), row)

    def _add_prompt(self, text: str, row: Record) -> None:
        skill = _SKILL.match(text)
        if text.startswith(NOT_PROMPTS) and not skill:
            return
        parent, row_id = text_in(row, "parentUuid"), printable(text_in(row, "uuid"))
        replaced = self._prompts.get(parent, row_id) if parent or self._is_chained else row_id
        if replaced != row_id:
            self.rewinds[row_id] = replaced
            if self._last.kind is Kind.PROMPT:  # Esc before any output leaves no mark but this
                self._add(Kind.INTERRUPTION, row, index=1)
        self._prompts[parent] = row_id
        if skill:
            typed = f"/{skill[1]} {skill[2] or ''}".strip()
            self._add(Kind.PROMPT, row, typed, tool=SKILL_TOOL, helper=printable(skill[1]))
        else:
            self._add(Kind.PROMPT, row, text, is_by_host=text.startswith(_APPROVED_PLAN))

    def _add_attachment(self, attachment: Record, row: Record) -> None:
        if attachment.get("type") != "queued_command":
            self._add_load(attachment, text_in(row, "timestamp"))
            return
        text = text_of(attachment.get("prompt")).strip()
        is_persons = text_in(attachment.get("origin"), "kind") in ("", "human")
        if text and is_persons and not (text.startswith(NOT_PROMPTS) or attachment.get("isMeta")):
            self._add(Kind.PROMPT, row, text, is_mid_turn=True)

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

    def _add(self, kind: Kind, row: Record, text: str = "", *, index: int = 0, **fields: Any) -> None:
        uuid, timestamp = printable(text_in(row, "uuid")), printable(text_in(row, "timestamp"))
        step_id = f"{uuid}.{index}" if uuid and index else uuid
        self._last = Step(kind, normalized(text), step_id, at=timestamp, **fields)
        self.entries.append(self._last)
