"""What changed between two versions of the lesson files, and the versions in between. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from memory_loop.lessons.lesson import Lesson, Reading
from memory_loop.lessons.similarity import pair_rewordings


class Change(NamedTuple):
    """With neither lesson, it is all else that differs in the file: headings, prose, order."""

    file: str
    old: Lesson | None = None
    new: Lesson | None = None

    @property
    def kind(self) -> str:
        if self.old and self.new:
            return "reworded"
        return "added" if self.new else "removed" if self.old else "other"

    def to_json(self) -> dict[str, str]:
        lesson = self.new or self.old
        text = lesson.text if lesson else "text outside the lessons, or their order"
        was = {"old_text": self.old.text} if self.old and self.new else {}
        return {"change": self.kind, "text": text, **was, "file": self.file}


class Revision:
    def __init__(self, old: Iterable[Reading], new: Iterable[Reading]) -> None:
        before, after = ({reading.file: reading for reading in readings} for readings in (old, new))
        self._files = {
            file: (before.get(file, Reading(file, "")), after.get(file, Reading(file, "")))
            for file in {**after, **before}
        }
        self.changes: list[Change] = []
        for file, (was, now) in self._files.items():
            changes = list(_lesson_changes(was, now))
            rest_was = _swap(was, was, [(each.old, None) for each in changes if each.old])
            rest_now = _swap(now, now, [(each.new, None) for each in changes if each.new])
            self.changes += changes if rest_was.split() == rest_now.split() else [*changes, Change(file)]

    def with_only(self, chosen: Collection[Change]) -> dict[str, str]:
        """The text of each file, had only these changes been made."""
        texts = {}
        for file, (old, new) in self._files.items():
            mine = [change for change in self.changes if change.file == file and change.kind != "other"]
            if Change(file) in chosen:
                texts[file] = _swap(new, old, [(each.new, each.old) for each in mine if each not in chosen])
            else:
                texts[file] = _swap(old, new, [(each.old, each.new) for each in mine if each in chosen])
        return texts


def without(readings: Iterable[Reading], unwanted: Lesson) -> dict[str, str]:
    """The text of each file with every copy of one lesson cut out."""
    texts = {}
    for reading in readings:
        copies = [each for each in (*reading.lessons, *reading.repeats) if each.digest == unwanted.digest]
        texts[reading.file] = _swap(reading, reading, [(each, None) for each in copies])
    return texts


def describe(change: Mapping[str, str]) -> str:
    lines = [f"{change['change']}: {change['text']}"]
    if "old_text" in change:
        lines.append(f"was: {change['old_text']}")
    return "\n".join(lines).replace("\n", "\n    ")


def _lesson_changes(old: Reading, new: Reading) -> Iterator[Change]:
    kept = {lesson.digest for lesson in old.lessons} & {lesson.digest for lesson in new.lessons}
    gone, come = ([each for each in reading.lessons if each.digest not in kept] for reading in (old, new))
    pairs = pair_rewordings([lesson.text for lesson in gone], [lesson.text for lesson in come])
    origins = {new_index: gone[old_index] for old_index, (new_index, _) in pairs.items()}
    yield from (Change(old.file, lesson) for index, lesson in enumerate(gone) if index not in pairs)
    yield from (Change(new.file, origins.get(index), lesson) for index, lesson in enumerate(come))


def _swap(base: Reading, donor: Reading, swaps: Sequence[tuple[Lesson | None, Lesson | None]]) -> str:
    """In `base`, replace each first lesson by the second, which comes from `donor`. Either may be None."""
    lines, donor_lines = base.source.split("\n"), donor.source.split("\n")
    places = _places(base, lines, donor_lines) if any(out is None for out, _ in swaps) else []
    dropped: set[int] = set()
    inserted: dict[int, list[str]] = defaultdict(list)
    for out, incoming in swaps:
        if out:
            dropped.update(_span(out, lines))
        if incoming:
            span = _span(incoming, donor_lines)
            text = donor_lines[span.start : span.stop]
            # A paragraph needs the blank lines that it had around it; a table row must not get any.
            if not out and span.start and not donor_lines[span.start - 1].strip():
                text = ["", *text, ""]
            inserted[out.line - 1 if out else places[span.start]] += text
    result = []
    for number in range(len(lines) + 1):
        result += inserted.get(number, [])
        result += [] if number in dropped else lines[number : number + 1]
    return "\n".join(result)


def _span(lesson: Lesson, lines: Sequence[str]) -> range:
    end = min(lesson.end_line, len(lines))
    while end > lesson.line and not lines[end - 1].strip():
        end -= 1
    return range(lesson.line - 1, end)


def _places(base: Reading, lines: list[str], donor_lines: list[str]) -> list[int]:
    """For each of the donor's lines, where it would go in the base, and never inside a lesson."""
    inside = {at: span.stop for lesson in base.lessons for span in [_span(lesson, lines)] for at in span[1:]}
    places: list[int] = []
    for _, start, end, donor_start, donor_end in SequenceMatcher(None, lines, donor_lines).get_opcodes():
        places += (min(start + offset, end) for offset in range(donor_end - donor_start))
    return [inside.get(place, place) for place in places]
