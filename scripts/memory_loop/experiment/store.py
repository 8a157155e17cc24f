"""An experiment's results folder: a manifest, a line for each trial, and its knowledge."""

from __future__ import annotations

import json
import math
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from memory_loop.claude_code.loading.disk import RESULTS_MARKER
from memory_loop.core import clock
from memory_loop.core.errors import Refused
from memory_loop.core.language import Words, tr
from memory_loop.core.loose_json import Record, read_object
from memory_loop.experiment import knowledge
from memory_loop.experiment.design import ARMS, Slot, is_results_folder
from memory_loop.storage import files, journal
from memory_loop.storage.journal import FORMAT, Warn
from memory_loop.storage.locks import locked_state
from memory_loop.storage.shapes import all_of, checker, whole_number
from memory_loop.transcripts.steps import Usage
from memory_loop.transcripts.stored import excerpt
from memory_loop.trials.result import ERROR, FAIL, PASS, Result

MOST_REPEATS = 1000


_is_trial = checker(
    {
        "arm": set(ARMS),
        "status": {PASS, FAIL, ERROR},
        "repeat": whole_number(),
        **dict.fromkeys(("task", "model", "message", "message_ko?", "judge_model?"), str),
        **dict.fromkeys(("retrieved", "used"), (bool, None)),
        **dict.fromkeys(("tampered?", "judged?"), bool),
        **dict.fromkeys(Usage._fields, (all_of((int, float), lambda amount: 0 <= amount < math.inf), None)),
    }
)
_is_table_of_texts = checker({str: str})
_is_manifest = checker(
    {
        "name": str,
        "repeats": whole_number(1, MOST_REPEATS),
        "scenarios": {str: [str]},
        "fingerprints": {str: _is_table_of_texts},
        "warnings": [str],
        "warnings_ko?": _is_table_of_texts,
        "released_unverified": bool,
        **dict.fromkeys(("starting_knowledge?", "frozen_knowledge?", "readiness?"), (str, None)),
    }
)


class StoredTrial(NamedTuple):
    """What is read back from a trial's line. The answer is left out, so memory does not grow with it."""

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
    """The fingerprint's keys, for each arm that has been started."""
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


def trial_from(line: Record) -> StoredTrial:
    return StoredTrial(
        slot=Slot(line["arm"], line["task"], line["repeat"]),
        status=line["status"],
        message=Words(line["message"], line.get("message_ko", "")),
        retrieved=line["retrieved"],
        used=line["used"],
        tampered=line.get("tampered", False),
        is_judged=line.get("judged", False),
        model=line["model"],
        judge_model=line.get("judge_model", ""),
        usage=Usage(*(line[name] for name in Usage._fields)),
    )


def manifest_json(manifest: Manifest) -> Record:
    return {
        **manifest._asdict(),
        "warnings": [warning.english for warning in manifest.warnings],
        "warnings_ko": {warning.english: warning.korean for warning in manifest.warnings},
        "format": FORMAT,
    }


def manifest_from(stored: Record) -> Manifest | None:
    """The manifest in a stored record, or None if the record is damaged."""
    if not _is_manifest(stored):
        return None
    korean = stored.get("warnings_ko", {})
    fields: Record = {name: stored.get(name) for name in Manifest._fields}
    fields["warnings"] = [Words(english, korean.get(english, "")) for english in stored["warnings"]]
    return Manifest(**fields)


class ResultsFolder:
    """The folder that `--out` names. It also serves as the executor's log."""

    def __init__(self, folder: Path, warn: Warn) -> None:
        self.folder = folder
        self.frozen = folder / "frozen"
        self.trials_path = folder / "trials.jsonl"
        self._manifest = folder / "manifest.json"
        self._parts = folder / "fingerprint.json"
        self._warn = warn

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Make the folder and lock it, for one run at a time. Refuses one that holds something else."""
        is_empty = not self.folder.exists() or (self.folder.is_dir() and not any(self.folder.iterdir()))
        if not (is_empty or is_results_folder(self.folder)):
            raise Refused(
                tr(
                    f"{self.folder} holds something other than an experiment. Give --out a new folder.",
                    f"{self.folder}에 실험 결과가 아닌 것이 들어 있습니다. --out에 새 폴더를 지정하세요.",
                )
            )
        files.make_private_folder(self.folder)
        (self.folder / RESULTS_MARKER).touch()
        with locked_state(self.folder):
            yield

    def manifest(self) -> Manifest:
        stored = read_object(self._manifest)
        journal.require_known_format(stored, self._manifest)
        if manifest := manifest_from(stored):
            return manifest
        raise Refused(
            tr(
                f"{self._manifest} is missing or damaged. Name the --out folder of an `experiment run`.",
                f"{self._manifest} 파일이 없거나 손상되었습니다. `experiment run`의 --out 폴더를 지정하세요.",
            )
        )

    def save_manifest(self, manifest: Manifest) -> None:
        files.replace(self._manifest, json.dumps(manifest_json(manifest), indent=2).encode())

    def fingerprint_parts(self) -> dict[str, dict[str, str]]:
        """The stored `Fingerprint.parts`. Empty for results from before 1.2.0."""
        return {key: hashes for key, hashes in read_object(self._parts).items() if _is_table_of_texts(hashes)}

    def save_fingerprint_parts(self, parts: Mapping[str, Mapping[str, str]]) -> None:
        files.replace(self._parts, json.dumps(parts).encode())

    @cached_property
    def trials(self) -> list[StoredTrial]:
        lines = journal.read(self.trials_path, _is_trial, self._warn)
        return [trial_from(line) for _, line in lines]

    def recall(self, key: Hashable) -> None:
        """Recall nothing, since a run gives the executor only the trials that are still to be made."""

    def keep(self, key: Hashable, result: Result) -> None:
        assert isinstance(key, Slot)
        line, trials = trial_line(key, result, clock.timestamp()), self.trials
        journal.append(self.trials_path, [line])
        trials.append(trial_from(line))

    def start_over(self) -> None:
        """Set aside the errors of a design that got nowhere, and drop its knowledge."""
        if earlier := files.read_or_empty(self.trials_path):
            files.append(self.folder / "earlier-errors.jsonl", earlier)
            self.trials_path.unlink()
        self.trials.clear()
        for folder in (self.frozen, *self.folder.glob("knowledge*"), *self.folder.glob("learning-*")):
            knowledge.remove(folder)

    def backup_before(self, step: int) -> Path:
        return self.folder / f"knowledge-before-{step}"
