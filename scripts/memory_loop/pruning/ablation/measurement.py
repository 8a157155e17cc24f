"""What one ablation found, and the log that keeps it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from memory_loop.core.loose_json import Record
from memory_loop.core.statistics import Interval, Score
from memory_loop.pruning.ablation.stopping import CLEAN_RUNS
from memory_loop.storage import journal
from memory_loop.storage.journal import Warn
from memory_loop.storage.locks import locked_state
from memory_loop.storage.shapes import all_of, whole_number

HELPS, HURTS, INCONCLUSIVE = "helps", "hurts", "inconclusive"


_COUNTS = dict.fromkeys(("pairs", "passed_with", "passed_without"), int)
_AS_FIRST_RELEASED = {
    **_COUNTS,
    **dict.fromkeys(("ts", "lesson", "text", "method"), str),
    "pairs": whole_number(),
    "verdict": {HELPS, HURTS, INCONCLUSIVE},
    "difference": (float, None),
    "interval": all_of([(int, float)], lambda ends: len(ends) == 2),
    "p_value": float,
    "corrections": [str],
    "errors": int,
    "error_messages": [str],
    "not_run": int,
}
_ADDED_SINCE = {
    "p_needed": float,
    "fingerprint": str,
    "by_correction": [{**_COUNTS, "id": str, "key": str, "definition": str, "model": str, "batch": int}],
    "beside": [str],
    "judged": bool,
    "needed_by": ([str], None),
}
_is_valid = all_of(
    _AS_FIRST_RELEASED,
    (_ADDED_SINCE, lambda record: record.keys().isdisjoint(_ADDED_SINCE)),
    lambda record: (record["difference"] is None) == (record["pairs"] == 0),
)


class Stratum(NamedTuple):
    """One correction's part in an ablation."""

    id: str
    key: str
    definition: str
    """Changes with the case, and with a command agent's script."""
    model: str
    batch: int
    """The batch of the correction's last replay at the time, so that a later one can be told from it."""
    pairs: int
    passed_with: int
    passed_without: int

    @property
    def score(self) -> Score:
        return Score(self.pairs, self.passed_with, self.passed_without)


class Measurement(NamedTuple):
    ts: str
    lesson: str
    text: str
    corrections: list[str]
    pairs: int
    passed_with: int
    passed_without: int
    difference: float | None
    interval: Interval
    p_value: float
    method: str
    verdict: str
    errors: int
    error_messages: list[str]
    not_run: int
    # Release 1.1 stored none of the rest.
    p_needed: float = 0.05
    fingerprint: str = ""
    by_correction: tuple[Stratum, ...] = ()
    beside: Sequence[str] = ()
    """The fingerprints of all the blocks that the agent had. Any other may have covered for the rule."""
    judged: bool = False
    needed_by: tuple[str, ...] | None = None
    """The project's other corrections that did not pass without the rule. None if they were not run."""

    @property
    def score(self) -> Score:
        return Score(self.pairs, self.passed_with, self.passed_without)

    @property
    def is_whole(self) -> bool:
        return not (self.errors or self.not_run)

    @property
    def is_clean(self) -> bool:
        """Whether no run without the rule failed."""
        return self.passed_without == self.pairs

    @property
    def speaks_against_the_rule(self) -> bool:
        """Whether it is whole and clean, and either the rule hurts or each correction had enough runs."""
        has_enough = min((stratum.pairs for stratum in self.by_correction), default=0) >= CLEAN_RUNS
        return self.is_whole and self.is_clean and (has_enough or self.verdict == HURTS)

    def to_json(self) -> Record:
        """Every field but `beside`, which is long and says nothing to a reader."""
        shown = {key: value for key, value in self._asdict().items() if key != "beside"}
        strata = [stratum._asdict() for stratum in self.by_correction]
        return {"format": journal.FORMAT, **shown, "by_correction": strata}


def save(home: str, measurement: Measurement) -> None:
    with locked_state(_path(home).parent):
        journal.append(_path(home), [{**measurement.to_json(), "beside": measurement.beside}])


def stored(home: str, warn: Warn) -> list[Measurement]:
    """The stored measurements that scored a pair of runs, oldest first."""
    measurements = [_from_record(record) for _, record in journal.read(_path(home), _is_valid, warn)]
    return sorted(
        (measurement for measurement in measurements if measurement.pairs),
        key=lambda measurement: measurement.ts,
    )


def _from_record(record: Record) -> Measurement:
    strata = (Stratum(*map(stratum.get, Stratum._fields)) for stratum in record.get("by_correction", ()))
    fields = {key: record[key] for key in Measurement._fields if key in record}
    return Measurement(**{**fields, "by_correction": tuple(strata)})


def _path(home: str) -> Path:
    return Path(home, "ledger", "ablations.jsonl")
