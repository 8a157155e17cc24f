"""What obeying one rule looks like, and where a transcript obeys or breaks it. Pure."""

from __future__ import annotations

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from memory_loop.checks.conditions import STEP_KINDS, Hit, Scene, StepKind
from memory_loop.checks.finding import excerpt
from memory_loop.checks.kind import alternatives
from memory_loop.checks.regexes import Searcher
from memory_loop.checks.shell import files
from memory_loop.errors import Refused
from memory_loop.language import Words, tr
from memory_loop.transcripts.steps import Ending, Kind, Step, Transcript

_ROLES = ("when", "must", "never", "after", "since", "then")
_REGEX_SECONDS = 10

Moment = tuple[int, int]
"""The index of a step, and a place in its shell line."""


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
                    f"`{name}`: 이 버전이 모르는 조건입니다. "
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

    def steps_that_fit(self, transcript: Transcript, scene: Scene) -> Iterator[tuple[int, list[Hit]]]:
        may_fit = self.kind.may_fit
        for index, step in enumerate(transcript.steps):
            if may_fit(step) and (hits := self.hits(step, scene)):
                yield index, hits

    def to_json(self) -> dict[str, object]:
        return {self.name: self.patterns[0] if len(self.patterns) == 1 else list(self.patterns)}

    def __str__(self) -> str:
        shown = self.patterns[0] if len(self.patterns) == 1 else json.dumps(self.patterns, ensure_ascii=False)
        return f"{{{self.name}: {shown}}}"


class Monitor(NamedTuple):
    id: str
    lesson: str
    when: Condition
    must: Condition | None = None
    never: Condition | None = None
    after: Condition | None = None
    since: Condition | None = None
    then: Condition | None = None

    @classmethod
    def from_json(cls, spec: Mapping[str, Any]) -> Monitor:
        """`spec` has passed schemas/monitor.json."""
        conditions = {role: Condition.from_json(spec[role]) for role in _ROLES if role in spec}
        return cls(spec.get("id", ""), spec.get("lesson", ""), **conditions)

    @property
    def conditions(self) -> dict[str, Condition]:
        return {role: condition for role in _ROLES if (condition := getattr(self, role))}

    @property
    def looks_at_edits(self) -> bool:
        since_an_edit = self.after is not None and self.since is None
        return since_an_edit or any(
            each.kind.looks_at_edits(each.patterns) for each in self.conditions.values()
        )

    def to_json(self) -> dict[str, object]:
        names = {key: text for key, text in (("id", self.id), ("lesson", self.lesson)) if text}
        return {**names, **{role: condition.to_json() for role, condition in self.conditions.items()}}

    def problem(self) -> Words | None:
        """What is wrong with it, that its schema cannot see."""
        for role, condition in self.conditions.items():
            if problem := condition.kind.problem(condition.patterns):
                return Words(f"{role}.{condition.name}: ") + problem
        return None

    def warning(self) -> Words | None:
        if len(self.conditions) > 1:
            return None
        return Words(
            "it has only `when`, so nothing can violate it. Add `must`, `never`, `after` or `then`.",
            "`when`만 있어서 위반이 나올 수 없습니다. `must`, `never`, `after`, `then` 중 하나를 추가하세요.",
        )

    def __str__(self) -> str:
        return ", ".join(f"{role} {condition}" for role, condition in self.conditions.items())


class Observation(NamedTuple):
    step: int
    obeyed: bool
    kind: StepKind
    text: str
    """What decided it: the one command, path or line, as it was."""
    lack: Words = Words()

    @property
    def why(self) -> Words:
        """Made on demand: masking costs more than observing, and an audit shows few of its findings."""
        return self.kind.seen + Words(excerpt(self.text)) + self.lack


def observe(monitor: Monitor, transcript: Transcript, searcher: Searcher | None = None) -> list[Observation]:
    """Each opportunity that has a verdict, in order. Raises CheckError for a regex that takes too long."""
    scene = Scene(transcript.folder, searcher or Searcher(_REGEX_SECONDS))
    watch = _Watch(monitor, transcript, scene)
    observations = (watch.observation(*found) for found in monitor.when.steps_that_fit(transcript, scene))
    return [each for each in observations if each]


class _Watch:
    """One monitor on one transcript. Each list of moments is made once, and only if it is needed."""

    def __init__(self, monitor: Monitor, transcript: Transcript, scene: Scene) -> None:
        self._monitor, self._transcript, self._scene = monitor, transcript, scene

    def observation(self, index: int, hits: list[Hit]) -> Observation | None:
        monitor, step = self._monitor, self._transcript.steps[index]

        def violation(hit: Hit, lack: Words) -> Observation:
            return Observation(index, False, monitor.when.kind, hit.text, lack)

        if monitor.never and (found := monitor.never.hits(step, self._scene)):
            return Observation(index, False, monitor.never.kind, found[0].text)
        if (must := monitor.must) and not must.hits(step, self._scene):
            return violation(hits[0], Words(f", without {must}", f" (빠진 것: {must})"))
        for hit in hits if monitor.after else ():
            if lack := self._lack_before((index, hit.place)):
                return violation(hit, lack)
        if then := monitor.then:
            end, is_interrupted = self._turn_ends[bisect_right(self._turn_ends, (index, True))]
            following = bisect_right(self._thens, (index, hits[-1].place))
            if following == len(self._thens) or self._thens[following][0] >= end:
                lack = Words(f", and the turn ended with no {then}", f" (턴이 끝날 때까지 없었던 것: {then})")
                return None if is_interrupted else violation(hits[-1], lack)
        return Observation(index, True, monitor.when.kind, hits[0].text)

    def _lack_before(self, moment: Moment) -> Words | None:
        after, since = self._monitor.after, self._monitor.since
        done = _last_before(self._afters, moment)
        if done is None:
            return Words(f", with no {after} before it", f" (그 전에 없었던 것: {after})")
        if (_last_before(self._sinces, moment) or done) <= done:
            return None
        return Words(
            f", with no {after} since the last {since or 'edit'}",
            f" (마지막 {since or '편집'} 이후 없었던 것: {after})",
        )

    @cached_property
    def _afters(self) -> list[Moment]:
        return self._moments(self._monitor.after)

    @cached_property
    def _thens(self) -> list[Moment]:
        return self._moments(self._monitor.then)

    @cached_property
    def _sinces(self) -> list[Moment]:
        if self._monitor.since:
            return self._moments(self._monitor.since)
        steps = ((index, step) for index, step in enumerate(self._transcript.steps) if self._counts(step))
        return [(index, place) for index, step in steps for place in self._edit_places(step)]

    @cached_property
    def _turn_ends(self) -> list[tuple[int, bool]]:
        """The index at which each turn is over, and whether it was ended for the agent."""
        transcript = self._transcript
        ends, was_refused = [], False
        for index, step in enumerate(transcript.steps):
            if step.kind in (Kind.PROMPT, Kind.INTERRUPTION):
                ends.append((index, was_refused or step.kind is Kind.INTERRUPTION))
            was_refused = not self._counts(step)
        return [*ends, (len(transcript.steps), was_refused or transcript.is_cut_short)]

    def _moments(self, condition: Condition | None) -> list[Moment]:
        found = condition.steps_that_fit(self._transcript, self._scene) if condition else ()
        steps = self._transcript.steps
        return [(index, hit.place) for index, hits in found if self._counts(steps[index]) for hit in hits]

    def _edit_places(self, step: Step) -> list[int]:
        """Saving a test's output, or a note outside the project, does not make the test stale."""
        writes = files.writes(step.command, self._scene.folder)
        return [0] if step.edits else [write.place for write in writes if write.is_typed and write.is_inside]

    def _counts(self, step: Step) -> bool:
        return step.ending is not Ending.REFUSED or self._transcript.is_dry


def _last_before(moments: list[Moment], moment: Moment) -> Moment | None:
    position = bisect_left(moments, moment)
    return moments[position - 1] if position else None
