"""`accept --verify`: a correction is accepted only once it has passed, and `wrong` has failed."""

from __future__ import annotations

from collections.abc import Sequence

from memory_loop.checks.finding import CheckError
from memory_loop.checks.wrong import UNCAUGHT, as_transcript, catches
from memory_loop.errors import Refused, Unfinished
from memory_loop.replay import review, runner
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import Project, Projects
from memory_loop.replay.records import ACCEPTED, Run
from memory_loop.replay.store import Store
from memory_loop.replay.verdict import Verdict
from memory_loop.trials.executor import Executor
from memory_loop.trials.result import ERROR, PASS


def verify(
    store: Store, shown: Sequence[Correction], projects: Projects, executor: Executor
) -> tuple[dict[str, Run], runner.Halt | None]:
    """The run of each, by its key. One that was accepted before has its run stored, whatever the result."""
    projects.prepare(shown)
    for correction in shown:
        _require_wrong_to_fail(correction, projects.of(correction), executor)
    runs = {}
    with store.running():
        batch = runner.Batch(store, settles=False)

        def note(correction: Correction, verdict: Verdict) -> None:
            project = projects.of(correction)
            runs[correction.key] = verdict.as_run(correction.id, str(project.folder))
            if verdict.result.status == PASS or correction.status == ACCEPTED:
                batch.log(review.accept(store, [correction], projects)[0], project, verdict)

        try:
            return runs, runner.try_each(executor, projects, shown, note)
        finally:
            batch.close()


def _require_wrong_to_fail(correction: Correction, project: Project, executor: Executor) -> None:
    """With the scripts and the judge, which `add` may not run."""
    trial, wrong = project.trial(correction), correction.definition.spec.get("wrong")
    try:
        if wrong is None or catches(trial.case.checks, wrong, trial.case.timeout) is not None:
            return
    except CheckError as error:
        raise Unfinished(f"{correction.name}: {error.words}") from None
    checks = tuple(check for check in trial.case.checks if check.argv or check.is_judged)
    result = executor.run(trial._replace(case=trial.case._replace(checks=checks), given=as_transcript(wrong)))
    if result.status == ERROR:
        raise Unfinished(f"{correction.name}: {result.message}")
    if result.status == PASS:
        raise Refused(f"{correction.name}: wrong: {UNCAUGHT}")
