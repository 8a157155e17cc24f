"""The commands of a PowerShell line, in the order in which they run. Pure.

It follows quoting, nesting, pipes and plain variables, and passes over what expressions compute.
"""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

_MAX_VALUE_CHARS = 10_000
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}

_SPACE = r"(?:[^\S\n]|`\r?\n|<#.*?#>|#[^\n]*)*"
_BETWEEN_STATEMENTS = r"(?:[\s;]|&&|\|\||`\r?\n|<#.*?#>|#[^\n]*)*"
_END_OF_ELEMENT = r"(?=[;|)}\n]|&&|\Z)|&"
_KEYWORD = r"(?:if|elseif|else|foreach|for|while|do|until|switch|try|catch|finally|param)(?=\s*[({\[])"
_JUMP = r"(?:return|throw|exit|break|continue)(?![\w.-])"
_ASSIGNMENT = r"\$([\w:]+)(?:\s*([-+*/]?)=|\s+(in)\s)\s*"
_EXPRESSION = r"""(?=[-+!,$@'"(\[{]|(?:0x[\da-f]+|\d[\d.]*(?:[kmgt]b)?)(?!\w|-[a-z]))"""
_REDIRECTION = r"[1-6*]?>>?(&\d)?"
_VARIABLE = r"\$(?:\{([^}]*)\}|((?:\w+:)?\w+))"
_BARE = r"""[^\s;|&,<>(){}'"`$]+|\$"""
# What these run or write cannot be told from the line, or does not happen where it is written.
_DEFINITION = r"(?:function|filter|class|trap)\s"
_ACTING_CODE = (
    r"\[(?:[\w.]+\.)?(?:File|Directory|StreamWriter|Process|ScriptBlock|PowerShell)\]"
    r"|\.(?:Delete|Save|MoveTo|CopyTo|Invoke\w*)\("
)

Word = tuple[str, ...]
"""One argument: its text, or the items of a list such as `a,b`. What is not known stays as it was typed."""


class Unreadable(Exception):
    """The line is not valid, or it runs something that its text does not show."""


class Call(NamedTuple):
    words: tuple[Word, ...]
    source: str
    outputs: tuple[str, ...]
    stdin: str | None
    """What is piped to it, where the line spells that out."""


def calls_in(line: str) -> list[Call]:
    """The commands of the line, in order. Raises Unreadable if it cannot tell."""
    parser = _Parser(line)
    try:
        parser.statements(r"\Z")
    except RecursionError:
        raise Unreadable from None
    return parser.calls


class _Parser:
    """Reads a line from left to right, and collects its calls.

    A method that gives `str | None` gives the value of what it read, or None if that is not known.
    """

    def __init__(self, line: str) -> None:
        self.calls: list[Call] = []
        self._line, self._position = line, 0
        self._variables = {"home": "~", "env:userprofile": "~", "pwd": "."}

    def statements(self, closer: str, *, has_keys: bool = False) -> str | None:
        values = []
        while self._take(_BETWEEN_STATEMENTS) and not self._take(closer):
            start = self._position
            if has_keys:
                self._take(r"[\w.-]+")
            values.append(self._pipeline())
            if self._position == start:
                raise Unreadable
        return values[0] if len(values) == 1 else None

    def _pipeline(self) -> str | None:
        value = self._element(None)
        while self._take(rf"\s*\|(?!\|){_BETWEEN_STATEMENTS}"):
            value = self._element(value)
        return value

    def _element(self, stdin: str | None) -> str | None:
        if self._take(_DEFINITION):
            raise Unreadable
        if assignment := self._take(_ASSIGNMENT):
            name, value = assignment[1].lower(), self._pipeline()
            self._variables.pop(name, None)
            if value is not None and len(value) <= _MAX_VALUE_CHARS and not (assignment[2] or assignment[3]):
                self._variables[name] = value
        elif self._take(_KEYWORD):
            while self._take(r"\s*(?=[({])"):
                self._group()
        elif self._take(rf"{_EXPRESSION}|(?=\s*=)"):
            return self._expression()
        elif not self._take(_JUMP):
            return self._command(stdin)
        return None

    def _expression(self) -> str | None:
        start, values, outputs = self._position, [], []
        while self._take(_SPACE) and not self._take(_END_OF_ELEMENT):
            if self._take(_ACTING_CODE):
                raise Unreadable
            if self._take(r"=\s*"):
                self._pipeline()
                return None
            if redirection := self._take(_REDIRECTION):
                outputs += self._target(redirection)
            else:
                values.append(None if self._take(r"""\w+|[^\s'"$@({]""") else self._piece())
        value = values[0] if len(values) == 1 else None
        if outputs:
            words = () if value is None else (("Write-Output",), (value,))
            self.calls.append(Call(words, self._typed_since(start), tuple(outputs), None))
        return value

    def _command(self, stdin: str | None) -> str | None:
        start, words, outputs = self._position, [], []
        self._take(r"&|\.(?=\s)")
        while self._take(_SPACE) and not self._take(_END_OF_ELEMENT):
            if self._take(r"--%|@\w"):  # raw text for cmd.exe, or arguments from a variable
                raise Unreadable
            if redirection := self._take(_REDIRECTION):
                outputs += self._target(redirection)
                continue
            items = [self._word()]
            while self._take(r"[^\S\n]*,\s*"):
                items.append(self._word())
            words.append(tuple(items))
        if words and words[0] != ("{}",):
            self.calls.append(Call(tuple(words), self._typed_since(start), tuple(outputs), stdin))
        return _value_of(words)

    def _target(self, redirection: re.Match[str]) -> list[str]:
        if redirection[1]:
            return []
        self._take(_SPACE)
        target = self._word()
        return [] if target.lower() in ("$null", "nul") else [target]

    def _word(self) -> str:
        start, pieces = self._position, []
        while not self._take(r"(?=[\s;|&,>)}]|`\r?\n|\Z)"):
            piece_start = self._position
            if self._take(_ACTING_CODE):
                raise Unreadable
            if bare := self._take(rf"""(?!@['"({{]|\$[\w({{])(?:{_BARE})"""):
                pieces.append(bare[0])
                continue
            value = self._piece()
            # `$file.Name` is a property, while "$file.txt" in quotes is text.
            if piece_start == start and self._take(r"(?=\.[A-Za-z]|\[)"):
                value = None
            pieces.append("$" + self._typed_since(piece_start).removeprefix("$") if value is None else value)
        if not pieces:
            raise Unreadable
        return "".join(pieces)

    def _piece(self) -> str | None:
        """Read a string, a variable, an escaped character or anything in brackets."""
        if literal := self._take(r"@'[^\S\n]*\n(?:(.*?)\r?\n)??'@"):
            return literal[1] or ""
        if literal := self._take(r"'([^']*(?:''[^']*)*)'(?!')"):
            return literal[1].replace("''", "'")
        if self._take(r'@"[^\S\n]*\n'):
            return self._expanded(r'(?:\r?\n|(?<=\n))"@')
        if self._take('"'):
            return self._expanded('"(?!")', doubles_quotes=True)
        if escape := self._take("`(.)"):
            return _ESCAPES.get(escape[1], escape[1])
        if variable := self._take(_VARIABLE):
            return self._variables.get((variable[1] or variable[2] or "").lower())
        return None if self._take(r"\$[?^$]") else self._group()

    def _group(self) -> str | None:
        if self._take(r"[$@]?\("):
            return self.statements(r"\)")
        opening = self._take(r"@?\{")
        if not opening:
            raise Unreadable
        self.statements(r"\}", has_keys=opening[0] == "@{")
        return "{}" if opening[0] == "{" else None

    def _expanded(self, closer: str, *, doubles_quotes: bool = False) -> str:
        pieces = []
        while not self._take(closer):
            start = self._position
            if self._take(r"(?=`|\$[\w({])"):
                value = self._piece()
                pieces.append(self._typed_since(start) if value is None else value)
            elif doubles_quotes and self._take('""'):
                pieces.append('"')
            elif text := self._take(r'[^"`$\r\n]+|.'):
                pieces.append(text[0])
            else:
                raise Unreadable
        return "".join(pieces)

    def _typed_since(self, start: int) -> str:
        return self._line[start : self._position].strip()

    def _take(self, pattern: str) -> re.Match[str] | None:
        """Pass over the pattern, if it comes next."""
        match = _compiled(pattern).match(self._line, self._position)
        if match:
            self._position = match.end()
        return match


def _value_of(words: list[Word]) -> str | None:
    """What a command gives back, for the few that merely put their arguments together."""
    name, *arguments = [item for word in words for item in word] or [""]
    separator = {"join-path": "/", "write-output": "\n", "echo": "\n"}.get(name.lower())
    has_parameters = any(re.fullmatch(r"-\w+", argument) for argument in arguments)
    return None if separator is None or has_parameters else separator.join(arguments)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.DOTALL)
