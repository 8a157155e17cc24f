"""What obeying one rule looks like, and where a transcript obeys or breaks it. Pure."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from memory_loop.core.language import Words
from memory_loop.monitors.conditions import Condition
from memory_loop.monitors.conditions.kind import ConditionKind, Hit, Scene
from memory_loop.monitors.regexes import Searcher
from memory_loop.monitors.timeline import Found, Timeline
from memory_loop.shell.commands import is_unreadable
from memory_loop.transcripts.masking import quoted
from memory_loop.transcripts.steps import Step, Transcript

_ROLES = ("when", "must", "never", "after", "since", "then")
_REGEX_SECONDS = 10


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
        """The monitor of a `spec` that has passed schemas/monitor.json."""
        conditions = {role: Condition.from_json(spec[role]) for role in _ROLES if role in spec}
        return cls(spec.get("id", ""), spec.get("lesson", ""), **conditions)

    @property
    def conditions(self) -> dict[str, Condition]:
        return {role: condition for role in _ROLES if (condition := getattr(self, role))}

    @property
    def looks_at_edits(self) -> bool:
        since_an_edit = self.after is not None and self.since is None
        return since_an_edit or any(condition.kind.looks_at_edits for condition in self.conditions.values())

    def to_json(self) -> dict[str, object]:
        names = {key: text for key, text in (("id", self.id), ("lesson", self.lesson)) if text}
        return {**names, **{role: condition.to_json() for role, condition in self.conditions.items()}}

    def problem(self) -> Words | None:
        """A fault in the monitor that its schema cannot see, if there is one."""
        for role, condition in self.conditions.items():
            if problem := condition.problem():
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
    kind: ConditionKind
    text: str
    """What decided it: the one command, path or line, as it was."""
    lack: Words = Words()

    @property
    def why(self) -> Words:
        """The verdict's reason. Made on demand: masking costs more than observing, and audits show few."""
        return self.kind.seen + Words(quoted(self.text)) + self.lack


def observe(
    monitor: Monitor, transcript: Transcript, searcher: Searcher | None = None, found: Found | None = None
) -> list[Observation]:
    """Each opportunity that has a verdict, in order. Raises CheckError for a regex that takes too long.

    The monitors of one transcript may share `found`, a cache of the steps that fit each condition.
    """
    scene = Scene(transcript.folder, searcher or Searcher(_REGEX_SECONDS))
    timeline = Timeline(transcript, scene, monitor.after, {} if found is None else found)
    observations = (
        _observation(monitor, index, hits, transcript.steps[index], scene, timeline)
        for index, hits in timeline.steps_that_fit(monitor.when)
    )
    return [observation for observation in observations if observation]


def _observation(
    monitor: Monitor, index: int, hits: list[Hit], step: Step, scene: Scene, timeline: Timeline
) -> Observation | None:
    def violation(hit: Hit, english: str, korean: str) -> Observation:
        return Observation(index, False, monitor.when.kind, hit.text, Words(f", {english}", f" ({korean})"))

    def in_this_step(condition: Condition) -> list[Hit]:
        """The condition's hits. If a line writes several files, only the write that fit `when` counts."""
        is_one_write = all(side.kind.looks_at_edits for side in (monitor.when, condition))
        places = {hit.place for hit in hits}
        return [hit for hit in condition.hits(step, scene) if not is_one_write or hit.place in places]

    if step.command and is_unreadable(step.line):
        return None
    if (never := monitor.never) and (forbidden := in_this_step(never)):
        return Observation(index, False, never.kind, forbidden[0].text)
    if (must := monitor.must) and not in_this_step(must):
        return violation(hits[0], f"without {must}", f"빠진 것: {must}")
    if (after := monitor.after) and (early := _too_early(after, monitor.since, index, hits, timeline)):
        stale_from, _ = timeline.last_before((index, early.place), monitor.since) or (0, 0)
        if timeline.is_order_unknown(index, after) or timeline.has_unreadable(stale_from, index):
            return None
        if timeline.last_before((index, early.place), after) is None:
            return violation(early, f"with no {after} before it", f"그 전에 없었던 것: {after}")
        return violation(
            early,
            f"with no {after} since the last {monitor.since or 'edit'}",
            f"마지막 {monitor.since or '편집'} 이후 없었던 것: {after}",
        )
    if after and timeline.may_be_stale((index, hits[-1].place), after, monitor.since):
        return None
    if (then := monitor.then) and not (follows := timeline.follows_in_turn((index, hits[-1].place), then)):
        if follows is None or timeline.is_order_unknown(index, then):
            return None
        return violation(
            hits[-1], f"and the turn ended with no {then}", f"턴이 끝날 때까지 없었던 것: {then}"
        )
    return Observation(index, True, monitor.when.kind, hits[0].text)


def _too_early(
    after: Condition, since: Condition | None, index: int, hits: list[Hit], timeline: Timeline
) -> Hit | None:
    """The first hit with no `after` before it, or with only a stale one."""
    for hit in hits:
        last_after = timeline.last_before((index, hit.place), after)
        if last_after is None or (timeline.last_before((index, hit.place), since) or last_after) > last_after:
            return hit
    return None
