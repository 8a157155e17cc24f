"""Whether the agent had a rule: by the transcript's own record, else by git, else unknown."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from memory_loop.audit.events import Presence
from memory_loop.claude_code.sessions.reader import Session
from memory_loop.core import clock, git
from memory_loop.core.repository import checkout_root
from memory_loop.core.text import digest, normalized
from memory_loop.rules.identity.similarity import look_alikes

_COMMENT = re.compile(r"^ {0,3}<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)
_LIST_MARK = re.compile(r"^[ \t>]*(?:[-*+]|\d+[.)])[ \t]+(?:\[[ xX]\])?", re.MULTILINE)
_BREAK = r"\n|[.!?:|](?=[*_]*\s)"
_WORD_OR_BREAK = re.compile(rf"([^\W_]+)|{_BREAK}")
_PASSAGE_END = re.compile(r"\n[ \t]*\n|\n(?=[ \t>]*(?:[-*+#|]|\d+[.)]))")
_CLOSEST_FIRST = (Presence.THERE, Presence.OTHER_WORDS, Presence.ABSENT)


class Sighting(NamedTuple):
    presence: Presence
    wording: str = ""
    """If the rule was there, the name of the wording that it had."""


_UNKNOWN, _ABSENT = Sighting(Presence.UNKNOWN), Sighting(Presence.ABSENT)


class RuleSearch:
    """A rule to look for, in any of the wordings that it is known to have had. Each has a name."""

    def __init__(self, wordings: Mapping[str, str], history: FileHistory, *, is_in_checkout: bool) -> None:
        self._texts = sorted(wordings)
        self._wordings = {
            words: name for text, name in wordings.items() if (words := _words(text)[0]).strip()
        }
        self._history, self._is_in_checkout = history, is_in_checkout
        self._presence_in = lru_cache(maxsize=64)(self._search)

    @property
    def digest(self) -> str:
        return digest(sorted(self._wordings))[:16]

    def by_record(self, session: Session) -> Callable[[int], Sighting | None]:
        """A function that tells, from a step's index, whether the transcript shows the rule at that step.

        It gives None where the transcript does not say. A rule can come and go within a session.
        """
        starts: list[int] = []
        states: list[Sighting | None] = [None]
        by_file: dict[str, Sighting] = {}
        is_recorded = False
        for index, load in session.loads:
            is_recorded = is_recorded or load.is_full
            by_file |= {path: self._presence_in(text) for path, text in load.texts.items()}
            closest = min(
                by_file.values(), key=lambda seen: _CLOSEST_FIRST.index(seen.presence), default=_ABSENT
            )
            starts.append(index)
            states.append(closest if is_recorded or closest.presence is Presence.THERE else None)
        return lambda step: states[bisect_right(starts, step)]

    def by_history(self, started: str) -> Sighting:
        """Whether git shows the rule at the start of a session."""
        try:
            time = clock.parse_instant(started).timestamp()
        except ValueError:
            return _UNKNOWN
        text = self._history.text_at(time)
        seen = _UNKNOWN if text is None else self._presence_in(text)
        # A branch without the rule cannot date it. Nor can git date a change that is not committed.
        is_dated = self._is_in_checkout and self._history.has_commit_after(time)
        return seen if is_dated or seen.presence is Presence.THERE else _UNKNOWN

    def _search(self, text: str) -> Sighting:
        if name := self._wording_in(text):
            return Sighting(Presence.THERE, name)
        text = _COMMENT.sub("", normalized(text))
        passages = list({*_PASSAGE_END.split(text), *text.splitlines()})
        is_alike = any(look_alikes(wording, passages) for wording in self._texts)
        return Sighting(Presence.OTHER_WORDS) if is_alike else _ABSENT

    def _wording_in(self, text: str) -> str:
        """The name of the longest wording that the text has as whole lines or sentences, if it has any.

        So "push to main" is not in "never push to main".
        """
        words, breaks = _words(text)
        for wording in sorted(self._wordings, key=len, reverse=True):
            start = words.find(wording)
            while start >= 0:
                if start in breaks and start + len(wording) - 1 in breaks:
                    return self._wordings[wording]
                start = words.find(wording, start + 1)
        return ""


@lru_cache(maxsize=16)
def _words(text: str) -> tuple[str, frozenset[int]]:
    """The words, between spaces, and the offset of each space that ends a line or a sentence."""
    words, breaks, offset = [], {0}, 0
    for word in _WORD_OR_BREAK.findall(
        _LIST_MARK.sub("", _COMMENT.sub("", normalized(text))).casefold() + "\n"
    ):
        if word:
            words.append(word)
            offset += len(word) + 1
        else:
            breaks.add(offset)
    return f" {' '.join(words)} ", frozenset(breaks)


class FileHistory:
    """The commits of one file on the branch that is checked out. Git is asked only when it is needed."""

    def __init__(self, path: Path) -> None:
        self._path = Path(os.path.realpath(path))
        self._root = checkout_root(self._path.parent)
        self._name = self._path.relative_to(self._root or self._path.parent).as_posix()
        self._texts: dict[str, str | None] = {}

    def text_at(self, time: float) -> str | None:
        """The file's committed text at that time. Empty before its first commit, None if git cannot tell."""
        commit = next((commit for committed, commit in self._commits if committed <= time), None)
        if commit is None:
            return "" if self._commits and not self._is_shallow else None
        if commit not in self._texts:
            self._texts[commit] = self._git("cat-file", "blob", f"{commit}:{self._name}")
        return self._texts[commit]

    def has_commit_after(self, time: float) -> bool:
        return any(committed > time for committed, _ in self._commits)

    @cached_property
    def _commits(self) -> list[tuple[int, str]]:
        """The time and hash of each commit, newest first."""
        listing = self._git("rev-list", "--first-parent", "--timestamp", "HEAD", "--", self._name) or ""
        return [(int(time), commit) for time, commit in map(str.split, listing.splitlines())]

    @cached_property
    def _is_shallow(self) -> bool:
        return self._git("rev-parse", "--is-shallow-repository") != "false\n"

    def _git(self, *arguments: str) -> str | None:
        printed = git.ask(self._root, *arguments) if self._root else None
        return None if printed is None else printed.decode(errors="replace")
