"""An experiment's manifest and trials, to and from JSON. Pure."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from memory_loop.experiment.design import ARMS, Slot
from memory_loop.language import Words
from memory_loop.storage.journal import FORMAT, Record
from memory_loop.transcripts.steps import Usage
from memory_loop.transcripts.stored import excerpt
from memory_loop.trials.result import ERROR, FAIL, PASS, Result

_NONE = type(None)
_TRIAL_FIELDS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("arm", "task", "status", "model", "message"), (str,)),
    **dict.fromkeys(("retrieved", "used"), (bool, _NONE)),
    **dict.fromkeys(Usage._fields, (int, float, _NONE)),
    "repeat": (int,),
}
_OPTIONAL_TRIAL_FIELDS = {"tampered": bool, "judged": bool, "judge_model": str, "message_ko": str}
_MANIFEST_FIELDS: dict[str, tuple[type, ...]] = {
    "name": (str,),
    "repeats": (int,),
    "scenarios": (dict,),
    "fingerprints": (dict,),
    "warnings": (list,),
    "released_unverified": (bool,),
    **dict.fromkeys(("starting_knowledge", "frozen_knowledge", "readiness"), (str, _NONE)),
}
MOST_REPEATS = 1000


class StoredTrial(NamedTuple):
    """All of a trial's line that is read again. The answer is not, so memory does not grow with it."""

    slot: Slot
    status: str
    message: Words
    retrieved: bool | None
    used: bool | None
    tampered: bool
    is_judged: bool
    model: str
    judge_model: str
    usage: Usage

    @property
    def is_scored(self) -> bool:
        return self.status != ERROR


class Manifest(NamedTuple):
    name: str
    repeats: int
    scenarios: Mapping[str, list[str]]
    fingerprints: Mapping[str, Mapping[str, str]]
    """For each arm that has been started."""
    starting_knowledge: str | None
    warnings: list[Words]
    frozen_knowledge: str | None = None
    readiness: str | None = None
    released_unverified: bool = False


def trial_line(slot: Slot, result: Result, timestamp: str) -> Record:
    run = result.transcript
    return {
        "format": FORMAT,
        "ts": timestamp,
        **slot._asdict(),
        "status": result.status,
        "answer": excerpt(run.answer),
        "failed_checks": list(map(str, result.failed)),
        "cause": result.cause,
        "message": result.message.english,
        "message_ko": result.message.korean,
        "retrieved": run.retrieved,
        "used": result.used,
        "tampered": result.tampered,
        "judged": result.is_judged,
        "judge_model": result.judge_model,
        "model": run.model,
        "agent_version": run.version,
        **result.usage._asdict(),
    }


def is_trial(line: Record) -> bool:
    return (
        all(name in line and type(line[name]) in kinds for name, kinds in _TRIAL_FIELDS.items())
        and all(type(line[name]) is kind for name, kind in _OPTIONAL_TRIAL_FIELDS.items() if name in line)
        and line["arm"] in ARMS
        and line["status"] in (PASS, FAIL, ERROR)
        and all(0 <= (line[name] or 0) < math.inf for name in ("repeat", *Usage._fields))
    )


def trial_from(line: Record) -> StoredTrial:
    return StoredTrial(
        Slot(line["arm"], line["task"], line["repeat"]),
        line["status"],
        Words(line["message"], line.get("message_ko", "")),
        line["retrieved"],
        line["used"],
        line.get("tampered", False),
        line.get("judged", False),
        line["model"],
        line.get("judge_model", ""),
        Usage(*(line[name] for name in Usage._fields)),
    )


def manifest_json(manifest: Manifest) -> Record:
    return {
        **manifest._asdict(),
        "warnings": [each.english for each in manifest.warnings],
        "warnings_ko": {each.english: each.korean for each in manifest.warnings},
        "format": FORMAT,
    }


def manifest_from(stored: Record) -> Manifest | None:
    """None if it is damaged."""
    is_whole = (
        all(type(stored.get(name)) in kinds for name, kinds in _MANIFEST_FIELDS.items())
        and 1 <= stored["repeats"] <= MOST_REPEATS
        and all(map(_is_list_of_texts, (stored["warnings"], *stored["scenarios"].values())))
        and all(map(is_table_of_texts, (stored.get("warnings_ko", {}), *stored["fingerprints"].values())))
    )
    if not is_whole:
        return None
    korean = stored.get("warnings_ko", {})
    fields: Record = {name: stored.get(name) for name in _MANIFEST_FIELDS}
    fields["warnings"] = [Words(each, korean.get(each, "")) for each in stored["warnings"]]
    return Manifest(**fields)


def is_table_of_texts(value: object) -> bool:
    return isinstance(value, dict) and _is_list_of_texts(list(value.values()))


def _is_list_of_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)
