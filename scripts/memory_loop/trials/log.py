"""The results of a command that has not finished, so that it can resume."""

from __future__ import annotations

from collections.abc import Hashable
from pathlib import Path

from memory_loop.storage import files, journal
from memory_loop.storage.journal import Record, Warn
from memory_loop.transcripts.steps import Transcript
from memory_loop.trials.result import ERROR, FAIL, PASS, Result

_FIELDS: dict[str, type] = {"key": str, "status": str, "model": str, "agent_version": str, "judge_model": str}


class TrialLog:
    """An error is not kept, so it is run again. The caller holds the lock."""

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


def _is_valid(record: Record) -> bool:
    return journal.has_fields(record, _FIELDS) and record["status"] in (PASS, FAIL)


def _result(record: Record) -> Result:
    transcript = Transcript(model=record["model"], version=record["agent_version"])
    return Result(record["status"], transcript, judge_model=record["judge_model"])
