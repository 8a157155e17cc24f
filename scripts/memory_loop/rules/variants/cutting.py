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
        reading.file: _cut(reading, {each.line for each in unwanted if each.file == reading.file}, names)
        for reading in listed
    }


def _cut(reading: Reading, first_lines: Collection[int], file_names: Collection[str]) -> str:
    if not first_lines:
        return reading.source
    pieces = pieces_of(reading)
    left: dict[int, Piece] = {}
    emptied: set[int] = set()
    needed: set[int] = set()
    for at in reversed(range(len(pieces))):
        piece = pieces[at]
        if piece.entry and piece.entry.line in first_lines:
            piece = piece._replace(lines=_remains(piece, file_names, leads_on=at in needed))
        elif at in emptied and at not in needed and _is_only_a_frame(piece):
            piece = piece._replace(lines=())
        if piece.lines:
            left[at] = piece
        (needed if piece.lines else emptied).update(piece.above)
    order = sorted(left)
    gaps = [_gap(pieces, left, upper, lower) for upper, lower in zip([-1, *order], order)]
    return joined([left[at] for at in order], gaps, reading.source)


def _is_only_a_frame(piece: Piece) -> bool:
    """A marked heading also says where lessons are read, and a lead-in may say more than what it leads to."""
    if piece.is_rule or any(mark in piece.lines[0] for mark in LESSON_SECTION_MARKS):
        return False
    is_lead_in = piece.entry is not None and len(wording.sentences(piece.entry.text)) > 1
    return not is_lead_in and not content.imports("\n".join(piece.lines))


def _remains(piece: Piece, file_names: Collection[str], *, leads_on: bool) -> tuple[str, ...]:
    """What must outlive a rule: its imports, and the sentence that leads in to the list below it."""
    bullet = re.match(r"[>\s]*([-*+]|\d+[.)])\s+", piece.lines[0])
    imports = content.imports(dedent("\n".join(piece.lines)))  # indented, it would be taken for code
    # "@kim" and "@types/node" are spelled like imports, but name no file.
    real = (each for each in imports if has_suffix(each) or PurePath(each).name in file_names)
    lines = [f"{bullet[0] if bullet else ''}@{spelling}" for spelling in real]
    if leads_on and piece.entry:
        lines.append(wording.sentences(piece.entry.text)[-1])
    return tuple(lines)


def _gap(pieces: Sequence[Piece], left: dict[int, Piece], upper: int, lower: int) -> tuple[str, ...]:
    """The blank lines between two pieces that are left."""
    before_cut, after_cut = pieces[upper + 1].gap, pieces[lower].gap
    if upper < 0 or lower == upper + 1 or upper in pieces[lower].above:
        return before_cut
    if pieces[lower].above == pieces[upper].above and may_touch(left[upper], left[lower]):
        return min(before_cut, after_cut, key=len)
    return after_cut or before_cut or (() if pieces[lower].frame and not pieces[lower].entry else ("",))
