"""Pairs old texts with their rewordings, in time that grows with the number of texts."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache

from memory_loop.core.text import one_line

Placed = tuple[str, tuple[str, ...]]
"""A text, and the headings above it."""

REWORDED_FROM = 0.5
_CANDIDATES = 8
_COMMON_TERM = 50
_HEADLINE_GRAMS = 15

# Rules share a frame ("when X, always do Y before Z") that says nothing of their subject.
_FRAME = frozenset(
    re.findall(
        r"\w+",
        """a after always an and any are as at be before but by do don every first for from has have if in
        into is it its must never no not of on only or s should so t that the their them then this to use
        when whenever will with without you your
        항상 절대 반드시 먼저 때 때는 전에 한다 않는다 말 것 하지""",
    )
)


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text).casefold())


def headline(text: str) -> str:
    """The first sentence."""
    return re.split(r"(?<=[.!?。])\s|\n", text, maxsplit=1)[0]


class _Text:
    def __init__(self, text: str) -> None:
        self._text = text
        self.words = _subject_words(text)

    def terms(self) -> set[str]:
        stems = [stem for word in self.words for stem in _stems(word)]
        return {*self.words, *stems, *map(" ".join, zip(self.words, self.words[1:]))}

    @cached_property
    def _grams(self) -> tuple[frozenset[str], frozenset[str]]:
        return _trigrams(self.words), _trigrams(_subject_words(headline(self._text)))

    def likeness(self, other: _Text) -> tuple[float, float]:
        """The best evidence of a rewording, then the likeness of the whole, to break ties."""
        (mine, my_headline), (theirs, their_headline) = self._grams, other._grams
        whole = _dice(mine, theirs)
        if min(len(my_headline), len(their_headline)) < _HEADLINE_GRAMS:
            return whole, whole
        return max(whole, _dice(my_headline, their_headline)), whole


def pair_placed(old: Sequence[Placed], new: Sequence[Placed]) -> dict[int, tuple[int, float]]:
    """Pair old texts with new ones: by index of `old`, an index of `new` and their likeness.

    Texts with equal words are paired first.
    """
    waiting: dict[str, list[int]] = defaultdict(list)
    for index in reversed(range(len(new))):
        waiting[one_line(new[index][0])].append(index)
    pairs = {
        index: (same.pop(), 1.0)
        for index, (text, _) in enumerate(old)
        if (same := waiting.get(one_line(text)))
    }
    olds = [index for index in range(len(old)) if index not in pairs]
    news = sorted(index for indexes in waiting.values() for index in indexes)
    reworded = _pair_rewordings([old[index] for index in olds], [new[index] for index in news])
    return pairs | {
        olds[position]: (news[partner], likeness) for position, (partner, likeness) in reworded.items()
    }


def look_alikes(text: str, others: Sequence[str]) -> list[int]:
    """The indexes of the texts that would pass for a rewording of this one."""
    source = _Text(text)
    return [index for index, other in enumerate(others) if source.likeness(_known(other))[0] >= REWORDED_FROM]


# Many rules are looked for among the same texts.
_known = lru_cache(maxsize=2048)(_Text)


def _pair_rewordings(old: Sequence[Placed], new: Sequence[Placed]) -> dict[int, tuple[int, float]]:
    """Pair texts one to one: the most alike first, and among equals those under the same heading."""
    if not old:
        return {}
    targets = [_Text(text) for text, _ in new]
    postings: dict[str, list[int]] = defaultdict(list)
    for index, target in enumerate(targets):
        for term in target.terms():
            postings[term].append(index)

    scored = []
    for old_index, source in enumerate(_Text(text) for text, _ in old):
        votes: Counter[int] = Counter()
        for term in sorted(source.terms()):
            if len(postings.get(term, ())) <= _COMMON_TERM:
                votes.update(postings.get(term, ()))
        for new_index, _ in votes.most_common(_CANDIDATES):
            best, whole = source.likeness(targets[new_index])
            if best >= REWORDED_FROM:
                has_moved = old[old_index][1] != new[new_index][1]
                scored.append((-best, -whole, has_moved, old_index, new_index))

    pairs: dict[int, tuple[int, float]] = {}
    taken = set()
    for unlikeness, _, _, old_index, new_index in sorted(scored):
        if old_index not in pairs and new_index not in taken:
            pairs[old_index] = (new_index, -unlikeness)
            taken.add(new_index)
    return pairs


def _subject_words(text: str) -> list[str]:
    all_words = words(text)
    return [word for word in all_words if word not in _FRAME] or all_words


def _stems(word: str) -> list[str]:
    """Parts of a word to search by, so that "retrying" finds "retry", and East Asian text needs no spaces."""
    if word[-1] < "\u1100":
        return [word[:4]]
    return [word[start : start + 2] for start in range(len(word) - 1)]


def _trigrams(subject: list[str]) -> frozenset[str]:
    # Decomposed, a Korean syllable is two or three letters, so an ending changes few trigrams.
    padded = (f" {unicodedata.normalize('NFD', word)} " for word in subject)
    return frozenset(word[start : start + 3] for word in padded for start in range(len(word) - 2))


def _dice(first: frozenset[str], second: frozenset[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second) or 1)
