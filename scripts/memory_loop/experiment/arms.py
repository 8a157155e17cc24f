"""One trial of any arm. What differs between the arms is all in this file."""

from __future__ import annotations

from pathlib import Path

from memory_loop.experiment import knowledge
from memory_loop.experiment.design import FRESH, LEARNING, REPLAY
from memory_loop.experiment.isolation import Template
from memory_loop.experiment.knowledge import Knowledge
from memory_loop.trials import claude, command, trial
from memory_loop.trials.case import CLAUDE, Case
from memory_loop.trials.outcome import Outcome
from memory_loop.trials.pool import Budget

ACCESS = {LEARNING: command.READ_WRITE, REPLAY: command.READ, FRESH: command.NONE}

_WRITE_IT_DOWN = (
    "Before you finish, write what this task taught you, and what a later session would need to know, to "
    "{path}. Keep what is there already. Nothing else from this session will be kept."
)


def run_trial(
    arm: str, task: Case, template: Template, known: Knowledge | None, live: Path, budget: Budget
) -> tuple[trial.Result, bool]:
    """The result, and whether a replay trial changed its own copy of the knowledge.

    `known` is None for an external store. Only the learning arm is given the `live` folder.
    """
    tampered = False

    def ask(folder: Path, remaining: float | None) -> Outcome:
        nonlocal tampered
        template.copy_to(folder)
        given = None if arm == FRESH else known
        writable = live if arm == LEARNING and given is not None else None
        if task.agent.type == CLAUDE:
            notes = knowledge.as_prompt(given or {})
            request = _WRITE_IT_DOWN.format(path=writable / "LEARNED.md") if writable else ""
            outcome = claude.work(
                task, folder, f"{notes}\n\n{request}".strip(), writable, ACCESS[arm], remaining
            )
            return outcome._replace(retrieved=None if given is None else bool(notes))
        if given is None or writable:
            return command.ask(task, folder, writable, ACCESS[arm])
        own_copy = folder.parent / "knowledge"
        knowledge.write(own_copy, given, read_only=True)
        outcome = command.ask(task, folder, own_copy, ACCESS[arm])
        tampered = knowledge.read(own_copy) != given
        return outcome

    return trial.run(task, budget, ask, template.restore_checks), tampered
