"""The texts of the files with some rules cut out. Pure."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePath
from textwrap import dedent

from memory_loop.claude_code.loading import content
from memory_loop.claude_code.loading.content import has_suffix
from memory_loop.rules.identity.lookup import copies
from memory_loop.rules.parse import wording
from memory_loop.rules.parse.vocabulary import LESSON_SECTION_MARKS
from memory_loop.rules.rule import Reading, Rule
from memory_loop.rules.variants.pieces import Piece, joined, may_touch, pieces_of


def without(readings: Iterable[Reading], unwanted: Rule) -> dict[str, str]:
    """The text of each file with every copy of one rule cut out."""
    listed = list(readings)
    return cut(listed, copies(listed, unwanted))


def cut(readings: Iterable[Reading], unwanted: Collection[Rule]) -> dict[str, str]:
    """The text of each file with exactly these occurrences cut out, and any heading that they leave empty."""
    listed = list(readings)
    names = {PurePath(reading.path).name for reading in listed}
    return {
        reading.file: _cut(reading, {rule.line for rule in unwanted if rule.file == reading.file}, names)
        for reading in listed
    }


def _cut(reading: Reading, first_lines: Collection[int], file_names: Collection[str]) -> str:
    if not first_lines:
        return reading.source
    pieces = pieces_of(reading)
    kept: dict[int, Piece] = {}
    emptied: set[int] = set()
    needed: set[int] = set()
    for index in reversed(range(len(pieces))):
        piece = pieces[index]
        if piece.entry and piece.entry.line in first_lines:
            piece = piece._replace(lines=_remains(piece, file_names, leads_on=index in needed))
        elif index in emptied and index not in needed and _is_only_a_frame(piece):
            piece = piece._replace(lines=())
        if piece.lines:
            kept[index] = piece
        (needed if piece.lines else emptied).update(piece.above)
    order = sorted(kept)
    gaps = [_gap(pieces, kept, upper, lower) for upper, lower in zip([-1, *order], order)]
    return joined([kept[index] for index in order], gaps, reading.source)


def _is_only_a_frame(piece: Piece) -> bool:
    """Whether a heading or lead-in can go once all below it is cut.

    A marked heading also says where lessons are read, and a lead-in may say more than what it leads to.
    """
    if piece.is_rule or any(mark in piece.lines[0] for mark in LESSON_SECTION_MARKS):
        return False
    is_lead_in = piece.entry is not None and len(wording.sentences(piece.entry.text)) > 1
    return not is_lead_in and not content.imports("\n".join(piece.lines))


def _remains(piece: Piece, file_names: Collection[str], *, leads_on: bool) -> tuple[str, ...]:
    """What must outlive a rule: its imports, and the sentence that leads in to the list below it."""
    bullet = re.match(r"[>\s]*([-*+]|\d+[.)])\s+", piece.lines[0])
    imports = content.imports(dedent("\n".join(piece.lines)))  # indented, it would be taken for code
    # "@kim" and "@types/node" are spelled like imports, but name no file.
    file_imports = (
        spelling for spelling in imports if has_suffix(spelling) or PurePath(spelling).name in file_names
    )
    lines = [f"{bullet[0] if bullet else ''}@{spelling}" for spelling in file_imports]
    if leads_on and piece.entry:
        lines.append(wording.sentences(piece.entry.text)[-1])
    return tuple(lines)


def _gap(pieces: Sequence[Piece], kept: dict[int, Piece], upper: int, lower: int) -> tuple[str, ...]:
    """The blank lines between two pieces that are kept."""
    before_cut, after_cut = pieces[upper + 1].gap, pieces[lower].gap
    if upper < 0 or lower == upper + 1 or upper in pieces[lower].above:
        return before_cut
    if pieces[lower].above == pieces[upper].above and may_touch(kept[upper], kept[lower]):
        return min(before_cut, after_cut, key=len)
    return after_cut or before_cut or (() if pieces[lower].frame and not pieces[lower].entry else ("",))
