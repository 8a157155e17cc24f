"""Everything but knowledge that could change a result, hashed under names that an error can give."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from memory_loop.checks.check import EVALUATOR_VERSION
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.text import digest
from memory_loop.experiment.design import Design
from memory_loop.experiment.knowledge import Arms
from memory_loop.experiment.template import Survey, check_scripts
from memory_loop.isolation import workspace

_MOST_NAMED = 5
_CHUNK_BYTES = 1 << 20


class Fingerprint(NamedTuple):
    keys: dict[str, str]
    """The hashes that are compared, by key."""
    parts: dict[str, dict[str, str]]
    """Under some of those keys, a hash for each file or task, so that a difference can be named."""


def take(design: Design, survey: Survey, version: str, instructions: Arms | None) -> Fingerprint:
    """Take the fingerprint of a design, its workspace and its agent's version.

    A key's value must stay as released, or stored results would not resume. So new options add keys.
    """
    setting, tasks = design.setting, design.tasks.values()
    agent = setting.agent
    given = {name: _content(path) for name, path in survey.given.items()}
    hidden = {name: _content(path) for name, path in survey.checks.items()}
    scripts = {path: _file_digest(path) for path in check_scripts(design)}
    prompts = {task.id: task.prompt for task in tasks}
    checks = {task.id: [task.checks, task.uses] for task in tasks}
    values = {
        "snapshot": digest(given),
        "task_version": [prompts, design.learning, design.scenarios],
        "tests": [checks, sorted(scripts.values()), digest(hidden)],
        "evaluator": EVALUATOR_VERSION,
        "agent": [agent.type, agent.argv, version],
        "parameters": [agent.model, agent.shell, design.repeats],
        "limits": [{task.id: task.timeout for task in tasks}, agent.max_turns],
    }
    if setting.is_sandboxed or not setting.gets_env_files:
        values["mode"] = [setting.is_sandboxed, setting.gets_env_files, *["localhost"] * setting.localhost]
    if any(check.is_judged for task in tasks for check in task.all_checks):
        values["judge"] = setting.judge_model
    loaded = instructions.texts() if instructions else {}
    if instructions:
        values["instructions"] = digest(loaded)

    program = setting.program(agent.argv)
    named_scripts = {path.name: value for path, value in scripts.items()}
    parts: dict[str, Mapping[str, object]] = {
        "snapshot": given,
        "task_version": prompts,
        "tests": {**checks, **named_scripts, **hidden},
        "agent": {program.name: version} if program else {},
        **({"instructions": loaded} if loaded else {}),
    }
    return Fingerprint(_shortened(values), {key: _shortened(part) for key, part in parts.items()})


def changed_parts(was: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    def change(name: str) -> str:
        if name not in was:
            return tr(f"{name} is new", f"{name} 추가됨")
        if name not in now:
            return tr(f"{name} is gone", f"{name} 삭제됨")
        return tr(f"{name} has changed", f"{name} 변경됨")

    return [change(name) for name in sorted({*was, *now}) if was.get(name) != now.get(name)]


def mismatch(key: str, details: Sequence[str] = ()) -> Refused:
    shown, more = list(details[:_MOST_NAMED]), len(details) - _MOST_NAMED
    shown += [tr(f"and {more} more", f"외 {more}개")] if more > 0 else []
    detail = f" ({', '.join(shown)})" if shown else ""
    return Refused(
        tr(
            f"{key} differs from that of the stored trials{detail}, so they cannot be compared. "
            "Restore it, or start again with another --out.",
            f"{key} 값이 저장된 시행과 달라 비교할 수 없습니다{detail}. "
            "원래대로 되돌리거나 다른 --out으로 새로 시작하세요.",
        )
    )


def _shortened(values: Mapping[str, object]) -> dict[str, str]:
    return {name: digest(value)[:16] for name, value in values.items()}


def _content(path: Path) -> object:
    if path.is_symlink():
        return workspace.inward_target(path)
    return [_file_digest(path), bool(path.stat().st_mode & 0o100)]


def _file_digest(path: Path) -> str:
    hashed = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            hashed.update(chunk)
    return hashed.hexdigest()
