"""The conditions of a monitor. A new kind is a file here, and a line in the table."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from memory_loop.core.errors import Refused
from memory_loop.core.language import Words, tr
from memory_loop.monitors.conditions.calls import Prints, Uses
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
    "uses": Uses(),
    "prints": Prints(),
}
EXCEPT, PASSED = "except", "passed"

ANY_OF = {"$ref": "monitor.json#/$defs/any_of"}


def _schema(more: Mapping[str, object]) -> dict[str, object]:
    return {
        "description": "Give a condition, such as {invokes: git commit}.",
        "x-korean": "{invokes: git commit}처럼 조건을 적으세요.",
        "type": "object",
        "minProperties": 1,
        "additionalProperties": False,
        "properties": {
            **dict.fromkeys(CONDITIONS, ANY_OF),
            EXCEPT: {"$ref": "monitor.json#/$defs/exceptions"},
            **more,
        },
    }


SCHEMAS = {
    "condition.json": _schema({}),
    "awaited.json": _schema({PASSED: {"$ref": "monitor.json#/$defs/passed"}}),
}
"""The parts of a monitor's schema that follow from the table."""


class Clause(NamedTuple):
    """One key of a condition, which any of its patterns can satisfy."""

    name: str
    patterns: tuple[str, ...]

    @property
    def kind(self) -> ConditionKind:
        return CONDITIONS[self.name]

    def problem(self) -> Words | None:
        """A fault in its patterns that a schema cannot see, if there is one."""
        return next(filter(None, map(self.kind.pattern_problem, self.patterns)), None)

    def hits(self, step: Step, scene: Scene) -> list[Hit]:
        kind = self.kind
        return [hit for pattern in self.patterns for hit in kind.hits(pattern, step, scene)]


class Condition(NamedTuple):
    """Clauses that must all fit the same command, or the same file and line, which no exception fits."""

    clauses: tuple[Clause, ...]
    exceptions: tuple[Condition, ...] = ()
    must_pass: bool = False

    @classmethod
    def from_json(cls, spec: Mapping[str, Any]) -> Condition:
        for name in spec.keys() - {*CONDITIONS, EXCEPT, PASSED}:
            raise Refused(
                tr(
                    f"`{name}` is not a condition that this release knows. Upgrade memory-loop, "
                    "or remove it.",
                    f"`{name}`: 이 버전에서 지원하지 않는 조건입니다. "
                    "memory-loop를 업그레이드하거나 이 조건을 지우세요.",
                )
            )
        return cls(
            tuple(Clause(name, alternatives(spec[name])) for name in CONDITIONS if name in spec),
            conditions_in(spec.get(EXCEPT, [])),
            PASSED in spec,
        )

    @property
    def kinds(self) -> list[ConditionKind]:
        return [clause.kind for clause in self.clauses]

    @property
    def all_clauses(self) -> list[Clause]:
        """Its clauses, and those of its exceptions."""
        return [*self.clauses, *(clause for exception in self.exceptions for clause in exception.all_clauses)]

    def problem(self) -> Words | None:
        """A fault that a schema cannot see, if there is one."""
        if not self.clauses:
            names = ", ".join(CONDITIONS)
            return Words(
                f": it needs one of these keys too: {names}.", f": 다음 키 중 하나도 필요합니다: {names}."
            )
        for clause in self.clauses:
            if problem := clause.problem():
                return Words(f".{clause.name}: ") + problem
        inner = next(filter(None, (exception.problem() for exception in self.exceptions)), None)
        return inner and Words(f".{EXCEPT}") + inner

    def hits(self, step: Step, scene: Scene) -> list[Hit]:
        """The parts of the step that fit, in order."""
        first, *others = self.clauses
        hits = first.hits(step, scene)
        for clause in others:
            theirs = clause.hits(step, scene) if hits else ()
            pairs = ((hit, other) for hit in hits for other in theirs if hit.meets(other))
            hits = list(dict.fromkeys(max(pair, key=attrgetter("precision")) for pair in pairs))
        return sorted(self.unexcepted(hits, step, scene), key=attrgetter("place")) if hits else hits

    def unexcepted(self, hits: list[Hit], step: Step, scene: Scene) -> list[Hit]:
        """Those of the hits that none of its exceptions fits."""
        for exception in self.exceptions:
            excepted = exception.hits(step, scene) if hits else ()
            hits = [hit for hit in hits if not any(map(hit.meets, excepted))]
        return hits

    def steps_that_fit(self, steps: Numbered, scene: Scene) -> Iterator[tuple[int, list[Hit]]]:
        for clause in self.clauses:
            steps = clause.kind.candidates(clause.patterns, steps)
        for index, step in steps:
            if hits := self.hits(step, scene):
                yield index, hits

    def seen(self, hit: Hit, step: Step) -> Words:
        """What is said before the text of one of its hits."""
        subject = "line" if hit.line is not None else "path" if hit.path else ""
        return next((kind for kind in self.kinds if kind.subject == subject), self.kinds[0]).seen_in(step)

    def to_json(self) -> dict[str, object]:
        fields: dict[str, object] = {name: one_or_all(patterns) for name, patterns in self.clauses}
        if self.exceptions:
            fields[EXCEPT] = one_or_all([exception.to_json() for exception in self.exceptions])
        return {**fields, PASSED: True} if self.must_pass else fields

    def __str__(self) -> str:
        fields = [
            f"{name}: {patterns[0] if len(patterns) == 1 else json.dumps(patterns, ensure_ascii=False)}"
            for name, patterns in self.clauses
        ]
        fields += (f"{EXCEPT}: {exception}" for exception in self.exceptions)
        return "{" + ", ".join([*fields, *([f"{PASSED}: true"] if self.must_pass else [])]) + "}"


def conditions_in(value: Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> tuple[Condition, ...]:
    return tuple(map(Condition.from_json, [value] if isinstance(value, Mapping) else value))


def one_or_all(values: Sequence[object]) -> object:
    return values[0] if len(values) == 1 else list(values)
