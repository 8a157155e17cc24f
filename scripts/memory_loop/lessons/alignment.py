"""Lines up the pieces of two versions of a file. Pure."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from memory_loop.lessons.lesson import place
from memory_loop.lessons.pieces import Piece
from memory_loop.text import one_line

_Pair = tuple[int, int]


class Slot(NamedTuple):
    """The index of a piece in each version that has it at this point."""

    old: int | None
    new: int | None


def keys_of(pieces: Sequence[Piece]) -> list[Hashable]:
    """What makes each piece the same piece in another version."""

    def key(piece: Piece) -> Hashable:
        if piece.entry:
            return piece.entry.fingerprint
        return (piece.frame.depth, place(piece.frame.under)) if piece.frame else piece.lines

    return _numbered(map(key, pieces))


def words_of(piece: Piece) -> Hashable:
    """What a piece says, whatever stands above it."""
    return one_line(piece.entry.text) if piece.entry else piece.lines


def aligned(old: Sequence[Piece], new: Sequence[Piece]) -> Iterator[Slot]:
    """Both versions in one row, in an order that keeps every piece under its own frames.

    Two pieces share a slot if they are the same, if only the frames above them were edited, or if they are
    one such frame before and after its rewording.
    """
    shared = list(_anchors(old, new))
    for find in (_left_in_place, _reworded_frames):
        found = [pair for gap in _gaps(shared, old, new) for pair in find(old, new, *gap)]
        shared = sorted([*shared, *found])
    for olds, news in _gaps(shared, old, new):
        next_old, next_new = olds.start, news.start
        while next_old in olds or next_new in news:
            if next_new not in news or (next_old in olds and old[next_old].depth >= new[next_new].depth):
                yield Slot(next_old, None)
                next_old += 1
            else:
                yield Slot(None, next_new)
                next_new += 1
        if olds.stop < len(old):
            yield Slot(olds.stop, news.stop)


def _gaps(
    shared: Sequence[_Pair], old: Sequence[Piece], new: Sequence[Piece]
) -> Iterator[tuple[range, range]]:
    """The indexes that each version has before each shared pair, and after the last."""
    for after, before in zip([(-1, -1), *shared], [*shared, (len(old), len(new))]):
        yield range(after[0] + 1, before[0]), range(after[1] + 1, before[1])


def _anchors(old: Sequence[Piece], new: Sequence[Piece]) -> Iterator[_Pair]:
    """The pieces that both versions have in the same order, and under frames that are anchors too."""
    anchors: dict[int, int] = {}
    for in_old, at in _in_common(keys_of(old), keys_of(new)):
        if tuple(anchors.get(frame) for frame in old[in_old].above) == new[at].above:
            anchors[in_old] = at
    return iter(anchors.items())


def _left_in_place(old: Sequence[Piece], new: Sequence[Piece], olds: range, news: range) -> list[_Pair]:
    """The pieces of a gap that kept their words and their order, while a frame above them was edited."""
    words = (_numbered(words_of(side[at]) for at in gap) for side, gap in ((old, olds), (new, news)))
    pairs = [(olds[in_old], news[in_new]) for in_old, in_new in _in_common(*words)]
    blocks = [(was, now) for was, now in pairs if old[was].entry and not old[was].frame]
    # A single block under another heading has moved there, as from "Always" to "Never".
    has_moved = len(blocks) == 1 and _headings(old, blocks[0][0]) != _headings(new, blocks[0][1])
    return pairs if blocks and not has_moved else []


def _reworded_frames(old: Sequence[Piece], new: Sequence[Piece], olds: range, news: range) -> Iterator[_Pair]:
    """Pairs the frames of a gap that stand over the piece after it: headings, and then lead-ins."""
    if olds.stop == len(old):
        return
    for is_heading in (True, False):
        was, now = (
            [at for at in side[gap.stop].above if at in gap and side[at].is_heading == is_heading]
            for side, gap in ((old, olds), (new, news))
        )
        yield from zip(was, now)


def _headings(pieces: Sequence[Piece], at: int) -> tuple[str, ...]:
    frames = (pieces[each].frame for each in reversed(pieces[at].above))
    return place(next((frame.under for frame in frames if frame and frame.is_heading), ()))


def _numbered(keys: Iterable[Hashable]) -> list[Hashable]:
    """Tells equal keys apart by their order."""
    seen: Counter[Hashable] = Counter()
    numbered: list[Hashable] = []
    for key in keys:
        seen[key] += 1
        numbered.append((key, seen[key]))
    return numbered


def _in_common(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[_Pair]:
    """The indexes of the most keys that both rows have in the same order."""
    in_new = {key: at for at, key in enumerate(new)}
    return _longest_rising([(at, in_new[key]) for at, key in enumerate(old) if key in in_new])


def _longest_rising(pairs: Sequence[_Pair]) -> list[_Pair]:
    """The most pairs whose second members rise too, by patience sorting."""
    tops: list[int] = []
    piles: list[int] = []
    previous: list[int] = []
    for at, (_, value) in enumerate(pairs):
        pile = bisect_left(tops, value)
        previous.append(piles[pile - 1] if pile else -1)
        tops[pile : pile + 1], piles[pile : pile + 1] = [value], [at]
    chain = []
    at = piles[-1] if piles else -1
    while at >= 0:
        chain.append(pairs[at])
        at = previous[at]
    return chain[::-1]
