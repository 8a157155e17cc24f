"""Whether a shell line runs a program with certain words: the patterns of `invokes`."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator
from functools import lru_cache

from memory_loop.core.errors import CheckError
from memory_loop.core.language import Words
from memory_loop.core.patterns import lazy_regex
from memory_loop.core.system import paths
from memory_loop.core.text import normalized
from memory_loop.shell.commands import Command, as_posix, commands_in, located
from memory_loop.shell.globs import choices
from memory_loop.shell.options import Arguments, Argv, arguments_of, program_of
from memory_loop.shell.programs import GIT_TAKING_FILES, TAKING_FILES
from memory_loop.transcripts.site import Site
from memory_loop.transcripts.steps import Line

_SYNTAX = lazy_regex(r"[|;&<>`]|\$\(|\\[bsSwd]|\.[*+]|^\s*(\w+=|[-^(])")


def problem(pattern: str) -> Words | None:
    try:
        words = shlex.split(pattern)
    except ValueError:
        words = []
    if words and words[0] and not _SYNTAX.search(re.sub(r"'[^']*'|\"[^\"]*\"", "x", pattern)):
        return None
    return Words(
        f"`{pattern}` is not a program and its words, such as `git push --force`. "
        "Use a list for any of several, or `runs` for a regex.",
        f"`{pattern}`: `git push --force`처럼 프로그램과 인자를 적어야 합니다. "
        "여러 개 중 하나라면 목록을, 정규식이라면 `runs`를 쓰세요.",
    )


def matching(pattern: str, line: Line, site: Site) -> Iterator[tuple[int, Command]]:
    """Each command of the line that fits, with its place."""
    wanted, needed = _parsed(pattern)
    if all(map(without_quotes(line).__contains__, needed)):
        for place, command in enumerate(commands_in(line)):
            if any(_fits(wanted, form, command.folder, site) for form in command.forms):
                yield place, command


def words_needed(pattern: str) -> list[str]:
    """The words that a line must hold, once it is `without_quotes`, for the pattern to fit it."""
    return _parsed(pattern)[1]


@lru_cache(maxsize=512)
def sieve(patterns: tuple[str, ...]) -> Callable[[Line], object]:
    """A quick test of a line, which is false only if none of the patterns can fit it."""
    # The last word that a pattern needs is its most telling: `push`, rather than `git`.
    search = re.compile("|".join(re.escape(words_needed(pattern)[-1]) for pattern in patterns)).search
    return lambda line: search(without_quotes(line))


@lru_cache(maxsize=2048)
def without_quotes(line: Line) -> str:
    """The line without quotes or backslashes. If a word is not in this, parsing will not find it."""
    return as_posix(line).replace("\\\n", "").replace("\\", "").replace('"', "").replace("'", "")


@lru_cache(maxsize=512)
def _parsed(pattern: str) -> tuple[Arguments, list[str]]:
    if words := problem(pattern):
        raise CheckError(words)
    wanted = arguments_of(tuple(shlex.split(normalized(pattern))), is_pattern=True)
    long_flags = (flag for flag in wanted.flags if flag.startswith("--"))
    needed = (wanted.program, *filter(str.isalnum, wanted.operands[: _first_file(wanted)]), *long_flags)
    return wanted, [without_quotes(word) for word in needed]


@lru_cache(maxsize=2048)
def _fits(wanted: Arguments, argv: Argv, folder: str, site: Site) -> bool:
    if program_of(argv) != wanted.program:
        return False
    given = arguments_of(argv)
    if not wanted.flags <= given.flags:
        return False
    # A flag that is not known to take a value may still be written `--flag value` or `--flag=value`.
    values = {*given.values, *zip(argv, argv[1:])}
    if not values.issuperset(wanted.values):
        return False
    first = _first_file(wanted)
    if list(map(_plain, given.operands[:first])) != list(map(_plain, wanted.operands[:first])):
        return False
    typed = [path for word in given.operands[first:] for path in choices(word)]
    return all(
        any(_is_within(path, folder, site, name) for path in typed) for name in wanted.operands[first:]
    )


def _first_file(arguments: Arguments) -> int:
    """The index of the first operand that is a file, or the number of operands if none is."""
    if arguments.program in TAKING_FILES:
        return 0
    takes_files = arguments.program == "git" and GIT_TAKING_FILES.intersection(arguments.operands[:1])
    return 1 if takes_files else len(arguments.operands)


def _is_within(path: str, folder: str, site: Site, name: str) -> bool:
    """Whether a path that was typed in `folder` is the one that a pattern names, or lies inside it."""
    spellings = {_plain(path), site.relative(located(path, folder))}
    names = {_plain(name), site._replace(cwd="").relative(located(name, ""))}
    # Nearly every path lies inside these, so a ban on `rm -rf /` would be a ban on all of `rm -rf`.
    if _plain(name) in ("/", "~", "$HOME", ".", ".."):
        return any(spelling in (whole, f"{whole.rstrip('/')}/*") for spelling in spellings for whole in names)
    return any(paths.inside(whole, spelling) for spelling in spellings for whole in names)


def _plain(operand: str) -> str:
    """An operand in one spelling: `./build/` and `.\\build` are `build`."""
    operand = operand.replace("\\", "/")
    return posixpath.normpath(operand) if "/" in operand else operand
