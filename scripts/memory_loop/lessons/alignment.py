"""Lines up the pieces of two versions of a file. Pure."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from memory_loop.lessons.lesson import place
from memory_loop.lessons.pieces import Piece


class Slot(NamedTuple):
    """The index of a piece in each version that has it at this point."""

    old: int | None
    new: int | None


def keys_of(pieces: Sequence[Piece]) -> list[Hashable]:
    """What makes each piece the same piece in another version."""
    seen: Counter[Hashable] = Counter()
    keys: list[Hashable] = []
    for piece in pieces:
        key: Hashable = piece.lines
        if piece.entry:
            key = piece.entry.fingerprint
        elif piece.frame:
            key = (piece.frame.depth, place(piece.frame.under))
        seen[key] += 1
        keys.append((key, seen[key]))
    return keys


def aligned(old: Sequence[Piece], new: Sequence[Piece]) -> Iterator[Slot]:
    """Both versions in one row, in an order that keeps every piece under its own frames."""
    next_old = next_new = 0
    for stop_old, stop_new in [*_anchors(old, new), (len(old), len(new))]:
        while next_old < stop_old or next_new < stop_new:
            if next_new == stop_new or (next_old < stop_old and old[next_old].depth >= new[next_new].depth):
                yield Slot(next_old, None)
                next_old += 1
            else:
                yield Slot(None, next_new)
                next_new += 1
        if stop_old < len(old):
            yield Slot(stop_old, stop_new)
        next_old, next_new = stop_old + 1, stop_new + 1


def _anchors(old: Sequence[Piece], new: Sequence[Piece]) -> Iterator[tuple[int, int]]:
    """The pieces that both versions have in the same order, and under frames that are anchors too."""
    in_new = {key: at for at, key in enumerate(keys_of(new))}
    shared = [(at, in_new[key]) for at, key in enumerate(keys_of(old)) if key in in_new]
    anchors: dict[int, int] = {}
    for in_old, at in _longest_rising(shared):
        if tuple(anchors.get(frame) for frame in old[in_old].above) == new[at].above:
            anchors[in_old] = at
    return iter(anchors.items())


def _longest_rising(pairs: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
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
