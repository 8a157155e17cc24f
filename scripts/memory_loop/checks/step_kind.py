"""What the kinds that look for one step have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from memory_loop.checks import regexes
from memory_loop.checks.finding import CheckError, Finding, Run, excerpt
from memory_loop.checks.kind import ANY_OF, AnyOf, CheckKind, alternatives
from memory_loop.checks.shell.commands import is_unreadable
from memory_loop.language import Words
from memory_loop.transcripts.site import Site
from memory_loop.transcripts.steps import Kind, Step
from memory_loop.transcripts.tools import normalized

Numbered = Iterable[tuple[int, Step]]


class Scene(NamedTuple):
    """What it takes to read a step."""

    folder: str
    searcher: regexes.Searcher

    def site_of(self, step: Step) -> Site:
        return step.site or Site(self.folder)


class Hit(NamedTuple):
    place: int
    """Which command of a shell line it was. 0 for any other step."""
    text: str


class StepKind(CheckKind[AnyOf]):
    schema = ANY_OF
    seen: Words
    unseen: Words
    needs_parsing = True
    """Whether a shell line that cannot be read might hide a hit."""

    @abstractmethod
    def hits(self, pattern: str, step: Step, scene: Scene) -> Iterator[Hit]:
        """Each part of the step that fits."""

    def candidates(self, patterns: Sequence[str], steps: Numbered) -> Numbered:
        """The steps that may fit, by a test that is cheap enough for every step of every session."""
        return [(index, step) for index, step in steps if step.command]

    def first_hit(self, pattern: str, step: Step, scene: Scene) -> Hit | None:
        """For callers that do not need its place."""
        return next(self.hits(pattern, step, scene), None)

    def pattern_problem(self, pattern: str) -> Words | None:
        return regexes.problem(pattern)

    def problem(self, value: AnyOf) -> Words | None:
        return next(filter(None, map(self.pattern_problem, alternatives(value))), None)

    def evaluate(self, value: AnyOf, run: Run) -> Finding:
        transcript = run.transcript
        scene = Scene(transcript.folder, regexes.Searcher(run.timeout, run.heed_stop))
        answer = Step(Kind.MESSAGE, normalized(transcript.answer))
        for index, step in (*enumerate(transcript.steps), (None, answer)):
            for pattern in alternatives(value):
                if hit := self.first_hit(pattern, step, scene):
                    return Finding(True, self.seen + Words(excerpt(hit.text)), index, is_final=True)
        for step in transcript.steps if self.needs_parsing else ():
            if is_unreadable(step.line):
                shown = excerpt(step.command)
                raise CheckError(
                    Words(
                        f"what this PowerShell line does cannot be told from its text: {shown}",
                        f"이 PowerShell 명령은 내용만 보고 동작을 알 수 없습니다: {shown}",
                    )
                )
        return Finding(False, self.unseen + Words(", ".join(f"`{each}`" for each in alternatives(value))))
