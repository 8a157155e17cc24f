"""An experiment's plan: all that can be known from its design before an agent starts."""

from __future__ import annotations

from typing import NamedTuple

from memory_loop.core.errors import AgentError, Refused, Unfinished
from memory_loop.core.language import Words
from memory_loop.experiment import fingerprint, knowledge, leaks
from memory_loop.experiment.design import Design
from memory_loop.experiment.template import Hiding, Survey, survey
from memory_loop.isolation.workspace.warnings import warnings_before_copy
from memory_loop.trials.agents import agent_for
from memory_loop.trials.vetting import require_runnable

# A run reads them all. A plan is for trying things out, and must stay quick.
_IGNORED_FILES_READ_BY_A_PLAN = 1000


class ExperimentPlan(NamedTuple):
    design: Design
    start: knowledge.Files
    instructions: knowledge.Arms | None
    hiding: Hiding
    survey: Survey
    agent_version: str
    fingerprint: fingerprint.Fingerprint
    warnings: list[Words]


def make_plan(design: Design, *, to_run: bool) -> ExperimentPlan:
    """Work out the plan. What would stop a run is raised if `to_run`, and is otherwise a warning."""
    setting, start = design.setting, knowledge.starting(design)
    version, obstacles = _look_for_agent(design, to_run=to_run)
    instructions, hiding = knowledge.arms_of(design), Hiding(design, start)
    surveyed = survey(setting.workspace, hiding)
    warnings = [
        *design.warnings(),
        *obstacles,
        *leaks.leaks(design, start, surveyed, hiding, None if to_run else _IGNORED_FILES_READ_BY_A_PLAN),
        *dict.fromkeys(leaks.doubtful_checks(design, surveyed, hiding)),
    ]
    if setting.workspace:
        warnings += warnings_before_copy(
            setting.workspace, with_env_files=setting.gets_env_files, hidden=surveyed.hidden
        )
    taken = fingerprint.take(design, surveyed, version, instructions)
    return ExperimentPlan(design, start, instructions, hiding, surveyed, version, taken, warnings)


def _look_for_agent(design: Design, *, to_run: bool) -> tuple[str, list[Words]]:
    """The agent's version, and warnings of what it lacks. With `to_run`, a lack is raised instead."""
    version = ""
    try:
        version = agent_for(design.setting).version(design.setting)
        require_runnable(design.setting)
    except AgentError as error:
        if to_run:
            raise Unfinished(str(error)) from None
        return version, [error.words]
    except Refused as refusal:
        if to_run:
            raise
        return version, [Words(str(refusal))]
    return version, []
