"""What the improve skill is told. Each part has its share of the page, and says if it was cut. Pure."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from memory_loop.audit import views
from memory_loop.audit.report import AuditReport
from memory_loop.claude_code.loading import Loaded
from memory_loop.core.text import clip, estimated_tokens, one_line, printable
from memory_loop.ledger.advice import NextStep
from memory_loop.ledger.report import Ledger
from memory_loop.rules.rule import Reading
from memory_loop.rules.stale import Stale

_LINE_BYTES = 400
_SMALLEST_SECTION_SHOWN = 100
_DEEPEST_SECTION = 3


def render(
    readings: Sequence[Reading],
    stale: Sequence[Stale],
    report: AuditReport,
    ledger: Ledger,
    declined: Sequence[str],
) -> str:
    loaded = sorted(
        (reading for reading in readings if reading.loaded is not Loaded.NEVER and not reading.error),
        key=lambda reading: reading.loaded is not Loaded.ALWAYS,
    )
    if not loaded:
        return "Claude Code loads no instruction file here.\n" + _part("Declined before", declined, 8000)
    return "\n".join(
        [
            views.summary(report),
            _part("Declined before", declined, 8000),
            _part("Named, but gone", (f"{file}:{line} {name}" for name, file, line in stale), 3500),
            _part("Monitors, most broken first", _monitors(report), 6000),
            _part("The ledger's advice", _advice(ledger), 2500),
            _part(
                "Files and their sections, in tokens",
                (line for file in loaded for line in _sections(file)),
                6500,
            ),
        ]
    )


def _part(title: str, entries: Iterable[str], room: int) -> str:
    lines = [f"  {clip(printable(entry), _LINE_BYTES)}" for entry in entries] or ["  (none)"]
    shown = [line for line in lines if (room := room - len(line.encode()) - 1) >= 0]
    cut = [f"  ({len(lines) - len(shown)} more did not fit)"] if shown != lines else []
    return "\n".join([f"\n{title}:", *shown, *cut])


def _monitors(report: AuditReport) -> Iterator[str]:
    for audited in report.worst_first:
        evidence, rule = audited.evidence, audited.match.rule
        tallies = [("with the rule", evidence.counted), *views.other_tallies(evidence)]
        counts = [
            f"{label}: {tally.violations} of {tally.opportunities} violated" for label, tally in tallies
        ]
        guard = (
            f"guard: {evidence.guard.mode}" if evidence.guard else "can be guarded" * evidence.can_be_guarded
        )
        yield f"{f'{rule.file}:{rule.line} ' if rule else ''}{views.title(audited)}"
        facts = [str(evidence.error)] if evidence.error else [*counts, *views.remarks(evidence), guard]
        yield "  " + "; ".join(filter(None, facts))


def _advice(ledger: Ledger) -> Iterator[str]:
    for task in ledger.tasks:
        if task.need.step in (NextStep.LOOK, NextStep.REWORD, NextStep.LOAD):
            for entry in task.entries:
                rule = entry.row.rule
                yield f"{entry.file}:{rule.line} {task.need.reason}: {one_line(rule.text)}"


def _sections(reading: Reading) -> Iterator[str]:
    """The file's size, its larger sections if every request pays for them, and the lines that it repeats."""
    yield f"{reading.path}: {reading.tokens}, loaded {reading.loaded.value}"
    lines = reading.source.split("\n")
    for frame in reading.frames if reading.loaded is Loaded.ALWAYS else ():
        tokens = estimated_tokens("\n".join(lines[frame.line - 1 : frame.reach]))
        if frame.depth <= _DEEPEST_SECTION and tokens >= _SMALLEST_SECTION_SHOWN:
            yield f"  lines {frame.line}-{frame.reach}: {tokens} {lines[frame.line - 1]}"
    yield from (f"  line {rule.line} repeats an earlier rule" for rule in reading.repeats)
