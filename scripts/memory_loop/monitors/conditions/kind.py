"""What a kind of condition is given, and what it must provide. Pure."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Union

from memory_loop.core.language import Words
from memory_loop.monitors import regexes
from memory_loop.transcripts.site import Site
from memory_loop.transcripts.steps import Deed, Step

AnyOf = Union[str, Sequence[str]]

Numbered = Iterable[tuple[int, Step]]


def alternatives(value: AnyOf) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


class Scene(NamedTuple):
    """What a condition needs to read a step: the run's folder, and a searcher for regexes."""

    folder: str
    searcher: regexes.Searcher

    def site_of(self, step: Step) -> Site:
        return step.site or Site(self.folder)


class Hit(NamedTuple):
    """The part of a step that fits a condition."""

    place: int
    """Which command of a shell line it was. 0 for any other step."""
    text: str
    path: str = ""
    """The file that was written, if the hit is on one."""
    line: str | None = None
    """The line that was added, if the hit is on one."""
    is_whole: bool = False
    """Whether it is on the step as a whole, and so on each of its commands."""

    def meets(self, other: Hit) -> bool:
        """Whether the two are on the same command, file and line, as far as each names them."""
        if self.is_whole or other.is_whole:
            return True
        is_same_file = self.path == other.path or not (self.path and other.path)
        is_same_line = self.line == other.line or None in (self.line, other.line)
        return self.place == other.place and is_same_file and is_same_line

    @property
    def precision(self) -> tuple[bool, ...]:
        return self.line is not None, bool(self.path), not self.is_whole


class ConditionKind(ABC):
    """One way to pick out steps. A new kind needs only `seen`, `unseen` and `hits`."""

    seen: Words
    """Said before the text of a hit."""
    tried: Words | None = None
    """Said in its place for a step that did not take place, if that needs other words."""
    unseen: Words
    """Said before the patterns, when nothing fits."""
    subject = "call"
    """What it looks at. Kinds that look at the same thing share the word."""
    deed: Deed | None = None
    """What a call does to fit it. A call that may have done that unseen may have fitted it."""
    needs_result = False
    """Whether it looks at what a call gave back."""
    needs_parsing = True
    """Whether a shell line that cannot be read might hide a hit."""

    @property
    def looks_at_edits(self) -> bool:
        return self.deed is Deed.EDITING

    def seen_in(self, step: Step) -> Words:
        return self.seen if step.took_place else self.tried or self.seen

    @abstractmethod
    def hits(self, pattern: str, step: Step, scene: Scene) -> Iterator[Hit]:
        """Each part of the step that fits."""

    def candidates(self, patterns: Sequence[str], steps: Numbered) -> Numbered:
        """The steps that may fit. A cheap test here speeds up the audit, and changes no result."""
        return steps

    def words_needed(self, pattern: str) -> Sequence[str]:
        """Words that a call must spell out in order to fit. Knowing some spares a guard from most calls."""
        return ()

    def first_hit(self, pattern: str, step: Step, scene: Scene) -> Hit | None:
        """The first hit in the step, for callers that do not need its place."""
        return next(self.hits(pattern, step, scene), None)

    def pattern_problem(self, pattern: str) -> Words | None:
        return regexes.problem(pattern)
