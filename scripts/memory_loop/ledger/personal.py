"""Tells a person's own rule files from those that a teammate's clone has too."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from memory_loop.lessons.discovery import Scope, discover
from memory_loop.lessons.discovery.disk import real
from memory_loop.lessons.lesson import Reading
from memory_loop.repository import checkout_root


def personal_files(folder: Path, readings: Iterable[Reading]) -> set[str]:
    """User files, auto-memory, CLAUDE.local.md, what they import, and any file outside the repository."""
    own: set[Path] = set()
    managed = set()
    for file in discover(folder).files:  # an importer comes before what it imports
        if file.scope is Scope.MANAGED:
            managed.add(real(file.path))
        elif (
            file.scope is not Scope.PROJECT
            or file.path.name == "CLAUDE.local.md"
            or (file.origin and real(file.origin.importer) in own)
        ):
            own.add(real(file.path))
    root = real(checkout_root(folder) or folder)
    paths = {each.file: real(each.path) for each in readings}
    return {
        file for file, path in paths.items() if path in own or not (path in managed or root in path.parents)
    }
