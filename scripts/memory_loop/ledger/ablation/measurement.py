"""What one ablation found, and the log that keeps it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from memory_loop.ledger.ablation.stopping import CLEAN_RUNS
from memory_loop.statistics import Interval, Score
from memory_loop.storage import journal
from memory_loop.storage.journal import Record, Warn, has_fields
from memory_loop.storage.locks import locked_state

HELPS, HURTS, INCONCLUSIVE = "helps", "hurts", "inconclusive"

_FIELDS: dict[str, type] = {
    **dict.fromkeys(("ts", "lesson", "text", "verdict", "method"), str),
    **dict.fromkeys(("pairs", "passed_with", "passed_without", "errors", "not_run"), int),
    **dict.fromkeys(("corrections", "interval", "error_messages"), list),
    "p_value": float,
}
_STRATUM_FIELDS: dict[str, type] = {
    **dict.fromkeys(("id", "key", "definition", "model"), str),
    **dict.fromkeys(("batch", "pairs", "passed_with", "passed_without"), int),
}


class Stratum(NamedTuple):
    """One correction's part in an ablation."""

    id: str
    key: str
    definition: str
    """Changes with the case, and with a command agent's script."""
    model: str
    batch: int
    """Of the correction's last replay at the time, so that a later one can be told from it."""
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
        """Whether it is clean, and either the rule hurts or each correction had enough runs."""
        has_enough = min((each.pairs for each in self.by_correction), default=0) >= CLEAN_RUNS
        return self.is_whole and self.is_clean and (has_enough or self.verdict == HURTS)

    def to_json(self) -> Record:
        """All but `beside`, which is long and says nothing to a reader."""
        shown = {key: value for key, value in self._asdict().items() if key != "beside"}
        strata = [each._asdict() for each in self.by_correction]
        return {"format": journal.FORMAT, **shown, "by_correction": strata}


def save(home: str, measurement: Measurement) -> None:
    with locked_state(_path(home).parent):
        journal.append(_path(home), [{**measurement.to_json(), "beside": measurement.beside}])


def stored(home: str, warn: Warn) -> list[Measurement]:
    """Those that scored a run, oldest first."""
    found = [_from_record(record) for _, record in journal.read(_path(home), _is_valid, warn)]
    return sorted((each for each in found if each.pairs), key=lambda each: each.ts)


def _from_record(record: Record) -> Measurement:
    strata = (Stratum(*map(each.get, Stratum._fields)) for each in record.get("by_correction", ()))
    fields = {key: record[key] for key in Measurement._fields if key in record}
    return Measurement(**{**fields, "by_correction": tuple(strata)})


def _is_valid(record: Record) -> bool:
    is_released = (
        has_fields(record, _FIELDS)
        and record["verdict"] in (HELPS, HURTS, INCONCLUSIVE)
        and record["pairs"] >= 0
        and type(record.get("difference", "")) is (float if record["pairs"] else type(None))
        and len(record["interval"]) == 2
        and all(isinstance(end, (int, float)) for end in record["interval"])
        and _are_texts(record["corrections"])
        and _are_texts(record["error_messages"])
    )
    later = {"p_needed": float, "fingerprint": str, "by_correction": list, "beside": list, "judged": bool}
    if not is_released or record.keys().isdisjoint([*later, "needed_by"]):
        return is_released
    return (
        has_fields(record, later)
        and all(
            isinstance(each, dict) and has_fields(each, _STRATUM_FIELDS) for each in record["by_correction"]
        )
        and _are_texts(record["beside"])
        and "needed_by" in record
        and (record["needed_by"] is None or _are_texts(record["needed_by"]))
    )


def _are_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


def _path(home: str) -> Path:
    return Path(home, "ledger", "ablations.jsonl")
