"""The kinds of check on a run's steps: one for each condition, and `obeys` for a whole monitor. Pure."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Union

from memory_loop.checks.kind import CheckedRun, CheckKind, Finding
from memory_loop.core.errors import CheckError
from memory_loop.core.language import Words
from memory_loop.core.text import normalized
from memory_loop.monitors.bounds import bounds_of, repositories_made
from memory_loop.monitors.conditions import ANY_OF, CONDITIONS, Clause
from memory_loop.monitors.conditions.kind import AnyOf, Scene, alternatives
from memory_loop.monitors.monitor import Monitor
from memory_loop.monitors.observing import Observer
from memory_loop.monitors.regexes import Searcher
from memory_loop.shell.commands import is_unreadable
from memory_loop.transcripts.masking import quoted
from memory_loop.transcripts.steps import Kind, Step

NOT_EXERCISED = "not_exercised"

_Value = Union[str, Mapping[str, Any], Sequence[Mapping[str, Any]]]


class StepCheck(CheckKind[AnyOf]):
    """A condition as a check of its own: it holds if any step fits."""

    schema = ANY_OF

    def __init__(self, name: str) -> None:
        self._name, self._kind = name, CONDITIONS[name]
        self.subject = self._kind.subject

    def problem(self, value: AnyOf) -> Words | None:
        return Clause(self._name, alternatives(value)).problem()

    def looks_at_edits(self, value: AnyOf) -> bool:
        return self._kind.looks_at_edits

    def evaluate(self, value: AnyOf, run: CheckedRun) -> Finding:
        transcript = run.transcript
        scene = Scene(transcript.folder, Searcher(run.timeout, run.heed_stop))
        answer = Step(Kind.MESSAGE, normalized(transcript.answer))
        for index, step in (*enumerate(transcript.steps), (None, answer)):
            for pattern in alternatives(value):
                if hit := self._kind.first_hit(pattern, step, scene):
                    return Finding(
                        True, self._kind.seen_in(step) + Words(quoted(hit.text, step)), index, is_final=True
                    )
        for step in transcript.steps if self._kind.needs_parsing else ():
            if is_unreadable(step.line):
                shown = quoted(step.command, step)
                raise CheckError(
                    Words(
                        f"what this PowerShell line does cannot be told from its text: {shown}",
                        f"이 PowerShell 명령은 내용만 보고 동작을 알 수 없습니다: {shown}",
                    )
                )
        return Finding(
            False, self._kind.unseen + Words(", ".join(f"`{pattern}`" for pattern in alternatives(value)))
        )


class Obeys(CheckKind[_Value]):
    schema = {"$ref": "monitor.json#/$defs/obeyed"}  # noqa: RUF012 (never changed)
    has_not_form = False

    def evaluate(self, value: _Value, run: CheckedRun) -> Finding:
        if isinstance(value, str):
            raise CheckError(
                Words(
                    f"no accepted monitor is named {value}. See `memory-loop monitor list`.",
                    f"승인된 모니터 중에 없는 id입니다: {value}. `memory-loop monitor list`로 확인하세요.",
                )
            )
        findings = [_finding(monitor, run) for monitor in inline_monitors(value)]
        known = [finding for finding in findings if finding]
        if not known:
            when = ", ".join(str(monitor.when) for monitor in inline_monitors(value))
            why = Words(
                f"the rule never came up: no step gave a verdict on {when}. Write a prompt that leads there. "
                "A step has none if it rests on a hidden exit status, or on when a program wrote a file.",
                f"규칙을 적용할 상황이 없었습니다: {when}. 그 상황을 유도하는 프롬프트를 쓰세요. "
                "가려진 종료 코드나 프로그램이 파일을 쓴 시점에 좌우되는 단계는 판정하지 않습니다.",
            )
            raise CheckError(why, NOT_EXERCISED)
        best = max(known, key=lambda finding: finding.holds)
        return best._replace(
            is_final=len(known) == len(findings) and all(finding.is_final for finding in known)
        )

    def is_broken_by(self, value: _Value, run: CheckedRun) -> bool:
        return all(_is_broken(monitor, run) for monitor in inline_monitors(value)) and not isinstance(
            value, str
        )

    def problem(self, value: _Value) -> Words | None:
        return next(filter(None, (monitor.problem() for monitor in inline_monitors(value))), None)

    def show(self, value: _Value) -> str:
        return value if isinstance(value, str) else " | ".join(map(str, inline_monitors(value)))

    def monitor_id(self, value: _Value) -> str | None:
        return value if isinstance(value, str) else None

    def looks_at_edits(self, value: _Value) -> bool:
        return isinstance(value, str) or any(monitor.looks_at_edits for monitor in inline_monitors(value))


def inline_monitors(value: _Value) -> list[Monitor]:
    if isinstance(value, str):
        return []
    return [Monitor.from_json(spec) for spec in ([value] if isinstance(value, Mapping) else value)]


def _finding(monitor: Monitor, run: CheckedRun) -> Finding | None:
    """A monitor's finding: its first violation, or else its first opportunity. None if it had neither."""
    # What was only tried back then stays undone, even if this run is dry.
    earlier = [step for step in run.transcript.earlier if step.took_place]
    whole = run.transcript._replace(steps=(*earlier, *run.transcript.steps))
    bounds = bounds_of(whole.folder, repositories_made(whole.steps, whole.folder)) if monitor.lesson else None
    observations = Observer(whole).observe(monitor, Searcher(run.timeout, run.heed_stop), bounds)
    decided = (seen for seen in observations if seen.step >= len(earlier) and seen.obeyed is not None)
    decisive = min(decided, key=lambda seen: (bool(seen.obeyed), seen.is_omission), default=None)
    if decisive is None:
        return None
    why, is_final = decisive.why(whole.steps[decisive.step]), not (decisive.obeyed or decisive.is_omission)
    return Finding(bool(decisive.obeyed), why, decisive.step - len(earlier), is_final)


def _is_broken(monitor: Monitor, run: CheckedRun) -> bool:
    if (finding := _finding(monitor, run)) is not None and not finding.holds:
        return True
    # A lone line has no path, so it cannot fit a `when` that names one.
    never, scene = monitor.never, Scene(run.transcript.folder, Searcher(run.timeout))
    if never is None or never.kinds[0].subject == monitor.when.kinds[0].subject:
        return False
    return any(never.hits(step, scene) for step in run.transcript.steps)
