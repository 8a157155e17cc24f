"""The ledger as one page that needs no script, font or network."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from memory_loop import __version__
from memory_loop.audit.evidence import Tally
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.pages import html_page
from memory_loop.core.text import counted, digest, one_line
from memory_loop.ledger.report import AdvisedRow, Ledger, by_file
from memory_loop.ledger.rows import Row
from memory_loop.ledger.views import phrases
from memory_loop.pruning import wording
from memory_loop.rules.rule import Reading

_TEMPLATES = Path(__file__).parent.parent / "templates"
_TREND_POINTS = 12
# A rule's text has lost its emphasis already, so a `*` in it is a glob's. Links stay text, and lead nowhere.
_INLINE = MarkdownIt("zero").enable(["backticks"])


class Obedience(NamedTuple):
    tally: Tally
    source: str
    trend: list[tuple[str, Tally]]


def write(path: Path, ledger: Ledger, shown: Sequence[AdvisedRow], readings: Sequence[Reading]) -> None:
    if any(os.path.realpath(path) == os.path.realpath(reading.path) for reading in readings):
        raise Refused(
            tr(
                f"{path} is one of your rule files. Give --html another name.",
                f"{path} 파일은 규칙 파일입니다. --html에 다른 이름을 지정하세요.",
            )
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_render(ledger, shown))


def _render(ledger: Ledger, shown: Sequence[AdvisedRow]) -> bytes:
    return html_page(
        _TEMPLATES / "ledger.html",
        ledger=ledger,
        tasks=ledger._replace(entries=list(shown)).tasks,
        files=by_file(shown),
        version=__version__,
        phrases=phrases,
        wording=wording,
        obedience=obedience,
        inline=_inline,
        anchor=_anchor,
    )


def obedience(row: Row) -> Obedience | None:
    """How often the rule is obeyed: in real sessions by the monitor that fared worst, or else in replays."""
    audited = [monitor for monitor in row.audit.monitors if monitor.counted.opportunities]
    if audited:
        lowest = min(audited, key=lambda monitor: monitor.counted.rate or 0)
        count = lowest.counted.sessions
        source = tr(counted(count, "session"), f"세션 {count}개")
        return Obedience(lowest.counted, source, list(lowest.trend[-_TREND_POINTS:]))
    days: dict[str, list[tuple[int, int]]] = {}
    for timestamp, passed in sorted(
        run for correction in row.replay.corrections for run in correction.history
    ):
        days.setdefault(timestamp[:10], []).append((1, not passed))
    if not days:
        return None
    total = Tally.of(run for runs in days.values() for run in runs)
    source = tr(counted(total.sessions, "replay"), f"리플레이 {total.sessions}회")
    return Obedience(total, source, [(day, Tally.of(runs)) for day, runs in days.items()][-_TREND_POINTS:])


def _inline(text: str) -> str:
    """HTML in which all but code is escaped."""
    return str(_INLINE.renderInline(one_line(text)))


def _anchor(entry: AdvisedRow) -> str:
    return f"rule-{digest(entry.row.rule.ref)[:10]}"
