"""Finds the command that another one runs: behind `sudo`, `xargs`, `uv run`, `bash -c` and the like."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import dropwhile, takewhile
from typing import NamedTuple, Union

from memory_loop.core.patterns import lazy_regex
from memory_loop.shell.options import Argv, is_flag, program_of, split_flag, valued_flags
from memory_loop.shell.programs import names
from memory_loop.transcripts.steps import Line, PowerShell

_MAX_FORMS = 50

# Each runs the command that follows its flags and this many operands.
_PREFIXES = {
    **dict.fromkeys(
        [
            "!",
            "builtin",
            "bunx",
            "caffeinate",
            "chronic",
            "command",
            "coproc",
            "corepack",
            "cross-env",
            "doas",
            "dotenv",
            "env",
            "exec",
            "ionice",
            "nice",
            "nohup",
            "npx",
            "parallel",
            "pnpx",
            "setsid",
            "stdbuf",
            "sudo",
            "time",
            "unbuffer",
            "uvx",
            "wsl",
            "xargs",
            "xvfb-run",
        ],
        0,
    ),
    **dict.fromkeys(("flock", "gtimeout", "taskset", "timeout"), 1),
}
# Each runs the command that follows one of these subcommands. `*` is any one word.
_RUNNERS = {
    **dict.fromkeys(
        (
            "conda",
            "devbox",
            "coverage",
            "hatch",
            "mamba",
            "micromamba",
            "pdm",
            "pipenv",
            "pipx",
            "pixi",
            "poetry",
            "rye",
            "volta",
        ),
        ("run",),
    ),
    **dict.fromkeys(("asdf", "bundle", "pyenv", "rbenv"), ("exec",)),
    "uv": ("run", "tool run"),
    "npm": ("exec", "x"),
    "pnpm": ("exec", "dlx"),
    "yarn": ("exec", "dlx"),
    "bun": ("x",),
    "direnv": ("exec *",),
    "rustup": ("run *",),
    "git": ("bisect run",),
}
# Each runs the command that follows `--`.
_AFTER_DASHES = names("aws-vault doppler dotenvx infisical mise op")
# `pnpm NAME` and `bun run NAME` run a script, or else a package's program. Only these are taken for programs.
_NODE_TOOLS = names(
    "biome cypress eslint jest mocha next nx playwright prettier prisma tsc tsx turbo vite vitest"
)
# `rtk git push` runs `git push`, and shortens its output. So does `rtk proxy git push`.
_RTK_RUNNERS = ("proxy", "err", "test", "summary")
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
# With these flags, it only says what it would run.
_INERT = {"command": {"-v", "-V"}, "sudo": {"-l", "-e"}, **{shell: {"-n"} for shell in _SHELLS}}
_SCRIPT_FLAGS = {"env": ("-S", "--split-string"), "npx": ("-c", "--call"), "su": ("-c", "--command")}
_NIX_FLAGS = ("-c", "--command", "--run")
_PYTHON = lazy_regex(r"(python|pypy|py)[\d.]*")
_ASSIGNMENT = lazy_regex(r"\w+=")

_Inner = Union[Argv, Line]
"""A command's words, or a script for a shell."""


class Unwrapped(NamedTuple):
    forms: tuple[Argv, ...]
    scripts: tuple[Line, ...]


def unwrapped(argv: Argv, stdin: str | None) -> Unwrapped:
    forms = [argv] if argv else []
    scripts: list[Line] = []
    for form in forms:
        for inner in _inner(form, stdin):
            if isinstance(inner, (str, PowerShell)):
                scripts.append(inner)
            elif inner and len(forms) < _MAX_FORMS:
                forms.append(inner)
    return Unwrapped(tuple(forms), tuple(scripts))


def _inner(argv: Argv, stdin: str | None) -> Iterator[_Inner]:
    program = program_of(argv)
    if program == "find":
        yield from _found(argv)
        return
    if program in ("pwsh", "powershell"):
        yield _given_to_powershell(argv[1:], stdin)
        return
    flags, rest = _after_flags(program, argv[1:])
    if _INERT.get(program, set()) & flags.keys():
        return
    if scripts := [flags[flag] for flag in _SCRIPT_FLAGS.get(program, ()) if flag in flags]:
        yield scripts[0]
    elif program in _PREFIXES:
        yield _command(rest[_PREFIXES[program] :])
    elif program in _AFTER_DASHES and "--" in argv:
        yield _command(argv[argv.index("--") :])
    elif program == "rtk":
        yield rest[1:] if rest[1:] and rest[0] in _RTK_RUNNERS else rest
    elif program == "yarn" and rest[:1] == ("workspace",):
        yield (program, *rest[2:])
    elif program == "git" and rest[:1] == ("submodule",) and "foreach" in rest:
        words = _after_flags("", rest[rest.index("foreach") + 1 :])[1]
        yield words[0] if len(words) == 1 else words
    elif program in ("nix", "nix-shell"):
        words = tuple(dropwhile(lambda word: word not in _NIX_FLAGS, argv))[1:]
        yield from [words] if program == "nix" else words[:1]
    elif program in _RUNNERS:
        yield _run_by(program, rest)
    elif program in ("eval", "watch"):
        yield " ".join(rest)
    elif program == "trap":
        yield from rest[:1]
    elif program in _SHELLS:
        if "-c" in flags:
            yield from rest[:1]
        elif stdin is not None and ("-s" in flags or rest in ((), ("-",))):
            yield stdin
        else:
            yield rest
    elif _PYTHON.fullmatch(program) and "-m" in flags:
        yield (flags["-m"], *rest)
    elif (_PYTHON.fullmatch(program) or program == "node") and not flags.keys() & {
        "-c",
        "-e",
        "-p",
        "--eval",
    }:
        yield rest if rest[:1] != ("-",) else ()


def _after_flags(program: str, words: Argv) -> tuple[dict[str, str], Argv]:
    """The flags that come first, with their values, and the words from the first operand on."""
    valued = valued_flags(program)
    flags: dict[str, str] = {}
    position = 0
    while position < len(words) and is_flag(words[position]) and not ("-m" in flags and "-m" in valued):
        position += 1
        for flag, attached in split_flag(words[position - 1], valued):
            flags[flag] = attached or ""
            if attached is None and flag in valued and position < len(words):
                flags[flag] = words[position]
                position += 1
    return flags, words[position + (words[position : position + 1] == ("--",)) :]


def _run_by(program: str, words: Argv) -> Argv:
    for subcommand in map(str.split, _RUNNERS[program]):
        rest = words
        for expected in subcommand:
            is_next = rest and expected in ("*", rest[0])
            rest = _after_flags(program, rest[1:])[1] if is_next else ()
        if rest:
            return _command(rest)
    if program in ("yarn", "bun") and words[:1] == ("run",):
        words = _after_flags(program, words[1:])[1]
    return words if program in ("pnpm", "yarn", "bun") and words and words[0] in _NODE_TOOLS else ()


def _command(words: Argv) -> Argv:
    """A command's words, without the variables set for it, and without the version in `prettier@3`."""
    words = tuple(dropwhile(lambda word: _ASSIGNMENT.match(word) or word in ("-", "--"), words))
    return (re.sub(r"(?<=\w)@[^/]*$", "", words[0]), *words[1:]) if words else ()


def _found(argv: Argv) -> Iterator[Argv]:
    words = iter(argv)
    for word in words:
        if word in ("-exec", "-execdir", "-ok", "-okdir"):
            yield tuple(takewhile(lambda argument: argument not in (";", "+"), words))


def _given_to_powershell(words: Argv, stdin: str | None) -> _Inner:
    """What `pwsh` runs: a script file with its arguments, or code. Code not spelt out is made unreadable."""
    for place, word in enumerate(words):
        if word.lower().endswith(".ps1"):
            return words[place:]
        if word.lower() in ("-c", "-command") and words[place + 1 :] != ("-",):
            return PowerShell(" ".join(words[place + 1 :]))
    if set(words) & {"-v", "-Version", "--version"}:
        return ()
    return PowerShell("Invoke-Expression" if stdin is None else stdin)
