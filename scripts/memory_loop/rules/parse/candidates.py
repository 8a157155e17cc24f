"""Finds the rules that a file's layout suggests, without regard to what they say.

Stored refs name these candidates, so changing how they are divided would unlink what people have stored.
Better readings are built on top of them, in `units`.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.text import one_line
from memory_loop.rules.parse import vocabulary as words
from memory_loop.rules.parse.outline import Block, Section
from memory_loop.rules.parse.vocabulary import bare


class Candidate(NamedTuple):
    kind: str
    blocks: list[Block]


class Candidates(NamedTuple):
    by_start: dict[int, Candidate]
    chosen: list[Section]
    """The sections that were searched."""
    skipped: list[Section]


def find_candidates(root: Section, path: str, style: str, sections: Sequence[str]) -> Candidates:
    chosen = _chosen_sections(root, sections, path)
    finder = _Finder(root, style)
    candidates = [candidate for section in chosen for candidate in finder.lessons_in(section)]
    if style == "auto":
        candidates = _most_likely(candidates)
    by_start = {candidate.blocks[0].start: candidate for candidate in candidates}
    return Candidates(by_start, chosen, finder.skipped)


def _chosen_sections(root: Section, wanted: Sequence[str], path: str) -> list[Section]:
    marks = [one_line(title).casefold() for title in wanted]

    def outermost(section: Section) -> Iterator[Section]:
        is_named = any(mark in section.title.casefold() for mark in marks)
        if is_named or (not marks and _is_marked_category(section)):
            yield section
        else:
            for child in section.children:
                yield from outermost(child)

    titles = [section.title.casefold() for section in root.walk()]
    for title, mark in zip(wanted, marks):
        if not any(mark in heading for heading in titles):
            # Reading nothing instead would orphan every item of the file.
            raise Refused(
                tr(
                    f'{path} has no heading with "{title}". Choose again with `tutor track`.',
                    f'{path}에 "{title}" 제목이 없습니다. `tutor track`으로 다시 고르세요.',
                )
            )
    return list(outermost(root)) or [root]


class _Finder:
    def __init__(self, root: Section, style: str) -> None:
        self._style = style
        self.recurring = _recurring_labels(root)
        self.skipped: list[Section] = []

    def lessons_in(self, section: Section) -> Iterator[Candidate]:
        if self._is_one_lesson(section):
            yield Candidate("heading", whole(section))
            return
        loose = list(self._loose_lessons(section)) if self._style != "headings" else []
        if not loose and section.level > 1 and not section.children and is_filled_in(section.blocks):
            yield Candidate("prose section", whole(section))
        inner: list[Candidate] = []
        for child in section.children:
            is_title = child.level == 1 and len(section.children) == 1
            if words.ABOUT_THE_FILE.fullmatch(bare(child.title)) and not is_title:
                self.skipped.append(child)
            else:
                inner.extend(self.lessons_in(child))
        has_entries = any(candidate.kind == "heading" for candidate in inner)
        announced = any(words.THE_LESSONS.fullmatch(bare(child.title)) for child in section.children)
        if section.level > 1 or not (has_entries or announced):
            yield from (
                candidate
                for candidate in loose
                if not (has_entries and self._is_field(label_of(candidate.blocks[0])))
            )
        elif any(candidate.kind != "bold lead" for candidate in loose):
            self.skipped.append(
                section._replace(title=tr("the text above the first heading", "첫 제목 앞의 내용"))
            )
        yield from inner

    def _is_one_lesson(self, section: Section) -> bool:
        if self._style in ("items", "paragraphs") or not section.title:
            return False
        is_marked = bool(words.NUMBERING.match(section.title)) or is_dated_entry(section.title)
        if section.children:
            titles = [bare(child.title) for child in section.children]
            known = sum(bool(words.FIELD.fullmatch(title)) for title in titles)
            return 2 * known > len(titles) or (is_marked and all(title in self.recurring for title in titles))
        if self._style == "headings":
            return True
        fields = [label for label in map(label_of, section.blocks) if self._is_field(label)]
        if fields and fields.count(fields[0]) > 1:
            return False  # several lessons, each with its own fields
        has_fields = len(fields) > 1 or (
            len(fields) == 1
            and section.blocks[0].kind == "paragraph"
            and self._is_field(label_of(section.blocks[0]))
        )
        if section.level == 1:
            return has_fields and fields[0] in self.recurring
        items = [block for block in section.blocks if block.kind == "item"]
        is_category = _is_marked_category(section) or (
            len(items) > 1 and 2 * sum(item.lead.endswith((".", "。")) for item in items) > len(items)
        )
        own_leads = sum(bool(block.lead) and not self._is_field(label_of(block)) for block in section.blocks)
        return not is_category and (is_marked or (has_fields and len(fields) > own_leads))

    def _is_field(self, label: str) -> bool:
        return label in self.recurring or bool(words.FIELD.fullmatch(label))

    def _loose_lessons(self, section: Section) -> Iterator[Candidate]:
        current: Candidate | None = None
        labels: set[str] = set()
        for block, following in zip(section.blocks, [*section.blocks[1:], None]):
            label = label_of(block) if self._is_field(label_of(block)) else ""
            kind = self._kind(block, following)
            if current and self._continues(current, labels, block, label, kind):
                current.blocks.append(block)
                labels.add(label)
                continue
            if current:
                yield current
            current = Candidate(kind, [block]) if kind else None
            labels = {label}
        if current:
            yield current

    def _kind(self, block: Block, following: Block | None) -> str:
        """The kind of candidate that a block can begin, if any."""
        if block.kind != "paragraph":
            return {"item": "list item", "row": "table row"}.get(block.kind, "")
        if self._style == "paragraphs" or words.DATE.match(block.text.lstrip("[(")):
            return "paragraph"
        if words.REMARK.fullmatch(label_of(block)) or not (
            block.lead or words.FIELD.fullmatch(label_of(block))
        ):
            return ""
        is_caption = (
            block.text.rstrip(":") == block.lead.rstrip(":")
            and not block.lead.endswith((".", "!", "。"))
            and following is not None
            and following.kind in ("item", "row")
            and not self._is_field(label_of(following))
        )
        return "" if is_caption else "bold lead"

    @staticmethod
    def _continues(current: Candidate, labels: set[str], block: Block, label: str, kind: str) -> bool:
        first = current.blocks[0]
        if first.kind == "row" or block.kind == "row":
            return False
        if label:
            # Fields gather until one repeats, but never onto a plain item beside them.
            return label not in labels and (first.kind != "item" or "" not in labels)
        if current.kind == "bold lead":
            is_detail = block.kind == "item" and not block.lead
            return is_detail or (not kind and not block.lead)
        return block.kind == "code"


def _recurring_labels(root: Section) -> set[str]:
    """The labels that follow one another in two sections, and so are a form's fields, in any language."""
    pairs: Counter[tuple[str, str]] = Counter()
    for section in root.walk():
        titles = [bare(child.title) for child in section.children]
        for labels in (list(filter(None, map(label_of, section.blocks))), titles):
            if not _is_marked_category(section) and len(set(labels)) == len(labels):
                pairs.update(zip(labels, labels[1:]))
    return {label for pair, sections in pairs.items() if sections > 1 for label in pair}


def _is_marked_category(section: Section) -> bool:
    """Whether a 🟢 or 🛑 heading groups lessons. With only prose below it, it is itself the lesson."""
    is_prose = section.blocks and all(
        block.kind == "paragraph" and not block.lead for block in section.blocks
    )
    is_lesson = is_prose and not section.children and is_filled_in(section.blocks)
    return any(mark in section.title for mark in words.LESSON_SECTION_MARKS) and not is_lesson


def _most_likely(candidates: list[Candidate]) -> list[Candidate]:
    """The candidates, less the prose sections in a file of lists, where layout alone makes them no lesson."""
    kinds = Counter(candidate.kind for candidate in candidates)
    prose = kinds.pop("prose section", 0)
    if sum(kinds.values()) > 3 * prose and not kinds["heading"]:
        return [candidate for candidate in candidates if candidate.kind != "prose section"]
    return candidates


def label_of(block: Block) -> str:
    """The word before a colon that a block opens with, such as "cause"."""
    if block.kind in ("code", "row"):
        return ""
    match = words.LABEL.match(block.text)
    return bare(match[1]) if match else ""


def is_dated_entry(title: str) -> bool:
    """Whether a title is a date with a subject. A date alone groups the lessons of one day."""
    return bool(words.DATE.search(title) and words.DATE_FILLER.sub("", words.DATE.sub("", title)))


def whole(section: Section) -> list[Block]:
    """The blocks of a section as one rule: its headings and all the text below them."""
    blocks = []
    for part in section.walk():
        # Without its number, a rule is the same wherever it is moved.
        title = words.NUMBERING.sub("", part.title).strip()
        blocks += [Block("paragraph", title, part.start, part.end), *part.blocks]
    return blocks


def is_filled_in(blocks: list[Block]) -> bool:
    lines = (line for block in blocks for line in block.text.split("\n"))
    return any(re.search(r"[^\W\d_]", words.PLACEHOLDER.sub("", line)) for line in lines)


def words_of(blocks: Sequence[Block]) -> tuple[str, str]:
    """The text of a rule, and apart from it the note about its incident."""
    raw = words.CHECKBOX.sub("", "\n".join(block.text for block in blocks if block.text))
    return words.INCIDENT.sub("", raw).strip(), " ".join(words.INCIDENT.findall(raw))
