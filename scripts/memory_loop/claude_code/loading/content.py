"""What Claude Code makes of an instruction file's text: its imports, its scope, and what it shows. Pure."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from memory_loop.core.errors import Refused
from memory_loop.core.system.disk import relative_path

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MEMORY_LINES, MEMORY_CHARS = 200, 25_000
# Each `[` or `<` may send markdown-it through the rest of its paragraph.
_MAX_OPENERS = 200

_FRONT_MATTER = re.compile(r"\A\ufeff?---[ \t\r]*\n(.*?)^---[ \t\r]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@((?:~/|[a-zA-Z0-9_./-])(?:\\ |[^\s\\])*)")
_MAYBE_IMPORT = re.compile(r"(?<![a-zA-Z0-9])@[\w~./-]")
_CLOSING_MARKS = re.compile(r"(\.md)[,.;:!?)\]}]+$", re.IGNORECASE)
_TEXT_SUFFIXES = """
    md txt text json yaml yml toml xml csv html htm css scss sass less js ts tsx jsx mjs cjs mts cts py pyi
    pyw rb erb rake go rs java kt kts scala c cpp cc cxx h hpp hxx cs swift sh bash zsh fish ps1 bat cmd env
    ini cfg conf config properties sql graphql gql proto vue svelte astro ejs hbs pug jade php pl pm lua r
    dart ex exs erl hrl clj cljs cljc edn hs lhs elm ml mli f f90 f95 for cmake make makefile gradle sbt rst
    adoc asciidoc org tex latex lock log diff patch
"""


def can_be_imported(path: Path) -> bool:
    return not has_suffix(path.name) or path.suffix[1:].lower() in _TEXT_SUFFIXES.split()


def body(text: str) -> str:
    """The text without its front matter."""
    return _FRONT_MATTER.sub("", text)


@lru_cache(maxsize=256)
def shown(text: str) -> str:
    """What the model gets: no front matter, and no comment that stands as a block of its own."""
    text = _with_plain_newlines(body(text))
    if "<!--" not in text:
        return text.strip()
    lines = [line + "\n" for line in text.split("\n")]
    for token in _blocks(text) or ():
        if token.level == 0 and token.map and _is_comment(token):
            start, end = token.map
            rest = _without_comments(token.content)
            lines[start:end] = [rest if rest.strip() else "", *[""] * (end - start - 1)]
    return "".join(lines).strip()


def shown_of_memory(text: str) -> str:
    """What the model gets of MEMORY.md: only its start."""
    start = "\n".join(shown(text).split("\n")[:MEMORY_LINES])
    return start if len(start) <= MEMORY_CHARS else start[: MEMORY_CHARS + 1].rpartition("\n")[0]


def is_scoped(text: str) -> bool:
    """Whether `paths:` in the front matter ties a rule file to some files only."""
    front = _FRONT_MATTER.match(text)
    entry = front and re.search(r"^paths[ \t]*:(.*(?:\n(?:[ \t\r#-].*)?)*)", front[1], re.MULTILINE)
    if not entry:
        return False
    import yaml

    try:
        value = yaml.safe_load(entry[0])["paths"]
    except (yaml.YAMLError, TypeError, ValueError, RecursionError):
        value = entry[1].split()  # such as a bare *.py, which Claude Code takes too
    listed = value if isinstance(value, list) else [value]
    globs = (glob.strip() for item in listed if isinstance(item, str) for glob in item.split(","))
    return any(glob.removesuffix("/**") not in ("", "**", "-") for glob in globs)


@lru_cache(maxsize=256)
def imports(text: str) -> tuple[str, ...]:
    """Each `@` import in order, spelled as in the file, without the `@`."""
    if not _MAYBE_IMPORT.search(text):
        return ()
    spellings = (spelling for passage in _passages(body(text)) for spelling in _IMPORT.findall(passage))
    return tuple(
        dict.fromkeys(_CLOSING_MARKS.sub(r"\1", spelling.partition("#")[0]) for spelling in spellings)
    )


def has_suffix(spelling: str) -> bool:
    """Whether a name has a real suffix. From Python 3.14 on, pathlib counts the stop in "Ask @kim." too."""
    return len(Path(spelling).suffix) > 1


def imports_a_file(text: str) -> bool:
    """Whether the text imports a file, judged by spelling alone.

    "@kim" and "@types/node" look like imports too, but have no suffix.
    """
    return any(has_suffix(spelling) for spelling in imports(text))


def import_target(spelling: str, folder: Path) -> Path:
    """The file that an import names, when written in a file of `folder`."""
    name = spelling.replace("\\ ", " ")
    return Path(os.path.abspath(Path.home() / name[2:] if name.startswith("~/") else folder / name))


def import_spelling(target: Path, folder: Path) -> str:
    """How a file of `folder` imports `target`, on any machine."""
    name = relative_path(target, folder).replace(" ", "\\ ")
    return name if _IMPORT.match(f"@{name}") else f"./{name}"


def _passages(text: str) -> Iterator[str]:
    """The stretches of text in which an import counts."""
    blocks = _blocks(text)
    if blocks is None:
        yield text
    open_items = 0
    for token in blocks or ():
        open_items += {"list_item_open": 1, "list_item_close": -1}.get(token.type, 0)
        if _is_comment(token):
            yield _without_comments(token.content) if "-->" in token.content else ""
        elif token.type == "inline" and _MAYBE_IMPORT.search(token.content):
            # In a list item Claude Code also searches the raw text, code spans and comments included.
            yield token.content if open_items else ""
            yield from _plain_stretches(token.content)


def _plain_stretches(paragraph: str) -> list[str]:
    if paragraph.count("[") + paragraph.count("<") > _MAX_OPENERS:
        return [paragraph]
    runs = groupby(_parser().parseInline(paragraph)[0].children or [], _is_text)
    return ["".join(token.content for token in run) for is_text, run in runs if is_text]


def _is_text(token: Token) -> bool:
    """Whether a token is plain text.

    An escaped character is not, but a backslash before a space escapes nothing in Markdown.
    """
    return token.type == "text" or (token.type == "text_special" and token.content == "\\ ")


def _is_comment(token: Token) -> bool:
    return token.type == "html_block" and token.content.lstrip().startswith("<!--")


def _without_comments(html: str) -> str:
    closed, closer, rest = html.rpartition("-->")
    return _COMMENT.sub("", closed + closer) + rest


def _with_plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _blocks(text: str) -> list[Token] | None:
    """The text's block tokens, or None if parsing would take too long. Reading its rules reports that."""
    tokens: list[Token] = []
    try:
        _parser().block.parse(_with_plain_newlines(text), _parser(), {"name": ""}, tokens)
    except Refused:
        return None
    return tokens


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    from memory_loop.core.markdown import guarded

    # Without `text_join`, an escaped @ stays a token of its own.
    return guarded(
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable(["text_join", "reference"])
    )
