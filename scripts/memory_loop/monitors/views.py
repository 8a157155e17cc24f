"""A monitor, as a person sees it."""

from __future__ import annotations

from memory_loop.checks.monitor import Monitor
from memory_loop.language import tr
from memory_loop.lessons.links import Fate, Match
from memory_loop.monitors.stored import StoredMonitor
from memory_loop.text import one_line


def rule_of(monitor: StoredMonitor, match: Match) -> str:
    """Its rule on one line, as it reads today if it is still there."""
    if match.lesson:
        return match.lesson.in_context
    if monitor.link is None:
        return tr("(no rule)", "(규칙 없음)")
    return f"{tr('(not found)', '(찾을 수 없음)')} {_as_linked(monitor)}"


def in_full(monitor: StoredMonitor, match: Match) -> str:
    """All that accepting it means."""
    fields = {tr("rule", "규칙"): rule_of(monitor, match)}
    if match.fate is Fate.CHANGED:
        fields[tr("was", "이전")] = _as_linked(monitor)
    if monitor.is_user_level:
        fields[tr("for", "범위")] = tr("every project", "모든 프로젝트")
    fields |= {role: str(each) for role, each in Monitor.from_json(monitor.spec).conditions.items()}
    return "\n".join(
        [f"{monitor.id} ({monitor.status.label})", *(f"  {key}: {text}" for key, text in fields.items())]
    )


def _as_linked(monitor: StoredMonitor) -> str:
    return " › ".join([*(monitor.link.under or ()), one_line(monitor.link.text)]) if monitor.link else ""
