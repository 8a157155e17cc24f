"""The only loop that runs trials: budget, jobs, cancelling, resuming, drift and fatal errors."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from typing import Protocol, TypeVar

from memory_loop.core.errors import AgentError, Refused, Unfinished
from memory_loop.core.language import Words, tr
from memory_loop.isolation.process import Stopped, stop_requested
from memory_loop.trials import alarm
from memory_loop.trials.budget import Budget, OverBudget
from memory_loop.trials.case import Case
from memory_loop.trials.result import ERROR, Result
from memory_loop.trials.trial import Trial, carry_out

_Item = TypeVar("_Item")

# On Windows, Ctrl-C cannot interrupt a wait.
_WAKE_SECONDS = 0.2
# No later run of the same agent would fare better.
_LASTING_CAUSES = ("auth", "credit", "model")


class Log(Protocol):
    """Where results are kept as they come, so that a command can resume."""

    def recall(self, key: Hashable) -> Result | None:
        """The pass or failure that this trial has had already."""

    def keep(self, key: Hashable, result: Result) -> None: ...


class Drift(Refused):
    """Another model or version answered, so the results cannot be compared."""

    def __init__(self, part: str, was: str, now: str) -> None:
        self.part, self.was, self.now = part, was, now
        korean = {"model": "모델", "version": "버전", "judge": "판정 모델"}[part]
        self.words = Words(
            f"the {part} changed between runs: it was {now}, not {was}. "
            "They cannot be compared, so run it again.",
            f"도중에 {korean}이 바뀌어({was} → {now}) 결과를 비교할 수 없습니다. 다시 실행하세요.",
        )
        super().__init__(str(self.words))


class Executor:
    """Runs trials. `steady` is for runs that are compared: one model and version must answer them all."""

    def __init__(
        self,
        home: str,
        jobs: int = 1,
        max_cost: float | None = None,
        *,
        log: Log | None = None,
        steady: bool = False,
        on_run: Callable[[], None] = lambda: None,
    ) -> None:
        self._home, self._jobs, self._log, self._steady, self._on_run = home, jobs, log, steady, on_run
        self.budget = Budget(max_cost)
        self._lock = threading.Lock()
        self._expected: dict[tuple[str, str], str] = {}
        self._lasting: dict[str, Result] = {}
        self._require_no_alarm()

    def run(self, trial: Trial) -> Result:
        result = self._log.recall(trial.key) if self._log else None
        if result is None:
            result = self._run_anew(trial)
        else:
            with self._lock:
                self.expect(trial.case, result)
        self._on_run()
        return result

    def each(self, items: Iterable[_Item], work: Callable[[_Item], object]) -> None:
        """Start `work` on the items in order, `jobs` at a time. `work` must store its own results.

        The first exception is raised once every worker has ended. It stops the runs under way, unless it
        is `OverBudget`: those are already paid for.
        """
        waiting = iter(items)
        lock = threading.Lock()
        raised: list[BaseException] = []

        def halt(error: BaseException) -> None:
            raised.append(error)
            if not isinstance(error, OverBudget):
                stop_requested.set()

        def worker(done: threading.Event) -> None:
            try:
                while not raised:
                    with lock:
                        item = next(waiting)
                    work(item)
            except StopIteration:
                pass
            except BaseException as error:
                halt(error)
            finally:
                done.set()

        # Events, since a Thread.join that Ctrl-C interrupts can leave the thread marked as ended.
        endings = [threading.Event() for _ in range(self._jobs)]
        for done in endings:
            threading.Thread(target=worker, args=(done,)).start()
        for done in endings:
            while not done.is_set():
                try:
                    done.wait(_WAKE_SECONDS)
                except KeyboardInterrupt as interrupt:
                    halt(interrupt)
        stop_requested.clear()
        if raised:
            raise min(raised, key=lambda error: isinstance(error, (OverBudget, Stopped)))

    def expect(self, case: Case, result: Result) -> None:
        """Hold this case's agent to the model and version of this result. Raises Drift on a change."""
        if not self._steady or result.status == ERROR:
            return
        run = result.transcript
        for part, now in (("version", run.version), ("model", run.model), ("judge", result.judge_model)):
            whose = case.judge_model if part == "judge" else _agent_of(case)
            if now and (was := self._expected.setdefault((whose, part), now)) != now:
                raise Drift(part, was, now)

    def _run_anew(self, trial: Trial) -> Result:
        if stop_requested.is_set():
            raise Stopped
        self._require_no_alarm()
        remaining, agent = self.budget.remaining(), _agent_of(trial.case)
        result = self._lasting.get(agent) or carry_out(trial, remaining)
        self.budget.charge(result.usage.cost_usd)
        if result.cause in _LASTING_CAUSES:
            self._lasting[agent] = Result.of_error(AgentError(result.cause, result.message))
        if result.cause == alarm.CAUSE:
            with suppress(OSError):  # this command stops all the same
                alarm.sound(self._home, result.message)

        with self._lock:
            try:
                self.expect(trial.case, result)
            except Drift as drift:
                # Kept as an error, so that its cost shows and it is run again.
                result = result._replace(status=ERROR, cause="fingerprint", message=drift.words)
                raise
            finally:
                if self._log:
                    self._log.keep(trial.key, result)
        if result.cause == alarm.CAUSE:
            raise Alarm(result)
        return result

    def _require_no_alarm(self) -> None:
        if message := alarm.standing(self._home):
            raise Refused(tr(f"stopped by an alarm: {message}", f"경보 때문에 중단했습니다: {message}"))


class Alarm(Unfinished):
    """A dry run has just acted."""

    def __init__(self, result: Result) -> None:
        super().__init__(alarm.explained(result.message))
        self.result = result


def _agent_of(case: Case) -> str:
    """A project's settings, or a script beside the case, can make one spec another agent."""
    return repr((case.agent, case.base, case.workspace, case.is_sandboxed))
