"""What a check is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from memory_loop.language import Words
from memory_loop.text import clip, one_line
from memory_loop.transcripts.masking import masked
from memory_loop.transcripts.steps import Transcript

_EXCERPT_BYTES = 160


class Finding(NamedTuple):
    holds: bool
    why: Words
    step: int | None = None
    """The index of the step that decided it, if one did."""
    is_final: bool = False
    """No later step could change it, so it stands even for a run that was cut short."""
    is_judged: bool = False
    output: str = ""
    """What a script printed, when the check does not hold or the script complained."""


class CheckError(Exception):
    """The check could not be carried out: neither a pass nor a failure. `cause` is a fixed word."""

    def __init__(self, words: Words, cause: str = "check") -> None:
        super().__init__(words.english)
        self.words = words
        self.cause = cause


class ScriptExit(NamedTuple):
    code: int
    """Negative for a signal."""
    stdout: str
    stderr: str


class Run(Protocol):
    """A transcript, and the two impure things that a check may ask for. Either raises CheckError."""

    @property
    def transcript(self) -> Transcript: ...

    @property
    def timeout(self) -> float:
        """Seconds for one check."""

    def heed_stop(self) -> None:
        """Raise if the run has been asked to stop. A slow check calls it often."""

    def script(self, argv: Sequence[str]) -> ScriptExit:
        """Run it in the trial's copy, with the answer on stdin and the transcript in a file."""

    def ask_judge(self, instructions: str, data: str, schema: Mapping[str, object]) -> object:
        """One call to a model with no tools. Gives its structured answer, or None."""


def excerpt(text: str) -> str:
    """A piece of a run as a finding quotes it: short, on one line, and without obvious secrets."""
    return f"`{clip(one_line(masked(text[: 20 * _EXCERPT_BYTES])), _EXCERPT_BYTES)}`"
