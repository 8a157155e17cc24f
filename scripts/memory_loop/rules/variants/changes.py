"""What changed between two versions of the files of rules, and the versions in between. Pure."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from memory_loop.claude_code.loading.content import imports_a_file
from memory_loop.core.language import Words, tr
from memory_loop.core.text import one_line
from memory_loop.rules.identity.similarity import pair_placed
from memory_loop.rules.rule import CONTEXT, RULE, Reading, Rule, place
from memory_loop.rules.variants.pieces import Piece, joined, may_touch, pieces_of

_FRONT_MATTER = "front_matter"
_THE_REST = Words("text outside the lessons, or their order", "교훈 이외의 내용 또는 교훈 순서")
_KOREAN = {"added": "추가", "removed": "삭제", "reworded": "수정", "other": "기타"}

_Pair = tuple[int, int]


class Change(NamedTuple):
    """One block that was added, removed or reworded.

    With neither `old` nor `new`, it is all else that differs in the file: title, comments, formatting, order.
    """

    file: str
    old: Rule | None = None
    new: Rule | None = None
    subject: str = RULE
    """`rule`, `context` or `front_matter`."""
    is_incidental: bool = False
    """Whether it is prose around the lessons of a lesson file, which is reported as `other`."""

    @property
    def kind(self) -> str:
        if self.is_incidental or not (self.old or self.new):
            return "other"
        return "reworded" if self.old and self.new else "added" if self.new else "removed"

    def to_json(self) -> dict[str, Any]:
        block = self.new or self.old
        shown: dict[str, object] = {"change": self.kind, "text": _THE_REST.english}
        if block and self.is_incidental:
            shown["detail"] = block.text
        elif block:
            shown["text"] = block.text
            shown |= (
                {"old_text": self.old.text, "old_under": list(self.old.under)}
                if self.old and self.new
                else {}
            )
        return {**shown, "under": list(block.under if block else ()), "kind": self.subject, "file": self.file}


class Revision:
    def __init__(self, old: Iterable[Reading], new: Iterable[Reading]) -> None:
        before, after = ({reading.file: reading for reading in readings} for readings in (old, new))
        self._files = {
            file: _FileRevision(before.get(file, Reading(file, "")), after.get(file, Reading(file, "")))
            for file in {**after, **before}
        }
        # A file that went comes last, so that the import line that took it away is suspected first.
        self.changes = [change for revision in self._files.values() for change in revision.changes]

    def with_only(self, chosen: Collection[Change]) -> dict[str, str]:
        """The text of each file, had only these changes been made; "" for one that would not exist."""
        wanted = set(chosen)
        return {file: revision.with_only(wanted) for file, revision in self._files.items()}


def describe(change: Mapping[str, Any]) -> str:
    """A change, from its JSON, as it is shown to a person."""

    def in_context(under: str, text: str) -> str:
        return " › ".join([*change.get(under, ()), change[text]])

    kind = tr(change["change"], _KOREAN[change["change"]])
    if change["change"] == "other":
        lines = [
            f"{kind}: {_THE_REST} ({change['file']})",
            *([in_context("under", "detail")] if "detail" in change else []),
        ]
    else:
        lines = [f"{kind}: {in_context('under', 'text')}"]
    if "old_text" in change:
        lines.append(f"{tr('was', '이전')}: {in_context('old_under', 'old_text')}")
    return "\n".join(lines).replace("\n", "\n    ")


class _Version(NamedTuple):
    reading: Reading
    pieces: list[Piece]
    causes: dict[int, Change]
    """For a piece that only this version has, the change that adds or removes it."""
    shared: set[int]
    """The pieces that stand in both versions, in the same place."""
    over_shared: set[int]
    """The frames above the shared pieces. To add, remove or reword one is a change of its own."""


class _FileRevision:
    def __init__(self, old: Reading, new: Reading) -> None:
        differs = old.source != new.source
        old_pieces, new_pieces = (pieces_of(reading) if differs else [] for reading in (old, new))
        self._slots = list(aligned(old_pieces, new_pieces))
        paired = {slot.new: slot.old for slot in self._slots if slot.old is not None and slot.new is not None}
        self._reworded = {
            index: origin
            for index, origin in paired.items()
            if _is_reworded(old_pieces[origin], new_pieces[index])
        }
        """The old index of each reworded frame, by its new one."""
        shared = {index: origin for index, origin in paired.items() if index not in self._reworded}
        self._old, self._new = _version(old, old_pieces, shared.values()), _version(new, new_pieces, shared)
        self._rest = Change(new.file, subject=CONTEXT)
        self.changes = self._block_changes()
        if differs and (not self.changes or self._between(set(self.changes)).split() != new.source.split()):
            self.changes.append(self._rest)

    def with_only(self, chosen: set[Change]) -> str:
        mine = chosen.intersection(self.changes)
        if not mine:
            return self._old.reading.source
        return self._new.reading.source if len(mine) == len(self.changes) else self._between(mine)

    def _block_changes(self) -> list[Change]:
        removed, added = _only_in(self._old, self._new), _only_in(self._new, self._old)
        origins = self._origins(removed, added)
        paired = set(origins.values())
        changes = []
        for old, new in [
            *((index, None) for index in removed if index not in paired),
            *((origins.get(index), index) for index in added),
        ]:
            sides = [
                (side, index) for side, index in ((self._old, old), (self._new, new)) if index is not None
            ]
            change = Change(
                self._rest.file,
                None if old is None else removed[old],
                None if new is None else added[new],
                *_subject([side.pieces[index] for side, index in sides], sides[-1][0].reading),
            )
            for side, index in sides:
                side.causes[index] = change
            changes.append(change)
        return changes

    def _origins(self, removed: Mapping[int, Rule], added: Mapping[int, Rule]) -> dict[int, int]:
        """For the index of each new block that rewords an old one, the index of that one."""
        origins = {new: old for new, old in self._reworded.items() if new in added and old in removed}
        sides = ((self._old, removed), (self._new, added))
        if all(0 in only and side.pieces[0].is_front_matter for side, only in sides):
            origins[0] = 0
        olds, news = sorted(removed.keys() - origins.values()), sorted(added.keys() - origins.keys())
        pairs = pair_placed(
            [(removed[index].text, removed[index].under) for index in olds],
            [(added[index].text, added[index].under) for index in news],
        )
        return origins | {news[new]: olds[old] for old, (new, _) in pairs.items()}

    def _between(self, chosen: set[Change]) -> str:
        """The file's text with only the chosen changes made.

        It has each shared piece, the old ones whose change was not chosen, and the new ones whose change was.
        """
        old = self._present(self._old, [slot.old for slot in self._slots if slot.new is None], chosen)
        new = self._present(self._new, [slot.new for slot in self._slots if slot.old is None], chosen)
        row: list[Piece] = []
        gaps: list[tuple[str, ...]] = []
        last: tuple[int | None, int | None] = (-1, -1)
        for slot in self._slots:
            if None in slot and slot.old not in old and slot.new not in new:
                continue
            sides = [
                (side.pieces[index], index - 1 == before)
                for side, index, before in zip((self._old, self._new), slot, last)
                if index is not None
            ]
            cause = self._rest if slot.new is None else self._new.causes.get(slot.new, self._rest)
            piece = sides[-1 if cause in chosen else 0][0]
            own_gaps = [copy.gap for copy, follows in sides if follows]
            gaps.append(own_gaps[0] if own_gaps else () if not row or may_touch(row[-1], piece) else ("",))
            row.append(piece)
            last = slot
        return joined(row, gaps, self._new.reading.source)

    def _present(self, version: _Version, unshared: Sequence[int | None], chosen: set[Change]) -> set[int]:
        """Of the pieces that only this version has here, those that the variant holds."""
        present: set[int] = set()
        framing: set[int] = set()
        for index in (index for index in reversed(unshared) if index is not None):
            piece = version.pieces[index]
            # A frame with no change of its own comes and goes with what it frames.
            is_wanted = (version.causes.get(index, self._rest) in chosen) == (version is self._new)
            if is_wanted and (index in version.causes or index not in framing):
                present.update({index, *(set(piece.above) - version.over_shared)})
            framing.update(piece.above)
        return present


def _version(reading: Reading, pieces: list[Piece], shared: Collection[int]) -> _Version:
    return _Version(
        reading, pieces, {}, set(shared), {frame for index in shared for frame in pieces[index].above}
    )


def _is_reworded(old: Piece, new: Piece) -> bool:
    """Whether two pieces in one slot differ in words. A heading's case, number and decoration don't count."""
    return words_of(old) != words_of(new) and keys_of([old]) != keys_of([new])


def _only_in(version: _Version, other: _Version) -> dict[int, Rule]:
    """By index, the blocks that the other version does not have anywhere, and the frames that were edited."""
    others = set(keys_of(other.pieces))
    kept = version.shared | {index for index, key in enumerate(keys_of(version.pieces)) if key in others}
    over_kept = {frame for index in kept for frame in version.pieces[index].above}
    edited = version.over_shared - version.shared
    return {
        index: piece.entry or _as_block(piece, version)
        for index, piece in enumerate(version.pieces)
        if index in edited or (index not in kept and _stands_alone(piece, is_over_kept=index in over_kept))
    }


def _stands_alone(piece: Piece, *, is_over_kept: bool) -> bool:
    """Whether a piece is a change of its own. A lead-in that comes or goes with all of its list is not."""
    if not piece.entry:
        return piece.is_front_matter
    return piece.is_rule or not piece.frame or is_over_kept or imports_a_file("\n".join(piece.lines))


def _as_block(piece: Piece, version: _Version) -> Rule:
    """The front matter or a heading, as a change shows it."""
    text = "\n".join(piece.lines[1:-1] if piece.is_front_matter else piece.lines)
    frame = version.pieces[piece.above[-1]].frame if piece.above else None
    end = piece.start + len(piece.lines)
    return Rule(version.reading.file, text, piece.start + 1, end, under=frame.under if frame else ())


def _subject(pieces: Sequence[Piece], reading: Reading) -> tuple[str, bool]:
    """What kind of block changed, and whether the change is incidental."""
    if any(piece.is_rule for piece in pieces):
        return RULE, False
    if pieces[0].is_front_matter:
        return _FRONT_MATTER, False
    return CONTEXT, reading.is_lesson_file and not any(map(_bears_on_lessons, pieces))


def _bears_on_lessons(piece: Piece) -> bool:
    text = "\n".join(piece.lines)
    return piece.frame is not None or text.startswith("@") or imports_a_file(text)


class AlignedPair(NamedTuple):
    """The index of a piece in each version that has it at this point."""

    old: int | None
    new: int | None


def keys_of(pieces: Sequence[Piece]) -> list[Hashable]:
    """A key for each piece, which the same piece has in another version too."""

    def key(piece: Piece) -> Hashable:
        if piece.entry:
            return piece.entry.fingerprint
        return (piece.frame.depth, place(piece.frame.under)) if piece.frame else piece.lines

    return _numbered(map(key, pieces))


def words_of(piece: Piece) -> Hashable:
    """What a piece says, whatever stands above it."""
    return one_line(piece.entry.text) if piece.entry else piece.lines


def aligned(old: Sequence[Piece], new: Sequence[Piece]) -> Iterator[AlignedPair]:
    """Both versions in one row, in an order that keeps every piece under its own frames.

    Two pieces share a slot if they are the same, if only the frames above them were edited, or if they are
    one such frame before and after its rewording.
    """
    shared = _anchors(old, new)
    for find in (_left_in_place, _reworded_frames):
        pairs = [pair for gap in _gaps(shared, old, new) for pair in find(old, new, *gap)]
        shared = sorted([*shared, *pairs])
    for olds, news in _gaps(shared, old, new):
        next_old, next_new = olds.start, news.start
        while next_old in olds or next_new in news:
            if next_new not in news or (next_old in olds and old[next_old].depth >= new[next_new].depth):
                yield AlignedPair(next_old, None)
                next_old += 1
            else:
                yield AlignedPair(None, next_new)
                next_new += 1
        if olds.stop < len(old):
            yield AlignedPair(olds.stop, news.stop)


def _gaps(
    shared: Sequence[_Pair], old: Sequence[Piece], new: Sequence[Piece]
) -> Iterator[tuple[range, range]]:
    """The indexes that each version has before each shared pair, and after the last."""
    for after, before in zip([(-1, -1), *shared], [*shared, (len(old), len(new))]):
        yield range(after[0] + 1, before[0]), range(after[1] + 1, before[1])


def _anchors(old: Sequence[Piece], new: Sequence[Piece]) -> list[_Pair]:
    """The pieces that both versions have in the same order, and under frames that are anchors too."""
    anchors: dict[int, int] = {}
    for in_old, in_new in _in_common(keys_of(old), keys_of(new)):
        if tuple(anchors.get(frame) for frame in old[in_old].above) == new[in_new].above:
            anchors[in_old] = in_new
    return list(anchors.items())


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
            [index for index in side[gap.stop].above if index in gap and side[index].is_heading == is_heading]
            for side, gap in ((old, olds), (new, news))
        )
        yield from zip(was, now)


def _headings(pieces: Sequence[Piece], index: int) -> tuple[str, ...]:
    frames = (pieces[frame_index].frame for frame_index in reversed(pieces[index].above))
    return place(next((frame.under for frame in frames if frame and frame.is_heading), ()))


def _numbered(keys: Iterable[Hashable]) -> list[Hashable]:
    """Each key with the number of its occurrence, which tells equal keys apart."""
    seen: Counter[Hashable] = Counter()
    numbered: list[Hashable] = []
    for key in keys:
        seen[key] += 1
        numbered.append((key, seen[key]))
    return numbered


def _in_common(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[_Pair]:
    """The indexes of the most keys that both rows have in the same order."""
    in_new = {key: index for index, key in enumerate(new)}
    return _longest_rising([(index, in_new[key]) for index, key in enumerate(old) if key in in_new])


def _longest_rising(pairs: Sequence[_Pair]) -> list[_Pair]:
    """The most pairs whose second members rise too, by patience sorting."""
    tops: list[int] = []
    piles: list[int] = []
    previous: list[int] = []
    for index, (_, value) in enumerate(pairs):
        pile = bisect_left(tops, value)
        previous.append(piles[pile - 1] if pile else -1)
        tops[pile : pile + 1], piles[pile : pile + 1] = [value], [index]
    chain = []
    index = piles[-1] if piles else -1
    while index >= 0:
        chain.append(pairs[index])
        index = previous[index]
    return chain[::-1]
