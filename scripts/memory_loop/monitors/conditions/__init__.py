"""The conditions of a monitor. A new kind is a file here, and a line in the table."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from memory_loop.core.errors import Refused
from memory_loop.core.language import Words, tr
from memory_loop.monitors.conditions.files import Edits, Reads, Writes
from memory_loop.monitors.conditions.kind import ConditionKind, Hit, Numbered, Scene, alternatives
from memory_loop.monitors.conditions.words import Invokes, Runs, Says
from memory_loop.transcripts.steps import Step

CONDITIONS: Mapping[str, ConditionKind] = {
    "runs": Runs(),
    "invokes": Invokes(),
    "edits": Edits(),
    "writes": Writes(),
    "reads": Reads(),
    "says": Says(),
}

ANY_OF = {"$ref": "monitor.json#/$defs/any_of"}
SCHEMAS = {
    "condition.json": {
        "description": "Give one condition, such as {invokes: git commit}.",
        "type": "object",
        "minProperties": 1,
        "maxProperties": 1,
        "additionalProperties": False,
        "properties": dict.fromkeys(CONDITIONS, ANY_OF),
    }
}
"""The part of a monitor's schema that follows from the table."""


class Condition(NamedTuple):
    name: str
    patterns: tuple[str, ...]

    @classmethod
    def from_json(cls, spec: Mapping[str, Any]) -> Condition:
        ((name, value),) = spec.items()
        if name not in CONDITIONS:
            raise Refused(
                tr(
                    f"`{name}` is not a condition that this release knows. Upgrade memory-loop, "
                    "or remove it.",
                    f"`{name}`: 이 버전에서 지원하지 않는 조건입니다. "
                    "memory-loop를 업그레이드하거나 이 조건을 지우세요.",
                )
            )
        return cls(name, alternatives(value))

    @property
    def kind(self) -> ConditionKind:
        return CONDITIONS[self.name]

    def problem(self) -> Words | None:
        """A fault in its patterns that a schema cannot see, if there is one."""
        return next(filter(None, map(self.kind.pattern_problem, self.patterns)), None)

    def hits(self, step: Step, scene: Scene) -> list[Hit]:
        kind = self.kind
        return sorted([hit for pattern in self.patterns for hit in kind.hits(pattern, step, scene)])

    def steps_that_fit(self, steps: Numbered, scene: Scene) -> Iterator[tuple[int, list[Hit]]]:
        for index, step in self.kind.candidates(self.patterns, steps):
            if hits := self.hits(step, scene):
                yield index, hits

    def to_json(self) -> dict[str, object]:
        return {self.name: self.patterns[0] if len(self.patterns) == 1 else list(self.patterns)}

    def __str__(self) -> str:
        shown = self.patterns[0] if len(self.patterns) == 1 else json.dumps(self.patterns, ensure_ascii=False)
        return f"{{{self.name}: {shown}}}"
