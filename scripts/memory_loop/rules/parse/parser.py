"""From the text of a file to its rules and its context. Pure."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from memory_loop.core.language import Words, tr
from memory_loop.core.markdown import parse_blocks, too_long, without_marks
from memory_loop.core.text import MAX_TEXT_CHARS, clip, counted, estimated_tokens, one_line
from memory_loop.rules.parse import cues
from memory_loop.rules.parse.accounts import accounts_in
from memory_loop.rules.parse.candidates import Candidates, find_candidates, label_of, whole, words_of
from memory_loop.rules.parse.division import Division, SectionReader
from memory_loop.rules.parse.instructions import InstructionReader
from memory_loop.rules.parse.lesson_files import LessonReader, without_examples
from memory_loop.rules.parse.outline import Section, outline
from memory_loop.rules.parse.units import Unit
from memory_loop.rules.parse.wording import is_foreign, is_statement, leaning, tells_what_happens
from memory_loop.rules.rule import Frame, Reading, Rule, words_digest

_INSTRUCTION_FILE = re.compile(
    r"(^|/)((claude|agents?|gemini|memory|copilot-instructions)(\.[\w-]+)*\.md|\.\w+rules)$|/\.claude/rules/",
    re.IGNORECASE,
)
_SCOPED = re.compile(r"---\n(.+\n){0,9}?(paths|globs|type):")
_KINDS = {
    "list item": "목록 항목",
    "table row": "표의 행",
    "bold lead": "굵은 첫머리",
    "paragraph": "문단",
    "heading": "제목",
    "prose section": "서술형 섹션",
    "procedure": "절차",
    "code": "코드 블록",
    "lead-in": "도입문",
}
_MOST_TITLES = 5
_NOTHING_FOUND = Words(
    "it has no filled-in list item, table row, bold lead or heading with text",
    "내용이 있는 목록 항목, 표의 행, 굵은 첫머리, 본문이 딸린 제목이 하나도 없습니다",
)

_FOREIGN = Words(
    "it seems to be in neither English nor Korean, so rules and context may be mixed up. "
    "Check them with `memory-loop rules`",
    "영어나 한국어가 아닌 것 같아 규칙과 설명을 잘못 구분했을 수 있습니다. `memory-loop rules`로 확인하세요",
)


def parse(
    source: str,
    file: str,
    path: str,
    style: str = "auto",
    sections: Sequence[str] = (),
    *,
    presume_lessons: bool | None = None,
) -> Reading:
    """Read a file as a lesson file or as an instruction file, whichever its title or its name says it is.

    Where neither tells, `presume_lessons` decides, and failing that its headings do.
    `style` and `sections` are the user's choice, for a file that is read wrongly by default.
    """
    parsed = parse_blocks(source, path)
    root, lines, doubts = outline(parsed, path), parsed.lines, parsed.doubts
    del parsed  # its tokens outweigh all else
    if presume_lessons is None and _SCOPED.match(source):
        presume_lessons = False
    candidates = find_candidates(root, path, style, sections)
    is_lesson_file = (
        style != "auto" or bool(sections) or _holds_lessons(path, root, candidates, presume_lessons)
    )
    reader: SectionReader = (
        LessonReader(root, candidates, style) if is_lesson_file else InstructionReader(root, candidates)
    )
    division = Division(root, reader)
    units = without_examples(division.units) if is_lesson_file else division.units

    entries = [(_entry(unit, file, lines), is_rule) for unit, is_rule in units]
    for entry, is_rule in entries:
        if is_rule and len(entry.text) > MAX_TEXT_CHARS:
            raise too_long(path, entry.line)
    entries, frames = _named(_with_former_digests(entries, candidates)), sorted(division.frames)
    by_line = {unit.blocks[0].start + 1: unit for unit, _ in units}
    if is_lesson_file and style == "auto":
        accounts = _accounts(root, frames)
        entries, frames = _joined(entries, frames, [_entry(unit, file, lines) for unit in accounts])
        by_line.update((unit.blocks[0].start + 1, unit) for unit in accounts)
    reading = Reading(file, path, source).having(entries)
    rule_units = [by_line[rule.line] for rule in reading.rules]
    if is_lesson_file:
        doubts += _doubts(rule_units, style)
    elif is_foreign(" ".join(unit.prose for unit, _ in units)):
        doubts.append(str(_FOREIGN))
    return reading._replace(
        how=_how(rule_units, candidates) + (_where(root, candidates) if is_lesson_file else ""),
        doubts=tuple(doubts),
        tokens=estimated_tokens("\n".join(lines).strip()),
        frames=tuple(frames),
        is_lesson_file=is_lesson_file,
    )


def is_markdown(path: str) -> bool:
    return PurePath(path).suffix.lower() == ".md" or bool(_INSTRUCTION_FILE.match(PurePath(path).name))


def as_context(source: str, file: str, path: str) -> Reading:
    """Read a file that is not Markdown, such as an imported package.json, as one block of context."""
    tokens, end = estimated_tokens(source.strip()), source.rstrip().count("\n") + 1
    block = Rule(file, clip(source.strip(), MAX_TEXT_CHARS), 1, end, tokens=tokens)
    return Reading(file, path, source, context=(block,) if block.text else (), tokens=tokens)


def _holds_lessons(path: str, root: Section, candidates: Candidates, presumed: bool | None) -> bool:
    first = root.children[0] if root.children else root
    title = re.split(r" [—–-] |:", first.title)[0] if first.level == 1 else ""
    describes = sum(leaning((section.title,)) < 0 for section in root.walk()) > 1
    is_titled_so = bool(cues.NAMES_LESSONS.search(title))
    is_named_so = bool(cues.NAMES_LESSONS.search(PurePath(path).stem))
    if _INSTRUCTION_FILE.search(PurePath(path).as_posix()):
        return is_named_so or (is_titled_so and not describes)
    if is_named_so or is_titled_so:
        return True
    if presumed is not None:
        return presumed
    items = [block.text for section in root.walk() for block in section.blocks if block.kind == "item"]
    describes = describes or 0 < len(items) == sum(map(tells_what_happens, items))
    return candidates.chosen[0] is not root or not (describes or cues.NAMES_INSTRUCTIONS.search(title))


def _entry(unit: Unit, file: str, lines: Sequence[str]) -> Rule:
    start, end = unit.blocks[0].start, min(unit.blocks[-1].end, len(lines))
    while end > start + 1 and not lines[end - 1].strip("> \t"):
        end -= 1
    written = "\n".join(lines[start:end]).strip()
    text, incident = words_of(unit.blocks)
    return Rule(
        file=file,
        text=text or one_line(written),
        line=start + 1,
        end_line=end,
        incident=incident,
        under=unit.under,
        tokens=estimated_tokens(written),
    )


def _accounts(root: Section, frames: Sequence[Frame]) -> list[Unit]:
    """A unit for each section that tells one lesson. One with no frame is a single unit already."""
    above = {frame.line - 1: frame.under[:-1] for frame in frames if frame.is_heading}
    sections = (section for section in accounts_in(root) if section.title and section.start in above)
    return [Unit("heading", whole(section), above[section.start]) for section in sections]


def _joined(
    entries: list[tuple[Rule, bool]], frames: Sequence[Frame], accounts: Sequence[Rule]
) -> tuple[list[tuple[Rule, bool]], list[Frame]]:
    """Put each account in place of the entries and frames on its lines, if it was read as several rules.

    The entries were named before this, so each keeps the ref that release 1.2 gave it.
    """
    starts = [entry.line for entry, _ in entries]
    joined: list[tuple[Rule, bool]] = []
    covered: set[int] = set()
    done = 0
    for account in accounts:
        first, end = bisect_left(starts, account.line), bisect_right(starts, account.end_line)
        if sum(is_rule for _, is_rule in entries[first:end]) > 1 and len(account.text) <= MAX_TEXT_CHARS:
            parts = tuple(entry for entry, _ in entries[first:end])
            joined += [*entries[done:first], (account._replace(parts=parts), True)]
            covered.update(range(account.line, account.end_line + 1))
            done = end
    return _named(joined + entries[done:]), [frame for frame in frames if frame.line not in covered]


def _with_former_digests(entries: list[tuple[Rule, bool]], candidates: Candidates) -> list[tuple[Rule, bool]]:
    """Hand each candidate's digest to the first rule on its lines, or else to the first block there.

    An entry with a bare glob also gets the digest that it had while stars were taken for emphasis.
    """
    ends = [entry.end_line for entry, _ in entries]
    former: dict[int, list[str]] = defaultdict(list)
    for start, candidate in candidates.by_start.items():
        first = bisect_right(ends, start)
        last = max(first, bisect_right(ends, candidate.blocks[-1].end) - 1)
        heirs = range(first, min(last + 1, len(entries)))
        heir = next((index for index in heirs if entries[index][1]), first)
        text = words_of(candidate.blocks)[0]
        if heirs and (text != entries[heir][0].text or not entries[heir][1]):
            former[heir].append(words_digest(text))
    for index, (entry, _) in enumerate(entries):
        if "*" in entry.text or "__" in entry.text:
            former[index].append(words_digest(" ".join(map(without_marks, entry.text.split("\n")))))
    return [
        (entry._replace(former_digests=tuple(former[index])) if index in former else entry, is_rule)
        for index, (entry, is_rule) in enumerate(entries)
    ]


def _named(entries: list[tuple[Rule, bool]]) -> list[tuple[Rule, bool]]:
    """Mark the namesakes. Of entries with the same words, the first rule keeps the digest of those alone."""
    owners: dict[str, Rule] = {}
    for entry, _ in sorted(entries, key=lambda pair: not pair[1]):
        owners.setdefault(one_line(entry.text), entry)

    def named(entry: Rule) -> Rule:
        owner = owners[one_line(entry.text)]
        return (
            entry
            if owner is entry or owner.fingerprint == entry.fingerprint
            else entry._replace(is_namesake=True)
        )

    return [(named(entry), is_rule) for entry, is_rule in entries]


def _how(rules: Sequence[Unit], candidates: Candidates) -> str:
    def kind(unit: Unit) -> str:
        candidate = candidates.by_start.get(unit.blocks[0].start)
        return "prose section" if candidate and candidate.kind == "prose section" else unit.kind

    kinds = Counter(map(kind, rules)).items()
    how = ", ".join(tr(counted(number, name), f"{_KINDS[name]} {number}개") for name, number in kinds)
    return how or tr("no lessons", "교훈 없음")


def _where(root: Section, candidates: Candidates) -> str:
    def titles(sections: Sequence[Section]) -> str:
        shown = ", ".join(f'"{section.title}"' for section in sections[:_MOST_TITLES])
        return shown + ("…" if sections[_MOST_TITLES:] else "")

    where = ""
    if candidates.chosen[0] is not root:
        where += tr(f", under {titles(candidates.chosen)}", f", 읽은 섹션: {titles(candidates.chosen)}")
    if candidates.skipped:
        where += tr(f"; skipped {titles(candidates.skipped)}", f"; 건너뛴 섹션: {titles(candidates.skipped)}")
    return where


def _doubts(rules: Sequence[Unit], style: str) -> Iterator[str]:
    if not rules:
        yield str(_NOTHING_FOUND)
    if style != "auto":
        return
    headed = [unit for unit in rules if unit.kind == "heading"]
    with_lists = [
        unit for unit in headed if any(block.kind != "paragraph" or block.lead for block in unit.blocks)
    ]
    if with_lists and len(headed) < len(rules):
        yield tr(
            "it mixes lessons under their own headings with loose ones, and both kinds counted",
            "제목이 붙은 교훈과 그렇지 않은 교훈이 섞여 있어 둘 다 교훈으로 읽었습니다",
        )
    lists = sum(
        len(unit.blocks) > 2
        and not is_statement(unit.blocks[0].text)
        and all(block.kind == "item" and not label_of(block) for block in unit.blocks[1:])
        for unit in headed
    )
    if lists:
        yield tr(
            f"{counted(lists, 'heading')} with only a list below counted as one lesson each",
            f"아래에 목록만 있는 제목 {lists}개를 각각 교훈 하나로 읽었습니다",
        )
