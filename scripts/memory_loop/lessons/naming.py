"""Finds the rule that a phrase names, where exact copies in several files count as one rule. Pure."""

from __future__ import annotations

from collections.abc import Sequence

from memory_loop.lessons import cutting
from memory_loop.lessons.lesson import Lesson, Reading, parse_ref
from memory_loop.lessons.lookup import find_among


def find_rule(readings: Sequence[Reading], name: str) -> Lesson:
    """The rule that a ref or a phrase names, or the first of its copies. Raises Refused unless one does."""
    if parse_ref(name):
        return find_among(readings, name)
    firsts: dict[str, Lesson] = {}

    def is_new(rule: Lesson) -> bool:
        first = firsts.setdefault(rule.digest, rule)
        return first is rule or rule not in cutting.copies(readings, first)

    return find_among([each._replace(lessons=tuple(filter(is_new, each.lessons))) for each in readings], name)
