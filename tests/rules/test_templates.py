"""The examples and prompts of a template are no lessons."""

import pytest

from memory_loop.rules.parse.parser import parse

TEMPLATES = {
    "Korean items": ("## 배포\n- (예: 금요일에는 올리지 않는다)\n- (예시: 태그를 먼저 단다)", 0),
    "English items": ("- (e.g. never ship on Fridays (or Mondays))\n- _(Example: tag first)_", 0),
    "under numbered headings": ('## 1. 배포\n- (예: "태그 먼저")\n## 2. 운영\n- (예: "로그 먼저")', 0),
    "in fields": ("## Title\n- **Cause:** (e.g. a full disk)\n- **Fix:** (e.g. rotate logs)", 0),
    "in cells": ("|Slip|Cure|\n|-|-|\n|(e.g. a typo)|(e.g. a linter)|", 0),
    "Korean prompts": ("## 1. 배포\n- (예: 태그 먼저)\n## 2. 소감\n- 가장 오래 막혔던 부분.", 0),
    "English prompts": ("- (e.g. tag first)\n- What slowed you down?", 0),
    "a question with no example near it": ("- What would a rollback cost?", 1),
    "an order that opens like a prompt": ("- (e.g. tag first)\n- Where you can, pin the version", 1),
    "a first real lesson": ("- (예: 태그 먼저)\n- 포트 충돌 시 재시작", 1),
    "a lesson with an example": ("- Pin tools (e.g. the linter)\n- (예: 린터) 버전을 고정한다", 2),
    "an order as a label": ("- Quote paths: (e.g. in scripts)", 1),
    "a heading with its example": ("## Never nest ternaries\n(e.g. in the price table)", 1),
    "a filled field": ("## Disk\n- Cause: (e.g. a full disk)\n- Fix: rotate logs", 1),
    "other brackets": ("- (예외 없이 태그를 단다)\n- (Export the key first)", 2),
    "a blank form": ("## The template\n```\nCause: what broke\n```", 0),
    "a legend": ("## Categories for entries\n- Ops: servers\n- Web: pages", 0),
}


@pytest.mark.parametrize(("source", "count"), TEMPLATES.values(), ids=TEMPLATES)
def test_only_what_was_filled_in_counts(source, count):
    assert len(parse(source, "lessons.md", "lessons.md").rules) == count
