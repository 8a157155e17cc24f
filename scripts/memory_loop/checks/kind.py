"""What a kind of check is given, what it gives back, and what it must provide."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

from memory_loop.core.language import Words
from memory_loop.transcripts.steps import Transcript

Value = TypeVar("Value")

TEXT = {"$ref": "case.json#/$defs/text"}


class Finding(NamedTuple):
    holds: bool
    why: Words
    step: int | None = None
    """The index of the step that decided it, if one did."""
    is_final: bool = False
    """Whether no later step could change it, so that it stands even for a run that was cut short."""
    is_judged: bool = False
    output: str = ""
    """What a script printed, when the check does not hold or the script complained."""


class ScriptExit(NamedTuple):
    code: int
    """Negative for a signal."""
    stdout: str
    stderr: str


class CheckedRun(Protocol):
    """A transcript, and the two impure things that a check may ask for. Either raises CheckError."""

    @property
    def transcript(self) -> Transcript: ...

    @property
    def timeout(self) -> float:
        """Seconds for one check."""

    def heed_stop(self) -> None:
        """Raise if the run has been asked to stop. A slow check calls it often."""

    def script(self, argv: Sequence[str]) -> ScriptExit:
        """Run `argv` in the trial's copy, with the answer on stdin and the transcript in a file."""

    def ask_judge(self, instructions: str, data: str, schema: Mapping[str, object]) -> object:
        """One call to a model with no tools. Gives its structured answer, or None."""


class CheckKind(ABC, Generic[Value]):
    schema: Mapping[str, object] = TEXT
    """The JSON Schema of its value."""
    has_not_form = True
    is_judged = False
    is_pure = True
    """Whether it needs nothing but the transcript."""
    subject = ""
    """What it looks at, as a word that kinds with the same subject share."""

    @abstractmethod
    def evaluate(self, value: Value, run: CheckedRun) -> Finding:
        """Whether the check holds of the run. `why` states what was seen, so it serves the not- form too."""

    def evaluate_negated(self, value: Value, run: CheckedRun) -> Finding:
        finding = self.evaluate(value, run)
        return finding._replace(holds=not finding.holds)

    def problem(self, value: Value) -> Words | None:
        """A fault in the value that its schema cannot see, if there is one."""
        return None

    def show(self, value: Value) -> str:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    def argv(self, value: Value) -> Sequence[str] | None:
        return None

    def monitor_id(self, value: Value) -> str | None:
        return None

    def looks_at_edits(self, value: Value) -> bool:
        return False

    def pins_the_answer(self, value: Value) -> bool:
        """Whether the value says what shape the whole answer has, rather than what is somewhere in it."""
        return False

    def is_broken_by(self, value: Value, run: CheckedRun) -> bool:
        """Whether the run has something that the value forbids, as opposed to lacking what it asks for."""
        return False
