"""The `tutor` group of commands, and the `Tutor` that they open."""

from __future__ import annotations

import click

from memory_loop.core import console
from memory_loop.core.usage import Commands
from memory_loop.tutor.actions import Tutor

_SECTIONS = {
    "Review": ("quiz", "due", "stats", "undo"),
    "Items": ("list", "add", "edit", "suspend", "resume", "archive"),
    "Lesson files": ("track", "untrack", "sync-check", "relink", "veto", "unveto"),
}


@click.group("tutor", cls=Commands, sections=_SECTIONS)
def group() -> None:
    """Do you still know your lessons? A short, spaced quiz.

    \b
    Start with /memory-loop:tutor in Claude Code,
    or with `memory-loop tutor quiz` in a terminal.
    """


def open_tutor() -> Tutor:
    return Tutor(console.settings(), console.warn)
