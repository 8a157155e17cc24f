"""One monitor, following one agent step by step, and giving its verdicts. Pure.

The record does not show everything, so each question has three answers: True, False, and None for "cannot
tell". Only a False that no unseen step could have changed makes a violation.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import Any, NamedTuple

from memory_loop.core.language import Words
from memory_loop.monitors.bounds import Bounds
from memory_loop.monitors.conditions import Condition
from memory_loop.monitors.conditions.kind import Hit, Scene
from memory_loop.monitors.monitor import Monitor
from memory_loop.monitors.signs import Role, Sign
from memory_loop.shell import files
from memory_loop.shell.commands import commands_in, is_unreadable
from memory_loop.transcripts.masking import quoted
from memory_loop.transcripts.steps import Ending, Kind, Step

Point = tuple[int, int]
"""The index of a step, and a place in its shell line."""
_START = (-1, 0)
_LOGS_REMEMBERED = 100


class Observation(NamedTuple):
    """One opportunity to obey a monitor."""

    step: int
    obeyed: bool | None
    """None if the record cannot tell."""
    seen: Words
    hit: Hit
    """What decided it: the one command, path or line, as it was."""
    lack: Words = Words()
    gap: tuple[Point, Point] | None = None
    """If `after` or `then` was missing, the two points between which it should have come."""
    is_omission: bool = False
    """Whether the step was all right in itself, and only `then` did not follow."""

    def why(self, step: Step) -> Words:
        """The verdict's reason, masked. `step` is the step that it is on."""
        return self.seen + Words(quoted(self.hit.text, step)) + self.lack


class _Lack(str, Enum):
    NEVER_RAN = "never ran"
    STALE = "stale"
    FAILED = "failed"


class _Progress(NamedTuple):
    """How `after` or `then` stands."""

    is_met: bool | None = False
    point: Point = _START
    """Where that was last settled."""
    lack: _Lack = _Lack.NEVER_RAN


class Watch:
    """Give it each step that has a sign, each prompt, and each end of a turn, in order."""

    def __init__(self, monitor: Monitor, scene: Scene, bounds: Bounds | None, *, is_dry: bool) -> None:
        self._monitor, self._scene, self._bounds, self._is_dry = monitor, scene, bounds, is_dry
        self._after, self._then = _Progress(), _Progress()
        self._then_perhaps = _START
        """The last point that may have fitted `then` unseen."""
        self._logs: set[str] = set()
        """The files in which a line that fits `after` saved its output. A note there makes nothing stale."""
        self._owed: list[Observation] = []
        self._is_excused = False

    def join_late(self) -> None:
        """Allow for earlier steps, and words of the person's, that it was not given."""
        self._after = _Progress(None, lack=_Lack.STALE)
        self._is_excused = bool(self._monitor.unless_asked)

    def memory(self) -> list[Any]:
        """What it knows, as JSON of a bounded size, with no text of the session but the paths of logs.

        Of the steps that wait for `then`, the last decides whether anything is owed.
        """
        owed = {owed.obeyed: (owed.step, owed.hit.place, owed.obeyed) for owed in self._owed}
        logs = sorted(self._logs)[:_LOGS_REMEMBERED]
        return [self._after, self._then, self._then_perhaps, logs, sorted(owed.values()), self._is_excused]

    def recall(self, memory: Sequence[Any]) -> None:
        """Go on from where the watch that gave this `memory` stood."""
        after, then, then_perhaps, logs, owed, self._is_excused = memory
        self._after, self._then = (
            _Progress(is_met, tuple(point), _Lack(lack)) for is_met, point, lack in (after, then)
        )
        self._then_perhaps, self._logs = tuple(then_perhaps), set(logs)
        self._owed = [Observation(step, obeyed, Words(), Hit(place, "")) for step, place, obeyed in owed]

    def hear(self, typed: str) -> None:
        """Take in what the person typed in this turn, which may waive the rule for the rest of it."""
        if any(self._scene.searcher.search(pattern, typed) for pattern in self._monitor.unless_asked):
            self._is_excused = True
            self._owed.clear()

    def take(self, index: int, step: Step, signs: Sequence[Sign]) -> Observation | None:
        """Take in a step. Gives its verdict, unless it is no opportunity or must wait for `then`."""
        counts = self._is_dry or step.took_place
        after, opportunities = self._after, []
        for sign in sorted(signs, key=lambda sign: (sign.hit.place, sign.role, not sign.must_pass)):
            point = (index, sign.hit.place)
            if sign.role is Role.WHEN:
                opportunities.append((sign, self._as_seen_from(after, point, step)))
            elif sign.role is not Role.THEN:
                after = self._advanced(after, sign, point, step)
            elif counts and sign.is_sure:
                self._then = _Progress(self._passed(sign, step), point, _Lack.FAILED)
            elif counts:
                self._then_perhaps = max(point, self._then_perhaps)
        # A line that was only tried is judged as it was written, and changes nothing for later steps.
        if counts:
            self._after = after
        if not opportunities or self._is_excused or step.kind is Kind.PROMPT:
            return None
        observation = self._judged(index, step, opportunities)
        if observation.obeyed is False or not self._monitor.then:
            return observation
        if counts:
            self._owed.append(observation._replace(hit=opportunities[-1][0].hit))
            return None
        return observation if self._monitor.judges_a_call else None

    def end_turn(self, index: int, *, was_stopped: bool) -> list[Observation]:
        """The verdicts that waited for `then`. `was_stopped` says that the agent did not end the turn."""
        observations = [self._settled(owed, index, was_stopped=was_stopped) for owed in self._owed]
        self._owed, self._is_excused = [], False
        return observations

    def _advanced(self, after: _Progress, sign: Sign, point: Point, step: Step) -> _Progress:
        """How `after` stands once this sign of it, or of `since`, is taken in."""
        if point < after.point:  # live, a call may end after one that began later
            return after
        if sign.role is Role.SINCE:
            if sign.hit.path in self._logs:
                return after
            if not sign.is_sure:
                return after._replace(is_met=None) if after.is_met else after
            return _Progress(False, point, _Lack.NEVER_RAN if after.lack is _Lack.NEVER_RAN else _Lack.STALE)
        if not sign.is_sure:
            return after._replace(is_met=after.is_met or None)
        if step.command and self._monitor.is_stale_after_any_edit:
            writes = files.writes(step.line, self._scene.site_of(step))
            self._logs.update(write.path for write in writes if not write.is_typed)
        return _Progress(self._passed(sign, step), point, _Lack.FAILED)

    def _as_seen_from(self, after: _Progress, point: Point, step: Step) -> _Progress:
        """How `after` stands for one command. In `test && commit`, the commit waits for a pass."""
        if after.point[0] != point[0] or after.lack is not _Lack.FAILED or after.is_met:
            return after
        commands = commands_in(step.line)
        waits = point[1] < len(commands) and commands[point[1]].waits_for >> after.point[1] & 1
        return after._replace(is_met=True) if waits else after

    def _passed(self, sign: Sign, step: Step) -> bool | None:
        """Whether the sign's command exited 0. True in a dry run, or if its condition does not ask."""
        if self._is_dry or not sign.must_pass:
            return True
        commands = commands_in(step.line)[sign.hit.place :] if step.command else ()
        if step.is_status_hidden or (commands and not commands[0].decides):
            return None
        if step.ending is Ending.FAILED:
            # The line may have failed at a later command.
            return None if any(later.decides and later.source for later in commands[1:]) else False
        return step.ending is Ending.RAN or None

    def _judged(self, index: int, step: Step, opportunities: Sequence[tuple[Sign, _Progress]]) -> Observation:
        """The verdict of `never`, `must` and `after`. A line that fits `when` twice must obey both times."""
        monitor, first = self._monitor, opportunities[0][0].hit
        obeyed = Observation(index, True, monitor.when.seen(first, step), first)
        sure = [(sign.hit, after) for sign, after in opportunities if sign.is_sure]
        if not sure or (step.command and is_unreadable(step.line)):
            return obeyed._replace(obeyed=None)
        hits = [hit for hit, _ in sure]
        if (never := monitor.never) and (forbidden := self._beside(never, hits, step)):
            return Observation(index, False, never.seen(forbidden[0], step), forbidden[0])
        if (must := monitor.must) and not self._beside(must, hits, step):
            return obeyed._replace(obeyed=False, lack=Words(f", without {must}", f" (빠진 것: {must})"))
        if not monitor.after:
            return obeyed
        for hit, after in sure:
            if after.is_met is False:
                gap = None if after.lack is _Lack.FAILED else (after.point, (index, hit.place))
                return Observation(
                    index, False, monitor.when.seen(hit, step), hit, self._too_early(after), gap
                )
        return obeyed._replace(obeyed=all(after.is_met for _, after in opportunities) or None)

    def _beside(self, condition: Condition, hits: Sequence[Hit], step: Step) -> list[Hit]:
        """The hits of `must` or `never` in a step. Of several files, only those that fit `when` count."""
        written = {(hit.place, hit.path) for hit in hits if hit.path}
        return [
            hit
            for hit in self._monitor.when.unexcepted(condition.hits(step, self._scene), step, self._scene)
            if not (written and hit.path) or (hit.place, hit.path) in written
            if not self._bounds or self._bounds.hold(hit, step, self._scene) is not False
        ]

    def _too_early(self, after: _Progress) -> Words:
        wanted, since = self._monitor.after, self._monitor.since
        if after.lack is _Lack.FAILED:
            return Words(f", though the last {wanted} failed", f" (직전에 실패한 것: {wanted})")
        if after.lack is _Lack.NEVER_RAN:
            return Words(f", with no {wanted} before it", f" (그 전에 없었던 것: {wanted})")
        return Words(
            f", with no {wanted} since the last {since or 'edit'}",
            f" (마지막 {since or '편집'} 이후 없었던 것: {wanted})",
        )

    def _settled(self, owed: Observation, end: int, *, was_stopped: bool) -> Observation:
        point, then, wanted = (owed.step, owed.hit.place), self._then, self._monitor.then
        has_run = then.point > point
        if has_run and then.is_met:
            return owed
        may_have_run = self._then_perhaps > max(point, then.point) or (has_run and then.is_met is None)
        if was_stopped or may_have_run or (owed.obeyed is None and not self._monitor.after):
            return owed._replace(obeyed=None)
        if has_run:
            lack = Words(
                f", and the last {wanted} of the turn failed", f" (턴에서 마지막에 실패한 것: {wanted})"
            )
            return owed._replace(obeyed=False, lack=lack, is_omission=True)
        lack = Words(f", and the turn ended with no {wanted}", f" (턴이 끝날 때까지 없었던 것: {wanted})")
        return owed._replace(obeyed=False, lack=lack, gap=(point, (end, 0)), is_omission=True)
