"""Managed knowledge: the files in one folder."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from memory_loop.errors import Refused
from memory_loop.storage import user_files
from memory_loop.text import digest
from memory_loop.trials import rules, workspace

Knowledge = dict[str, bytes]


def starting(paths: Sequence[Path]) -> Knowledge:
    """As UTF-8, so that no agent has to guess an encoding."""
    names = rules.distinct_names(map(str, paths))
    return {name: user_files.read_file(path).text.encode() for name, path in zip(names, paths)}


def read(folder: Path) -> Knowledge:
    paths = [path for path in workspace.walk(folder) if path.is_file()] if folder.is_dir() else []
    if sum(path.stat().st_size for path in paths) > 20 * user_files.MAX_FILE_BYTES:
        raise Refused(f"{folder} holds more than 100 MB of knowledge. Use an external store.")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write(folder: Path, knowledge: Knowledge, *, read_only: bool = False) -> None:
    """Replace the folder. One that exists is always whole."""
    staged = folder.with_name(f"{folder.name}.partial")
    remove(staged)
    rules.write_files(staged, knowledge, read_only=read_only)
    remove(folder)
    os.rename(staged, folder)


def remove(folder: Path) -> None:
    if folder.exists():
        doomed = folder.with_name(f"{folder.name}.removed")
        shutil.rmtree(doomed, ignore_errors=True)
        os.rename(folder, doomed)
        shutil.rmtree(doomed)


def hashed(knowledge: Knowledge) -> str:
    return digest({name: digest(data) for name, data in knowledge.items()})
