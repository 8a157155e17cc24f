"""The words and marks by which people signal structure in a lesson file."""

from __future__ import annotations

import re

from memory_loop.core.text import one_line


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.VERBOSE)


def bare(title: str) -> str:
    """A title in lower case, without its punctuation or what it says in brackets."""
    return one_line(re.sub(r"\([^()]*\)|[^\w\s]", " ", title)).casefold()


LESSON_SECTION_MARKS = ("🟢", "🛑")

# Titles of sections about the file rather than of lessons. Matched in full, so that a lesson about
# template strings is kept.
ABOUT_THE_FILE = pattern(
    r"""
    ((lesson|entry|log)\ )?(template|format)s?(\ for\ .*)? | example\ (entry|lesson|format)
    | how\ to\ (use|add|write|update|record|maintain)(\ (this|these|it|a\ lesson|an\ entry|new|lessons)\b.*)?
    | how\ this\ (file\ )?works | when\ to\ (add|update)(\ .*)?
    | usage | purpose | about(\ this\ .*)? | instructions | writing\ (rules|guidelines) | upkeep
    | (table\ of\ )?contents | index | references | see\ also | changelog
    | (\w+\ )?(템플릿|양식) | (기록|작성)\ ?(형식|규칙|방법|가이드) | 형식 | 사용법 | 사용\ 방법 | 목차 | 목적
    | (更新|记录|記錄|使用|维护)(规则|規則|格式|说明|說明|方法)
    | 模板 | 格式 | 目录 | テンプレート | フォーマット | 使い方
    | (date|datum|날짜|日期|日付|yyyy\ mm\ dd)\b.*(title|beispiel|example|description|제목|标题|タイトル).*
    """
)
# Under a file's title, what comes before such a section is its introduction.
THE_LESSONS = pattern(r"entries | (lesson\ )?log | lessons(\ learned)? | 교훈(\ 목록)? | 기록")

# Labels of the parts of one lesson. In other languages, a label is known by recurring.
FIELD = pattern(
    r"""
    what\ (happened|went\ wrong|i\ learned|to\ do(\ instead)?) | why(\ it\ (matters|happened))?
    | mistake | problem | issue | symptoms? | context | situation | trigger | pattern | impact | date
    | (root\ )?cause | fix | solution | correction | resolution | (prevention\ )?rule | prevention
    | lesson(\ learned)? | takeaway | how\ to\ apply | examples? | wrong | right | correct
    | 증상 | 원인 | 해결(\ ?(방법|책))? | 효과 | 문제 | 상황 | 교훈 | 규칙 | 실수 | 예방 | 이유 | 날짜 | 예시
    """
)
REMARK = pattern(r"note | last\ updated | updated | purpose | format | usage | status | 참고 | 최종\ 수정")
LABEL = pattern(r"\W{0,4}([^\W\d][^:：\n`]{0,30}?)\s*[:：](?:\s|$|(?<=：))")

DATE = pattern(
    r"""
    \b\d{4}[-./]\d{1,2}([-./]\d{1,2})?\b | \b\d{1,2}[./]\d{1,2}[./]\d{4}\b
    | \d{4}[년年]\ ?\d{1,2}[월月](\ ?\d{1,2}[일日])?
    | \b(\d{1,2}\ )?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?(\ \d{1,2},?)?\ \d{4}\b
    """
)
DATE_FILLER = pattern(r"\b(session|week\ of|day|lessons?|세션|교훈)\b | [\W\d_]")
NUMBERING = pattern(
    r"""
    ^\W{0,3}?(
        \d{1,3}(\.\d{1,2})*[.):]\ | \#\d{1,4}[.:]?\ | \[?(?-i:[A-Z]{1,4})-?\d{2,4}\]\ ?
        | ((?-i:[A-Z]{1,2})-?|[^\W\d]{2,12}\ \#?)\d{1,4}\ ?[:：.)—–-]\s
    )
    """
)

TOMBSTONE = pattern(r"(→|->)\ ?promoted\ to\b")
POINTER = pattern(r"\[(?-i:C)\d+\]")
INCIDENT = pattern(rf"\ ?({POINTER.pattern}|\(←(?:[^()]|\([^()]*\))*\))")
CHECKBOX = pattern(r"^\[[ x]\]\ ")
# What remains of an unfilled template once these are removed has no words.
PLACEHOLDER = pattern(
    r"""
    \[[^\[\]\n]*\] | <[^<>\n]*> | \{[^{}\n]*\} | \b(yyyy[-./]mm[-./]dd|todo|tbd|n/a)\b | ^@\S+$
    | ^\W*no\ (lessons|entries)(\ \w+)?\ yet\b.*
    | ^\W*((none|nothing)(\ yet)?|empty|(아직\ )?없음)\W*$
    | ^[^:\n]{1,30}:(?=\s*(\[|<|\{|\.\.\.|…|$))
    """
)
