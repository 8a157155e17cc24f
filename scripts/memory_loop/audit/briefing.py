"""What the audit skill is told: the rules that have no monitor, a page at a time."""

from __future__ import annotations

from collections.abc import Sequence

from memory_loop.core.text import clip, counted, one_line, printable
from memory_loop.rules.rule import Rule

# Claude Code replaces a command's output of more than 30,000 characters with a short preview.
PAGE_BYTES = 24_000
_RULE_BYTES = 4000
_PLACE_BYTES = 1000


def page(rules: Sequence[Rule], first: int, taken_ids: Sequence[str]) -> str:
    """One page of the briefing: the rules from number `first` on, as many as fit."""
    lines = [f"{counted(len(rules), 'rule')} without a monitor."]
    if taken_ids:
        lines.append(clip(f"Monitor ids in use: {' '.join(taken_ids)}", _RULE_BYTES))
    room = PAGE_BYTES - _size(lines)
    last_place = None
    for number, rule in enumerate(rules[first - 1 :], first):
        place = clip(_flat(" › ".join([rule.file, *rule.under])), _PLACE_BYTES)
        entry = [_line(rule)] if place == last_place else [f"\n[{place}]", _line(rule)]
        room -= _size(entry)
        if room < 0:
            lines.append(f"\nThe next page: memory-loop audit briefing --from {number}")
            break
        lines += entry
        last_place = place
    return "\n".join(lines)


def _line(rule: Rule) -> str:
    text = _flat(rule.text)
    # The part that was cut off could hold the rule's exception.
    if len(text.encode()) > _RULE_BYTES:
        text = f"(too long to show, so draft nothing) {clip(text, 200)}"
    return f"{rule.digest} {text}"


def _flat(text: str) -> str:
    """The text on one line, so that a rule's text cannot pose as another entry."""
    return printable(one_line(text))


def _size(lines: Sequence[str]) -> int:
    return sum(len(line.encode()) + 1 for line in lines)
