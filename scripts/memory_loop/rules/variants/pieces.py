"""A file as a row of pieces that can be left out or exchanged, and the text that any such row makes. Pure."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memory_loop.core.markdown import front_matter_lines
from memory_loop.rules.rule import RULE, Frame, Reading, Rule

_LIST_LINE = re.compile(r"[>\s]*(?:(?P<item>[-*+•]\s|\d+[.)]\s)|(?P<row>\|))")
_LOOSE_DEPTH, _FRONT_DEPTH = 10, 20


class Piece(NamedTuple):
    """An entry, a heading, the front matter, or a line that is none of these, such as a comment."""

    start: int
    lines: tuple[str, ...]
    gap: tuple[str, ...]
    """The blank lines above it."""
    entry: Rule | None = None
    is_rule: bool = False
    frame: Frame | None = None
    above: tuple[int, ...] = ()
    """The indexes of the pieces that frame it."""
    is_front_matter: bool = False

    @property
    def is_heading(self) -> bool:
        return self.frame is not None and self.frame.is_heading

    @property
    def depth(self) -> int:
        """A rank for ordering: the deeper of two pieces must come first, or it would fall under the other."""
        if self.is_front_matter:
            return _FRONT_DEPTH
        return self.frame.depth if self.frame else _LOOSE_DEPTH + len(self.above)


def pieces_of(reading: Reading) -> list[Piece]:
    pieces: list[Piece] = []
    open_frames: list[tuple[int, Frame]] = []
    for piece in _unframed(reading):
        # What stands between a section's last block and the next heading is still in that section.
        while open_frames and _closes(open_frames[-1][1], piece):
            open_frames.pop()
        pieces.append(piece._replace(above=tuple(index for index, _ in open_frames)))
        if piece.frame:
            open_frames.append((len(pieces) - 1, piece.frame))
    return pieces


def joined(pieces: Sequence[Piece], gaps: Sequence[Sequence[str]], model: str) -> str:
    """The text of these pieces, with a gap above each, ending as `model` does. Never "", which is no file."""
    text = "\n".join(line for piece, gap in zip(pieces, gaps) for line in (*gap, *piece.lines))
    return text + ("" if pieces and model.rstrip() == model and model else "\n")


def may_touch(upper: Piece, lower: Piece) -> bool:
    """Whether two pieces stay apart, and in one list or table, with no blank line between them."""
    first, second = (_LIST_LINE.match(piece.lines[0]) for piece in (upper, lower))
    return bool(
        first and second and first.lastgroup == second.lastgroup and not (lower.frame and lower.entry)
    )


def _closes(frame: Frame, piece: Piece) -> bool:
    if not piece.entry and not piece.frame and frame.is_heading:
        return False
    return piece.start >= frame.reach


def _unframed(reading: Reading) -> Iterator[Piece]:
    lines = reading.source.split("\n")
    entries = {entry.line - 1: (entry, kind == RULE) for entry, kind in reading.kinds}
    frames = {frame.line - 1: frame for frame in reading.frames}
    start = previous_end = front_matter_lines(reading.source)
    if start:
        yield Piece(0, tuple(lines[:start]), (), is_front_matter=True)
    while start < len(lines):
        if not lines[start].strip("> \t") and start not in entries:
            start += 1
            continue
        entry, is_rule = entries.get(start, (None, False))
        frame = frames.get(start)
        end = (
            entry.end_line
            if entry
            else frame.end_line
            if frame
            else _end_of_line_or_comment(lines, start, entries)
        )
        yield Piece(start, tuple(lines[start:end]), tuple(lines[previous_end:start]), entry, is_rule, frame)
        start = previous_end = end


def _end_of_line_or_comment(lines: Sequence[str], start: int, entries: dict[int, tuple[Rule, bool]]) -> int:
    if "<!--" not in lines[start]:
        return start + 1
    end = start + 1
    while "-->" not in lines[end - 1] and end < len(lines) and end not in entries:
        end += 1
    return end
