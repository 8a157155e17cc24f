"""A rule, the ref that names it, and the reading of a file that holds it."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from memory_loop.claude_code.loading import Loaded
from memory_loop.core.text import digest, one_line
from memory_loop.rules.parse.vocabulary import NUMBERING

RULE, CONTEXT = "rule", "context"
LEAD_IN_DEPTH = 7

_REF = re.compile(r"([0-9a-f]{12})@([^\0]+)")
_TELLING = re.compile(r"\w[\w+#]*|^\W+$")


class Rule(NamedTuple):
    """One rule of a file. A block of context has the same shape."""

    file: str
    """The file's name in refs: its path, with `~` for the home folder so that it holds on two machines."""
    text: str
    line: int
    end_line: int
    incident: str = ""
    """The pointer or note about the original mistake. Editing it does not change the rule."""
    under: tuple[str, ...] = ()
    """The headings and the lead-in above it, without which it may say the opposite."""
    is_namesake: bool = False
    """Whether another entry has the same words under another heading, and so holds the plain digest."""
    former_digests: tuple[str, ...] = ()
    """The digests of the rules that earlier releases found on these lines, if they read them otherwise."""
    tokens: int = 0
    parts: tuple[Rule, ...] = ()
    """The blocks that were joined to make it. Release 1.2 gave each a ref of its own."""

    @property
    def in_context(self) -> str:
        """The rule on one line, after its headings, as it is shown to a person."""
        return in_context(self.under, self.text)

    @property
    def words_first(self) -> str:
        return words_first(self.text, self.under)

    @property
    def digest(self) -> str:
        return self.fingerprint if self.is_namesake else words_digest(self.text)

    @property
    def fingerprint(self) -> str:
        """A digest that changes with the words, and also when the rule moves under another heading."""
        return fingerprint(self.text, self.under)

    @property
    def digests(self) -> set[str]:
        """Every digest by which a stored ref may name this rule."""
        of_whole = {self.digest, self.fingerprint, *self.former_digests}
        return of_whole.union(*(part.digests for part in self.parts))

    @property
    def ref(self) -> str:
        return f"{self.digest}@{self.file}"

    def to_json(self) -> dict[str, object]:
        return {
            "ref": self.ref,
            "text": self.text,
            "under": list(self.under),
            "file": os.path.expanduser(self.file),
            "line": self.line,
        }


class Frame(NamedTuple):
    """A heading, a lead-in or a table's header: lines that give meaning to those below them."""

    line: int
    end_line: int
    reach: int
    """The last line that it governs."""
    depth: int
    """A heading's level. The others are deeper than any heading."""
    under: tuple[str, ...]
    """What it and the frames above it say."""

    @property
    def is_heading(self) -> bool:
        return self.depth < LEAD_IN_DEPTH


class Reading(NamedTuple):
    """What one file yielded, and how."""

    file: str
    path: str
    source: str = ""
    rules: tuple[Rule, ...] = ()
    how: str = ""
    doubts: tuple[str, ...] = ()
    error: str = ""
    repeats: tuple[Rule, ...] = ()
    """Later copies of a rule, which count once but must all go when it is left out."""
    context: tuple[Rule, ...] = ()
    """Every block that is no rule."""
    loaded: Loaded = Loaded.NEVER
    tokens: int = 0
    frames: tuple[Frame, ...] = ()
    is_lesson_file: bool = False

    @property
    def kinds(self) -> list[tuple[Rule, str]]:
        """Rules, repeats and context in the order of the file, each with its kind."""
        rules = ((rule, RULE) for rule in (*self.rules, *self.repeats))
        return sorted((*rules, *((block, CONTEXT) for block in self.context)), key=lambda pair: pair[0].line)

    @property
    def entries(self) -> list[Rule]:
        return [entry for entry, _ in self.kinds]

    def having(self, entries: Sequence[tuple[Rule, bool]]) -> Reading:
        """The reading with these entries, each given with whether it is a rule."""
        firsts: dict[str, Rule] = {}
        rules = (entry for entry, is_rule in entries if is_rule)
        repeats = tuple(rule for rule in rules if firsts.setdefault(rule.digest, rule) is not rule)
        context = tuple(entry for entry, is_rule in entries if not is_rule)
        return self._replace(rules=tuple(firsts.values()), repeats=repeats, context=context)


class Ref(NamedTuple):
    digest: str
    file: str


def in_context(under: Sequence[str] | None, text: str) -> str:
    """A rule on one line, after its headings."""
    return " › ".join([*(under or ()), one_line(text)])


def words_first(text: str, under: Sequence[str]) -> str:
    """A rule on one line with its headings last, for a place where the end may be cut off."""
    return f"{one_line(text)} ({' › '.join(under)})" if under else one_line(text)


def words_digest(text: str) -> str:
    return digest(one_line(text))[:12]


def fingerprint(text: str, under: tuple[str, ...]) -> str:
    return digest("\n".join([*place(under), "", one_line(text)]))[:12]


@lru_cache(maxsize=256)
def place(under: tuple[str, ...]) -> tuple[str, ...]:
    """Headings without their case, numbering and decoration. A heading that is only a mark keeps it."""
    bare = (" ".join(_TELLING.findall(NUMBERING.sub("", title).casefold())) for title in under)
    return tuple(filter(None, bare))


def parse_ref(text: str) -> Ref | None:
    """The digest and file of a ref, or None for free text, which is what the bash plugin stored."""
    match = _REF.fullmatch(text)
    return Ref(*match.groups()) if match else None


def digest_in(ref: str) -> str | None:
    """The digest in a ref, which names the rule's words whichever file they are in. None for free text."""
    parsed = parse_ref(ref)
    return parsed.digest if parsed else None
