"""A user's regex, with the meaning that Python's `re` gives it, searched so that it can be stopped."""

from __future__ import annotations

import re
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import cast

from memory_loop.core.errors import CheckError
from memory_loop.core.language import Words
from memory_loop.core.patterns import lazy_regex
from memory_loop.core.text import normalized

_SLICE_SECONDS = 0.05
_MAX_UNROLLED = 200_000
_MOST_STEPS = 1_000_000

_ESCAPE = r"\\N\{[^}]*\}|\\."
_SET = r"\[\^?\]?(?:\\.|[^\]\\])*\]"
_COUNT = r"\{(?:\d+|\d*,\d*)\}"
_TOKEN = lazy_regex(rf"{_ESCAPE}|{_SET}|{_COUNT}|\{{", re.DOTALL)
# With these, what matches a line alone may not match it among others: lookarounds, atomic parts, \A and \Z.
_SEES_PAST_ITS_LINE = lazy_regex(r"\(\?(?!:|i[:)])|[*+?}]\+|\\[AZzB]")


def problem(pattern: str) -> Words | None:
    if "\b" in pattern:
        return Words(
            r"in double quotes \b is a backspace. Use single quotes.",
            r"큰따옴표 안의 \b는 백스페이스입니다. 작은따옴표를 쓰세요.",
        )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        return _invalid(error)
    if _unrolled_length(pattern) > _MAX_UNROLLED:
        return Words(
            f"this regex repeats something more than {_MAX_UNROLLED:,} times. Lower its counts.",
            f"정규식의 반복이 {_MAX_UNROLLED:,}번을 넘습니다. 반복 횟수를 줄이세요.",
        )
    return None


def literal_words(pattern: str) -> list[str]:
    """The words that a regex spells out."""
    return re.findall(r"[^\W_]+", _TOKEN.sub(" ", re.sub(r"\(\?\w+[:)]", " ", pattern)))


class Searcher:
    """Searches with users' regexes. Raises CheckError once they have taken `timeout` seconds in all."""

    def __init__(self, timeout: float, heed_stop: Callable[[], None] = lambda: None) -> None:
        self._timeout = self._seconds_left = timeout
        self._heed_stop = heed_stop

    def search(self, pattern: str, text: str) -> re.Match[str] | None:
        search = _search_for(pattern, text)
        self._heed_stop()
        started = time.monotonic()
        try:
            if self._seconds_left > 0:
                return search(text, timeout=_SLICE_SECONDS)
        except TimeoutError:
            for match in self._search_aside(search, text):
                return match
        finally:
            self._seconds_left -= time.monotonic() - started
        raise CheckError(
            Words(
                f"the regex `{pattern}` takes too long: over {self._timeout:g} s. "
                "Use fewer `.*` and repeated groups.",
                f"정규식 `{pattern}` 검색이 {self._timeout:g}초를 넘겼습니다. "
                "`.*`와 반복되는 그룹을 줄이세요.",
            )
        )

    def matching_lines(self, pattern: str, lines: Sequence[str]) -> Iterable[str]:
        """The lines with a match. One search of them all rules out most files at once."""
        if len(lines) > 1 and not _SEES_PAST_ITS_LINE.search(pattern):
            with suppress(TimeoutError):
                text = "\n".join(lines)
                if not _search_for(f"(?m){pattern}", text)(text, timeout=_SLICE_SECONDS):
                    return ()
        return (line for line in lines if self.search(pattern, line))

    def _search_aside(self, search: _Search, text: str) -> list[re.Match[str] | None]:
        """Search in a thread that a stop can leave behind. Gives `[result]`, or `[]` if time ran out."""
        import threading

        results = []

        def work() -> None:
            with suppress(TimeoutError, MemoryError):
                results.append(search(text, timeout=self._seconds_left, concurrent=True))

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        while thread.is_alive():
            self._heed_stop()
            thread.join(_SLICE_SECONDS)
        return results


_Search = Callable[..., "re.Match[str] | None"]


def _search_for(pattern: str, text: str) -> _Search:
    """Python's own search if it cannot take long. `regex` can be stopped, but is slow for a hook to load."""
    search, longest = _plain(pattern)
    return search if len(text) < longest else _compiled(pattern)


@lru_cache(maxsize=512)
def _plain(pattern: str) -> tuple[_Search, float]:
    """Python's own search, and the length of text below which backtracking cannot pass `_MOST_STEPS`."""
    syntax = _TOKEN.sub(lambda token: "*" if token[0][0] == "{" else "x", pattern).replace("+", "*")
    if ")*" in syntax or "(?x" in syntax or problem(pattern):
        return _compiled(pattern), 0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        search = re.compile(normalized(pattern)).search
    branches = min(syntax.count("?") + syntax.count("|"), 64)
    return lambda text, **_: search(text), (_MOST_STEPS / 2**branches) ** (1 / (syntax.count("*") + 1))


@lru_cache(maxsize=512)
def _compiled(pattern: str) -> _Search:
    import regex

    try:
        return cast(_Search, regex.compile(_TOKEN.sub(_as_re_reads_it, normalized(pattern)), regex.V0).search)
    except (regex.error, OverflowError, RecursionError, ValueError) as error:
        raise CheckError(Words(f"`{pattern}`: ") + _invalid(error)) from None


def _as_re_reads_it(token: re.Match[str]) -> str:
    """Escape what is plain text to `re` but syntax to `regex`: a fuzzy `{e}`, and `[[:alpha:]]`."""
    if token[0].startswith("["):
        return "[" + re.sub(r"(\\.)|\[", lambda inner: inner[1] or r"\[", token[0][1:])
    return r"\{" if token[0] == "{" else token[0]


def _unrolled_length(pattern: str) -> int:
    """The pattern's length with its counted repeats written out.

    `regex` copies a repeated part once for each time that it must match, and nothing can stop that.
    """
    group_lengths = [0]
    last_length = 0
    for token in re.findall(f"{_TOKEN.pattern}|.", pattern, re.DOTALL):
        if token == "(":
            group_lengths.append(0)
        elif count := re.match(r"\{(\d+)", token):
            group_lengths[-1] += last_length * max(int(count[1]) - 1, 0)
        else:
            last_length = group_lengths.pop() if token == ")" and len(group_lengths) > 1 else 1
            group_lengths[-1] += last_length
    return sum(group_lengths)


def _invalid(error: Exception) -> Words:
    return Words(
        f"not a valid regex: {error}. Escape literal punctuation.",
        f"올바른 정규식이 아닙니다: {error}. 문장 부호 자체를 찾으려면 앞에 \\를 붙이세요.",
    )
