"""Finds the rule changes that broke a correction, on copies of the rule files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from memory_loop.core.errors import Unfinished
from memory_loop.core.language import tr
from memory_loop.replay import search
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import Projects
from memory_loop.replay.review import require_accepted
from memory_loop.rules.variants.changes import Change
from memory_loop.trials.agents import agent_for
from memory_loop.trials.executor import Executor
from memory_loop.trials.result import ERROR, FAIL, Result


class AgentChange(NamedTuple):
    key: str
    was: str
    now: str


class Blame(NamedTuple):
    correction_id: str
    finding: str
    culprits: Sequence[Change]
    runs: int
    changes: int
    has_passed: bool
    assumed_deterministic: bool
    judged: bool
    agent_changes: Sequence[AgentChange]
    folder: str
    cost_usd: float | None

    def to_json(self) -> Mapping[str, object]:
        return {
            **self._asdict(),
            "culprits": [change.to_json() for change in self.culprits],
            "agent_changes": [change._asdict() for change in self.agent_changes],
        }


def blame(correction: Correction, projects: Projects, executor: Executor, *, confirm: bool) -> Blame:
    """Search the rule changes since the baseline for those that make the correction fail.

    Nothing is stored: these runs are of rules that the person never had.
    """
    require_accepted(correction)
    projects.prepare([correction])
    project, baseline = projects.of(correction), correction.baseline
    assert baseline is not None
    revision = project.revision_since(baseline)
    changes = revision.changes
    if changes:
        project.require_faithful(correction, revision.with_only([]))
    results: list[Result] = []

    def fails(made: search.Made | None) -> bool:
        variant = None if made is None else revision.with_only({changes[index] for index in made})
        result = executor.run(project.trial(correction, variant))
        results.append(result)
        if result.status == ERROR:
            nothing = tr(
                "Nothing is concluded from an error.", "오류가 난 실행으로는 결론을 내리지 않습니다."
            )
            raise Unfinished(f"{correction.name}: {result.message} {nothing}")
        return result.status == FAIL

    # Only a dry run reads the real files in place. Any other run with all the changes is the real one.
    case = project.case_of(correction)
    always_in_a_copy = case.is_sandboxed or not agent_for(case).loads_instructions
    is_trusted = correction.attempts == 1 and not confirm
    outcome = (search.trusting if is_trusted else search.doubting)(
        len(changes), fails, is_real=lambda made: always_in_a_copy and len(made) == len(changes)
    )

    today = results[0].transcript
    parts = (("model", baseline.model, today.model), ("agent_version", baseline.agent_version, today.version))
    return Blame(
        correction_id=correction.id,
        finding=outcome.finding,
        culprits=[changes[index] for index in outcome.culprits],
        runs=len(results),
        changes=len(changes),
        has_passed=correction.has_passed,
        assumed_deterministic=is_trusted,
        judged=any(result.is_judged for result in results),
        agent_changes=[
            AgentChange(key, was, now) for key, was, now in parts if was is not None and was != now
        ],
        folder=str(project.folder),
        cost_usd=executor.budget.spent_usd,
    )
