"""Finds rules that can be dropped together. Pure: the caller runs the agent.

Each candidate is first tried alone. Those that survive are all left out at once, and one comes back for each
failure until the rest hold. A failure is never run again in the hope of a pass: 14 passes in a row already
let through 4.4% of the rules that prevent one failure in five.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from enum import Enum
from typing import Generic, NamedTuple, TypeVar

from memory_loop.pruning.ablation.stopping import CLEAN_RUNS

_Rule = TypeVar("_Rule", bound=Hashable)

RUNS_ALONE = 4
"""Enough runs to set aside a plainly needed rule, whose absence would be blamed on those it covers for."""
RUNS_AS_A_TEAMMATE = 4
"""Enough runs to show that one of the person's own files was doing a shared rule's job."""
# A correction that also fails with every rule may fail this much more often, but must pass most of its runs.
_SLACK, _MOST_FAILURES = 2, (CLEAN_RUNS - 1) // 2


class Outcome(Enum):
    PASS = "pass"
    FAIL = "fail"
    ERROR = "error"


class Probe(NamedTuple):
    """One run. Equal probes of the same variant are the same run, and give the same outcome."""

    correction: str
    repeat: int
    is_teammates: bool = False
    """Whether the person's own files are left out too."""


class Setback(NamedTuple):
    """Why a rule stays."""

    correction: str
    outcome: Outcome
    is_alone: bool = False
    """Whether the rule was the only one left out."""
    is_teammates: bool = False


class Search(Generic[_Rule]):
    def __init__(
        self,
        candidates: Mapping[_Rule, Sequence[str]],
        others: Mapping[str, int],
        run: Callable[[Sequence[_Rule], Sequence[Probe]], Iterable[Outcome]],
        shared: Mapping[_Rule, Sequence[str]] | None = None,
    ) -> None:
        """Set up a search, without running anything.

        `candidates` has each rule's own corrections. Of rules that cover for each other, the first stays.
        `others` has every correction, with the runs that it must pass when no rule of its own is dropped.
        `run` leaves these rules out and yields the outcome of each probe, running no more than is consumed.
        `shared` has the corrections of each rule that must also pass without the person's own files.
        """
        self._candidates, self._needs, self._run = candidates, dict(others), run
        self._shared = shared or {}
        self._tolerated: dict[str, int] = {}
        self.dropped: list[_Rule] = []
        self.kept: dict[_Rule, Setback] = {}
        self.obstacle: Setback | None = None
        """A correction that errs, or fails with every rule in place. No proposal can then be verified."""

    @property
    def flaky(self) -> list[str]:
        """The corrections that sometimes fail with every rule in place."""
        return [correction for correction, failures in self._tolerated.items() if failures]

    def run(self) -> Search[_Rule]:
        for rule, corrections in self._candidates.items():
            if setback := self._first_setback([rule], dict.fromkeys(corrections, RUNS_ALONE)):
                if self._fails_anyway(setback):
                    return self
                self.kept[rule] = setback._replace(is_alone=True)
        out = [rule for rule in self._candidates if rule not in self.kept]
        while out and (setback := self._verify(out)):
            self._needs[setback.correction] = max(self._needs[setback.correction], CLEAN_RUNS)
            culprit = self._culprit(out, setback)
            if self.obstacle:
                return self
            if culprit is not None:
                self.kept[culprit] = setback._replace(is_alone=len(out) == 1)
                out.remove(culprit)
        self.dropped = out
        return self

    def _fails_anyway(self, setback: Setback) -> bool:
        """Whether the correction fails with every rule in place too. One pass there is enough to say no."""
        if setback.outcome is Outcome.FAIL and self._first_setback([], {setback.correction: 1}):
            self._measure_noise(setback.correction)
        return self.obstacle is not None

    def _verify(self, out: Sequence[_Rule]) -> Setback | None:
        """Try the proposal as a whole: the dropped rules' corrections first, since they decide most."""
        own = {correction: CLEAN_RUNS for rule in out for correction in self._candidates[rule]}
        rest = {correction: runs for correction, runs in self._needs.items() if correction not in own}
        return (
            self._try_as_a_teammate(out)
            or self._first_setback(out, own)
            or self._first_setback(out, rest, self._tolerated)
        )

    def _try_as_a_teammate(self, out: Sequence[_Rule]) -> Setback | None:
        """Try the proposal without the person's own files.

        This comes first, so that a shared rule is put back before a personal one that covers for it.
        """
        corrections = dict.fromkeys(correction for rule in out for correction in self._shared.get(rule, ()))
        probes = [
            Probe(correction, repeat, True)
            for repeat in range(RUNS_AS_A_TEAMMATE)
            for correction in corrections
        ]
        for probe, outcome in zip(probes, self._run(out, probes)):
            if outcome is not Outcome.PASS:
                return Setback(probe.correction, outcome, is_teammates=True)
        return None

    def _culprit(self, out: Sequence[_Rule], setback: Setback) -> _Rule | None:
        """The rule to put back. None if the setback was not the proposal's doing."""
        correction = setback.correction
        owned = self._shared if setback.is_teammates else self._candidates
        owner = next((rule for rule in out if correction in owned.get(rule, ())), None)
        if owner is not None:
            return owner
        if setback.outcome is Outcome.ERROR:
            self.obstacle = setback
        elif correction not in self._tolerated:
            self._measure_noise(correction)
        else:
            return self._bisect(out, correction)
        return None

    def _measure_noise(self, correction: str) -> None:
        """Run a correction with every rule in place, to learn how many failures are its own."""
        failures = 0
        for outcome in self._run([], [Probe(correction, repeat) for repeat in range(CLEAN_RUNS)]):
            failures += outcome is Outcome.FAIL
            if outcome is Outcome.ERROR or failures > _MOST_FAILURES:
                self.obstacle = Setback(correction, outcome)
                return
        self._tolerated[correction] = failures and min(failures + _SLACK, _MOST_FAILURES)
        if not failures:
            # The search for its culprit tries several variants, and none may pass by luck.
            self._needs[correction] = 2 * CLEAN_RUNS

    def _bisect(self, out: Sequence[_Rule], correction: str) -> _Rule:
        """Leave the rules out from the last to the first, and find the one at which the correction breaks."""
        holds, breaks = len(out), 0
        while holds - breaks > 1:
            middle = (holds + breaks) // 2
            if self._first_setback(out[middle:], {correction: self._needs[correction]}, self._tolerated):
                breaks = middle
            else:
                holds = middle
        return out[breaks]

    def _first_setback(
        self, out: Sequence[_Rule], runs: Mapping[str, int], tolerated: Mapping[str, int] | None = None
    ) -> Setback | None:
        """Run the corrections in turns, until one errs or fails more often than is tolerated."""
        spare = dict(tolerated or {})
        probes = [
            Probe(correction, repeat)
            for repeat in range(max(runs.values(), default=0))
            for correction, wanted in runs.items()
            if repeat < wanted
        ]
        for probe, outcome in zip(probes, self._run(out, probes)):
            if outcome is Outcome.FAIL and spare.get(probe.correction):
                spare[probe.correction] -= 1
            elif outcome is not Outcome.PASS:
                return Setback(probe.correction, outcome)
        return None
