"""The ledger as a whole: its rows with their advice, and what there is to do. Pure."""

from __future__ import annotations

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from memory_loop.audit.evidence import Tally
from memory_loop.claude_code.loading import Loaded
from memory_loop.core.text import memory_loop, shell_word
from memory_loop.ledger.advice import Need, NextStep, correction_need
from memory_loop.ledger.rows import REGRESSION, STANDINGS, CorrectionState, Row
from memory_loop.replay.views import blame_command
from memory_loop.rules.identity.links import Link
from memory_loop.rules.rule import Reading

_FOR_ALL = {
    Need.DUE: "memory-loop tutor quiz",
    Need.UNAUDITED: "memory-loop audit",
    Need.UNKNOWN: "memory-loop audit",
    Need.UNGUARDED: "/memory-loop:correct",
    Need.GUARDED: "memory-loop guard list",
    Need.UNCORRECTED: "/memory-loop:correct",
    Need.ELSEWHERE: "/memory-loop:correct",
    Need.UNCONFIRMED: "memory-loop prune",
}


class AdvisedRow(NamedTuple):
    row: Row
    need: Need
    file: str
    """The name of the rule's file, as it is shown."""
    commands: tuple[str, ...]
    """The commands that clear the need."""

    def to_json(self) -> dict[str, object]:
        advice = {"next_step": self.need.step.value.english, "reason": self.need.name.lower()}
        return {**self.row.to_json(), **advice, "commands": self.commands}


class Orphan(NamedTuple):
    """A correction whose rule is gone, or that never had one."""

    correction: CorrectionState
    link: Link | None

    @property
    def need(self) -> Need:
        return correction_need(self.correction)

    @property
    def commands(self) -> tuple[str, ...]:
        return _replay_commands([self.correction], self.need)

    def to_json(self) -> dict[str, object]:
        return {
            "id": self.correction.id,
            "lesson": self.link.ref if self.link else None,
            "status": self.correction.status,
            "due": self.correction.is_owed,
            "failed_in": self.correction.failed_in or None,
            "next_step": self.need.step.value.english,
            "commands": self.commands,
        }


class Todo(NamedTuple):
    """All the rows and orphans that have one need."""

    need: Need
    entries: list[AdvisedRow]
    orphans: list[Orphan]

    @property
    def size(self) -> int:
        return len(self.entries) + len(self.orphans)

    @property
    def shared_commands(self) -> tuple[str, ...]:
        """The commands, if they are the same for all."""
        distinct = {entry.commands for entry in self.entries} | {orphan.commands for orphan in self.orphans}
        return distinct.pop() if len(distinct) == 1 else ()


class Tokens(NamedTuple):
    """Estimated tokens of whole files, by when Claude Code loads them."""

    always: int
    context: int
    """The part of `always` that is in no rule."""
    on_demand: int
    never: int

    @staticmethod
    def of(readings: Sequence[Reading]) -> Tokens:
        always, on_demand, never = (
            [reading for reading in readings if reading.loaded is when] for when in Loaded
        )
        in_rules = sum(rule.tokens for reading in always for rule in (*reading.rules, *reading.repeats))
        totals = [sum(reading.tokens for reading in group) for group in (always, on_demand, never)]
        return Tokens(totals[0], max(0, totals[0] - in_rules), *totals[1:])


class Ledger(NamedTuple):
    project: str
    day: str
    entries: list[AdvisedRow]
    orphans: list[Orphan]
    tokens: Tokens

    @property
    def standings(self) -> dict[str, int]:
        counts = Counter(entry.row.standing for entry in self.entries)
        return {standing: counts[standing] for standing in STANDINGS}

    @property
    def idle_monitors(self) -> list[str]:
        """The ids of the accepted monitors, if no audited session has put any of them to the test."""
        monitors = [monitor for entry in self.entries for monitor in entry.row.audit.monitors]
        if any(
            tally.opportunities for monitor in monitors for tally in (monitor.counted, monitor.unknown)
        ) or any(monitor.error for monitor in monitors):
            return []
        return sorted({monitor.id for monitor in monitors})

    @property
    def tasks(self) -> list[Todo]:
        """What there is to do, grouped by need, worst first."""
        entries = sorted(self.entries, key=_most_broken_first)
        tasks = (
            Todo(
                need,
                [entry for entry in entries if entry.need is need],
                [orphan for orphan in self.orphans if orphan.need is need],
            )
            for need in Need
        )
        return [task for task in tasks if task.size and task.need not in (Need.BAN, Need.NOTHING)]

    def filtered(self, standing: str | None, file: str, phrase: str) -> list[AdvisedRow]:
        return [
            entry
            for entry in self.entries
            if standing in (None, entry.row.standing)
            and (_has(entry.file, file) or _has(os.path.expanduser(entry.row.rule.file), file))
            and _has(entry.row.rule.in_context, phrase)
        ]

    def to_json(self, shown: Iterable[AdvisedRow]) -> dict[str, object]:
        corrections = [correction for entry in self.entries for correction in entry.row.replay.corrections]
        corrections += (orphan.correction for orphan in self.orphans)
        return {
            "summary": {"rules": len(self.entries), **self.standings},
            "tokens": self.tokens._asdict(),
            "open_regressions": sorted(
                {correction.id for correction in corrections if correction.status == REGRESSION}
            ),
            "lessons": [entry.to_json() for entry in shown],
            "corrections_without_a_rule": [orphan.to_json() for orphan in self.orphans],
        }


def _most_broken_first(entry: AdvisedRow) -> tuple[float, int]:
    return next((monitor.as_worded for monitor in entry.row.audit.broken), Tally()).worst_first


def by_file(entries: Iterable[AdvisedRow]) -> dict[str, list[AdvisedRow]]:
    groups: dict[str, list[AdvisedRow]] = {}
    for entry in entries:
        groups.setdefault(entry.file, []).append(entry)
    return groups


def commands_for(row: Row, need: Need, name: str, file: str, apply_patch: str) -> tuple[str, ...]:
    """The commands that clear a row's need. They call the rule `name`; `apply_patch` is prune's, if any."""
    if need in (Need.PENDING, Need.UNGUARDED) and row.replay.pending:
        return (memory_loop("correction", "accept", *row.replay.pending),)
    if row.objection and need.name == row.objection.reason.name and row.objection.commands:
        return row.objection.commands
    if need in _FOR_ALL:
        return (_FOR_ALL[need],)
    if need is Need.REWORDED:
        return tuple(memory_loop("tutor", "relink", item, name) for item in row.recall.to_relink)
    if need is Need.PREVENTABLE:
        return (
            memory_loop(
                "guard", "on", *(monitor.id for monitor in row.audit.monitors if monitor.needs_a_guard)
            ),
        )
    if need is Need.UNREAD:
        return (memory_loop("audit", "show", *(monitor.id for monitor in row.audit.broken)),)
    if need is Need.OUTDATED:
        return (memory_loop("monitor", "accept", *(monitor.id for monitor in row.audit.outdated)),)
    if need.step is NextStep.DROP:
        return (apply_patch or memory_loop("prune"),)
    if need.step is NextStep.MEASURE:
        return (memory_loop("experiment", "ablate", name),)
    if need.step is NextStep.REWORD:
        return (f"${{EDITOR:-vi}} +{row.rule.line} {shell_word(file)}",)
    return _replay_commands(row.replay.corrections, need)


def _replay_commands(corrections: Iterable[CorrectionState], need: Need) -> tuple[str, ...]:
    needy = [correction for correction in corrections if correction_need(correction) is need]
    names = [correction.name for correction in needy]
    if need is Need.REGRESSION:
        return tuple(command for correction in needy for command in _ways_on(correction))
    if need is Need.OUTGROWN:
        return (memory_loop("correction", "retire", *names),)
    return (memory_loop("replay", "run", *names),) if need.step is NextStep.REPLAY else ()


def _ways_on(correction: CorrectionState) -> Iterator[str]:
    """The commands that deal with a regression: blame it, where that can be done, and resolve it."""
    if correction.can_be_blamed:
        yield blame_command(correction.name, correction.failed_in)
    yield memory_loop("replay", "resolve", correction.name, "--note", "TEXT")


def _has(text: str, part: str) -> bool:
    whole, wanted = (unicodedata.normalize("NFC", string).casefold() for string in (text, part))
    return wanted in whole
