"""Puts users' text into Markdown and HTML, where it must stay text."""

from __future__ import annotations

import re
from pathlib import Path

from memory_loop.core.language import in_korean, tr
from memory_loop.core.text import one_line, printable

# An underscore inside a word has no meaning in Markdown.
_MARKUP = re.compile(r"[][\\`*<>|~&$!#]|(?<![^\W_])_|_(?![^\W_])")
_MENTION = re.compile(r"(?<=[@#])(?=\w)")


def markdown_text(text: str) -> str:
    """Escape text as one line that renders as typed. A word joiner after @ or # stops GitHub notifying."""
    return _MENTION.sub("&#8288;", _MARKUP.sub(r"\\\g<0>", one_line(text)))


def html_page(template: Path, **values: object) -> bytes:
    """Fill a template, escaping every value. The templates that it includes see the values too."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(template.parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(values, tr=tr, korean=in_korean())
    return printable(environment.get_template(template.name).render()).encode()
