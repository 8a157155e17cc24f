"""From log entries to state. Recovery, undo and merge are all this one fold. Pure."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from memory_loop.tutor import schedule
from memory_loop.tutor.entries import ADD, ADOPT, EDIT, REVIEW, UNDO, UNVETO, VETO, Entry, marks_in
from memory_loop.tutor.item import Item
from memory_loop.tutor.timeline import in_order


class State:
    def __init__(self, items: Iterable[Item] = ()) -> None:
        self.items = {item.id: item for item in items}
        self.vetoes: dict[str, str] = {}
        """The text of each lesson that the person declined, by its ref."""
        self.vetoed_under: dict[str, list[str]] = {}
        """The headings that were above each such lesson, where they were recorded."""
        self.seq = 0
        self.marks: dict[str, str] = {}
        """The marks of all the entries behind this state, joined, by the item that they concern."""
        self.last_reviews: list[str] = []
        """The ids of the reviews that no other follows: one, or after a merge one from each machine."""
        self.days: set[str] = set()
        """The days on which items changed. A state read from a checkpoint has only the latest few."""

    def listed(self) -> list[Item]:
        return sorted(self.items.values(), key=lambda item: (item.position, item.id))

    def note(self, entry: Entry, item_id: str) -> None:
        """Record that this state reflects the entry, without changing any item."""
        self.seq = max(self.seq, entry.seq)
        self.marks[item_id] = self.marks.get(item_id, "") + entry.mark

    def apply(self, entry: Entry) -> None:
        self.note(entry, entry.item_id)
        if entry.kind in (VETO, UNVETO):
            self._apply_veto(entry)
        elif item := _changed(self.items.get(entry.item_id), entry):
            self.items[entry.item_id] = item._replace(as_of=max(item.as_of, entry.at))
        if entry.item_id and entry.day:
            self.days.add(entry.day)
        if entry.kind == REVIEW:
            self.last_reviews = [entry.id]

    def _apply_veto(self, entry: Entry) -> None:
        ref = entry.record["ref"]
        self.vetoes.pop(ref, None)
        self.vetoed_under.pop(ref, None)
        if entry.kind == VETO:
            self.vetoes[ref] = entry.record["text"]
            if "under" in entry.record:
                self.vetoed_under[ref] = entry.record["under"]


class Review(NamedTuple):
    entry: Entry
    counted: bool

    @property
    def rating(self) -> int:
        return int(self.entry.record["rating"])


def standing(entries: Collection[Entry]) -> list[Entry]:
    """The entries that still hold, in order.

    Undone reviews are left out, as are adoptions that stood in for entries which have since arrived.
    """
    void = {entry.record["review"] for entry in entries if entry.kind == UNDO}
    if stand_ins := [entry for entry in entries if entry.kind == ADOPT and "stands_for" in entry.record]:
        logged = {entry.mark for entry in entries}
        void.update(entry.id for entry in stand_ins if marks_in(entry.record["stands_for"]) <= logged)
    return in_order(entry for entry in entries if entry.id not in void)


def fold(entries: Collection[Entry]) -> tuple[State, list[Review]]:
    """Apply the entries in order, from nothing. Gives the state, and the standing reviews, oldest first."""
    state, reviews = State(), []
    days_reviewed = set()
    unapplied = {entry.id: entry for entry in entries}
    item_of = {entry.id: entry.item_id for entry in entries}
    for entry in standing(entries):
        if entry.kind == UNDO:
            continue
        del unapplied[entry.id]
        if entry.kind == REVIEW:
            # Before an adoption there is no item, and only a repeat within a day is known to be practice.
            item = state.items.get(entry.item_id)
            if item:
                practice = schedule.is_practice(item, entry.record["rating"], entry.day)
            else:
                practice = (entry.item_id, entry.day) in days_reviewed
                days_reviewed.add((entry.item_id, entry.day))
            reviews.append(Review(entry, not practice))
        state.apply(entry)
    for _, entry in sorted(unapplied.items()):
        state.note(entry, item_of.get(entry.record["review"], "") if entry.kind == UNDO else entry.item_id)
    state.last_reviews = _last_reviews([review.entry for review in reviews], unapplied.values())
    return state, reviews


def _last_reviews(reviews: Sequence[Entry], unapplied: Iterable[Entry]) -> list[str]:
    """The ids of the reviews that no other follows, oldest first.

    A review names those that it follows, since a clock cannot be trusted to tell.
    """
    followed = {review_id for review in reviews for review_id in review.record.get("follows", ())}
    for undone in sorted(unapplied, key=lambda entry: -entry.seq):
        if undone.id in followed:
            followed.update(undone.record.get("follows", ()))
    # Earlier releases named none, so their reviews follow each other by time.
    unnamed = sorted(
        (review.at, review.seq, review.id) for review in reviews if "follows" not in review.record
    )
    followed.update(review_id for _, _, review_id in unnamed[:-1])
    return [review.id for review in reviews if review.id not in followed]


def _changed(item: Item | None, entry: Entry) -> Item | None:
    """The item after this entry, or None if it has not been added or adopted yet."""
    record = entry.record
    if entry.kind == ADOPT:
        base = item.to_json() if item else {**record["defaults"], **record["fields"]}
        changed = {key: value for key, value in record["fields"].items() if key in record["changed"]}
        return Item.from_json({**base, **changed, "added_on": "", "as_of": item.as_of if item else ""})
    if item is None:
        return Item.from_json(record["fields"]) if entry.kind == ADD else None
    if entry.kind == REVIEW:
        return schedule.review(item, record["rating"], entry.day, str(record.get("session", "")))
    if entry.kind == EDIT:
        return Item.from_json({**item.to_json(), **record["fields"]})
    return item  # the same id, added on two machines: the first stands, with the reviews of both
