"""Rewrites a script into the part of the shell's language that tree-sitter reads reliably.

The grammar loses its place after a heredoc that is followed by `;` or by a second one, and misses
substitutions in a body. It joins neighbouring backquotes, splits a word at a continued line, and reads the
line after a long pipeline as more arguments. So bodies are lifted out, each statement gets its `;`, and the
rest is spelt in a plainer way that means the same.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from memory_loop.core.patterns import lazy_regex

_HEREDOC = "__heredoc__"
HEREDOC = lazy_regex(rf"{_HEREDOC}(\d{{1,9}})")
"""`<__heredoc__0` stands where the first heredoc did."""
HERESTRING = "__herestring__"
"""`<__herestring__word` stands for `<<< word`."""

_BACKQUOTED = r"`(?P<backquoted>(?:\\.|[^`\\])*)`"
_IN_TEXT = lazy_regex(rf'\\.|"|\$\(\(?|{_BACKQUOTED}', re.DOTALL)
_IN_CODE = lazy_regex(
    rf"""
      \\. | \$'(?:\\.|[^'\\])*' | '[^']*'? | \$?" | \$(?=[\s);|&]) | \n
    | =\((?!\() | \([ ]*\) | \$?\(\(? | \) | {_BACKQUOTED}
    | (?<![^\s;&|(])\#[^\n]*
    | <<<[ \t]*
    | <<(?P<strips>-?)[ \t]*(?P<delimiter>(?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s;&|<>()'"\\])+)
    """,
    re.DOTALL | re.VERBOSE,
)
_GOES_ON = lazy_regex(r"(?:(?<!\\)[;&|(]|(?<![^\s;)])(?:[{!]|if|then|elif|else|while|until|do|in))\Z")
_LONGEST_KEYWORD = len(" while")

# What may be open. Each begins with the character that closes it.
_QUOTE, _GROUP, _ARITHMETIC, _ARRAY = '"', ")", ") arithmetic", ") array"


class Heredoc(NamedTuple):
    text: str = ""
    expands: bool = False
    opening: str = ""
    closing: str = ""


class Tidied(NamedTuple):
    script: str
    heredocs: list[Heredoc]


def tidied(script: str) -> Tidied:
    heredocs: list[Heredoc] = []
    return Tidied(_Scanner(script, heredocs).code(), heredocs)


def restored(piece: str, heredocs: Sequence[Heredoc]) -> str:
    """A piece of a tidied script as a person would know it, with each body back under its line."""
    bodies: list[str] = []

    def typed(token: re.Match[str]) -> str:
        if token[1] is None:
            lines = "".join(bodies)
            bodies.clear()
            return f"{lines}\n"
        if int(token[1]) >= len(heredocs):
            return token[0]
        heredoc = heredocs[int(token[1])]
        bodies.append(f"\n{heredoc.text}{heredoc.closing}")
        return heredoc.opening

    text = re.sub(f"<{HEREDOC.pattern}|(?: ;)?\n", typed, piece)
    return text.replace(f"<{HERESTRING}", "<<< ") + "".join(bodies)


def substitutions(body: str) -> list[str]:
    """The scripts that the shell runs as it expands a heredoc's body."""
    scripts, position = [], 0
    while token := _IN_TEXT.search(body, position):
        position = token.end()
        if token["backquoted"]:
            scripts.append(token["backquoted"])
        elif token[0] == "$(":
            position = _Scanner(body, [], position).end_of_group()
            scripts.append(body[token.end() : position].removesuffix(")"))
    return scripts


class _Scanner:
    def __init__(self, script: str, heredocs: list[Heredoc], position: int = 0) -> None:
        self._script, self._heredocs, self._position = script, heredocs, position
        self._pieces: list[str] = []
        self._open: list[str] = []
        self._is_unended = False
        self._awaited: list[tuple[int, re.Match[str]]] = []

    def code(self) -> str:
        while self._advance():
            pass
        closers = (closer[0] for closer in reversed(self._open))
        return "".join((*self._pieces, self._script[self._position :], *closers))

    def end_of_group(self) -> int:
        self._open.append(_GROUP)
        while self._open and self._advance():
            pass
        return len(self._script) if self._open else self._position

    def _advance(self) -> bool:
        token = (_IN_TEXT if self._is_in(_QUOTE) else _IN_CODE).search(self._script, self._position)
        if token:
            self._emit(self._script[self._position : token.start()])
            self._position = token.end()
            # A case's pattern, or a function's name, has yet to be followed by its commands.
            is_heading = token[0].endswith(")") and (token[0] != ")" or not self._open)
            self._emit(self._plain(token))
            self._is_unended &= not is_heading
        return token is not None

    def _emit(self, text: str) -> None:
        self._pieces.append(text)
        if text.strip():
            self._is_unended = not _GOES_ON.search(text.rstrip()[-_LONGEST_KEYWORD:])

    def _is_in(self, closer: str) -> bool:
        return bool(self._open) and self._open[-1] == closer

    def _plain(self, token: re.Match[str]) -> str:
        text = token[0]
        if text == "\\\n" or text[0] == "#":
            return ""
        if text[0] == "\\" and text[1].isalpha() and not self._is_in(_QUOTE):
            return text[1]
        if text[0] == "'":
            return text if text.count("'") == 2 else f"{text}'"
        if text[0] == "`":
            inner = re.sub(r"\\([`\\$])", r"\1", token["backquoted"])
            return f"$( {_Scanner(inner, self._heredocs).code()} )" if inner.strip() else ""
        if text.startswith("<<") and not self._is_in(_ARITHMETIC):
            return self._redirection(token)
        if text == "\n":
            self._lift_bodies()
            return " ;\n" if self._is_unended and (not self._open or self._is_in(_GROUP)) else text
        if text == "$":
            return r"\$"
        self._nest(text)
        return _QUOTE if text == '$"' else text

    def _nest(self, text: str) -> None:
        if text == ")" or (text == _QUOTE and self._is_in(_QUOTE)):
            del self._open[-1:]
        elif text in (_QUOTE, '$"'):
            self._open.append(_QUOTE)
        elif text == "=(":
            self._open.append(_ARRAY)
        elif text.lstrip("$") in ("(", "(("):
            is_arithmetic = text.endswith("((") or (text == "(" and self._is_in(_ARITHMETIC))
            self._open += [_ARITHMETIC if is_arithmetic else _GROUP] * text.count("(")

    def _redirection(self, token: re.Match[str]) -> str:
        if token["delimiter"] is None:
            return f"<{HERESTRING}"
        self._awaited.append((len(self._heredocs), token))
        self._heredocs.append(Heredoc())
        return f"<{_HEREDOC}{len(self._heredocs) - 1}"

    def _lift_bodies(self) -> None:
        for index, token in self._awaited:
            delimiter = re.sub(r"""['"\\]""", "", token["delimiter"])
            indent = r"\t*" if token["strips"] else ""
            # In a substitution, bash lets the closing bracket follow the delimiter.
            tail = r"(?:\r?$|(?=\)))" if self._open else r"\r?$"
            end = re.compile(f"^{indent}{re.escape(delimiter)}{tail}", re.M).search(
                self._script, self._position
            )
            body = self._script[self._position : end.start() if end else None]
            text = re.sub(r"(?m)^\t+", "", body) if indent else body
            self._heredocs[index] = Heredoc(text, delimiter == token["delimiter"], token[0], delimiter)
            self._position = end.end() if end else len(self._script)
            if self._script.startswith("\n", self._position):
                self._position += 1
        self._awaited.clear()
