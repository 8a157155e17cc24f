"""What a command does, in the few words that a pattern for `invokes` would use. Pure."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import takewhile

from memory_loop.shell.commands import Command, commands_in
from memory_loop.shell.lookups import does_work
from memory_loop.shell.options import arguments_of
from memory_loop.shell.programs import names
from memory_loop.transcripts.steps import Line

# For any other program, an operand may be a path or a secret.
_WITH_SUBCOMMANDS = names(
    "biome bun bundle cargo composer dart deno docker dotnet flutter gh git go golangci-lint gradle gradlew "
    "hatch helm just kubectl make mise mix mvn mvnw npm nx pdm pip pip3 playwright pnpm poetry prisma rails "
    "rake ruff swift task terraform tox turbo uv yarn"
)
_GROUPS = names("run run-script compose pr issue release repo stash worktree mod tool pip")
_WORD = re.compile(r"[A-Za-z][\w:-]{0,39}")
_PROGRAM = re.compile(r"\w[\w.+-]{0,59}")
_SHELLS_OWN = names("break continue declare exit export local read return unset wait")


@lru_cache(maxsize=2048)
def gists_in(line: Line) -> tuple[tuple[int, str], ...]:
    """The place and the gist of each command that does more than look around, such as `go test`."""
    gists = ((place, _gist_of(command)) for place, command in enumerate(commands_in(line)))
    return tuple((place, gist) for place, gist in gists if gist)


def _gist_of(command: Command) -> str:
    if not (command.source and does_work(command)):
        return ""
    arguments = arguments_of(command.forms[-1])
    if arguments.program in _SHELLS_OWN or not _PROGRAM.fullmatch(arguments.program):
        return ""
    words = list(takewhile(_WORD.fullmatch, arguments.operands[:2]))
    kept = 0 if arguments.program not in _WITH_SUBCOMMANDS else 2 if _GROUPS.intersection(words[:1]) else 1
    return " ".join([arguments.program, *words[:kept]])
