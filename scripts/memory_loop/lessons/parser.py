"""Decides which parts of a Markdown outline are lessons."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memory_loop.errors import Refused
from memory_loop.lessons import vocabulary as words
from memory_loop.lessons.lesson import Lesson, Reading
from memory_loop.lessons.outline import Block, Section, outline
from memory_loop.lessons.tokens import estimated_tokens
from memory_loop.text import MAX_TEXT_CHARS, counted, one_line


class _Found(NamedTuple):
    kind: str
    blocks: list[Block]


def parse(source: str, file: str, path: str, style: str = "auto", sections: Sequence[str] = ()) -> Reading:
    """`style` and `sections` are the user's choice, for a file that is read wrongly by default."""
    root, doubts = outline(source, path)
    chosen = _chosen_sections(root, sections, path)
    finder = _Finder(root, style)
    found = [each for section in chosen for each in finder.lessons_in(section)]
    if style == "auto":
        found = _most_likely(found, doubts)

    lessons: dict[str, Lesson] = {}
    repeats = []
    kinds: Counter[str] = Counter()
    for each in found:
        lesson = _lesson(each.blocks, file, path)
        if lesson:
            lesson = lesson._replace(tokens=estimated_tokens(lesson.text))
        if lesson and lessons.setdefault(lesson.digest, lesson) is lesson:
            kinds[each.kind] += 1
        elif lesson:
            repeats.append(lesson)
    how = ", ".join(counted(number, kind) for kind, number in kinds.items())
    if not lessons:
        how = "no lessons"
        doubts.append("it has no filled-in list item, table row, bold lead or heading with text")
    if chosen != [root]:
        how += f", under {_titles(chosen)}"
    if finder.skipped:
        how += f"; skipped {_titles(finder.skipped)}"
    return Reading(file, path, source, tuple(lessons.values()), how, tuple(doubts), repeats=tuple(repeats))


def _titles(sections: Sequence[Section]) -> str:
    return ", ".join(f'"{section.title}"' for section in sections[:5]) + ("…" if sections[5:] else "")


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
        if not any(mark in each for each in titles):
            # Reading nothing instead would orphan every item of the file.
            raise Refused(f'{path} has no heading with "{title}". Choose again with `tutor track`.')
    return list(outermost(root)) or [root]


class _Finder:
    def __init__(self, root: Section, style: str) -> None:
        self._style = style
        self._recurring = _recurring_labels(root)
        self.skipped: list[Section] = []

    def lessons_in(self, section: Section) -> Iterator[_Found]:
        if self._is_one_lesson(section):
            yield _Found("heading", _whole(section))
            return
        loose = list(self._loose_lessons(section)) if self._style != "headings" else []
        if not loose and section.level > 1 and not section.children and _is_filled_in(section.blocks):
            yield _Found("prose section", _whole(section))
        inner: list[_Found] = []
        for child in section.children:
            is_title = child.level == 1 and len(section.children) == 1
            if words.ABOUT_THE_FILE.fullmatch(_bare(child.title)) and not is_title:
                self.skipped.append(child)
            else:
                inner.extend(self.lessons_in(child))
        has_entries = any(each.kind == "heading" for each in inner)
        announced = any(words.THE_LESSONS.fullmatch(_bare(child.title)) for child in section.children)
        if section.level > 1 or not (has_entries or announced):
            yield from (
                each for each in loose if not (has_entries and self._is_field(_label(each.blocks[0])))
            )
        elif any(each.kind != "bold lead" for each in loose):
            self.skipped.append(section._replace(title="the text above the first heading"))
        yield from inner

    def _is_one_lesson(self, section: Section) -> bool:
        if self._style in ("items", "paragraphs") or not section.title:
            return False
        is_marked = bool(words.NUMBERING.match(section.title)) or _is_dated_entry(section.title)
        if section.children:
            titles = [_bare(child.title) for child in section.children]
            known = sum(bool(words.FIELD.fullmatch(title)) for title in titles)
            return 2 * known > len(titles) or (is_marked and all(each in self._recurring for each in titles))
        if self._style == "headings":
            return True
        fields = [label for label in map(_label, section.blocks) if self._is_field(label)]
        if fields and fields.count(fields[0]) > 1:
            return False  # several lessons, each with its own fields
        has_fields = len(fields) > 1 or (
            len(fields) == 1
            and section.blocks[0].kind == "paragraph"
            and self._is_field(_label(section.blocks[0]))
        )
        if section.level == 1:
            return has_fields and fields[0] in self._recurring
        items = [block for block in section.blocks if block.kind == "item"]
        is_category = _is_marked_category(section) or (
            len(items) > 1 and 2 * sum(item.lead.endswith((".", "。")) for item in items) > len(items)
        )
        own_leads = sum(bool(block.lead) and not self._is_field(_label(block)) for block in section.blocks)
        return not is_category and (is_marked or (has_fields and len(fields) > own_leads))

    def _is_field(self, label: str) -> bool:
        return label in self._recurring or bool(words.FIELD.fullmatch(label))

    def _loose_lessons(self, section: Section) -> Iterator[_Found]:
        current: _Found | None = None
        labels: set[str] = set()
        for block, following in zip(section.blocks, [*section.blocks[1:], None]):
            label = _label(block) if self._is_field(_label(block)) else ""
            kind = self._kind(block, following)
            if current and self._continues(current, labels, block, label, kind):
                current.blocks.append(block)
                labels.add(label)
                continue
            if current:
                yield current
            current = _Found(kind, [block]) if kind else None
            labels = {label}
        if current:
            yield current

    def _kind(self, block: Block, following: Block | None) -> str:
        """The kind of lesson that a block can begin, if any."""
        if block.kind != "paragraph":
            return {"item": "list item", "row": "table row"}.get(block.kind, "")
        if self._style == "paragraphs" or words.DATE.match(block.text.lstrip("[(")):
            return "paragraph"
        if words.REMARK.fullmatch(_label(block)) or not (block.lead or words.FIELD.fullmatch(_label(block))):
            return ""
        is_caption = (
            block.text.rstrip(":") == block.lead.rstrip(":")
            and not block.lead.endswith((".", "!", "。"))
            and following is not None
            and following.kind in ("item", "row")
            and not self._is_field(_label(following))
        )
        return "" if is_caption else "bold lead"

    @staticmethod
    def _continues(current: _Found, labels: set[str], block: Block, label: str, kind: str) -> bool:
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
    """Labels that follow one another in two sections are a form's fields, in any language."""
    pairs: Counter[tuple[str, str]] = Counter()
    for section in root.walk():
        titles = [_bare(child.title) for child in section.children]
        for labels in (list(filter(None, map(_label, section.blocks))), titles):
            if not _is_marked_category(section) and len(set(labels)) == len(labels):
                pairs.update(zip(labels, labels[1:]))
    return {label for pair, sections in pairs.items() if sections > 1 for label in pair}


def _is_marked_category(section: Section) -> bool:
    """With only prose below it, a marked heading is itself the lesson."""
    is_prose = section.blocks and all(
        block.kind == "paragraph" and not block.lead for block in section.blocks
    )
    is_lesson = is_prose and not section.children and _is_filled_in(section.blocks)
    return any(mark in section.title for mark in words.LESSON_SECTION_MARKS) and not is_lesson


def _most_likely(found: list[_Found], doubts: list[str]) -> list[_Found]:
    """Settle what a single section cannot tell."""
    kinds = Counter(each.kind for each in found)
    prose = kinds.pop("prose section", 0)
    loose = sum(kinds.values()) - kinds["heading"]
    if prose and loose > 3 * prose and not kinds["heading"]:
        doubts.append(f"{counted(prose, 'section')} with only prose did not count, as the rest are lists")
        found = [each for each in found if each.kind != "prose section"]
    if kinds["heading"] and loose:
        doubts.append("it mixes lessons under their own headings with loose ones, and both kinds counted")
    lists = sum(
        each.kind == "heading"
        and len(each.blocks) > 2
        and all(block.kind == "item" and not _label(block) for block in each.blocks[1:])
        for each in found
    )
    if lists:
        doubts.append(f"{counted(lists, 'heading')} with only a list below counted as one lesson each")
    return found


def _bare(title: str) -> str:
    return one_line(re.sub(r"\(.*?\)|[^\w\s]", " ", title)).casefold()


def _label(block: Block) -> str:
    if block.kind in ("code", "row"):
        return ""
    match = words.LABEL.match(block.text)
    return _bare(match[1]) if match else ""


def _is_dated_entry(title: str) -> bool:
    """A date with a subject. A date alone groups the lessons of one day."""
    return bool(words.DATE.search(title) and words.DATE_FILLER.sub("", words.DATE.sub("", title)))


def _whole(section: Section) -> list[Block]:
    blocks = []
    for part in section.walk():
        # Without its number, a lesson is the same wherever it is moved.
        title = words.NUMBERING.sub("", part.title).strip()
        blocks += [Block("paragraph", title, part.start, part.start + 1), *part.blocks]
    return blocks


def _is_filled_in(blocks: list[Block]) -> bool:
    lines = (line for block in blocks for line in block.text.split("\n"))
    return any(re.search(r"[^\W\d_]", words.PLACEHOLDER.sub("", line)) for line in lines)


def _lesson(blocks: list[Block], file: str, path: str) -> Lesson | None:
    raw = words.CHECKBOX.sub("", "\n".join(block.text for block in blocks if block.text))
    line = blocks[0].start + 1
    if len(raw) > MAX_TEXT_CHARS:
        raise Refused(f"{path}:{line} is a lesson of more than {MAX_TEXT_CHARS:,} characters. Split it.")
    if words.TOMBSTONE.search(blocks[0].text) or not _is_filled_in(blocks):
        return None
    incident = " ".join(words.INCIDENT.findall(raw))
    return Lesson(file, words.INCIDENT.sub("", raw).strip(), line, blocks[-1].end, incident)
