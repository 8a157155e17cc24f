"""Everything that changes the tutor's state."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from memory_loop import clock
from memory_loop.config import Config, state_home
from memory_loop.errors import Refused
from memory_loop.lessons.lesson import Lesson, digest_in
from memory_loop.storage.journal import Warn
from memory_loop.text import accepted_text, printable
from memory_loop.tutor import queue, schedule
from memory_loop.tutor.entries import ADD, ADOPT, EDIT, REVIEW, UNDO, UNVETO, VETO
from memory_loop.tutor.fold import Review
from memory_loop.tutor.item import Item
from memory_loop.tutor.store import Store

MAX_ID_CHARS = 200


class Recorded(NamedTuple):
    item: Item
    counted: bool
    tally: queue.Tally


class Tutor:
    """One person's tutor, on one day."""

    def __init__(self, config: Config, warn: Warn) -> None:
        self.config = config
        self.warn = warn
        self.store = Store.in_home(state_home(), warn)
        self.today = clock.today(config.day_start_hour).isoformat()
        self.session = os.environ.get("CLAUDE_CODE_SESSION_ID", "").replace("\n", " ")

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

    def add(self, drafts: Sequence[Mapping[str, str]], lessons: Mapping[str, Lesson]) -> list[Item]:
        """All of the drafts, or none. `lessons` gives the text behind each ref that names one."""
        checked = [_checked_fields(draft) for draft in drafts]
        with self.store.transaction(self.today, clock.timestamp()) as change:
            position = max((item.position for item in change.state.items.values()), default=-1)
            for offset, fields in enumerate(checked, 1):
                if fields["id"] in change.state.items:
                    raise Refused(f"the id {fields['id']!r} is in use. Choose another, or use `tutor edit`.")
                if lesson := lessons.get(fields["source_ref"]):
                    fields["lesson_text"] = lesson.text
                fields.update(due=self.today, added_on=self.today, position=position + offset)
                change.log(ADD, item_id=fields["id"], fields=fields)
        return [change.item(fields["id"]) for fields in checked]

    def reword(self, item_id: str, texts: Mapping[str, str]) -> Item:
        return self._edit(item_id, {**_checked_fields(texts), "misses": 0})

    def relink(self, item_id: str, lesson: Lesson | None) -> Item:
        if lesson is None:
            return self._edit(item_id, {"standalone": True})
        return self._edit(
            item_id, {"source_ref": lesson.ref, "lesson_text": lesson.text, "standalone": False}
        )

    def set_status(self, item_id: str, status: str) -> Item:
        return self._edit(item_id, {"status": status})

    def veto(self, lessons: Sequence[Lesson]) -> None:
        with self.store.transaction(self.today, clock.timestamp()) as change:
            for lesson in lessons:
                change.log(VETO, ref=lesson.ref, text=lesson.text)

    def unveto(self, ref: str) -> None:
        with self.store.transaction(self.today, clock.timestamp()) as change:
            # A veto follows the lesson's words into any file.
            vetoes = [each for each in change.state.vetoes if digest_in(each) == digest_in(ref)]
            if not vetoes:
                raise Refused(f"{ref} is not vetoed. `memory-loop tutor sync-check` lists the vetoes.")
            for each in vetoes:
                change.log(UNVETO, ref=each)

    def undo(self) -> tuple[Review, Item]:
        with self.store.revision(self.today, clock.timestamp()) as (history, change):
            if not history.reviews:
                raise Refused("there is no review to take back.")
            # By sequence, not by time: the clock may have been set back since the one before.
            review = max(history.reviews, key=lambda each: (each.entry.seq, each.entry))
            adopted_since = (
                entry.kind == ADOPT and entry.item_id == review.entry.item_id and entry > review.entry
                for entry in history.entries
            )
            if review.entry.item_id not in history.state.items or any(adopted_since):
                raise Refused(
                    f"the last review, of {review.entry.item_id!r}, is part of state that was written "
                    f"elsewhere, so undo stops here. Change the item in {self.store.items_path} instead."
                )
            change.log(UNDO, review=review.entry.id)
        return review, change.item(review.entry.item_id)

    def merge(self, folder: Path) -> int:
        """Returns how many entries were new here. The other folder is only read."""
        other = Store(folder / "tutor" if (folder / "tutor").is_dir() else folder, self.warn)
        if not (other.items_path.exists() or other.changes_path.exists()):
            raise Refused(f"{folder} has no items.json. Name the other machine's tutor/ folder.")
        if other.items_path.exists() and (damage := other.damage()):
            raise Refused(f"on the other machine: {damage}")
        theirs = other.history()
        with self.store.revision(self.today, clock.timestamp()) as (ours, change):
            known = {entry.id for entry in ours.entries}
            missing = {entry.id: entry for entry in theirs.entries if entry.id not in known}
            change.pending += missing.values()
            for entry in missing.values():
                mine = ours.state.items.get(entry.item_id)
                if entry.kind == ADD and mine and mine.concept != entry.record["fields"]["concept"]:
                    self.warn(
                        f"both machines added {mine.id!r}, with other texts. It is now one item, with the "
                        "earlier text and the reviews of both. Check it with `tutor list`."
                    )
        return len(missing)

    def _edit(self, item_id: str, fields: Mapping[str, Any]) -> Item:
        with self.store.transaction(self.today, clock.timestamp()) as change:
            item = change.item(item_id)
            change.log(EDIT, item_id=item.id, fields=fields)
        return change.item(item.id)


def _checked_fields(texts: Mapping[str, str]) -> dict[str, Any]:
    fields = {name: accepted_text(text, name) for name, text in texts.items()}
    # A ref holds a path, which has to stay in the form that the file system gave it.
    if "source_ref" in texts and texts["source_ref"].isprintable():
        fields["source_ref"] = texts["source_ref"]
    for name in ("id", "concept", "model_answer"):
        if name in fields and not fields[name].strip():
            raise Refused(f"{name} is empty. Give it some text.")
    item_id = fields.get("id", "")
    if len(item_id) > MAX_ID_CHARS or printable(item_id) != item_id or re.search(r"^-|[\n\t]", item_id):
        raise Refused(f"an id is one line of at most {MAX_ID_CHARS} printable characters, with no - first.")
    return fields
