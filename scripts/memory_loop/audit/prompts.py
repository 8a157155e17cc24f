"""What the person typed in past sessions, where a repeated lesson shows. Stores nothing."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from memory_loop.audit.briefing import PAGE_BYTES
from memory_loop.audit.scope import SessionScope
from memory_loop.core.errors import CheckError, Refused
from memory_loop.core.language import tr
from memory_loop.core.text import clip, counted, one_line, printable
from memory_loop.monitors import regexes
from memory_loop.storage.journal import Warn
from memory_loop.transcripts.masking import masked
from memory_loop.transcripts.steps import Kind, Step

_SAID_BYTES, _CHARS_BEFORE_A_MATCH, _REGEX_SECONDS = 300, 60, 10
# Programs that drive Claude Code put their own words before the person's.
_PREFACE = re.compile(r"(?s)\A(?:\s*<(system[_-]\w+)>.*?</\1>)+")


class Prompt(NamedTuple):
    session: str
    at: str
    said: str


def newest_first(scope: SessionScope, pattern: str, warn: Warn) -> list[Prompt]:
    """The prompts that match, each once, however many forks repeat it."""
    if problem := regexes.problem(pattern):
        raise Refused(f"--match: {problem}")
    searcher, found = regexes.Searcher(_REGEX_SECONDS), {}
    try:
        for files, session in scope.sessions(warn):
            for index, step in enumerate(session.transcript.steps):
                key = step.id or f"{files.main}:{index}"
                if _is_typed(step) and key not in found and (said := _excerpt(step.text, pattern, searcher)):
                    found[key] = Prompt(files.main.stem, step.at, said)
    except CheckError as error:
        raise Refused(f"--match: {error.words}") from None
    return sorted(found.values(), key=lambda prompt: prompt.at)[::-1]


def page(prompts: Sequence[Prompt], number: int) -> str:
    """One page, under the counts of all of them. The same words are listed once."""
    repeats: dict[str, list[Prompt]] = {}
    for prompt in prompts:
        repeats.setdefault(prompt.said, []).append(prompt)
    pages: list[list[str]] = [[]]
    room = PAGE_BYTES
    for newest, *others in repeats.values():
        again = f" [{_counts([newest, *others])}]" if others else ""
        line = printable(f"{newest.at[:10]} {newest.session[:8]}{again} {newest.said}")
        if (room := room - len(line.encode()) - 1) < 0:
            pages.append([])
            room = PAGE_BYTES - len(line.encode())
        pages[-1].append(line)
    last = len(pages)
    if number > last:
        raise Refused(tr(f"the last page is {last}.", f"마지막 쪽은 {last}입니다."))
    more = tr(f"Page {number} of {last}. For the next, add", f"{last}쪽 중 {number}쪽입니다. 다음 쪽:")
    return "\n".join(
        [_counts(prompts), *pages[number - 1], *[f"{more} --page {number + 1}"] * (number < last)]
    )


def _is_typed(step: Step) -> bool:
    is_a_bare_command = step.text == f"/{step.helper}"
    return step.kind is Kind.PROMPT and not (step.is_by_host or is_a_bare_command)


def _excerpt(text: str, pattern: str, searcher: regexes.Searcher) -> str:
    """The masked text around its first match. Empty if it has none."""
    said = one_line(masked(_PREFACE.sub("", text)))
    match = searcher.search(f"(?i){pattern}", said)
    if not match:
        return ""
    is_in_view = len(said[: match.end()].encode(errors="replace")) < _SAID_BYTES - 3
    start = 0 if is_in_view else max(0, match.start() - _CHARS_BEFORE_A_MATCH)
    return clip("…" * bool(start) + said[start:], _SAID_BYTES)


def _counts(prompts: Sequence[Prompt]) -> str:
    sessions = len({prompt.session for prompt in prompts})
    return tr(
        f"{counted(len(prompts), 'message')} in {counted(sessions, 'session')}",
        f"세션 {sessions}개의 메시지 {len(prompts)}개",
    )
