"""`memory-loop improve`, which only the skill calls."""

from __future__ import annotations

from pathlib import Path

import click

from memory_loop.audit.commands import run_audit
from memory_loop.core import console, language
from memory_loop.core.config import state_home
from memory_loop.core.errors import Refused
from memory_loop.core.repository import project_of
from memory_loop.core.text import accepted_text, counted, one_line
from memory_loop.core.usage import Commands
from memory_loop.improve import briefing, declined
from memory_loop.ledger import evidence
from memory_loop.pruning.commands import open_project
from memory_loop.rules.stale import stale_in
from memory_loop.storage.user_files import read_stdin
from memory_loop.transcripts.masking import masked


@click.group("improve", cls=Commands, hidden=True)
def group() -> None:
    """Serve /memory-loop:improve, which you type in Claude Code."""


@group.command("briefing")
def brief() -> None:
    """Bring the audit up to date, and list the facts about the instruction files."""
    language.keep_english()
    report, rules = run_audit((), with_hits=False), open_project()
    names = (report.scope.project, *report.scope.former)
    console.say(
        briefing.render(
            rules.readings,
            stale_in(rules.readings, Path.cwd()),
            report,
            evidence.gather(rules),
            declined.read(state_home(), names, console.warn),
        )
    )


@group.command()
def decline() -> None:
    """Remember the proposals on stdin, one to a line, as declined."""
    lines = accepted_text(read_stdin(), "the input").splitlines()
    proposals = [one_line(masked(line)) for line in lines if line.strip()]
    if not proposals:
        raise Refused("give each declined proposal on a line of stdin.")
    declined.add(state_home(), project_of(Path.cwd()), proposals)
    console.say(f"{counted(len(proposals), 'proposal')} will not be made again.")
