"""A lesson, and the ref that names it."""

from __future__ import annotations

import os
import re
from enum import Enum
from typing import NamedTuple

from memory_loop.text import digest, one_line

_REF = re.compile(r"([0-9a-f]{12})@([^\0]+)")


class Loaded(str, Enum):
    """When Claude Code gives a file to the model."""

    ALWAYS = "always"
    ON_DEMAND = "on_demand"
    NEVER = "never"


class Lesson(NamedTuple):
    file: str
    """The file's name in refs: its path, with `~` for the home folder so that it holds on two machines."""
    text: str
    line: int
    end_line: int
    incident: str = ""
    """The pointer or note about the original mistake. Editing it does not change the lesson."""
    under: tuple[str, ...] = ()
    """The headings and the lead-in above it, without which it may say the opposite."""

    @property
    def in_context(self) -> str:
        """The lesson on one line, as it is shown to a person."""
        return " › ".join([*self.under, one_line(self.text)])

    @property
    def digest(self) -> str:
        return digest(one_line(self.text))[:12]

    @property
    def ref(self) -> str:
        return f"{self.digest}@{self.file}"

    def to_json(self) -> dict[str, object]:
        return {"ref": self.ref, "text": self.text, "file": os.path.expanduser(self.file), "line": self.line}


class Reading(NamedTuple):
    """What one lesson file yielded, and how."""

    file: str
    path: str
    source: str = ""
    lessons: tuple[Lesson, ...] = ()
    how: str = ""
    doubts: tuple[str, ...] = ()
    error: str = ""
    repeats: tuple[Lesson, ...] = ()
    """Later copies of a lesson, which count once but must all go when it is left out."""
    context: tuple[Lesson, ...] = ()
    """The blocks of an instruction file that only describe."""
    loaded: Loaded = Loaded.NEVER


class Ref(NamedTuple):
    digest: str
    file: str


def parse_ref(text: str) -> Ref | None:
    """None for free text, which is what the bash original stored."""
    match = _REF.fullmatch(text)
    return Ref(*match.groups()) if match else None


def digest_in(ref: str) -> str | None:
    """What a ref says of the lesson's words, whichever file they are in."""
    parsed = parse_ref(ref)
    return parsed.digest if parsed else None
