"""One trial of any arm. What differs between the arms is all in this file."""

from __future__ import annotations

from pathlib import Path

from memory_loop.experiment.design import FRESH, LEARNING, REPLAY, Design, Slot
from memory_loop.experiment.isolation import Template
from memory_loop.experiment.knowledge import Knowledge
from memory_loop.trials import rules
from memory_loop.trials.trial import Trial

ACCESS = {LEARNING: rules.READ_WRITE, REPLAY: rules.READ, FRESH: rules.NONE}


def trial_for(slot: Slot, design: Design, template: Template, known: Knowledge | None, live: Path) -> Trial:
    """`known` is None for an external store. Only the learning arm is given the `live` folder."""
    given = None if slot.arm == FRESH else known
    writable = live if slot.arm == LEARNING and given is not None else None
    return Trial(design.tasks[slot.task], template, rules.Knowledge(ACCESS[slot.arm], given, writable), slot)
