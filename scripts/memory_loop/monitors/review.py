"""A person's review of monitors: what they are shown, and what they decide."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from memory_loop.core import git
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.text import memory_loop
from memory_loop.monitors.monitor import Monitor
from memory_loop.monitors.rulebook import Rulebook
from memory_loop.monitors.store import MonitorStore, StoredMonitor
from memory_loop.review.decisions import Status
from memory_loop.rules.identity.links import Fate, Link, Match
from memory_loop.rules.rule import words_first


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
            return old._replace(spec=draft.spec, status=Status.PENDING) if old and not old.link else draft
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
    for monitor, is_changed in added:
        if is_changed and monitor.id in stored and stored[monitor.id].status is not Status.PENDING:
            store.warn(
                tr(
                    f"{monitor.id} has changed, so its counts start afresh, without the sessions that Claude "
                    "Code has deleted. Adding it as it was brings the old counts back.",
                    f"{monitor.id} 모니터가 바뀌어 집계를 새로 시작합니다. 지워진 세션은 빠집니다. "
                    "예전 내용으로 다시 추가하면 이전 집계가 돌아옵니다.",
                )
            )
    return added


def stranded_advice(store: MonitorStore, project: Path) -> list[str]:
    """For a project with no monitor of its own, the way to those of each folder that it may have been."""
    if any(monitor.project == project for monitor in store.everywhere()):
        return []
    stranded = [monitor for monitor in store.stranded() if not monitor.is_user_level]
    ours = git.first_commit(project) if stranded else ""
    folders = {str(monitor.project) for monitor in stranded if not (ours and monitor.repository)}
    return [
        tr(
            f"{folder} is gone, and had monitors. If it is now this project: ",
            f"모니터가 있던 {folder} 폴더가 없어졌습니다. 그 폴더가 이 프로젝트라면: ",
        )
        + memory_loop("monitor", "move", folder)
        for folder in sorted(folders)
    ]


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
        return match.rule.words_first
    if monitor.link is None:
        return tr("(no rule)", "(규칙 없음)")
    return f"{tr('(not found)', '(찾을 수 없음)')} {words_first(monitor.link.text, monitor.link.under or ())}"


def in_full(monitor: StoredMonitor, match: Match) -> str:
    """A monitor as it is shown for review, with all that accepting it means."""
    fields = {tr("rule", "규칙"): rule_of(monitor, match)}
    if match.fate is Fate.CHANGED and monitor.link:
        fields[tr("was", "이전")] = words_first(monitor.link.text, monitor.link.under or ())
    if monitor.is_user_level:
        fields[tr("for", "범위")] = tr("every project", "모든 프로젝트")
    fields |= Monitor.from_json(monitor.spec).in_words
    return "\n".join([monitor.id, *(f"  {key}: {text}" for key, text in fields.items())])
