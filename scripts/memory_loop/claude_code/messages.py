"""The messages in Claude Code's session files and in its stream, which have one form. Pure."""

from __future__ import annotations

from typing import NamedTuple

from memory_loop.claude_code.tools import call_step
from memory_loop.core.loose_json import Record, object_in, objects_in, parse_object, text_in
from memory_loop.core.text import normalized, printable
from memory_loop.transcripts.steps import Ending, Step

NOT_PROMPTS = ("<command-", "<local-command-", "<bash-", "<task-notification>", "<ci-monitor-event>")
"""The openings of what comes in the person's name, and is not their request."""
_REFUSALS = ("The user doesn't want to", "Permission for this tool use was denied")
# The host's own words for a call that it did not run. Older releases mark one in no other way.
_DENIALS = (
    "<tool_use_error>",
    "Permission to use ",
    "Permission for this action",
    "Claude requested permissions",
    "PreToolUse:",
    "Hook PreToolUse:",
)
_UNFINISHED = (
    "Command running in background",
    "Command did not complete",
    "Command timed out",
    "Command was manually backgrounded",
    "[Request interrupted by user",
)
# With these, the host reports no error whatever the exit status. It takes grep's 1 for "No matches found".
_HIDE_THE_STATUS = ("backgroundTaskId", "timedOutAfterMs", "interrupted", "returnCodeInterpretation")
_NO_WORDS_OF_THEIRS = "The user wants to clarify"


def parse_row(line: bytes) -> Record | None:
    """One line of a session file, or None if it is damaged."""
    return parse_object(line.decode(errors="replace").removeprefix("\ufeff"))


def blocks_of(row: Record, kind: str = "") -> list[Record]:
    """The blocks of the message in a row, or those of one type. Bare text stands for one block."""
    content = object_in(row, "message").get("content")
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else objects_in(content)
    return [block for block in blocks if block.get("type") == kind] if kind else blocks


def text_of(content: object) -> str:
    """The words of a message or a result, which the host gives as text or as a list of blocks."""
    if isinstance(content, str):
        return content
    return normalized("\n".join(filter(None, (text_in(block, "text") for block in objects_in(content)))))


def call_of(block: Record, folder: str = "") -> Step:
    """The step that a `tool_use` block stands for."""
    return call_step(text_in(block, "name"), block.get("input"), folder, printable(text_in(block, "id")))


class CallOutcome(NamedTuple):
    """What became of a call."""

    ending: Ending = Ending.UNKNOWN
    text: str = ""
    """What it gave back. For a refusal, what the person said."""
    is_status_hidden: bool = False

    def of(self, call: Step) -> Step:
        is_hidden = bool(call.command) and (call.is_status_hidden or self.is_status_hidden)
        return call._replace(ending=self.ending, result=self.text, is_status_hidden=is_hidden)


def outcome_of(result: Record, row: Record) -> CallOutcome:
    """Read a `tool_result` block. `row` is the row or event that holds it, which may tell more."""
    text, denial = text_of(result.get("content")), text_in(row, "toolDenialKind")
    if row.get("toolCallEnded") == "stopped_during_run":
        return CallOutcome(Ending.RAN, is_status_hidden=True)
    if denial == "user-rejected" or (not denial and result.get("is_error") and text.startswith(_REFUSALS)):
        return _rejection(text, row)
    if denial or (result.get("is_error") and text.startswith(_DENIALS)):
        return CallOutcome(Ending.DENIED, text)
    details = object_in(row, "toolUseResult") or object_in(row, "tool_use_result")
    is_hidden = text.startswith(_UNFINISHED) or any(map(details.get, _HIDE_THE_STATUS))
    return CallOutcome(Ending.FAILED if result.get("is_error") else Ending.RAN, text, is_hidden)


def _rejection(text: str, row: Record) -> CallOutcome:
    """The outcome of a call that the host says the person rejected. It says so of some that they did not."""
    quoted = text.partition("he user said:")[2].partition("<system-reminder>")[0]
    said = normalized(text_in(row, "userFeedback") or quoted).strip()
    if row.get("interruptedByShutdown"):
        return CallOutcome()
    # With nobody there to ask, the host gives a reason of its own, or a hook's.
    reason = text_in(row.get("permissionDecision"), "reasonCode")
    is_unasked = reason.startswith("hook:") or bool(reason and not text.startswith(_REFUSALS))
    if said.startswith(_NO_WORDS_OF_THEIRS) or (is_unasked and not (said or row.get("toolDenialByPerson"))):
        return CallOutcome(Ending.DENIED)
    return CallOutcome(Ending.REFUSED, said)


def is_synthetic(row: Record) -> bool:
    """Whether the host wrote this reply itself, as it does for an error."""
    return object_in(row, "message").get("model") == "<synthetic>"
