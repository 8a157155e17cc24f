"""Markdown to tokens and to plain text, in time and memory that grow no faster than the text."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, blockquote, html_block
from markdown_it.token import Token

from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.text import MAX_TEXT_CHARS, one_line

MAX_NESTING = 20
MAX_LINES = 120_000
# Five to a list item. They take about 300 MB.
_MAX_TOKENS = 5 * MAX_LINES
_MAX_REPAIRS = 10
_MAX_DOUBTS = 5
_MAX_UNMARKED_QUOTE_LINES = 12
# Each `[` or `<` that opens nothing sends markdown-it through the rest of its paragraph.
_MAX_STRAY_OPENERS = 20
_MAX_MARKS = 2000

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?:#.*\n)*[\w-]+:.*\n(?:.*\n){0,100}?---[ \t]*(?=\n|\Z)")
_TYPED_BULLET = re.compile(r"^(?:([ \t]*)[•◦▪·]|[–—])[ \t]+", re.MULTILINE)
_CONTENTS_ENTRY = re.compile(r"\[[^\]]*\]\(#[^)]*\)")
# Chinese and Japanese are wrapped where there is no space.
_UNSPACED_WRAP = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef])\n\s*(?=[\u3000-\u9fff\uff00-\uffef])")
_INVISIBLE_TAG = re.compile(r"<!--|</?(details|summary|div|p|br|a)\b", re.IGNORECASE)
_QUOTED_HEADING = re.compile(r"[> ]+#{1,6} ")
_MARKUP = re.compile(r"[*_~`\[<&\\\0]")
_CLOSED = re.compile(r"`[^`]{1,200}`|\[[^\[\]]*\](?:\([^()\[\]]*\)|(?!\())|<(?![!?])[^<>]*>|<!--[^<>]*-->")

# The stars of a glob, and a name such as __init__, are no emphasis. What comes before them is passed over.
_LITERAL = re.compile(
    r"""(?x) `[^`]*` | <[^<>\s]*> | \\.
    | (?P<sure> (?<=/)\*+(?=[/.]\w|/\*) | (?<=/)\*(?!\*) | (?<!\*)\*(?=\.[\w{*]) | \*\*(?=/\*|/[\w.-]+/\*)
              | \b__[a-z]+(?:_[a-z]+)*__\b )
    | (?P<pair> \*\* )"""
)


class Parsed(NamedTuple):
    tokens: list[Token]
    lines: list[str]
    """The lines of the source, with comments and front matter left blank."""
    doubts: list[str]
    """A note for each fence or comment that was left open."""


def parse_blocks(source: str, name: str) -> Parsed:
    breaks = source.count("\n")
    if breaks > 2 * MAX_LINES or breaks - source.count("\n\n") > MAX_LINES:
        raise _too_large(name)
    text = unicodedata.normalize("NFC", source).replace("\xa0", " ").replace("\u200b", "")
    hidden = front_matter_lines(text)
    lines = [""] * hidden + _TYPED_BULLET.sub(r"\1- ", text).split("\n")[hidden:]
    doubts: list[str] = []
    # Each repair parses the file again, so a long file is allowed fewer.
    for _ in range(max(3, min(_MAX_REPAIRS, MAX_LINES // len(lines)))):
        tokens: list[Token] = []
        _MARKDOWN.block.parse("\n".join(lines) + "\n", _MARKDOWN, {"name": name}, tokens)
        if not _repair(tokens, lines, doubts):
            return Parsed(tokens, lines, doubts[:_MAX_DOUBTS])
    raise Refused(
        tr(
            f"{name} has many fences or comments that are never closed. Close them.",
            f"{name}에 닫히지 않은 코드 블록이나 주석이 많습니다. 모두 닫으세요.",
        )
    )


def front_matter_lines(source: str) -> int:
    match = _FRONT_MATTER.match(source)
    # Prose between two horizontal rules may also begin with "Word:", but it has a paragraph or a heading.
    if not match or re.search(r"\n\n(?![\w-]+:|[ \t\n]|---)", match[0]):
        return 0
    return match[0].count("\n") + 1


def span(token: Token) -> tuple[int, int]:
    start, end = token.map or (0, 0)
    return start, end


def too_long(name: str, line: int) -> Refused:
    return Refused(
        tr(
            f"{name}:{line} is a block of more than {MAX_TEXT_CHARS:,} characters. Split it.",
            f"{name}:{line}의 블록이 {MAX_TEXT_CHARS:,}자를 넘습니다. 나누어 적으세요.",
        )
    )


def plain(markdown: str) -> str:
    """A paragraph on one line, without the marks that only format it."""
    return without_marks(markdown, _with_literals_escaped)


def _with_literals_escaped(markdown: str) -> str:
    is_bold = False

    def escaped(match: re.Match[str]) -> str:
        nonlocal is_bold
        # After a slash, two stars end bold text if there is some, as in **src/**.
        if match["sure"] or (match["pair"] and not is_bold and markdown.endswith("/", 0, match.start())):
            return re.sub("[*_]", r"\\\g<0>", match[0])
        is_bold ^= bool(match["pair"])
        return match[0]

    return _LITERAL.sub(escaped, markdown)


def without_marks(markdown: str, prepare: Callable[[str], str] = str) -> str:
    """Like `plain`, but by CommonMark alone, as release 1.2 read it. That loses the stars of some globs."""
    if _CONTENTS_ENTRY.fullmatch(markdown):
        return ""
    joined = _UNSPACED_WRAP.sub("", markdown)
    if not 0 < len(_MARKUP.findall(joined)) <= _MAX_MARKS or _has_many_stray_openers(joined):
        return one_line(joined)
    parts = []
    struck = False
    for token in _MARKDOWN.parseInline(prepare(joined))[0].children or []:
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


def _has_many_stray_openers(markdown: str) -> bool:
    def is_many(text: str) -> bool:
        return text.count("[") + text.count("<") > _MAX_STRAY_OPENERS

    return is_many(markdown) and is_many(_CLOSED.sub("", markdown))


def _too_large(name: str) -> Refused:
    return Refused(
        tr(
            f"{name} has too many lines, list items or table cells to read. Split it, or narrow its tables.",
            f"{name}에 줄, 목록 항목 또는 표의 칸이 너무 많습니다. 파일을 나누거나 표의 열을 줄이세요.",
        )
    )


def _within_limits(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Stop a runaway parse. It is a markdown-it rule that matches nothing, run before each block and row."""
    name, start = state.env.get("name", tr("a file", "파일")), state.bMarks[line]
    if state.level > 2 * MAX_NESTING:
        raise Refused(
            tr(
                f"{name} nests more than {MAX_NESTING} levels deep. Flatten its lists.",
                f"{name}의 중첩이 {MAX_NESTING}단계를 넘습니다. 목록의 깊이를 줄이세요.",
            )
        )
    # A table's short rows are padded to its width, so a small file can make any number of tokens.
    if len(state.tokens) > min(_MAX_TOKENS, MAX_TEXT_CHARS + 3 * start):
        raise _too_large(name)
    if state.eMarks[line] - start > MAX_TEXT_CHARS and not _opens_comment(state, line):
        raise too_long(name, line + 1)
    return False


def _opens_comment(state: StateBlock, line: int) -> bool:
    return state.src.startswith("<!--", state.bMarks[line] + state.tShift[line])


def _comments_only(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse an HTML block only if it is a comment. Another, such as <details>, would swallow its Markdown."""
    return _opens_comment(state, start) and html_block(state, start, end, silent)


def _short_sighted_quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a quote, looking only a few unmarked lines ahead. markdown-it would look through them all."""
    if silent or not blockquote(state, start, end, True):
        return silent and blockquote(state, start, end, True)
    stop, unmarked = start, 0
    while stop < end and not state.isEmpty(stop) and unmarked < _MAX_UNMARKED_QUOTE_LINES:
        if state.src[state.bMarks[stop] + state.tShift[stop]] != ">":
            if _QUOTED_HEADING.match(state.src, state.bMarks[stop - 1]):
                break  # nothing continues a heading
            unmarked += 1
        stop += 1
    return blockquote(state, start, stop, False)


def guarded(markdown: MarkdownIt) -> MarkdownIt:
    """The parser, made to refuse what would run away. Errors use the `name` in a parse's environment."""
    markdown.options["maxNesting"] = 2 * MAX_NESTING + 10
    markdown.block.ruler.at(
        "blockquote", _short_sighted_quote, {"alt": ["paragraph", "reference", "blockquote", "list"]}
    )
    markdown.block.ruler.before("table", "limits", _within_limits, {"alt": ["blockquote", "list"]})
    return markdown


_MARKDOWN = guarded(
    MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable(["code", "reference"])
)
_MARKDOWN.block.ruler.at("html_block", _comments_only, {"alt": ["paragraph", "blockquote"]})


def _repair(tokens: list[Token], lines: list[str], doubts: list[str]) -> bool:
    """Blank out comments, and any opener that would hide the rest of the file. True if lines changed."""
    changed = False
    stops = [index for index, line in enumerate(lines) if "-->" in line or line.lstrip().startswith("<!--")]
    for token in tokens:
        if token.type not in ("html_block", "fence"):
            continue
        start, end = span(token)
        if token.type == "html_block" and "<!--" in lines[start]:
            last = _blank_comment(lines, start, stops)
            if last is None:
                doubts.append(
                    tr(
                        f"the comment on line {start + 1} is never closed, so it was read as text",
                        f"{start + 1}번째 줄의 주석이 닫히지 않아 본문으로 읽었습니다",
                    )
                )
            elif last >= end:
                return True  # it ran past its list item, so the tokens after it mean nothing
            changed = True
        elif token.type == "fence" and token.level == 0 and token.content.count("\n") == end - start - 1:
            doubts.append(
                tr(
                    f"the code fence on line {start + 1} is never closed, so it was read as text",
                    f"{start + 1}번째 줄의 코드 블록이 닫히지 않아 본문으로 읽었습니다",
                )
            )
            lines[start] = ""
            changed = True
    return changed


def _blank_comment(lines: list[str], start: int, stops: list[int]) -> int | None:
    """Blank out a comment, and return its last line. If it is never closed, remove its opener and give None.

    `stops` are the lines that close a comment or open another.
    """
    before, _, rest = lines[start].partition("<!--")
    lines[start] = before + rest
    following = bisect_left(stops, start + 1)
    last = start if "-->" in rest or following == len(stops) else stops[following]
    inside, closer, after = (rest if last == start else lines[last]).partition("-->")
    if not closer or (last > start and inside.lstrip().startswith("<!--")):
        return None
    lines[start : last + 1] = [before] + [""] * (last - start)
    lines[last] += re.sub(r"^(\s*<!--.*?-->)*\s*", "", after)
    return last
