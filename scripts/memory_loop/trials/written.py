"""What a run really wrote in its copy, by whatever means, added to the steps that it reported."""

from __future__ import annotations

import os
import re
from pathlib import Path

from memory_loop.claude_code import sandbox
from memory_loop.claude_code.tools import writes_whole_file
from memory_loop.core.text import normalized
from memory_loop.isolation import workspace
from memory_loop.storage.user_files import MAX_FILE_BYTES
from memory_loop.transcripts.steps import Kind, Step, Transcript, added_lines
from memory_loop.trials.case import Case

# What merely running the tests or a linter leaves behind.
_BY_PRODUCT = re.compile(
    r"(^|/)(__pycache__|\.\w*cache|\.hypothesis|\.vite\w*|\.coverage[^/]*)(/|$)|\.tsbuildinfo$"
)


class WriteTracker:
    """Finds the files that a run changed in its copy. Make it before the agent starts.

    It costs a walk of the copy, so it does nothing if no check looks at edits.
    """

    def __init__(self, case: Case, folder: Path, origin: Path | None) -> None:
        self._folder, self._origin = folder, origin
        is_wanted = any(check.looks_at_edits for check in case.all_checks)
        self._before = workspace.file_states(folder) if is_wanted else None

    def completed(self, transcript: Transcript) -> Transcript:
        """The transcript, with the writes that are found on disk added.

        A write joins the last step that names its file. One that no step names comes after the calls.
        """
        if self._before is None:
            return transcript
        steps = list(transcript.steps)
        last_naming = {path: index for index, step in enumerate(steps) for path in step.edits}
        unnamed = []
        now = workspace.file_states(self._folder)
        changed = {name for name, _ in self._before.items() ^ now.items() if not _BY_PRODUCT.search(name)}
        # A new file may be one of these under another name.
        deleted = "\n".join(_text(self._origin, name) for name in changed - now.keys())
        for name in sorted(changed):
            if name not in self._before and sandbox.is_placeholder(self._folder / name):
                continue
            path, old = normalized(name), _text(self._origin, name) if name in self._before else deleted
            added = tuple(added_lines(old, _text(self._folder, name)))
            if path not in last_naming:
                unnamed.append(Step(Kind.CALL, edits=(path,), added=added))
                continue
            reported = {line for step in steps if path in step.edits for line in step.added}
            last = steps[last_naming[path]]
            steps[last_naming[path]] = last._replace(
                added=(*last.added, *(new_line for new_line in added if new_line not in reported))
            )
        end = max((index + 1 for index, step in enumerate(steps) if step.kind is Kind.CALL), default=0)
        return transcript._replace(steps=(*steps[:end], *unnamed, *steps[end:]))


def without_old_lines(transcript: Transcript, origin: Path | None) -> Transcript:
    """The transcript, with each write of a whole file adding only the lines that the file did not have."""

    def trimmed(step: Step) -> Step:
        return step._replace(added=tuple(added_lines(_text(origin, step.edits[0]), "\n".join(step.added))))

    return transcript._replace(
        steps=tuple(trimmed(step) if writes_whole_file(step) else step for step in transcript.steps)
    )


def _text(folder: Path | None, name: str) -> str:
    """The text of a file in the folder, or "" if it is missing, binary or behind a link.

    The agent may have aimed a link anywhere.
    """
    if (
        folder is None
        or os.path.isabs(name)
        or not (folder / name).is_file()
        or (folder / name).resolve() != folder.resolve() / name
    ):
        return ""
    with (folder / name).open("rb") as file:
        data = file.read(MAX_FILE_BYTES)
    return "" if b"\0" in data else normalized(data.decode(errors="replace"))
