"""Applies monitors to a whole transcript. Pure."""

from __future__ import annotations

from functools import cached_property

from memory_loop.monitors.bounds import Bounds, looks_outside
from memory_loop.monitors.conditions.kind import Hit, Scene
from memory_loop.monitors.monitor import Monitor
from memory_loop.monitors.regexes import Searcher
from memory_loop.monitors.signs import Role, Sign, SignFinder
from memory_loop.monitors.watch import Observation, Watch
from memory_loop.shell.commands import commands_in
from memory_loop.shell.lookups import may_write_files
from memory_loop.transcripts.steps import Ending, Kind, Step, Transcript

_REGEX_SECONDS = 10


class Observer:
    """Applies any number of monitors to one transcript. What they all need of it is worked out once."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript, self._steps = transcript, transcript.steps
        self._finder = SignFinder(transcript.steps)

    def observe(
        self, monitor: Monitor, searcher: Searcher | None = None, bounds: Bounds | None = None
    ) -> list[Observation]:
        """Each opportunity, in order. Raises CheckError for a regex that takes too long.

        With `bounds`, what was done outside the project counts for nothing.
        """
        transcript, steps = self._transcript, self._steps
        scene = Scene(transcript.folder, searcher or Searcher(_REGEX_SECONDS))
        if not self._finder.steps_that_fit(monitor.when, scene):
            return []
        bounds = None if transcript.is_dry or looks_outside(monitor) else bounds
        signs = self._with_untraced_writes(self._finder.signs(monitor, scene, bounds))
        watch, observations = Watch(monitor, scene, bounds, is_dry=transcript.is_dry), []
        for index in sorted({*signs, *self._interjections}):
            step = steps[index]
            if step.ends_a_turn:
                was_stopped = step.kind is Kind.INTERRUPTION or self._was_stopped_at(index)
                observations += watch.end_turn(index, was_stopped=was_stopped)
            if step.kind is Kind.PROMPT and not step.is_by_host:
                watch.hear(step.text)
            if index in signs and (observation := watch.take(index, step, signs[index])):
                observations.append(observation)
        was_stopped = transcript.is_cut_short or self._was_stopped_at(len(steps))
        observations += watch.end_turn(len(steps), was_stopped=was_stopped)
        observations.sort(key=lambda observation: observation.step)
        return observations

    @cached_property
    def _interjections(self) -> list[int]:
        return [
            index for index, step in enumerate(self._steps) if step.kind in (Kind.PROMPT, Kind.INTERRUPTION)
        ]

    @cached_property
    def _untraced(self) -> list[int]:
        """The writes that were found in a run's folder afterwards: listed last, but made at any time."""
        return [
            index for index, step in enumerate(self._steps) if step.edits and not (step.tool or step.command)
        ]

    def _was_stopped_at(self, end: int) -> bool:
        """Whether the step before `end` shows that the agent meant to go on."""
        last = self._steps[end - 1] if end else Step(Kind.PROMPT)
        was_turned_down = last.ending in (Ending.REFUSED, Ending.DENIED) and not self._transcript.is_dry
        return last.is_mid_turn or was_turned_down

    def _with_untraced_writes(self, signs: dict[int, list[Sign]]) -> dict[int, list[Sign]]:
        """The signs, with a doubtful one wherever the time of an untraced write could change a verdict."""

        def doubt(index: int, place: int, role: Role) -> None:
            signs.setdefault(index, []).append(Sign(role, Hit(place, ""), is_sure=False))

        untraced = {sign.role for index in self._untraced for sign in signs.get(index, ())}
        anywhere = {sign.role for found in signs.values() for sign in found} if untraced else set()
        for index in list(signs) if Role.AFTER in untraced else self._untraced:
            whens = [sign.hit.place for sign in signs.get(index, ()) if sign.role is Role.WHEN]
            if whens and Role.AFTER in anywhere:
                doubt(index, whens[0] - 1, Role.AFTER)
            if whens and Role.THEN in anywhere:
                doubt(index, whens[-1] + 1, Role.THEN)
        for index, step in enumerate(self._steps) if Role.SINCE in untraced else ():
            for place, command in enumerate(commands_in(step.line)):
                if may_write_files(command):
                    doubt(index, place, Role.SINCE)
        return signs
