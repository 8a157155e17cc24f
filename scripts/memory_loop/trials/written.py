"""What a run really wrote in its copy, by whatever means, added to the steps that it reported."""

from __future__ import annotations

from pathlib import Path

from memory_loop.storage.user_files import MAX_FILE_BYTES
from memory_loop.transcripts.steps import Kind, Step, Transcript
from memory_loop.transcripts.tools import added_lines, normalized
from memory_loop.trials import sandbox, workspace
from memory_loop.trials.case import Case


class Watch:
    """Begun before the agent starts. It costs a walk of the copy, so it is skipped if no check would look."""

    def __init__(self, case: Case, folder: Path, origin: Path | None) -> None:
        self._folder, self._origin = folder, origin
        is_wanted = any(check.looks_at_edits for check in case.all_checks)
        self._before = workspace.file_states(folder) if is_wanted else None

    def completed(self, transcript: Transcript) -> Transcript:
        """A write joins the last step that names its file. One that none names comes after the calls."""
        if self._before is None:
            return transcript
        steps = list(transcript.steps)
        naming = {path: at for at, step in enumerate(steps) for path in step.edits}
        unnamed = []
        changed = self._before.items() ^ workspace.file_states(self._folder).items()
        for name in sorted({name for name, _ in changed}):
            if name not in self._before and sandbox.is_placeholder(self._folder / name):
                continue
            path = normalized(name)
            added = tuple(added_lines(_text(self._origin, name), _text(self._folder, name)))
            if path not in naming:
                unnamed.append(Step(Kind.CALL, edits=(path,), added=added))
                continue
            told = {line for step in steps if path in step.edits for line in step.added}
            last = steps[naming[path]]
            steps[naming[path]] = last._replace(
                added=(*last.added, *(each for each in added if each not in told))
            )
        end = max((at + 1 for at, step in enumerate(steps) if step.kind is Kind.CALL), default=0)
        return transcript._replace(steps=(*steps[:end], *unnamed, *steps[end:]))


def _text(folder: Path | None, name: str) -> str:
    """Nothing that lies behind a link, which the agent may have aimed anywhere."""
    if (
        folder is None
        or not (folder / name).is_file()
        or (folder / name).resolve() != folder.resolve() / name
    ):
        return ""
    with (folder / name).open("rb") as file:
        data = file.read(MAX_FILE_BYTES)
    return "" if b"\0" in data else normalized(data.decode(errors="replace"))
