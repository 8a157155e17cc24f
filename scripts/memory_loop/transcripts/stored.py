"""Keeps transcripts: as JSON, masked, and bounded in size and number."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from memory_loop.core.loose_json import read_object
from memory_loop.core.text import clip, digest
from memory_loop.storage import files, journal
from memory_loop.transcripts.masking import masked
from memory_loop.transcripts.steps import Deed, Ending, Kind, Step, Transcript, Usage

SHOWN_BYTES = 2000
MAX_BYTES = 200_000
_MOST_LINES = 50

MOST_OF_ONE = 5
MOST_IN_ALL = 1000


def excerpt(text: str, limit: int = SHOWN_BYTES) -> str:
    """The start of a text, masked. Masking comes first, as a cut could leave half a secret unrecognised."""
    return text and clip(masked(text[: 2 * limit]), limit)


def to_json(transcript: Transcript) -> dict[str, object]:
    """The transcript as JSON, without the earlier conversation, which is kept once, with its case."""
    fields = {key: value for key, value in transcript._asdict().items() if key != "earlier"}
    steps = [
        {key: value for key, value in step._replace(replaced="")._asdict().items() if value}
        for step in transcript.steps
    ]
    return {**fields, "steps": steps, "usage": transcript.usage._asdict()}


def from_json(fields: Mapping[str, Any]) -> Transcript:
    """The transcript that `to_json` wrote. Raises LookupError, TypeError or ValueError for anything else."""
    steps = tuple(map(_step, fields["steps"]))
    usage, lacked = Usage(**fields["usage"]), tuple(fields["lacked"])
    return Transcript(**{**fields, "steps": steps, "usage": usage, "lacked": lacked})


def for_keeping(transcript: Transcript) -> Transcript:
    """The transcript as it is stored: its first steps, up to `MAX_BYTES`, with their texts cut and masked."""
    steps, size = [], 0
    for step in map(_bounded, transcript.steps):
        size += len(json.dumps(step)) + len(step) * 10
        if size > MAX_BYTES:
            break
        steps.append(step)
    is_cut_short = transcript.is_cut_short or len(steps) < len(transcript.steps)
    return transcript._replace(
        steps=tuple(steps), answer=excerpt(transcript.answer), is_cut_short=is_cut_short
    )


def _bounded(step: Step) -> Step:
    def lines(texts: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(excerpt("\n".join(texts[:_MOST_LINES])).split("\n")) if texts else ()

    return step._replace(
        text=excerpt(step.text),
        command=excerpt(step.command),
        result=excerpt(step.result),
        reads=lines(step.reads),
        edits=lines(step.edits),
        added=lines(step.added),
        replaced="",
    )


def _step(fields: Mapping[str, Any]) -> Step:
    typed: dict[str, Any] = {key: str(value) for key, value in dict(fields).items()}
    typed.update({key: tuple(map(str, fields.get(key, ()))) for key in ("reads", "edits", "added")})
    typed.update({key: bool(value) for key, value in fields.items() if key.startswith("is_")})
    typed["unseen"] = tuple(map(Deed, fields.get("unseen", ())))
    return Step(**{**typed, "kind": Kind(fields["kind"]), "ending": Ending(fields["ending"])})


class Shelf:
    """A folder of stored transcripts, each known by its owner and a number."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def put(self, owner: str, number: int, transcript: Transcript) -> str:
        """Store a transcript. Returns the file's name, or "" on failure: a run must not lose its result."""
        path = self._path(owner, number)
        document = {"format": journal.FORMAT, **to_json(for_keeping(transcript))}
        try:
            files.make_private_folder(self._folder)
            files.cut_back(path, 0)
            files.append(path, journal.encode(document), sync=False)
        except OSError:
            return ""
        return path.name

    def get(self, owner: str, number: int) -> Transcript | None:
        path = self._path(owner, number)
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            document = read_object(path)
            journal.require_known_format(document, path)
            return from_json({key: value for key, value in document.items() if key != "format"})
        return None

    def trim(self) -> None:
        """Keep only each owner's newest few transcripts. If that is still too many, older ones go first."""
        by_owner = defaultdict(list)
        for name in sorted(os.listdir(self._folder), reverse=True) if self._folder.is_dir() else ():
            by_owner[name.partition("-")[2]].append(name)
        ranked = sorted((age, name) for names in by_owner.values() for age, name in enumerate(names))
        for place, (age, name) in enumerate(ranked):
            if age >= MOST_OF_ONE or place >= MOST_IN_ALL:
                with suppress(OSError):
                    os.unlink(self._folder / name)

    def _path(self, owner: str, number: int) -> Path:
        return self._folder / f"{number:08}-{digest(owner)[:16]}.json"
