"""What the agent is told: a project's rule files or a variant of them, or an experiment's knowledge."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, Union

from memory_loop.core.language import Words
from memory_loop.isolation import workspace

READ_WRITE, READ, NONE = "read-write", "read", "none"


class Instructions(NamedTuple):
    project: Path
    real: Mapping[str, str]
    """The text of each rule file, by its path."""
    variant: Mapping[str, str] | None = None
    """What the agent gets in their place. A file that it leaves out, or leaves empty, does not exist."""
    trouble: Words = Words()
    """Why the rule files could not all be read, which would make any result meaningless."""
    copy: Callable[[Path, Path], None] | None = None
    """Copies the checkout to a folder, where a run is not to start from the checkout as it is now."""

    @property
    def access(self) -> str:
        return READ

    def replacements(self) -> dict[str, str]:
        """The variant, with each real file that it leaves out named as absent."""
        return {} if self.variant is None else {**dict.fromkeys(self.real, ""), **self.variant}

    def hand_over(self, folder: Path) -> Path | None:
        """Put the files in a folder, for an agent that finds none by itself."""
        texts = (
            self.real if self.variant is None else {path: text for path, text in self.variant.items() if text}
        )
        folder.mkdir()
        for name, text in zip(distinct_names(texts), texts.values()):
            (folder / name).write_bytes(text.encode())
        return folder

    def was_tampered_with(self, folder: Path) -> bool:
        return False


class Knowledge(NamedTuple):
    access: str
    files: Mapping[str, bytes] | None = None
    """The content of each file, by name. None if the agent has none, or keeps a store of its own."""
    live: Path | None = None
    """The folder that the agent may write to."""

    @property
    def trouble(self) -> Words:
        return Words()

    def hand_over(self, folder: Path) -> Path | None:
        if self.live or self.files is None:
            return self.live
        write_files(folder, self.files, read_only=True)
        return folder

    def was_tampered_with(self, folder: Path) -> bool:
        if self.live or self.files is None or not folder.is_dir():
            return False
        paths = filter(Path.is_file, workspace.walk(folder))
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths} != self.files


Rules = Union[Instructions, Knowledge]


def write_files(folder: Path, files: Mapping[str, bytes], *, read_only: bool) -> None:
    folder.mkdir()
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
        if read_only:
            (folder / name).chmod(stat.S_IRUSR)


def distinct_names(paths: Iterable[str]) -> list[str]:
    """A different file name for each path, so that all fit in one flat folder."""
    names: list[str] = []
    for path in paths:
        name = os.path.basename(path)
        while name in names:
            name = f"{len(names) + 1}-{name}"
        names.append(name)
    return names
