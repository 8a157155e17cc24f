"""A person's decisions about monitors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from memory_loop.errors import Refused
from memory_loop.language import tr
from memory_loop.lessons.links import Fate, Link, Match
from memory_loop.monitors.rulebook import Rulebook
from memory_loop.monitors.store import Store
from memory_loop.monitors.stored import Status, StoredMonitor


class Added(NamedTuple):
    monitor: StoredMonitor
    is_changed: bool


def with_rules(drafts: Sequence[StoredMonitor], rulebook: Rulebook, store: Store) -> list[StoredMonitor]:
    """Each draft, linked to the rule that its `lesson` names, or named when it was last added."""
    stored = store.monitors(rulebook.folder)
    matches = rulebook.matches(stored.values())

    def with_rule(draft: StoredMonitor) -> StoredMonitor:
        name, old = draft.spec.get("lesson"), stored.get(draft.id)
        if not isinstance(name, str):
            return draft
        try:
            draft = rulebook.linked(draft, name)
            rule = matches[draft.id].lesson if old else None
            is_same_rule = rule is not None and draft.link == Link.to(rule)
        except Refused as error:
            is_same_rule = bool(old and old.link and old.spec.get("lesson") == name)
            if not is_same_rule:
                unlinked = tr("It is linked to no rule.", "연결된 규칙이 없습니다.")
                store.warn(f"{draft.id}: {unlinked} {error}")
        return old._replace(spec=draft.spec, status=Status.PENDING) if old and is_same_rule else draft

    return [with_rule(draft) for draft in drafts]


def add(store: Store, drafts: Sequence[StoredMonitor], rulebook: Rulebook) -> list[Added]:
    """Store as pending those that are new or changed."""
    with store.changing():
        stored = store.monitors(rulebook.folder)
        added = [
            Added(old, False)
            if (old := stored.get(draft.id)) and old.version == draft.version
            else Added(draft, True)
            for draft in with_rules(drafts, rulebook, store)
        ]
        store.log_added(each.monitor for each in added if each.is_changed)
    return added


def accept(
    store: Store, shown: Sequence[StoredMonitor], matches: dict[str, Match], rulebook: Rulebook
) -> list[StoredMonitor]:
    """Accept exactly what was shown, and for a rule that was reworded, its wording of today."""
    with store.changing():
        current = store.named(rulebook.folder, [each.id for each in shown])
        if changed := ", ".join(new.id for new, old in zip(current, shown) if new.version != old.version):
            raise Refused(
                tr(
                    f"{changed} has just been changed. Look at it again before you accept it.",
                    f"{changed} 모니터가 방금 바뀌었습니다. 다시 확인한 뒤 승인하세요.",
                )
            )
        relinked = {
            each.id: each.linked_to(Link.to(match.lesson))
            for each in current
            if (match := matches[each.id]).lesson and match.fate is Fate.CHANGED
        }
        store.log_added(relinked.values())
        due = (each for each in current if each.status is not Status.ACCEPTED or each.id in relinked)
        store.log_status(due, Status.ACCEPTED)
    return [relinked.get(each.id, each)._replace(status=Status.ACCEPTED) for each in current]


def set_status(store: Store, ids: Sequence[str], status: Status, rulebook: Rulebook) -> list[StoredMonitor]:
    with store.changing():
        monitors = store.named(rulebook.folder, ids)
        store.log_status(monitors, status)
    return [each._replace(status=status) for each in monitors]
