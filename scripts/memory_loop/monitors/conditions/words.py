"""The conditions on what the agent typed or said. Pure."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from memory_loop.core.language import Words
from memory_loop.monitors.conditions.kind import ConditionKind, Hit, Numbered, Scene
from memory_loop.shell import invocation
from memory_loop.shell.commands import commands_in
from memory_loop.transcripts.steps import Deed, Kind, Step


class Runs(ConditionKind):
    subject = "command"
    deed = Deed.RUNNING
    needs_parsing = False
    seen = Words("tried ", "시도한 명령: ")
    unseen = Words("no command matches ", "일치하는 명령이 없습니다: ")

    def first_hit(self, pattern: str, step: Step, scene: Scene) -> Hit | None:
        match = scene.searcher.search(pattern, step.command) if step.command else None
        return match and Hit(0, line_at(step.command, match.start()))

    def hits(self, pattern: str, step: Step, scene: Scene) -> Iterator[Hit]:
        match = scene.searcher.search(pattern, step.command) if step.command else None
        if not match:
            return
        command_hits = [
            Hit(place, command.as_typed)
            for place, command in enumerate(commands_in(step.line))
            if command.source and scene.searcher.search(pattern, command.source)
        ]
        # A match that lies in no one command belongs to the command in which it ends.
        so_far = step._replace(command=step.command[: match.end()]).line
        yield from command_hits or [Hit(max(len(commands_in(so_far)) - 1, 0), step.command)]

    def candidates(self, patterns: Sequence[str], steps: Numbered) -> Numbered:
        return [(index, step) for index, step in steps if step.command]


class Invokes(ConditionKind):
    subject = "command"
    deed = Deed.RUNNING
    seen = Runs.seen
    unseen = Words("no command invokes ", "호출한 명령이 없습니다: ")

    def hits(self, pattern: str, step: Step, scene: Scene) -> Iterator[Hit]:
        if step.command:
            for place, command in invocation.matching(pattern, step.line, scene.site_of(step)):
                yield Hit(place, command.as_typed or step.command)

    def candidates(self, patterns: Sequence[str], steps: Numbered) -> Numbered:
        is_named = invocation.sieve(tuple(patterns))
        return [(index, step) for index, step in steps if step.command and is_named(step.line)]

    def words_needed(self, pattern: str) -> Sequence[str]:
        return invocation.words_needed(pattern)

    def pattern_problem(self, pattern: str) -> Words | None:
        return invocation.problem(pattern)


class Says(ConditionKind):
    subject = "speech"
    needs_parsing = False
    seen = Words("said ", "한 말: ")
    unseen = Words("nothing that was said matches ", "한 말 중 일치하는 것이 없습니다: ")

    def hits(self, pattern: str, step: Step, scene: Scene) -> Iterator[Hit]:
        if step.kind is Kind.MESSAGE and step.text and (match := scene.searcher.search(pattern, step.text)):
            yield Hit(0, line_at(step.text, match.start()))

    def candidates(self, patterns: Sequence[str], steps: Numbered) -> Numbered:
        return [(index, step) for index, step in steps if step.kind is Kind.MESSAGE]


def line_at(text: str, offset: int) -> str:
    return text[text.rfind("\n", 0, offset) + 1 :].lstrip().partition("\n")[0]
