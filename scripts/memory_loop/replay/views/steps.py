"""A run's transcript, as a person reads it."""

from __future__ import annotations

from collections.abc import Iterator
from textwrap import indent

from memory_loop.language import Words, tr
from memory_loop.replay.records import Reason, Run
from memory_loop.replay.views.runs import verdict
from memory_loop.replay.views.words import labelled
from memory_loop.transcripts.steps import Ending, Kind, Step, Transcript

_MOST_LINES = 8
_LABELS = {Kind.PROMPT: Words("prompt", "프롬프트"), Kind.MESSAGE: Words("said", "한 말")}
_ENDINGS = {Ending.DENIED: Words("(denied)", "(거부됨)"), Ending.FAILED: Words("(failed)", "(실패)")}


def steps(run: Run, transcript: Transcript | None) -> str:
    lines = ["  ".join(filter(None, [run.ts, run.folder, run.model])), ""]
    if transcript is None:
        lines.append(
            tr("The steps of this run were not kept.", "이 실행은 단계별 기록이 남아 있지 않습니다.")
        )
    for number, step in enumerate(transcript.steps if transcript else (), 1):
        marks = [_mark(reason) for reason in run.checks if reason.step == number]
        text = labelled(
            str(_LABELS.get(step.kind) or step.tool or tr("wrote", "수정")), "\n".join([*_body(step), *marks])
        )
        lines.append(f"{number:>3} {indent(text, ' ' * 4).lstrip()}")
    if transcript and transcript.is_cut_short:
        lines.append(tr("    (cut short)", "    (중간에 끊김)"))
    unplaced = [_mark(reason) for reason in run.checks if reason.step is None]
    return "\n".join([*lines, *unplaced, "", verdict(run)])


def _body(step: Step) -> Iterator[str]:
    what = step.command or ", ".join([*step.edits, *step.reads]) or step.text
    yield f"{what.strip()}  {_ENDINGS.get(step.ending, '')}".rstrip()
    yield from _first("+ ", step.added)
    if step.command and step.ending is not Ending.DENIED:
        yield from _first("| ", tuple(step.result.splitlines()))


def _first(prefix: str, lines: tuple[str, ...]) -> Iterator[str]:
    yield from (prefix + line for line in lines[:_MOST_LINES])
    if len(lines) > _MOST_LINES:
        yield f"{prefix}…"


def _mark(reason: Reason) -> str:
    return f"{'✓' if reason.holds else '✗'} {reason.check}: {Words(reason.why, reason.why_ko)}"
