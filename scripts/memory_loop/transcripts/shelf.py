"""A folder of kept transcripts, bounded in size and number."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from memory_loop.storage import files, journal
from memory_loop.text import digest
from memory_loop.transcripts import stored
from memory_loop.transcripts.steps import Transcript

MOST_OF_ONE = 5
MOST_IN_ALL = 1000


class Shelf:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def put(self, owner: str, number: int, transcript: Transcript) -> str:
        """Return the file's name, or "" if it could not be written: that must not cost a run its result."""
        path = self._path(owner, number)
        document = {"format": journal.FORMAT, **stored.to_json(stored.for_keeping(transcript))}
        try:
            files.make_private_folder(self._folder)
            files.cut_back(path, 0)
            files.append(path, journal.encode(document), sync=False)
        except OSError:
            return ""
        return path.name

    def get(self, owner: str, number: int) -> Transcript | None:
        path = self._path(owner, number)
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            document = json.loads(path.read_bytes())
            journal.require_known_format(document, path)
            return stored.from_json({key: value for key, value in document.items() if key != "format"})
        return None

    def trim(self) -> None:
        """Keep the newest few of each owner. If that is still too many, the older ones of each go first."""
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
