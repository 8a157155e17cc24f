"""Sorts a command's words into flags, their values and operands, by what is known of its program."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from memory_loop.core.patterns import lazy_regex
from memory_loop.shell.programs import FORWARDING, GLOBALS_COME_FIRST, SAME_FLAGS, UNBUNDLED, VALUED

Argv = tuple[str, ...]

_NONE: frozenset[str] = frozenset()
_FLAG = lazy_regex(r"--?[^\s=-][^\s=]*(=.*)?|-[A-Za-z]\S.*", re.DOTALL)
_MAKE_SETTING = lazy_regex(r"\w+=|\d+$|\$\(nproc")  # a variable, or the count that may follow -j
_SHORT = lazy_regex(r"[A-Za-z]|\d+")


class Arguments(NamedTuple):
    program: str
    operands: tuple[str, ...]
    flags: frozenset[str]
    """Each flag on its own: `-rf` gives `-r` and `-f`."""
    values: tuple[tuple[str, str], ...]
    """A (flag, value) pair for each flag that was given a value."""

    def values_of(self, *flags: str) -> list[str]:
        return [value for flag, value in self.values if flag in flags]


def program_of(argv: Argv) -> str:
    return argv[0].rpartition("/")[2].rpartition("\\")[2].removesuffix(".exe").removesuffix(".cmd")


def valued_flags(program: str) -> frozenset[str]:
    """The flags that take a value. `python3.12` has those of `python`."""
    return VALUED.get(program) or VALUED.get(program.rstrip("0123456789."), _NONE)


def arguments_of(argv: Argv, *, is_pattern: bool = False) -> Arguments:
    """Sort a command's words. In a pattern a flag may lack its value, so a flag is never a value."""
    program = program_of(argv)
    valued = valued_flags(program)
    # A cmdlet, such as `Remove-Item`, has long flags with one dash.
    is_bundled = program not in UNBUNDLED and not (program[:1].isupper() and "-" in program)
    operands: list[str] = []
    flags, values = set(), []
    position = 2 if program in ("cargo", "rustc") and argv[1:] and argv[1].startswith("+") else 1
    while position < len(argv):
        word, position = argv[position], position + 1
        if word == "--":
            flags.add(word)
            if program not in FORWARDING:
                operands += argv[position:]
                break
            valued = _NONE
        elif is_flag(word):
            for flag, attached in split_flag(word, valued, is_bundled=is_bundled):
                flags.add(SAME_FLAGS.get((program, flag), flag))
                if attached is not None:
                    values.append((flag, attached))
                elif flag in valued and position < len(argv) and not (is_pattern and is_flag(argv[position])):
                    values.append((flag, argv[position]))
                    position += 1
        elif program in ("make", "gmake") and _MAKE_SETTING.match(word):
            flags.add(word)
        else:
            operands.append(word)
            if len(operands) <= 2:
                inherited = _NONE if program in GLOBALS_COME_FIRST and len(operands) == 1 else valued
                valued = VALUED.get(" ".join((program, *operands)), inherited)
    return Arguments(program, tuple(operands), frozenset(flags), tuple(values))


def is_flag(word: str) -> bool:
    return word.startswith("-") and _FLAG.fullmatch(word) is not None


def split_flag(
    word: str, valued: frozenset[str], *, is_bundled: bool = True
) -> Iterator[tuple[str, str | None]]:
    """The flags in one word, each with the value that is attached to it."""
    name, equals, value = word.partition("=")
    if word.startswith("--") or not is_bundled or name in valued:
        yield name, value if equals else None
        return
    position = 1
    while short := _SHORT.match(word, position):
        flag, position = f"-{short[0]}", short.end()
        rest = word[position:]
        if rest and (flag in valued or not _SHORT.match(rest)):
            yield flag, rest.removeprefix("=")
            return
        yield flag, None
    if position == 1:
        yield word, None
