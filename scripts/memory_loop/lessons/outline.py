"""Markdown to a tree of sections and blocks, with no opinion on which are lessons."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token

from memory_loop.errors import Refused
from memory_loop.text import MAX_TEXT_CHARS, one_line

MAX_NESTING = 20
_MAX_REPAIRS = 10

_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n)(?:.+\n){0,100}?---(?=\n|\Z)")
_TYPED_BULLET = re.compile(r"^(?:([ \t]*)[•◦▪·]|[–—])[ \t]+", re.MULTILINE)
_FOOTER = re.compile(r"([*_])[^*_].*\1$|\W*(last updated|최종|마지막)", re.IGNORECASE | re.DOTALL)
_CONTENTS_ENTRY = re.compile(r"\[[^\]]*\]\(#[^)]*\)")
# Chinese and Japanese are wrapped where there is no space.
_UNSPACED_WRAP = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef])\n\s*(?=[\u3000-\u9fff\uff00-\uffef])")
_INVISIBLE_TAG = re.compile(r"<!--|</?(details|summary|div|p|br|a)\b", re.IGNORECASE)


class Block(NamedTuple):
    kind: str
    """`paragraph`, `item`, `row` or `code`."""
    text: str
    start: int
    end: int
    """Lines, counted from 0, the end excluded."""
    lead: str = ""
    """The bold text that the block opens with."""


class Section(NamedTuple):
    title: str
    level: int
    start: int
    blocks: list[Block]
    children: list[Section]

    def walk(self) -> Iterator[Section]:
        yield self
        for child in self.children:
            yield from child.walk()


def _comments_only(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Any other HTML block, such as <details>, would swallow the Markdown inside it."""
    is_comment = state.src.startswith("<!--", state.bMarks[start] + state.tShift[start])
    return is_comment and html_block(state, start, end, silent)


_MARKDOWN = MarkdownIt("commonmark", {"maxNesting": 2 * MAX_NESTING + 10}).enable(["table", "strikethrough"])
_MARKDOWN.disable(["code", "reference"])
_MARKDOWN.block.ruler.at("html_block", _comments_only, {"alt": ["paragraph", "blockquote"]})


def outline(source: str, name: str) -> tuple[Section, list[str]]:
    """The root section, and a note for each fence or comment that was left open."""
    tokens, doubts = _visible_tokens(source, name)
    open_sections = [Section("", 0, 0, [], [])]
    for group in _without_footer(list(_siblings(tokens))):
        if group[0].type != "heading_open":
            open_sections[-1].blocks.extend(_blocks(group, name))
            continue
        section = Section(_text(group, name), int(group[0].tag[1]), _span(group[0])[0], [], [])
        while open_sections[-1].level >= section.level:
            open_sections.pop()
        open_sections[-1].children.append(section)
        open_sections.append(section)
    return open_sections[0], doubts


def _without_footer(groups: list[Sequence[Token]]) -> list[Sequence[Token]]:
    """A line such as "Last updated" below a closing rule is no part of the last lesson."""
    ends_on_a_remark = [group[0].type for group in groups[-2:]] == ["hr", "paragraph_open"]
    is_footer = ends_on_a_remark and _FOOTER.match(groups[-1][1].content)
    return groups[:-1] if is_footer else groups


def _visible_tokens(source: str, name: str) -> tuple[list[Token], list[str]]:
    text = unicodedata.normalize("NFC", source).replace("\xa0", " ").replace("\u200b", "")
    text = _FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), text)
    lines = _TYPED_BULLET.sub(r"\1- ", text).split("\n")
    doubts: list[str] = []
    for _ in range(_MAX_REPAIRS):
        tokens: list[Token] = []
        _MARKDOWN.block.parse("\n".join(lines) + "\n", _MARKDOWN, {}, tokens)
        for token in tokens:
            if token.level > 2 * MAX_NESTING:
                raise Refused(f"{name} nests more than {MAX_NESTING} levels deep. Flatten its lists.")
        if not _repair(tokens, lines, doubts):
            return tokens, doubts
    raise Refused(f"{name} has many fences or comments that are never closed. Close them.")


def _repair(tokens: list[Token], lines: list[str], doubts: list[str]) -> bool:
    """Blank out comments, and any opener that would hide the rest of the file. True if lines changed."""
    changed = False
    for token in tokens:
        if token.type not in ("html_block", "fence"):
            continue
        start, end = _span(token)
        if token.type == "html_block" and "<!--" in lines[start]:
            last = _blank_comment(lines, start)
            if last is None:
                doubts.append(f"the comment on line {start + 1} is never closed, so it was read as text")
            elif last >= end:
                return True  # it ran past its list item, so the tokens after it mean nothing
            changed = True
        elif token.type == "fence" and token.level == 0 and token.content.count("\n") == end - start - 1:
            doubts.append(f"the code fence on line {start + 1} is never closed, so it was read as text")
            lines[start] = ""
            changed = True
    return changed


def _blank_comment(lines: list[str], start: int) -> int | None:
    """Return the comment's last line; if it has none, remove only its opener."""
    before, _, rest = lines[start].partition("<!--")
    lines[start] = before + rest
    for last in range(start, len(lines)):
        inside, closer, after = (rest if last == start else lines[last]).partition("-->")
        if last > start and inside.lstrip().startswith("<!--"):
            break
        if closer:
            lines[start : last + 1] = [before] + [""] * (last - start)
            lines[last] += re.sub(r"^(\s*<!--.*?-->)*\s*", "", after)
            return last
    return None


def _siblings(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    """Split a run of tokens into its outermost elements."""
    start = depth = 0
    for index, token in enumerate(tokens):
        depth += token.nesting
        if depth == 0:
            yield tokens[start : index + 1]
            start = index + 1


def _blocks(group: Sequence[Token], name: str) -> Iterator[Block]:
    opener = group[0].type
    if opener in ("bullet_list_open", "ordered_list_open", "blockquote_open", "table_open", "tbody_open"):
        for child in _siblings(group[1:-1]):
            yield from _blocks(child, name)
    elif opener == "tr_open":
        cells = (_text([token], name) for token in group)
        yield Block("row", " — ".join(filter(None, cells)), *_span(group[0]))
    elif opener in ("list_item_open", "paragraph_open", "fence"):
        kind = {"list_item_open": "item", "paragraph_open": "paragraph", "fence": "code"}[opener]
        first = next((token.content for token in group if token.type == "inline"), "")
        bold = re.match(r"\W{0,4}?(\*\*|__)(.+?)\1", first, re.DOTALL)
        yield Block(kind, _text(group, name), *_span(group[0]), _plain(bold[2]) if bold else "")


def _span(token: Token) -> tuple[int, int]:
    start, end = token.map or (0, 0)
    return start, end


def _text(tokens: Sequence[Token], name: str) -> str:
    """A line for each paragraph, without the marks that only format it."""
    if sum(len(token.content) for token in tokens) > MAX_TEXT_CHARS:
        line = _span(tokens[0])[0] + 1
        raise Refused(f"{name}:{line} is a block of more than {MAX_TEXT_CHARS:,} characters. Split it.")
    parts = (
        _plain(token.content) if token.type == "inline" else token.content.strip()
        for token in tokens
        if token.type in ("inline", "fence")
    )
    return "\n".join(filter(None, parts))


def _plain(markdown: str) -> str:
    if _CONTENTS_ENTRY.fullmatch(markdown):
        return ""
    parts = []
    struck = False
    for token in _MARKDOWN.parseInline(_UNSPACED_WRAP.sub("", markdown))[0].children or []:
        if token.type in ("s_open", "s_close"):
            struck = token.type == "s_open"
        elif struck:
            continue
        elif token.type == "code_inline":
            parts.append(f"`{token.content}`")
        elif token.type in ("softbreak", "hardbreak") or (
            token.type == "html_inline" and _INVISIBLE_TAG.match(token.content)
        ):
            parts.append(" ")
        else:
            parts.append(token.content)
    return one_line("".join(parts))
