"""A person's decisions about corrections."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from memory_loop.config import load_config
from memory_loop.errors import Refused
from memory_loop.language import tr
from memory_loop.lessons.files import portable_name
from memory_loop.lessons.lesson import Lesson, Reading
from memory_loop.lessons.rulebook import read_rules
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import Projects
from memory_loop.replay.records import ACCEPTED, ADDED, RESOLVED, Definition
from memory_loop.replay.store import Store
from memory_loop.repository import in_checkout_of, in_main_checkout, project_of
from memory_loop.sessions import session_count
from memory_loop.text import accepted_text


def add(store: Store, drafts: Sequence[Correction], here: Path) -> list[tuple[Correction, bool]]:
    """Each as it is now stored, and whether that is new or changed."""
    for (repeated, _), uses in Counter((each.id, project_of(each.project)) for each in drafts).items():
        if uses > 1:
            raise Refused(
                tr(
                    f"two cases have the id {repeated!r}. Rename one.",
                    f"id가 {repeated!r}인 케이스가 중복됩니다. 한쪽 id를 바꾸세요.",
                )
            )
    projects = {each.project for each in drafts if "lesson" in each.definition.spec}
    rules = {each: _rules_of(in_checkout_of(here, each)) for each in projects}
    definitions = [_linked(store, draft, rules.get(draft.project, ())) for draft in drafts]
    is_changed = {}
    with store.changing():
        stored = store.corrections()
        for draft, definition in zip(drafts, definitions):
            target = _to_replace(store, stored, draft)
            is_changed[target.key] = target is draft or _differs(target.definition, definition)
            if is_changed[target.key]:
                if draft.unstored_history:
                    store.save_history(draft.unstored_history)
                store.log(ADDED, target, **definition._asdict())
    now = {each.key: each for each in store.corrections()}
    return [(now[key], changed) for key, changed in is_changed.items()]


def accept(store: Store, shown: Sequence[Correction], projects: Projects) -> list[Correction]:
    """Accept exactly what was shown, all or none. Accepting twice does not restart the cadence."""
    with store.changing():
        stored = {each.key: each for each in store.corrections()}
        for each in shown:
            if stored[each.key].definition != each.definition:
                raise Refused(
                    tr(
                        f"{each.name} has just been changed. Look at it again before you accept it.",
                        f"{each.name} 교정이 방금 바뀌었습니다. 다시 확인한 뒤 승인하세요.",
                    )
                )
        accepted, count = [stored[each.key] for each in shown], session_count(store.home)
        for each in (each for each in accepted if each.status != ACCEPTED):
            project = projects.of(each)
            each.apply(
                store.log(
                    ACCEPTED, each, session_count=count, snapshot=project.snapshot, folder=str(project.folder)
                )
            )
    return accepted


def relink(store: Store, correction: Correction, lesson: Lesson, projects: Projects) -> None:
    """Add an accepted correction again, for this rule. It needs no review, since it runs what it did."""
    with store.changing():
        correction.apply(store.log(ADDED, correction, **_linked_to(correction.definition, lesson)._asdict()))
    accept(store, [correction], projects)


def require_accepted(correction: Correction) -> None:
    if correction.status != ACCEPTED:
        raise Refused(
            tr(
                f"{correction.name} is {correction.status}, and only accepted corrections are run.",
                f"{correction.name} 교정은 승인된 상태가 아닙니다. 승인된 교정만 실행합니다.",
            )
        )


def set_status(store: Store, names: Sequence[str], here: Path, status: str) -> list[Correction]:
    with store.changing():
        corrections = store.named(names, here)
        for correction in corrections:
            correction.apply(store.log(status, correction))
    return corrections


def resolve(store: Store, name: str, here: Path, note: str) -> Correction:
    if not note.strip():
        raise Refused(
            tr(
                "the note is empty. Say what you found or changed.",
                "메모가 비어 있습니다. 알아낸 점이나 바꾼 내용을 적으세요.",
            )
        )
    with store.changing():
        [correction] = store.named([name], here)
        if not correction.unresolved:
            raise Refused(
                tr(
                    f"{correction.name} has no open regression. See `memory-loop replay status`.",
                    f"{correction.name}에는 미해결 재발이 없습니다. `memory-loop replay status`를 보세요.",
                )
            )
        correction.apply(store.log(RESOLVED, correction, note=accepted_text(note, "the note")))
    return correction


def _rules_of(folder: Path) -> list[Reading]:
    return read_rules(load_config(str(folder)), folder)


def _linked(store: Store, draft: Correction, rules: Sequence[Reading]) -> Definition:
    from memory_loop.lessons.naming import find_rule

    named = draft.definition.spec.get("lesson")
    if not named:
        return draft.definition
    try:
        lesson = find_rule(rules, named)
    except Refused as error:
        store.warn(f"{draft.id}: lesson: {error}")
        return draft.definition._replace(lesson_ref=named)
    return _linked_to(draft.definition, lesson)


def _linked_to(definition: Definition, lesson: Lesson) -> Definition:
    file = portable_name(str(in_main_checkout(Path(os.path.expanduser(lesson.file)))))
    return definition._replace(
        lesson_ref=lesson._replace(file=file).ref, lesson_text=lesson.text, lesson_under=list(lesson.under)
    )


def _to_replace(store: Store, stored: list[Correction], draft: Correction) -> Correction:
    """The correction of this id in this project, or else the draft itself under a key of its own."""
    namesakes = [each for each in stored if each.id == draft.id]
    own = next((each for each in namesakes if project_of(each.project) == project_of(draft.project)), None)
    if own is None:
        draft.key = draft.full_name if namesakes else draft.id
        stored.append(draft)
    elif in_main_checkout(own.project) != draft.project:
        store.warn(
            tr(
                f"{draft.id} replaces the correction of that id in {own.project}.",
                f"{draft.id} 교정이 {own.project}에 있던 같은 id의 교정을 대체합니다.",
            )
        )
    return own or draft


def _differs(stored: Definition, new: Definition) -> bool:
    is_newly_linked = new.lesson_text not in ("", stored.lesson_text)
    return is_newly_linked or any(
        getattr(stored, key) != getattr(new, key) for key in ("spec", "base", "project", "history")
    )
