"""Whether a path fits a glob. Pure."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from fnmatch import translate
from functools import lru_cache
from itertools import islice

from memory_loop.core.language import Words
from memory_loop.core.patterns import lazy_regex
from memory_loop.core.system import paths
from memory_loop.core.text import normalized

_MAX_SPELLINGS = 1000
_CHOICE = lazy_regex(r"\{([^{}]*,[^{}]*)\}")


def fits(path: str, glob: str) -> bool:
    """Whether the path fits the glob.

    `*` crosses folders, `**/` may stand for none, and a glob without `/` fits in any folder.
    """
    for_paths, for_names = _matchers(normalized(glob))
    name = path.rpartition("/")[2]
    return any(regex.match(path) for regex in for_paths) or any(regex.match(name) for regex in for_names)


@lru_cache(maxsize=512)
def literal_words(glob: str) -> list[str]:
    """The words that every path that fits the glob must contain, however it is typed."""
    if paths.is_absolute(glob) or glob.startswith("~") or "{" in glob or "[" in glob:
        return []
    return re.findall(r"\w+", normalized(glob))


def problem(glob: str) -> Words | None:
    if len(list(_spellings(glob))) > _MAX_SPELLINGS:
        return Words(
            f"this glob stands for more than {_MAX_SPELLINGS:,} others. Use fewer `{{a,b}}` and `**/`.",
            f"이 glob은 확장하면 {_MAX_SPELLINGS:,}가지가 넘습니다. `{{a,b}}`와 `**/`를 줄이세요.",
        )
    return None


@lru_cache(maxsize=512)
def _matchers(glob: str) -> tuple[list[re.Pattern[str]], list[re.Pattern[str]]]:
    """The glob's regexes: those for a whole path, and those for a file's name."""
    spellings = {glob, *_spellings(glob)}
    spellings |= {paths.one_form(os.path.expanduser(spelling)) for spelling in spellings}
    patterns = {pattern for spelling in spellings for pattern in _patterns(spelling)}
    compiled = {pattern: re.compile(translate(pattern.removeprefix("./"))) for pattern in patterns}
    return list(compiled.values()), [compiled[pattern] for pattern in patterns if "/" not in pattern]


def choices(text: str) -> Iterator[str]:
    """Each text that the `{a,b}` choices in `text` expand to, in order, up to one past the limit."""

    def settled() -> Iterator[str]:
        unsettled = [text]
        while unsettled:
            partial = unsettled.pop()
            if choice := _CHOICE.search(partial):
                words = reversed(choice[1].split(","))
                unsettled += (partial[: choice.start()] + word + partial[choice.end() :] for word in words)
            else:
                yield partial

    return islice(settled(), _MAX_SPELLINGS + 1)


def _spellings(glob: str) -> Iterator[str]:
    return choices(glob.replace("**/", "{,*/}"))


def _patterns(glob: str) -> Iterator[str]:
    """Patterns for fnmatch: brackets as a set of characters, and as themselves, as in `app/[id]/*.tsx`."""
    for pattern in (glob, glob.replace("[", "[[]")):
        if not pattern.endswith("/"):
            yield pattern
            continue
        for folder in [pattern] if "/" in pattern[:-1] else [pattern, f"*/{pattern}"]:
            yield f"{folder}*"
