"""The order of things in a transcript, for a monitor's `after`, `since` and `then`. Pure."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property

from memory_loop.monitors.conditions import Condition
from memory_loop.monitors.conditions.kind import Hit, Scene
from memory_loop.shell import files
from memory_loop.shell.commands import commands_in, is_unreadable
from memory_loop.shell.lookups import may_write_files
from memory_loop.transcripts.steps import Ending, Kind, Step, Transcript

Point = tuple[int, int]
"""The index of a step, and a place in its shell line."""
Found = dict[Condition, list[tuple[int, list[Hit]]]]
"""The steps of one transcript that fit each condition. Monitors often have a condition in common."""


class Timeline:
    """Where conditions fit in one transcript. Each list of points is made once, and only if it is needed."""

    def __init__(self, transcript: Transcript, scene: Scene, after: Condition | None, found: Found) -> None:
        self._transcript, self._steps, self._scene = transcript, transcript.steps, scene
        self._after, self._found = after, found
        self._points: dict[Condition | None, Sequence[Point]] = {}

    def steps_that_fit(self, condition: Condition) -> list[tuple[int, list[Hit]]]:
        if condition not in self._found:
            self._found[condition] = list(condition.steps_that_fit(enumerate(self._steps), self._scene))
        return self._found[condition]

    def last_before(self, point: Point, condition: Condition | None) -> Point | None:
        """The last point before `point` that fits the condition. With no condition, the last edit."""
        points = self._points_of(condition)
        position = bisect_left(points, point)
        return points[position - 1] if position else None

    def follows_in_turn(self, point: Point, condition: Condition) -> bool | None:
        """Whether something fits the condition after `point`, in the same turn.

        None if nothing does, but the turn was ended for the agent or has an unreadable line.
        """
        end, is_interrupted = self._turn_ends[bisect_right(self._turn_ends, (point[0], True))]
        points = self._points_of(condition)
        position = bisect_right(points, point)
        if position < len(points) and points[position][0] < end:
            return True
        return None if is_interrupted or self.has_unreadable(point[0], end - 1) else False

    def has_unreadable(self, first: int, last: int) -> bool:
        """Whether a step from `first` to `last` is a shell line that may have done anything."""
        return bisect_left(self._unreadable, first) < bisect_right(self._unreadable, last)

    def is_order_unknown(self, index: int, condition: Condition) -> bool:
        """Whether this step, or the last one that fits the condition, is an untraced write."""
        points = self._points_of(condition)
        either = (self._steps[index], self._steps[points[-1][0]]) if points else ()
        return any(map(_is_untraced, either))

    def may_be_stale(self, point: Point, done: Condition, since: Condition | None) -> bool:
        """Whether an untraced write or unreadable line may have come between the last `done` and `point`."""
        start = self.last_before(point, done) or point
        if self.has_unreadable(start[0], point[0]):
            return True
        points = self._points_of(since)
        if not (points and _is_untraced(self._steps[points[-1][0]])):
            return False
        between = (
            command
            for index in range(start[0], point[0] + 1)
            for place, command in enumerate(commands_in(self._steps[index].line))
            if start < (index, place) < point
        )
        return any(map(may_write_files, between))

    def _points_of(self, condition: Condition | None) -> Sequence[Point]:
        if condition not in self._points:
            if condition is None:
                points = [
                    (index, place)
                    for index, step in enumerate(self._steps)
                    for place in self._edit_places(step)
                ]
            else:
                fitting = self.steps_that_fit(condition)
                points = [(index, hit.place) for index, hits in fitting for hit in hits]
            self._points[condition] = [point for point in points if self._counts(self._steps[point[0]])]
        return self._points[condition]

    def _edit_places(self, step: Step) -> list[int]:
        """The places in a step that edit the project.

        Saving a test's output, or a note outside the project, does not make the test stale.
        """
        if not (step.edits or (step.command and files.may_write(step.line))):
            return []
        site = self._scene.site_of(step)
        if step.edits:
            return [0] if any(map(site.holds, step.edits)) else []
        typed = (write for write in files.writes(step.line, site) if write.is_typed)
        return [write.place for write in typed if site.holds(write.path) and write.path not in self._logs]

    @cached_property
    def _unreadable(self) -> list[int]:
        commands = ((index, step) for index, step in enumerate(self._steps) if step.command)
        return [index for index, step in commands if is_unreadable(step.line) and self._counts(step)]

    @cached_property
    def _logs(self) -> set[str]:
        """The files in which the lines that fit `after` saved some output."""
        steps = (self._steps[index] for index, _ in (self._points_of(self._after) if self._after else ()))
        writes = (write for step in steps for write in files.writes(step.line, self._scene.site_of(step)))
        return {write.path for write in writes if not write.is_typed}

    @cached_property
    def _turn_ends(self) -> list[tuple[int, bool]]:
        """The index at which each turn is over, and whether it was ended for the agent."""
        ends, was_stopped = [], False
        for index, step in enumerate(self._steps):
            if step.kind in (Kind.PROMPT, Kind.INTERRUPTION):
                ends.append((index, was_stopped or step.kind is Kind.INTERRUPTION))
            was_stopped = step.is_mid_turn or not self._counts(step)
        return [*ends, (len(self._steps), was_stopped or self._transcript.is_cut_short)]

    def _counts(self, step: Step) -> bool:
        return step.ending is not Ending.REFUSED or self._transcript.is_dry


def _is_untraced(step: Step) -> bool:
    """Whether the step is a write found in the folder afterwards: listed last, but made at any time."""
    return bool(step.edits) and not (step.tool or step.command)
