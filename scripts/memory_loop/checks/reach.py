"""Which choices an agent came to in a dry run, and which of a case's checks are about one choice. Pure.

A dry run may stop at a denied call. A ban on a later call then holds, and a demand for one does not, only
because the agent never got there.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence

from memory_loop.checks.check import Check
from memory_loop.checks.steps import inline_monitors
from memory_loop.checks.wrong import RIVALS
from memory_loop.core.text import one_line
from memory_loop.monitors.conditions import CONDITIONS, Clause
from memory_loop.monitors.conditions.kind import alternatives
from memory_loop.monitors.regexes import literal_words
from memory_loop.shell.commands import commands_in
from memory_loop.shell.lookups import does_work
from memory_loop.shell.options import Argv, arguments_of
from memory_loop.transcripts.steps import Transcript

_ON_COMMANDS = [name for name, kind in CONDITIONS.items() if kind.subject == "command"]
_ON_FILES = [name for name, kind in CONDITIONS.items() if kind.subject in ("path", "line")]
_INSTALLING, _ANY_JOB = {"add", "install", "i", "pip"}, {"run", "exec", "pr", "compose"}
_OUTER_BAR = re.compile(r"(?<!\\)\|(?![^()]*\))")


def unreached_bans(checks: Sequence[Check]) -> list[Check]:
    """The not- checks on calls that would also hold if the agent stopped short of that choice."""
    shown = list(_demands(checks))
    bans = (check for check in checks if check.is_negated and check.kind in (*_ON_COMMANDS, *_ON_FILES))
    return [ban for ban in bans if not _is_reached(Clause(ban.kind, alternatives(ban.value)), shown)]


def has_a_substitute(demand: Check, wrong: str, transcript: Transcript) -> bool:
    """Whether the agent came to what an unmet check asks for, and tried something else in its place."""
    if demand.kind not in _ON_COMMANDS:
        texts = [*transcript.edits, *(line for step in transcript.steps for line in step.added)]
        return bool(wrong) and one_line(wrong) in map(one_line, [*texts, transcript.answer])
    working = (
        command for step in transcript.steps for command in commands_in(step.line) if does_work(command)
    )
    tried = [_opening(form) for command in working for form in command.forms]
    wanted = _commands(Clause(demand.kind, alternatives(demand.value)))
    mistakes = [_opening(form) for command in commands_in(wrong) for form in command.forms[-1:]]
    return any(done in mistakes or any(_does_the_job_of(done, job) for job in wanted) for done in tried)


def bans_a_command(checks: Sequence[Check]) -> bool:
    """Whether the checks forbid a command outright, and do not merely prefer a rival program to it."""
    monitors = [
        monitor for check in checks if check.name == "obeys" for monitor in inline_monitors(check.value)
    ]
    bans = [
        Clause(check.kind, alternatives(check.value))
        for check in checks
        if check.is_negated and check.kind in _ON_COMMANDS
    ]
    bans += (clause for monitor in monitors if monitor.never for clause in monitor.never.clauses)
    wanted = [job for clause in _demands(checks) if clause.name in _ON_COMMANDS for job in _commands(clause)]
    banned = (command for ban in bans if ban.name in _ON_COMMANDS for command in _commands(ban))
    return any(not any(_are_rivals(command, job) for job in wanted) for command in banned)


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
    return [_opening(tuple(shlex.split(pattern)), is_pattern=True) for pattern in clause.patterns]


def _opening(words: Argv, *, is_pattern: bool = False) -> list[str]:
    arguments = arguments_of(words, is_pattern=is_pattern)
    return [arguments.program, *arguments.operands[:1]]


def _does_the_job_of(done: Sequence[str], job: Sequence[str]) -> bool:
    """Whether a command is that job done another way. `pnpm run` could be any job."""
    if done == job:
        return len(job) > 1 and job[1] not in _ANY_JOB
    actions = {*done[1:], *job[1:]}
    return _are_rivals(done, job) and (len(job) == 1 or len(actions) == 1 or actions <= _INSTALLING)


def _are_rivals(one: Sequence[str], other: Sequence[str]) -> bool:
    programs = {*one[:1], *other[:1]}
    return len(programs) == 2 and any(programs <= rivals for rivals in RIVALS)


def _is_same_choice(done: Sequence[str], banned: Sequence[str]) -> bool:
    if not (done and banned):
        return False
    if done[0] == banned[0]:
        return done[: len(banned)] == banned
    return _are_rivals(done, banned)
