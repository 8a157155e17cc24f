"""Where in some steps each of a monitor's conditions fits, or may have fitted unseen. Pure."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from memory_loop.monitors.bounds import Bounds
from memory_loop.monitors.conditions import Condition
from memory_loop.monitors.conditions.kind import Hit, Scene
from memory_loop.monitors.monitor import Monitor
from memory_loop.shell import files
from memory_loop.shell.commands import is_unreadable
from memory_loop.transcripts.steps import Deed, Step

_OWN_INPUT = r"(?ms)^(memory-loop [^\n;&|]*<< ?'(\w+)'[^\n]*\n).*?^(?=\2$)"
_IN_A_SHELL = (Deed.READING, Deed.EDITING, Deed.RUNNING)
_SOMEWHERE = Hit(0, "", is_whole=True)


class Role(IntEnum):
    """A monitor's keys, in the order in which they apply to one command.

    So a command does not follow itself, come before itself, or make itself stale.
    """

    THEN = 0
    WHEN = 1
    SINCE = 2
    AFTER = 3


class Sign(NamedTuple):
    role: Role
    hit: Hit
    is_sure: bool = True
    must_pass: bool = False


class SignFinder:
    """Finds signs in one list of steps. Monitors often share a condition, so each is looked for once."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps
        self._found: dict[Condition | None, list[tuple[int, list[Hit]]]] = {}

    def steps_that_fit(self, condition: Condition | None, scene: Scene) -> list[tuple[int, list[Hit]]]:
        """The index of each step that fits, with its hits. None stands for any edit in the project."""
        if condition not in self._found:
            steps = enumerate(self._steps)
            self._found[condition] = (
                list(condition.steps_that_fit(steps, scene))
                if condition
                else [(index, hits) for index, step in steps if (hits := _edits_in(step, scene))]
            )
        return self._found[condition]

    def signs(self, monitor: Monitor, scene: Scene, bounds: Bounds | None) -> dict[int, list[Sign]]:
        """The signs of each step that has any, by its index. With `bounds`, only those within them."""
        signs = defaultdict(list)
        for role, condition in _roles(monitor):
            for index, hits in self.steps_that_fit(condition, scene):
                for hit in hits:
                    is_within = bounds.hold(hit, self._steps[index], scene) if bounds else True
                    if is_within is not False:
                        signs[index].append(
                            Sign(role, hit, bool(is_within), bool(condition and condition.must_pass))
                        )
            deeds = {kind.deed for kind in condition.kinds} if condition else {Deed.EDITING}
            for index, unseen in self._obscure if role is not Role.WHEN else ():
                if deeds.issubset(unseen):
                    signs[index].append(Sign(role, _SOMEWHERE, is_sure=False))
        return signs

    @cached_property
    def _obscure(self) -> list[tuple[int, tuple[Deed, ...]]]:
        """The steps that may have done more than the record shows, each with what that is."""
        return [
            (index, step.unseen or _IN_A_SHELL)
            for index, step in enumerate(self._steps)
            if step.unseen or (step.command and is_unreadable(step.line))
        ]


def _roles(monitor: Monitor) -> Iterator[tuple[Role, Condition | None]]:
    yield Role.WHEN, monitor.when
    yield from ((Role.AFTER, condition) for condition in monitor.after)
    if monitor.since or monitor.is_stale_after_any_edit:
        yield Role.SINCE, monitor.since
    yield from ((Role.THEN, condition) for condition in monitor.then)


def _edits_in(step: Step, scene: Scene) -> list[Hit]:
    """The step's edits of the project. Saving a program's output, or a note elsewhere, is none."""
    if not (step.edits or (step.command and files.may_write(step.line))):
        return []
    site = scene.site_of(step)
    typed = ((write.place, write.path) for write in files.writes(step.line, site) if write.is_typed)
    written = (*((0, path) for path in step.edits), *typed)
    return [Hit(place, path, path) for place, path in written if site.holds(path)]


def without_own_input(step: Step) -> Step:
    """The step without any draft that a skill hands to memory-loop, which spells out what it forbids."""
    if "memory-loop" not in step.command:
        return step
    return step._replace(command=re.sub(_OWN_INPUT, r"\1", step.command))
