"""The files that a shell line reads and writes, as far as its words tell."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from memory_loop.core.patterns import lazy_regex
from memory_loop.shell.commands import Command, as_posix, commands_in, located
from memory_loop.shell.globs import choices
from memory_loop.shell.invocation import without_quotes
from memory_loop.shell.options import Arguments, Argv, arguments_of, program_of
from memory_loop.shell.programs import names
from memory_loop.shell.redirections import printed_by
from memory_loop.transcripts.site import Site
from memory_loop.transcripts.steps import Line

# Their first operand is a pattern or a program, unless a flag gives that.
_SEARCHERS = names("ack ag awk egrep fgrep gawk grep gsed jq rg sed yq zgrep")
_PATTERN_FLAGS = {"-e", "--regexp", "--expression"}
_PATTERN_FILE_FLAGS = ("-f", "--file", "--from-file")
READERS = _SEARCHERS.union(
    [
        ".",
        "base64",
        "bat",
        "cat",
        "cmp",
        "column",
        "comm",
        "cut",
        "diff",
        "head",
        "hexdump",
        "less",
        "md5sum",
        "more",
        "nl",
        "od",
        "paste",
        "sha256sum",
        "shasum",
        "sort",
        "source",
        "strings",
        "tac",
        "tail",
        "uniq",
        "wc",
        "xxd",
        "zcat",
    ]
)
_EDITORS = ("sed", "gsed", "perl")

_MAY_READ = lazy_regex(rf"<|\.\s|\b(?:{'|'.join(sorted(READERS - {'.'}))})\b")
_REDIRECTS = lazy_regex(r">(?!&\d| ?/dev/null)")
_IN_PLACE = lazy_regex(r"\s-[a-zA-Z0]*i|--in-place")
_SUBSTITUTION = lazy_regex(r"(?<![a-z])s([/|#,@:])(?:\\.|(?!\1)[^\\])*\1((?:\\.|(?!\1)[^\\])*)\1")
_APPENDED = lazy_regex(r"(?:^|[\d$/])\s*[aic](?:\\\n?|\s)(.*)", re.DOTALL)


class Write(NamedTuple):
    place: int
    path: str
    lines: tuple[str, ...]
    is_typed: bool
    """Whether the line spells out the change, as opposed to saving what some program prints."""


@lru_cache(maxsize=2048)
def reads(line: Line, site: Site) -> tuple[tuple[int, str], ...]:
    """Each path that is given to a reading program or to `<`, with its command's place."""
    if not line or not _MAY_READ.search(without_quotes(line)):
        return ()
    return tuple(
        (place, site.relative(located(path, command.folder)))
        for place, command in enumerate(commands_in(line))
        for word in (*command.inputs, *_read_by(command))
        for path in choices(word)
        if path not in ("", "-", "{}")
    )


@lru_cache(maxsize=2048)
def may_write(line: Line) -> bool:
    text = as_posix(line)
    edits_in_place = ("sed" in text or "perl" in text) and _IN_PLACE.search(text)
    return bool(edits_in_place or "tee" in text or _REDIRECTS.search(text))


@lru_cache(maxsize=2048)
def writes(line: Line, site: Site) -> tuple[Write, ...]:
    """What goes to a file by `>`, `tee` or an edit in place. Saved output counts only inside the project."""
    if not may_write(line):
        return ()
    all_writes = (
        Write(
            place,
            site.relative(located(path, command.folder)),
            tuple((text or "").splitlines()),
            text is not None,
        )
        for place, command in enumerate(commands_in(line))
        for path, text in _written_by(command)
        if path and not path.startswith(("/dev/", ">("))
    )
    return tuple(write for write in all_writes if write.is_typed or site.holds(write.path))


def is_filter(command: Command) -> bool:
    """Whether the command reads only from its pipe, as `head -5` does."""
    is_reader = bool(command.forms) and program_of(command.forms[0]) in READERS
    return is_reader and not command.inputs and not any(_read_by(command))


def _read_by(command: Command) -> Iterator[str]:
    for form in command.forms:
        if program_of(form) in READERS:
            arguments = arguments_of(_without_jq_variables(form))
            if arguments.program in ("source", "."):
                yield from arguments.operands[:1]
            elif arguments.program not in _SEARCHERS:
                yield from arguments.operands
            elif "--files" not in arguments.flags:
                yield from arguments.values_of(*_PATTERN_FILE_FLAGS)
                yield from _program_and_files(arguments)[1]
        elif program_of(form) == "git" and (arguments := arguments_of(form)).operands[:1] == ("grep",):
            yield from _program_and_files(arguments._replace(operands=arguments.operands[1:]))[1]


def _without_jq_variables(argv: Argv) -> Argv:
    """The words without jq's `--arg NAME VALUE`, the one common flag that takes two words."""
    skipped = {
        index + ahead
        for index, word in enumerate(argv)
        if word in ("--arg", "--argjson")
        for ahead in range(3)
    }
    return tuple(word for index, word in enumerate(argv) if index not in skipped or not index)


def _written_by(command: Command) -> Iterator[tuple[str, str | None]]:
    """Each path that the command writes, with the text that it gets if that is known."""
    for path in command.outputs:
        yield path, printed_by(command.forms, command.stdin)
    for form in command.forms:
        if program_of(form) == "tee":
            yield from ((path, command.stdin) for path in arguments_of(form).operands)
        elif program_of(form) in _EDITORS and (arguments := arguments_of(form)).flags & {"-i", "--in-place"}:
            programs, paths = _program_and_files(arguments)
            yield from ((path, "\n".join(map(_inserted_by, programs))) for path in paths)


def _program_and_files(arguments: Arguments) -> tuple[list[str], list[str]]:
    operands = list(arguments.operands)
    if arguments.program in _EDITORS:  # `sed -i ''` on macOS
        operands = list(filter(None, operands))
    given = arguments.values_of(*_PATTERN_FLAGS)
    if given or arguments.values_of(*_PATTERN_FILE_FLAGS):
        return given, operands
    return operands[:1], operands[1:]


def _inserted_by(program: str) -> str:
    """The new text in a sed program: what `s` puts in, or what `a`, `i` and `c` add."""
    replacements = [match[2] for match in _SUBSTITUTION.finditer(program)]
    text = "\n".join(replacements or _APPENDED.findall(program))
    return re.sub(r"(?s)\\(.)", lambda escape: "\n" if escape[1] == "n" else escape[1], text)
