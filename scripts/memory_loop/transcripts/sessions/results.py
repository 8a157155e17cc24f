"""What became of each call of a session. Pure."""

from __future__ import annotations

from collections.abc import Sequence

from memory_loop.transcripts.sessions.rows import Row, object_in, objects_in, text_in
from memory_loop.transcripts.steps import Ending, Step
from memory_loop.transcripts.tools import REFUSALS, added_lines, normalized

_RAN, _UNKNOWN = (Ending.RAN, ""), (Ending.UNKNOWN, "")


class Results:
    """By the id of the call, for all the agents of a session. A result may precede its call."""

    def __init__(self) -> None:
        self.whole_files: dict[str, tuple[str, ...]] = {}
        """The lines of each call that writes a whole file. Its result tells which of them are new."""
        self._new_lines: dict[str, tuple[str, ...]] = {}
        self._endings: dict[str, tuple[Ending, str]] = {}

    def add_success(self, call: str) -> None:
        self._endings[call] = _RAN

    def add(self, result: Row, row: Row) -> None:
        call = text_in(result, "tool_use_id")
        self._endings[call] = _ending(result, row)
        if lines := self.whole_files.get(call):
            self._new_lines[call] = _new_among(lines, object_in(row, "toolUseResult"))

    def completed(self, call: Step) -> Step:
        ending, said = self._endings.get(call.id, _UNKNOWN)
        return call._replace(ending=ending, result=said, added=self._new_lines.get(call.id, call.added))


def _ending(result: Row, row: Row) -> tuple[Ending, str]:
    """With what the person said."""
    denial = text_in(row, "toolDenialKind")
    if not (result.get("is_error") or denial):
        return _RAN
    text = "\n".join(text_in(block, "text") for block in objects_in(result, "content"))
    if denial == "user-rejected" or (not denial and text.startswith(REFUSALS)):
        quoted = text.partition("he user said:")[2].partition("<system-reminder>")[0]
        return Ending.REFUSED, normalized(text_in(row, "userFeedback") or quoted).strip()
    is_denied = denial.startswith("permission") or text.startswith("Permission to use ")
    return Ending.DENIED if is_denied else Ending.FAILED, ""


def _new_among(lines: Sequence[str], report: Row) -> tuple[str, ...]:
    """By the file's old text. A report that leaves that out may still have the patch."""
    old, new = text_in(report, "originalFile"), "\n".join(lines)
    if not old and (patch := objects_in(report, "structuredPatch")):
        hunks = (hunk["lines"] for hunk in patch if isinstance(hunk.get("lines"), list))
        changed = [line for hunk in hunks for line in hunk if isinstance(line, str)]
        old, new = ("\n".join(line[1:] for line in changed if line.startswith(sign)) for sign in "-+")
    return tuple(added_lines(normalized(old), normalized(new)))
