"""What every kind of check provides. A kind overrides `evaluate`, and whichever defaults do not suit it."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar, Union

from memory_loop.checks.finding import Finding, Run
from memory_loop.language import Words

Value = TypeVar("Value")
AnyOf = Union[str, Sequence[str]]

TEXT = {"$ref": "case.json#/$defs/text"}
ANY_OF = {"$ref": "monitor.json#/$defs/any_of"}


def alternatives(value: AnyOf) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


class CheckKind(ABC, Generic[Value]):
    schema: Mapping[str, object] = TEXT
    """The JSON Schema of its value."""
    has_not_form = True
    is_judged = False
    is_pure = True
    """It needs nothing but the transcript."""
    subject = ""
    """What it looks at, as a word that kinds with the same subject share."""

    @abstractmethod
    def evaluate(self, value: Value, run: Run) -> Finding:
        """Whether it holds. `why` states what was seen, so that it serves the not- form too."""

    def evaluate_negated(self, value: Value, run: Run) -> Finding:
        finding = self.evaluate(value, run)
        return finding._replace(holds=not finding.holds)

    def problem(self, value: Value) -> Words | None:
        """What is wrong with the value, that its schema cannot see."""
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
        """Whether it says what shape the whole answer has, rather than what is somewhere in it."""
        return False

    def is_broken_by(self, value: Value, run: Run) -> bool:
        """Whether the run has something that the value forbids, as opposed to lacking what it asks for."""
        return False
