"""Runs corrections on variants of the rule files, and remembers each result until told to forget."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from memory_loop.core.errors import Unfinished
from memory_loop.core.language import tr
from memory_loop.core.loose_json import Record
from memory_loop.core.text import digest
from memory_loop.pruning.project_rules import ProjectRules
from memory_loop.replay.correction import Correction
from memory_loop.storage import files, journal
from memory_loop.storage.journal import Warn
from memory_loop.storage.locks import locked
from memory_loop.storage.shapes import checker
from memory_loop.transcripts.steps import Transcript
from memory_loop.trials.executor import Drift, Executor
from memory_loop.trials.result import ERROR, FAIL, PASS, Result

_FIELDS = {"key": str, "status": {PASS, FAIL}, "model": str, "agent_version": str, "judge_model": str}
_is_valid = checker(_FIELDS)


class RulesChanged(Unfinished):
    def __init__(self) -> None:
        super().__init__(
            tr(
                "a rule file changed during the runs, so they prove nothing. Run it again.",
                "실행 도중에 규칙 파일이 바뀌어 결과를 쓸 수 없습니다. 다시 실행하세요.",
            )
        )


class TrialLog:
    """The results of runs, on disk. An error is not kept, so it is run again. The caller holds the lock."""

    def __init__(self, path: Path, warn: Warn) -> None:
        self._path = path
        self._results = {record["key"]: _result(record) for _, record in journal.read(path, _is_valid, warn)}

    def recall(self, key: Hashable) -> Result | None:
        return self._results.get(key)

    def keep(self, key: Hashable, result: Result) -> None:
        if result.status == ERROR:
            return
        run = result.transcript
        record = dict(zip(_FIELDS, (key, result.status, run.model, run.version, result.judge_model)))
        files.make_private_folder(self._path.parent)
        journal.append(self._path, [{"format": journal.FORMAT, **record}])
        self._results[key] = _result(record)

    def discard(self) -> None:
        self._results.clear()
        self._path.unlink(missing_ok=True)


def _result(record: Record) -> Result:
    transcript = Transcript(model=record["model"], version=record["agent_version"])
    return Result(record["status"], transcript, judge_model=record["judge_model"])


class Variant:
    """The text of every rule file of one project."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.texts, self.digest = texts, digest(texts)


class BenchRun(NamedTuple):
    correction: Correction
    variant: Variant
    repeat: int


class RunLimits(NamedTuple):
    jobs: int
    max_cost: float | None


class Bench:
    def __init__(
        self, scope: ProjectRules, log: TrialLog, limits: RunLimits, on_run: Callable[[], None]
    ) -> None:
        self._scope, self._log, self.jobs = scope, log, limits.jobs
        self._executor = Executor(scope.home, *limits, log=log, steady=True, on_run=on_run)
        self.budget = self._executor.budget
        self._results: dict[str, Result] = {}
        self.reused = 0
        """How many results came from an earlier command."""
        self.models: dict[str, str] = {}
        """The model that answered each correction, by the correction's key."""

    @property
    def made(self) -> int:
        return len(self._results) - self.reused

    def result(self, run: BenchRun) -> Result | None:
        return self._results.get(self._key(run))

    def run_all(self, runs: Sequence[BenchRun]) -> None:
        """Carry out the runs that have no result yet. Whatever stops it, the results so far are kept."""
        waiting = {key: run for run in runs if (key := self._key(run)) not in self._results}
        stored = {key for key in waiting if self._log.recall(key)}

        def carry_out(key: str) -> None:
            correction, variant, _ = waiting[key]
            project = self._scope.projects.of(correction)
            result = self._results[key] = self._executor.run(project.trial(correction, variant.texts, key))
            if key not in stored and project.has_changed():
                raise RulesChanged
            self.models[correction.key] = result.transcript.model or self.models.get(correction.key, "")

        try:
            self._executor.each(sorted(waiting, key=lambda key: key not in stored), carry_out)
        finally:
            self.reused += len(stored & self._results.keys())

    def in_turn(self, runs: Sequence[BenchRun]) -> Iterator[Result]:
        """Yield each result in order, running no further ahead than there are jobs."""
        for index, run in enumerate(runs):
            if self.result(run) is None:
                is_stored = self._log.recall(self._key(run)) is not None
                self.run_all(runs[index : index + (1 if is_stored else self.jobs)])
            yield self._results[self._key(run)]

    def forget(self) -> None:
        self._log.discard()

    def _key(self, run: BenchRun) -> str:
        correction = run.correction
        return digest([correction.key, self._scope.definition(correction), run.variant.digest, run.repeat])[
            :32
        ]


@contextmanager
def opened(scope: ProjectRules, name: str, limits: RunLimits, on_run: Callable[[], None]) -> Iterator[Bench]:
    """A bench that resumes from the last one of this name."""
    folder = Path(scope.home, "ledger", "runs")
    files.make_private_folder(folder)
    with locked(folder / f".{scope.name}.lock"):
        log = TrialLog(folder / f"{scope.name}-{name}.jsonl", scope.warn)
        try:
            yield Bench(scope, log, limits, on_run)
        except (Drift, RulesChanged):
            log.discard()
            raise
