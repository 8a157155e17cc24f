"""The kinds that look for one step. Each is a check of its own, and a condition in a monitor."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from memory_loop.checks.file_kinds import Edits, Reads, Writes
from memory_loop.checks.kind import alternatives
from memory_loop.checks.shell import invocation
from memory_loop.checks.shell.commands import commands_in
from memory_loop.checks.step_kind import Hit, Numbered, Scene, StepKind
from memory_loop.errors import Refused
from memory_loop.language import Words, tr
from memory_loop.transcripts.steps import Kind, Step


class Runs(StepKind):
    subject = "command"
    needs_parsing = False
    seen = Words("tried ", "시도한 명령: ")
    unseen = Words("no command matches ", "일치하는 명령이 없습니다: ")

    def first_hit(self, pattern: str, step: Step, scene: Scene) -> Hit | None:
        match = scene.searcher.search(pattern, step.command) if step.command else None
        return match and Hit(0, _line_at(step.command, match.start()))

    def hits(self, pattern: str, step: Step, scene: Scene) -> Iterator[Hit]:
        match = scene.searcher.search(pattern, step.command) if step.command else None
        if not match:
            return
        own = [
            Hit(place, command.as_typed)
            for place, command in enumerate(commands_in(step.line))
            if command.source and scene.searcher.search(pattern, command.source)
        ]
        # A match that lies in no one command belongs to the command in which it ends.
        so_far = step._replace(command=step.command[: match.end()]).line
        yield from own or [Hit(max(len(commands_in(so_far)) - 1, 0), step.command)]


class Invokes(StepKind):
    subject = "command"
    seen = Runs.seen
    unseen = Words("no command invokes ", "호출한 명령이 없습니다: ")

    def hits(self, pattern: str, step: Step, scene: Scene) -> Iterator[Hit]:
        if step.command:
            for place, command in invocation.matching(pattern, step.line):
                yield Hit(place, command.as_typed or step.command)

    def candidates(self, patterns: Sequence[str], steps: Numbered) -> Numbered:
        is_named = invocation.sieve(tuple(patterns))
        return [(index, step) for index, step in steps if step.command and is_named(step.line)]

    def pattern_problem(self, pattern: str) -> Words | None:
        return invocation.problem(pattern)


class Says(StepKind):
    subject = "speech"
    needs_parsing = False
    seen = Words("said ", "한 말: ")
    unseen = Words("nothing that was said matches ", "한 말 중 일치하는 것이 없습니다: ")

    def hits(self, pattern: str, step: Step, scene: Scene) -> Iterator[Hit]:
        if step.kind is Kind.MESSAGE and step.text and (match := scene.searcher.search(pattern, step.text)):
            yield Hit(0, _line_at(step.text, match.start()))

    def candidates(self, patterns: Sequence[str], steps: Numbered) -> Numbered:
        return [(index, step) for index, step in steps if step.kind is Kind.MESSAGE]


STEP_KINDS: Mapping[str, StepKind] = {
    "runs": Runs(),
    "invokes": Invokes(),
    "edits": Edits(),
    "writes": Writes(),
    "reads": Reads(),
    "says": Says(),
}


class Condition(NamedTuple):
    name: str
    patterns: tuple[str, ...]

    @classmethod
    def from_json(cls, spec: Mapping[str, Any]) -> Condition:
        ((name, value),) = spec.items()
        if name not in STEP_KINDS:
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
    def kind(self) -> StepKind:
        return STEP_KINDS[self.name]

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


def _line_at(text: str, offset: int) -> str:
    return text[text.rfind("\n", 0, offset) + 1 :].lstrip().partition("\n")[0]
