"""A person's review of monitors: what they are shown, and what they decide."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.monitors.monitor import Monitor
from memory_loop.monitors.rulebook import Rulebook
from memory_loop.monitors.store import MonitorStore, StoredMonitor
from memory_loop.review.decisions import Status
from memory_loop.rules.identity.links import Fate, Link, Match


class Added(NamedTuple):
    monitor: StoredMonitor
    is_changed: bool


def with_rules(
    drafts: Sequence[StoredMonitor], rulebook: Rulebook, store: MonitorStore
) -> list[StoredMonitor]:
    """Each draft, linked to the rule that its `lesson` names, or named when it was last added."""
    stored = store.by_id(rulebook.folder)
    matches = rulebook.matches(stored.values())

    def with_rule(draft: StoredMonitor) -> StoredMonitor:
        name, old = draft.spec.get("lesson"), stored.get(draft.id)
        if not isinstance(name, str):
            return draft
        try:
            draft = rulebook.linked(draft, name)
            rule = matches[draft.id].rule if old else None
            is_same_rule = rule is not None and draft.link == Link.to(rule)
        except Refused as error:
            is_same_rule = bool(old and old.link and old.spec.get("lesson") == name)
            if not is_same_rule:
                unlinked = tr("It is linked to no rule.", "연결된 규칙이 없습니다.")
                store.warn(f"{draft.id}: {unlinked} {error}")
        return old._replace(spec=draft.spec, status=Status.PENDING) if old and is_same_rule else draft

    return [with_rule(draft) for draft in drafts]


def add(store: MonitorStore, drafts: Sequence[StoredMonitor], rulebook: Rulebook) -> list[Added]:
    """Store as pending the drafts that are new or changed."""
    with store.changing():
        stored = store.by_id(rulebook.folder)
        added = [
            Added(old, False)
            if (old := stored.get(draft.id)) and old.version == draft.version
            else Added(draft, True)
            for draft in with_rules(drafts, rulebook, store)
        ]
        store.log_added(outcome.monitor for outcome in added if outcome.is_changed)
    return added


def accept(
    store: MonitorStore, shown: Sequence[StoredMonitor], matches: dict[str, Match]
) -> list[StoredMonitor]:
    """Accept exactly the monitors that were shown. If a rule was reworded, link to today's wording."""
    with store.accepting(shown) as current:
        relinked = {
            monitor.id: monitor.linked_to(Link.to(match.rule))
            for monitor in current
            if (match := matches[monitor.id]).rule and match.fate is Fate.CHANGED
        }
        store.log_added(relinked.values())
        due = (
            monitor for monitor in current if monitor.status is not Status.ACCEPTED or monitor.id in relinked
        )
        store.log_status(due, Status.ACCEPTED)
    return [relinked.get(monitor.id, monitor)._replace(status=Status.ACCEPTED) for monitor in current]


def rule_of(monitor: StoredMonitor, match: Match) -> str:
    """A monitor's rule on one line, as it reads today if it is still there."""
    if match.rule:
        return match.rule.in_context
    if monitor.link is None:
        return tr("(no rule)", "(규칙 없음)")
    return f"{tr('(not found)', '(찾을 수 없음)')} {monitor.link.in_context}"


def in_full(monitor: StoredMonitor, match: Match) -> str:
    """A monitor as it is shown for review, with all that accepting it means."""
    fields = {tr("rule", "규칙"): rule_of(monitor, match)}
    if match.fate is Fate.CHANGED and monitor.link:
        fields[tr("was", "이전")] = monitor.link.in_context
    if monitor.is_user_level:
        fields[tr("for", "범위")] = tr("every project", "모든 프로젝트")
    fields |= {role: str(condition) for role, condition in Monitor.from_json(monitor.spec).conditions.items()}
    return "\n".join(
        [f"{monitor.id} ({monitor.status.label})", *(f"  {key}: {text}" for key, text in fields.items())]
    )
