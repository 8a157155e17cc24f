"""`Tutor`: what is due today, and every action that changes the tutor's state."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from memory_loop.claude_code import live
from memory_loop.core import clock
from memory_loop.core.config import Config, state_home
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.text import accepted_text, printable
from memory_loop.rules.rule import Rule, digest_in, parse_ref
from memory_loop.storage.journal import Warn
from memory_loop.tutor import queue, redating, schedule
from memory_loop.tutor.entries import ADD, ADOPT, EDIT, REVIEW, UNDO, UNVETO, VETO, Entry
from memory_loop.tutor.fold import Review, standing
from memory_loop.tutor.item import Item
from memory_loop.tutor.store import TutorStore

MAX_ID_CHARS = 200


class Recorded(NamedTuple):
    item: Item
    counted: bool
    tally: queue.SittingTally


class Tutor:
    """One person's tutor, on one day."""

    def __init__(self, config: Config, warn: Warn) -> None:
        self.config = config
        self.warn = warn
        self.store = TutorStore.in_home(state_home(), warn)
        self.today = clock.today(config.day_start_hour).isoformat()
        self.session = live.session_id().replace("\n", " ")

    def due(self, items: Sequence[Item]) -> list[Item]:
        return queue.due(items, self.today) if self.config.tutor_enabled else []

    def sitting(self, items: Sequence[Item]) -> list[Item]:
        if not self.config.tutor_enabled:
            return []
        return queue.sitting(items, self.today, self.config.session_cap, self.session)

    def record(self, item_id: str, rating: int, notes: str = "") -> Recorded:
        details = {"notes": accepted_text(notes, "the note").strip(), "session": self.session}
        with self.store.transaction(self.today, clock.timestamp()) as change:
            item = change.item(item_id)
            change.log(REVIEW, item_id=item.id, rating=rating, **{k: v for k, v in details.items() if v})
        tally = queue.tally(change.state.items.values(), self.today, self.session)
        return Recorded(change.item(item.id), not schedule.is_practice(item, rating, self.today), tally)

    def add(self, drafts: Sequence[Mapping[str, str]], lessons: Mapping[str, Rule]) -> list[Item]:
        """Add all of the drafts, or none. `lessons` gives the lesson that each `source_ref` names, if any."""
        checked = [_checked_fields(draft) for draft in drafts]
        with self.store.transaction(self.today, clock.timestamp()) as change:
            position = max((item.position for item in change.state.items.values()), default=-1)
            for offset, (draft, fields) in enumerate(zip(drafts, checked), 1):
                if fields["id"] in change.state.items:
                    raise Refused(
                        tr(
                            f"the id {fields['id']!r} is in use. Choose another, or use `tutor edit`.",
                            f"id {fields['id']!r}: 이미 사용 중입니다. "
                            "다른 id를 고르거나 `tutor edit`을 쓰세요.",
                        )
                    )
                if lesson := lessons.get(draft["source_ref"]):
                    fields.update(_link_fields(lesson))
                fields.update(due=self.today, added_on=self.today, position=position + offset)
                change.log(ADD, item_id=fields["id"], fields=fields)
        return [change.item(fields["id"]) for fields in checked]

    def reword(self, item_id: str, texts: Mapping[str, str]) -> Item:
        return self._edit(item_id, {**_checked_fields(texts), "misses": 0})

    def relink(self, item_id: str, lesson: Rule | None) -> Item:
        if lesson is None:
            return self._edit(item_id, {"standalone": True})
        return self._edit(item_id, {**_link_fields(lesson), "standalone": False})

    def items_of(self, file: str) -> list[Item]:
        """The items linked to a lesson of this file. `file` is its name in refs."""
        return _linked_to(file, self.store.state().listed())

    def linked_files(self) -> set[str]:
        refs = (parse_ref(item.source_ref) for item in self.store.state().listed())
        return {ref.file for ref in refs if ref}

    def follow_rename(self, old: str, new: str) -> int:
        """Point the items of a renamed file at its new name, and return how many there were.

        Only the file in each ref changes, so a lesson that was also reworded shows as changed.
        """
        with self.store.transaction(self.today, clock.timestamp()) as change:
            moved = _linked_to(old, change.state.listed())
            for item in moved:
                change.log(
                    EDIT, item_id=item.id, fields={"source_ref": f"{digest_in(item.source_ref)}@{new}"}
                )
        return len(moved)

    def set_status(self, item_id: str, status: str) -> Item:
        return self._edit(item_id, {"status": status})

    def veto(self, lessons: Sequence[Rule]) -> None:
        with self.store.transaction(self.today, clock.timestamp()) as change:
            for lesson in lessons:
                change.log(VETO, ref=lesson.ref, text=lesson.text, under=list(lesson.under))

    def unveto(self, ref: str, lesson: Rule | None = None) -> None:
        with self.store.transaction(self.today, clock.timestamp()) as change:
            # A veto follows the lesson's words into any file.
            digests = lesson.digests if lesson else {digest_in(ref) or ""}
            vetoes = [vetoed_ref for vetoed_ref in change.state.vetoes if digest_in(vetoed_ref) in digests]
            if not vetoes:
                raise Refused(
                    tr(
                        f"{ref} is not vetoed. `memory-loop tutor sync-check` lists the vetoes.",
                        f"{ref}: 제외한 교훈이 아닙니다. "
                        "제외 목록은 `memory-loop tutor sync-check`에 나옵니다.",
                    )
                )
            for vetoed_ref in vetoes:
                change.log(UNVETO, ref=vetoed_ref)

    def undo(self) -> tuple[Review, Item]:
        with self.store.revision(self.today, clock.timestamp()) as (history, change):
            if not history.state.last_reviews:
                raise Refused(tr("there is no review to take back.", "되돌릴 복습이 없습니다."))
            review = next(
                candidate
                for candidate in history.reviews
                if candidate.entry.id == history.state.last_reviews[-1]
            )
            item_id, path = review.entry.item_id, self.store.items_path
            of_item = [entry for entry in standing(history.entries) if entry.item_id == item_id]
            since = of_item[of_item.index(review.entry) :]
            if item_id not in history.state.items or any(entry.kind == ADOPT for entry in since):
                raise Refused(
                    tr(
                        f"the last review, of {item_id!r}, is part of state that was written "
                        f"elsewhere, so undo stops here. Change the item in {path} instead.",
                        f"마지막 복습({item_id!r})은 다른 곳에서 저장한 기록이라 되돌릴 수 없습니다. "
                        f"대신 {path}에서 항목을 고치세요.",
                    )
                )
            change.log(UNDO, review=review.entry.id)
        return review, change.item(review.entry.item_id)

    def merge(self, folder: Path) -> int:
        """Take in another machine's entries, and return how many were new. Its folder is only read."""
        other = TutorStore(folder / "tutor" if (folder / "tutor").is_dir() else folder, self.warn)
        if not (other.items_path.exists() or other.changes_path.exists()):
            raise Refused(
                tr(
                    f"{folder} has no items.json. Name the other machine's tutor/ folder.",
                    f"{folder}에 items.json이 없습니다. 다른 컴퓨터의 tutor/ 폴더를 지정하세요.",
                )
            )
        if other.items_path.exists() and (damage := other.damage()):
            raise Refused(tr(f"on the other machine: {damage}", f"다른 컴퓨터에서: {damage}"))
        theirs = other.history()
        with self.store.revision(self.today, clock.timestamp()) as (ours, change):
            known = {entry.id for entry in ours.entries}
            missing = {entry.id: entry for entry in theirs.entries if entry.id not in known}
            change.pending += missing.values()
            for entry in missing.values():
                mine = ours.state.items.get(entry.item_id)
                if entry.kind == ADD and mine and mine.concept != entry.record["fields"]["concept"]:
                    self.warn(
                        tr(
                            f"both machines added {mine.id!r}, with other texts. It is now one item, "
                            "with the earlier text and the reviews of both. Check it with `tutor list`.",
                            f"두 컴퓨터가 {mine.id!r} 항목을 서로 다른 내용으로 추가했습니다. 먼저 쓴 내용과 "
                            "양쪽의 복습 기록을 하나로 합쳤습니다. `tutor list`로 확인하세요.",
                        )
                    )
        if ahead := redating.dated_ahead(standing([*ours.entries, *missing.values()]), self.today):
            self.warn(redating.warning(ahead, self.today))
        return len(missing)

    def redate(self) -> list[Entry]:
        """Date back the entries that are dated ahead of today, and return them."""
        with self.store.revision(self.today, clock.timestamp()) as (history, change):
            ahead = history.dated_ahead(self.today)
            change.redate(ahead, history.entries)
        return ahead

    def _edit(self, item_id: str, fields: Mapping[str, Any]) -> Item:
        with self.store.transaction(self.today, clock.timestamp()) as change:
            item = change.item(item_id)
            change.log(EDIT, item_id=item.id, fields=fields)
        return change.item(item.id)


def _linked_to(file: str, items: Sequence[Item]) -> list[Item]:
    return [item for item in items if (ref := parse_ref(item.source_ref)) and ref.file == file]


def _link_fields(lesson: Rule) -> dict[str, Any]:
    return {"source_ref": lesson.ref, "lesson_text": lesson.text, "lesson_under": list(lesson.under)}


def _checked_fields(texts: Mapping[str, str]) -> dict[str, Any]:
    fields = {name: accepted_text(text, name) for name, text in texts.items()}
    # A ref holds a path, which has to stay in the form that the file system gave it.
    if "source_ref" in texts and texts["source_ref"].isprintable():
        fields["source_ref"] = texts["source_ref"]
    for name in ("id", "concept", "model_answer"):
        if name in fields and not fields[name].strip():
            raise Refused(
                tr(f"{name} is empty. Give it some text.", f"{name} 값이 비어 있습니다. 내용을 적으세요.")
            )
    item_id = fields.get("id", "")
    if len(item_id) > MAX_ID_CHARS or printable(item_id) != item_id or re.search(r"^-|[\n\t]", item_id):
        raise Refused(
            tr(
                f"an id is one line of at most {MAX_ID_CHARS} printable characters, with no - first.",
                f"id는 {MAX_ID_CHARS}자 이하의 한 줄이어야 하고, -로 시작할 수 없습니다.",
            )
        )
    return fields
