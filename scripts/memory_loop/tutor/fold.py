"""From log entries to state. Recovery, undo and merge are all this one fold. Pure."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from memory_loop.tutor import schedule
from memory_loop.tutor.entries import ADD, ADOPT, EDIT, REVIEW, UNDO, UNVETO, VETO, Entry, in_order
from memory_loop.tutor.item import Item


class State:
    def __init__(
        self, items: Iterable[Item] = (), vetoes: dict[str, str] | None = None, seq: int = 0
    ) -> None:
        self.items = {item.id: item for item in items}
        self.vetoes = vetoes or {}
        """The text of each lesson that the person declined, by its ref."""
        self.seq = seq

    def listed(self) -> list[Item]:
        return sorted(self.items.values(), key=lambda item: (item.position, item.id))

    def apply(self, entry: Entry) -> None:
        self.seq = max(self.seq, entry.seq)
        if entry.kind == VETO:
            self.vetoes[entry.record["ref"]] = entry.record["text"]
        elif entry.kind == UNVETO:
            self.vetoes.pop(entry.record["ref"], None)
        elif item := _changed(self.items.get(entry.item_id), entry):
            self.items[entry.item_id] = item._replace(as_of=entry.at)


class Review(NamedTuple):
    entry: Entry
    counted: bool

    @property
    def rating(self) -> int:
        return int(self.entry.record["rating"])


def fold(entries: Iterable[Entry]) -> tuple[State, list[Review]]:
    """The state, and the reviews that stand, oldest first."""
    ordered = in_order(entries)
    undone = {entry.record["review"] for entry in ordered if entry.kind == UNDO}
    state, reviews = State(), []
    days_reviewed = set()
    for entry in ordered:
        if entry.id in undone:
            continue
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
    return state, reviews


def _changed(item: Item | None, entry: Entry) -> Item | None:
    record = entry.record
    if entry.kind == ADOPT:
        base = item.to_json() if item else {**record["defaults"], **record["fields"]}
        changed = {key: value for key, value in record["fields"].items() if key in record["changed"]}
        return Item.from_json({**base, **changed, "added_on": ""})
    if item is None:
        return Item.from_json(record["fields"]) if entry.kind == ADD else None
    if entry.kind == REVIEW:
        return schedule.review(item, record["rating"], entry.day, str(record.get("session", "")))
    if entry.kind == EDIT:
        return Item.from_json({**item.to_json(), **record["fields"]})
    return item  # the same id, added on two machines: the first stands, with the reviews of both
