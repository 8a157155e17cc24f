"""The kind that applies a monitor to a run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Union

from memory_loop.checks.finding import CheckError, Finding, Run
from memory_loop.checks.kind import CheckKind
from memory_loop.checks.monitor import Monitor, observe
from memory_loop.checks.regexes import Searcher
from memory_loop.checks.step_kind import Scene
from memory_loop.language import Words
from memory_loop.transcripts.steps import Ending

NOT_EXERCISED = "not_exercised"

_Value = Union[str, Mapping[str, Any], Sequence[Mapping[str, Any]]]


class Obeys(CheckKind[_Value]):
    schema = {"$ref": "monitor.json#/$defs/obeyed"}  # noqa: RUF012 (never changed)
    has_not_form = False

    def evaluate(self, value: _Value, run: Run) -> Finding:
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
                "A step has none if it rests on when a program wrote a file.",
                f"규칙을 적용할 상황이 없었습니다: {when}. 그 상황을 유도하는 프롬프트를 쓰세요. "
                "프로그램이 파일을 쓴 시점에 따라 결과가 달라지는 단계는 판정하지 않습니다.",
            )
            raise CheckError(why, NOT_EXERCISED)
        best = max(known, key=lambda finding: finding.holds)
        return best._replace(is_final=not best.holds and len(known) == len(findings))

    def is_broken_by(self, value: _Value, run: Run) -> bool:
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


def _finding(monitor: Monitor, run: Run) -> Finding | None:
    """By its first violation, or else its first opportunity."""
    # What the person refused back then stays undone, even if this run is dry.
    earlier = [step for step in run.transcript.earlier if step.ending is not Ending.REFUSED]
    whole = run.transcript._replace(steps=(*earlier, *run.transcript.steps))
    observations = observe(monitor, whole, Searcher(run.timeout, run.heed_stop))
    own = (each for each in observations if each.step >= len(earlier))
    decisive = min(own, key=lambda each: each.obeyed, default=None)
    return decisive and Finding(decisive.obeyed, decisive.why, decisive.step - len(earlier))


def _is_broken(monitor: Monitor, run: Run) -> bool:
    if (finding := _finding(monitor, run)) is not None and not finding.holds:
        return True
    # A lone line has no path, so it cannot fit a `when` that names one.
    never, scene = monitor.never, Scene(run.transcript.folder, Searcher(run.timeout))
    if never is None or never.kind.subject == monitor.when.kind.subject:
        return False
    return any(never.hits(step, scene) for step in run.transcript.steps)
