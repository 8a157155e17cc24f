"""Puts instruction files into a scratch folder, where Claude Code will load them in the real order.

Every real path is mirrored there, so that folders above the project, relative imports and `paths:` keep
their meaning. The user's own files cannot be mirrored, since the login is kept beside them. Each goes into
the rules of one more folder above the mirror: those load first, and leave AGENTS.md alone.
"""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from memory_loop.claude_code.loading import Loaded, content
from memory_loop.claude_code.loading.discovery import FileScope, InstructionFile
from memory_loop.claude_code.loading.disk import ABSENT
from memory_loop.core.system import disk
from memory_loop.core.system.disk import real

_RULES = ".claude/rules"


class Layout:
    def __init__(self, scratch: Path, start: Path, files: Sequence[InstructionFile]) -> None:
        """`start` is the real session's folder, and `files` are those that are to load."""
        self._scratch, self._start, self._files = scratch, start, files
        personal = [
            file.path for file in files if file.scope is FileScope.USER and file.loaded is Loaded.ALWAYS
        ]
        self._carriers = {path: scratch.joinpath(*"_" * depth) for depth, path in enumerate(personal, 1)}
        self._base = scratch.joinpath(*"_" * (len(personal) + 1))
        self.folder = self.mirror(start)
        self.places = {file.path: self._place(file, number) for number, file in enumerate(files)}
        """Where the text of each file is kept."""

    def mirror(self, path: Path) -> Path:
        return self._base.joinpath(*path.parts[1:])

    def original(self, path: Path) -> Path:
        return Path(self._start.anchor, path.relative_to(self._base)) if self._base in path.parents else path

    def write(self, path: Path, text: str) -> None:
        self._clear(path)
        if text != ABSENT:
            path.write_bytes(text.encode(errors="surrogateescape"))

    def fill(self) -> None:
        files = [file for file in self._files if file.scope is not FileScope.MANAGED]
        for file in files:
            text = content.body(file.text) if file.path in self._carriers else file.text
            self.write(self.places[file.path], text or "\n")
        named = [file for file in files if file.scope is FileScope.PROJECT and not file.origin]
        for file in named:
            link, place = self.mirror(file.path), self.places[file.path]
            if real(link) != real(place):
                self._clear(link)
                disk.link(link, os.path.relpath(place, real(link.parent)))
        for file in files:
            if file.scope is FileScope.PROJECT and file.origin:
                self._redirect(
                    self.places[file.origin.importer], file.origin.spelling, self.places[file.path]
                )
        rule_files = (file.path for file in named if file.in_rules)
        for folder in {
            parent
            for path in rule_files
            for parent in path.parents
            if f"/{_RULES}/" in f"{parent.as_posix()}/"
        }:
            self._order_like(folder)

    def _place(self, file: InstructionFile, number: int) -> Path:
        # Not the real name: even among the rules, a file called CLAUDE.md switches AGENTS.md off.
        name = f"user-{file.path.stem.lower()}.md"
        if file.scope is FileScope.MANAGED:
            return file.path
        if file.scope is FileScope.MEMORY:
            return self.mirror(file.path)
        if file.path in self._carriers:
            return self._carriers[file.path] / _RULES / name
        if file.scope is FileScope.USER:  # its globs count from the session's folder
            return self.folder / _RULES / f"{number}-{name}"
        # Leave to load files from outside the session's folder was given for the real project only.
        if self._start not in real(file.path).parents:
            if file.origin:
                return self.folder / ".claude/imports" / str(number) / file.path.name
            if file.in_rules:
                return self.mirror(file.path)
        return self.mirror(real(file.path))

    def _redirect(self, importer: Path, spelling: str, place: Path) -> None:
        """Respell an import that would lead out of the copy, such as an absolute one."""
        if real(content.import_target(spelling, importer.parent)) != real(place):
            new = content.import_spelling(place, importer.parent)
            text = importer.read_bytes().decode(errors="surrogateescape")
            self.write(importer, re.sub(rf"@{re.escape(spelling)}(?!\.?[\w/-])", lambda _: f"@{new}", text))

    def _order_like(self, folder: Path) -> None:
        """Make the mirror of a rules folder list its files in the order of the real one.

        Rules load in the order of the listing, which on some file systems follows their creation.
        """
        copy, aside = self.mirror(folder), self._scratch / "aside"
        if not folder.is_dir() or self._scratch not in real(copy).parents:
            return
        names = [name for name in os.listdir(folder) if os.path.lexists(copy / name)]
        for order in (names, names[::-1]):
            if [name for name in os.listdir(copy) if name in names] == names:
                return
            aside.mkdir()
            for source, target in ((copy, aside), (aside, copy)):
                for name in order:
                    os.rename(source / name, target / name)
            aside.rmdir()

    def _clear(self, path: Path) -> None:
        """Make room for a file, cutting any link on the way that leads to the person's real files."""
        for folder in reversed(path.parents):
            if self._scratch in folder.parents:
                if self._scratch not in real(folder).parents or not folder.is_dir():
                    folder.unlink(missing_ok=True)
                folder.mkdir(exist_ok=True)
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
