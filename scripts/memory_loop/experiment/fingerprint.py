"""Everything but knowledge that could change a result, hashed under a name that an error can give."""

from __future__ import annotations

from memory_loop.checks.check import EVALUATOR_VERSION
from memory_loop.errors import Refused
from memory_loop.experiment.design import Design
from memory_loop.experiment.isolation import Template, check_scripts
from memory_loop.text import digest

Fingerprint = dict[str, str]


def fingerprint(design: Design, template: Template, version: str) -> Fingerprint:
    agent, tasks = design.setting.agent, design.tasks.values()
    snapshot, hidden_checks = template.digests()
    scripts = sorted(digest(path.read_bytes()) for path in set(check_scripts(design)))
    parts = {
        "snapshot": snapshot,
        "task_version": [{task.id: task.prompt for task in tasks}, design.learning, design.scenarios],
        "tests": [{task.id: [task.checks, task.uses] for task in tasks}, scripts, hidden_checks],
        "evaluator": EVALUATOR_VERSION,
        "agent": [agent.type, agent.argv, version],
        "parameters": [agent.model, agent.shell, design.repeats],
        "limits": [{task.id: task.timeout for task in tasks}, agent.max_turns],
    }
    return {key: digest(part)[:16] for key, part in parts.items()}


def mismatch(key: str, detail: str = "") -> Refused:
    return Refused(
        f"{key} differs from that of the stored trials{detail}, so they cannot be compared. "
        "Restore it, or start again with another --out."
    )
