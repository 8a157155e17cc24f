"""A lesson, and the ref that names it."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from memory_loop.text import digest, one_line

_REF = re.compile(r"([0-9a-f]{12})@(.+)", re.DOTALL)


class Lesson(NamedTuple):
    file: str
    """The file's name in refs: its path, with `~` for the home folder so that it holds on two machines."""
    text: str
    line: int
    end_line: int
    incident: str = ""
    """The pointer or note about the original mistake. Editing it does not change the lesson."""

    @property
    def path(self) -> str:
        return os.path.expanduser(self.file)

    @property
    def digest(self) -> str:
        return digest(one_line(self.text))[:12]

    @property
    def ref(self) -> str:
        return f"{self.digest}@{self.file}"


class Reading(NamedTuple):
    """What one lesson file yielded, and how."""

    file: str
    path: str
    source: str = ""
    lessons: tuple[Lesson, ...] = ()
    how: str = ""
    doubts: tuple[str, ...] = ()
    error: str = ""


class Ref(NamedTuple):
    digest: str
    file: str


def parse_ref(text: str) -> Ref | None:
    """None for free text, which is what the bash original stored."""
    match = _REF.fullmatch(text)
    return Ref(*match.groups()) if match else None
