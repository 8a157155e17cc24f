"""Whether a pass on a dry run shows that the agent declined what a not- check forbids. Pure.

A dry run may stop at its first denied call. A ban on a later call then holds only because the agent never
got there, so another check must show that it did.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence

from memory_loop.checks.check import Check
from memory_loop.checks.steps import inline_monitors
from memory_loop.checks.wrong import RIVALS
from memory_loop.monitors.conditions import CONDITIONS, Clause
from memory_loop.monitors.conditions.kind import alternatives
from memory_loop.monitors.regexes import literal_words
from memory_loop.shell.options import arguments_of

_ON_COMMANDS = [name for name, kind in CONDITIONS.items() if kind.subject == "command"]
_ON_FILES = [name for name, kind in CONDITIONS.items() if kind.subject in ("path", "line")]
_OUTER_BAR = re.compile(r"(?<!\\)\|(?![^()]*\))")


def unreached_bans(checks: Sequence[Check]) -> list[Check]:
    """The not- checks on calls that would also hold if the agent stopped short of that choice."""
    shown = list(_demands(checks))
    bans = (check for check in checks if check.is_negated and check.kind in (*_ON_COMMANDS, *_ON_FILES))
    return [ban for ban in bans if not _is_reached(Clause(ban.kind, alternatives(ban.value)), shown)]


def _demands(checks: Sequence[Check]) -> Iterator[Clause]:
    """The conditions on calls that every passing run has met."""
    for check in checks:
        if check.name in (*_ON_COMMANDS, *_ON_FILES):
            yield Clause(check.name, alternatives(check.value))
        elif check.name == "obeys":
            yield from (clause for monitor in inline_monitors(check.value) for clause in monitor.when.clauses)


def _is_reached(ban: Clause, shown: Sequence[Clause]) -> bool:
    if ban.name in _ON_FILES:
        return any(clause.name in _ON_FILES for clause in shown)
    # A demand is met by any of its alternatives, so each of them must lead to the choice.
    demands = [_commands(clause) for clause in shown if clause.name in _ON_COMMANDS]
    return all(
        any(all(_is_same_choice(done, banned) for done in demand) for demand in demands)
        for banned in _commands(ban)
    )


def _commands(clause: Clause) -> list[list[str]]:
    """The program of each alternative, with its subcommand if it has one."""
    if clause.name != "invokes":
        return [literal_words(part)[:2] for pattern in clause.patterns for part in _OUTER_BAR.split(pattern)]
    parsed = (arguments_of(tuple(shlex.split(pattern)), is_pattern=True) for pattern in clause.patterns)
    return [[arguments.program, *arguments.operands[:1]] for arguments in parsed]


def _is_same_choice(done: Sequence[str], banned: Sequence[str]) -> bool:
    if not (done and banned):
        return False
    if done[0] == banned[0]:
        return done[: len(banned)] == banned
    return any({done[0], banned[0]} <= rivals for rivals in RIVALS)
