"""Whether a step acted in the project or somewhere else, where the project's rules do not hold."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from memory_loop.core.patterns import lazy_regex
from memory_loop.core.system import paths
from memory_loop.monitors.conditions.kind import Hit, Scene
from memory_loop.monitors.monitor import Monitor
from memory_loop.shell.commands import Command, commands_in, located
from memory_loop.shell.options import Arguments, arguments_of, program_of
from memory_loop.transcripts.site import Site
from memory_loop.transcripts.steps import Step

_MAKES_A_REPOSITORY = lazy_regex(" init| clone")
_TAKE_A_FOLDER = ("git", "make", "go", "pnpm")
_THE_ROOT = ("$(git rev-parse --show-toplevel)", "$CLAUDE_PROJECT_DIR", "${CLAUDE_PROJECT_DIR")


class Bounds(NamedTuple):
    is_nested_repository: Callable[[str], bool]
    """Whether a folder, given from the project's root, belongs to a repository of its own."""

    def hold(self, hit: Hit, step: Step, scene: Scene) -> bool | None:
        """Whether the hit lies in the project. None if it is in a folder that the record does not name."""
        site = scene.site_of(step)
        if site.root != scene.folder:
            return False  # the session has moved since
        commands = commands_in(step.line) if step.command and not (hit.path or hit.is_whole) else ()
        command = commands[hit.place] if hit.place < len(commands) else None
        path = site.relative(folder_of(command)) if command else hit.path
        if path.startswith("$"):
            return path.startswith(_THE_ROOT) or None
        if site.is_outside(path):
            return False
        # A rule may well be about a submodule's files or tests, but its commits are its own.
        is_git = command is not None and any(program_of(form) == "git" for form in command.forms)
        return not (is_git and path != "." and self.is_nested_repository(path))


def bounds_of(root: str, made: Collection[str]) -> Bounds:
    """The bounds of the checkout at `root`, by the disk and by the repositories that a session `made`."""

    @cache
    def is_nested_repository(folder: str) -> bool:
        from pathlib import Path  # slow to load, and a guard's hook seldom gets here

        from memory_loop.core.repository import checkout_root

        names = folder.split("/")
        above = ("/".join(names[: depth + 1]) for depth in range(len(names)))
        # The rules of a folder that only gathers repositories are for all of them.
        is_gathering = os.path.isdir(root) and checkout_root(Path(root)) is None
        return any(
            name in made or (not is_gathering and os.path.exists(f"{root}/{name}/.git")) for name in above
        )

    return Bounds(is_nested_repository)


def repositories_made(steps: Iterable[Step], root: str) -> set[str]:
    """The folders, from `root`, in which the steps made or cloned a repository. They may be gone by now."""
    made = set()
    for step in steps:
        may_make = step.command and _MAKES_A_REPOSITORY.search(step.command)
        for command in commands_in(step.line) if may_make else ():
            for name in (name for form in command.forms for name in _made_by(arguments_of(form))):
                made.add((step.site or Site(root)).relative(located(name, folder_of(command))))
    return made


def _made_by(arguments: Arguments) -> Sequence[str]:
    action = (arguments.program, *arguments.operands[:1])
    if action == ("git", "init"):
        return arguments.operands[1:2] or ["."]
    return arguments.operands[2:3] if action == ("git", "clone") else ()


def folder_of(command: Command) -> str:
    """The folder in which a command acts, as seen from where its line started."""
    folder = command.folder
    for form in command.forms:
        if "-C" in form and program_of(form) in _TAKE_A_FOLDER:
            for named in arguments_of(form).values_of("-C"):
                folder = located(named, folder)
    return folder or "."


def looks_outside(monitor: Monitor) -> bool:
    """Whether the monitor names a file outside the project, so that what is done there is its concern."""
    globs = (glob for clause in monitor.clauses if clause.name == "edits" for glob in clause.patterns)
    return any(paths.is_absolute(glob) or glob.startswith(("~", "../")) for glob in globs)
