"""Markdown to a tree of sections and blocks, with no opinion on which are rules."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markdown_it.token import Token

from memory_loop.core.markdown import Parsed, plain, span, too_long
from memory_loop.core.text import MAX_TEXT_CHARS

_FOOTER = re.compile(r"([*_])[^*_].*\1$|\W*(last updated|최종|마지막)", re.IGNORECASE | re.DOTALL)
_BOLD_LEAD = re.compile(r"\W{0,4}?(\*\*|__)(.+?)\1", re.DOTALL)
_CONTAINERS = ("bullet_list_open", "ordered_list_open", "blockquote_open", "table_open", "tbody_open")
_KINDS = {
    "list_item_open": "item",
    "paragraph_open": "paragraph",
    "heading_open": "paragraph",
    "fence": "code",
}


class Block(NamedTuple):
    kind: str
    """`paragraph`, `item`, `code`, or a table's `header` or `row`."""
    text: str
    start: int
    end: int
    """`start` and `end` are lines, counted from 0, the end excluded."""
    lead: str = ""
    """The bold text that the block opens with."""
    markdown: str = ""
    """Its first paragraph, as it was written."""
    number: str = ""
    """An item's number, in an ordered list."""
    is_aside: bool = False
    """Whether it is a table's header, a quoted heading or the file's footer: no part of a rule's words."""
    parts: tuple[Block, ...] = ()
    """For an item made of one paragraph and a list: that paragraph, then the items below it."""


class Section(NamedTuple):
    title: str
    level: int
    start: int
    end: int
    """`start` and `end` are the lines of its heading."""
    all_blocks: list[Block]
    blocks: list[Block]
    """`all_blocks` without the asides."""
    children: list[Section]

    def walk(self) -> Iterator[Section]:
        yield self
        for child in self.children:
            yield from child.walk()


def outline(parsed: Parsed, name: str) -> Section:
    """The file as a tree of sections. The root holds what comes before the first heading."""
    open_sections = [Section("", 0, 0, 0, [], [], [])]
    groups = list(_siblings(parsed.tokens))
    footer = _footer(groups)
    for group in groups:
        if group[0].type != "heading_open":
            for block in _blocks(group, name):
                is_aside = block.is_aside or group is footer
                open_sections[-1].all_blocks.append(block._replace(is_aside=True) if is_aside else block)
                open_sections[-1].blocks.extend([] if is_aside else [block])
            continue
        section = Section(_text(group, name), int(group[0].tag[1]), *span(group[0]), [], [], [])
        while open_sections[-1].level >= section.level:
            open_sections.pop()
        open_sections[-1].children.append(section)
        open_sections.append(section)
    return open_sections[0]


def _footer(groups: list[Sequence[Token]]) -> Sequence[Token] | None:
    """The file's last paragraph, if it is a remark such as "Last updated" below a horizontal line."""
    ends_on_a_remark = [group[0].type for group in groups[-2:]] == ["hr", "paragraph_open"]
    return groups[-1] if ends_on_a_remark and _FOOTER.match(groups[-1][1].content) else None


def _siblings(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    """Split a run of tokens into its outermost elements."""
    start = depth = 0
    for index, token in enumerate(tokens):
        depth += token.nesting
        if depth == 0:
            yield tokens[start : index + 1]
            start = index + 1


def _blocks(group: Sequence[Token], name: str) -> Iterator[Block]:
    opener = group[0]
    start, end = span(opener)
    if opener.type in _CONTAINERS:
        for child in _siblings(group[1:-1]):
            yield from _blocks(child, name)
    elif opener.type in ("tr_open", "thead_open"):
        cells = " — ".join(filter(None, (_text([token], name) for token in group if token.content)))
        if opener.type == "tr_open":
            yield Block("row", cells, start, end)
        else:
            yield Block("header", cells, start, end + 1, is_aside=True)
    elif opener.type in _KINDS:
        yield _block(group, name)._replace(parts=_parts(group, name))


def _block(group: Sequence[Token], name: str) -> Block:
    opener = group[0]
    first = next((token.content for token in group if token.type == "inline"), "")
    text = _text(group, name)
    bold = _BOLD_LEAD.match(first)
    number = opener.info if opener.type == "list_item_open" else ""
    lead = plain(bold[2]) if bold else ""
    return Block(_KINDS[opener.type], text, *span(opener), lead, first, number, opener.type == "heading_open")


def _parts(group: Sequence[Token], name: str) -> tuple[Block, ...]:
    inner = list(_siblings(group[1:-1]))
    if [element[0].type for element in inner] != ["paragraph_open", "bullet_list_open"]:
        return ()
    return tuple(_block(element, name) for element in (inner[0], *_siblings(inner[1][1:-1])))


def _text(tokens: Sequence[Token], name: str) -> str:
    """The plain text of the tokens: a line for each paragraph, without the marks that only format it."""
    parts = []
    for token in tokens:
        if token.type == "fence":
            parts.append(token.content.strip())
        elif token.type == "inline":
            if len(token.content) > MAX_TEXT_CHARS:
                raise too_long(name, span(token)[0] + 1)
            parts.append(plain(token.content))
    return "\n".join(filter(None, parts))
