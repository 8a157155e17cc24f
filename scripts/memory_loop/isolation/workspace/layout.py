"""Lists the files of a project, and recognises the parts that a copy must treat specially."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Container, Iterator
from operator import attrgetter
from pathlib import Path

from memory_loop.core.system import disk

NODE_MODULES = "node_modules"

ENV_FILE_NAME = re.compile(r"\.envrc|\.env[.-].+|.*\.env|\.dev\.vars|settings\.local\.json")
_SAMPLE = re.compile(r"example|sample|template|\.dist$", re.IGNORECASE)
_INTERPRETER = re.compile(r"(python|pypy)[\d.]*[a-z]?", re.IGNORECASE)


def entries(
    root: Path, is_hidden: Callable[[Path], bool], skipped: Container[str] = ()
) -> Iterator[tuple[Path, os.DirEntry[str]]]:
    """Folders, regular files and links, parents first and sorted. Never `.git`.

    `skipped` holds full paths. It is far cheaper than `is_hidden` where there are many.
    """
    folders = [root]
    while folders:
        folder = folders.pop()
        for entry in sorted(os.scandir(folder), key=attrgetter("name")):
            if entry.name == ".git" or entry.path in skipped or is_hidden(path := folder / entry.name):
                continue
            is_link = disk.is_link(entry)
            if not is_link and entry.is_dir():
                folders.append(path)
            elif not (is_link or entry.is_file()):
                continue
            yield path, entry


def is_env_file(path: Path) -> bool:
    """Whether a file is `.env` or the like, which usually hold secrets. A folder called `.env` is not."""
    if path.name == "settings.local.json":
        return path.parent.name == ".claude"
    return (
        bool(ENV_FILE_NAME.fullmatch(path.name)) and not _SAMPLE.search(path.name) and not os.path.isdir(path)
    )


def is_python_environment(folder: Path) -> bool:
    return os.path.isfile(f"{folder}/pyvenv.cfg") or os.path.isdir(f"{folder}/conda-meta")


def holds_dependencies(folder: Path) -> bool:
    return folder.name == NODE_MODULES or is_python_environment(folder)


def may_hold_dependencies(folder: str, names: Container[str]) -> bool:
    """A first test for `holds_dependencies`, from a listing that is already at hand."""
    return folder.endswith(NODE_MODULES) or "pyvenv.cfg" in names or "conda-meta" in names


def is_interpreter_link(link: Path) -> bool:
    """Whether a link is the `bin/python` of a virtual environment, and leads to a Python that exists."""
    real = Path(os.path.realpath(link))
    is_named_so = link.parent.name == "bin" and bool(_INTERPRETER.fullmatch(real.name))
    return is_named_so and os.path.isfile(real) and is_python_environment(link.parent.parent)


def leads_out(link: Path, real_root: Path) -> bool:
    return not Path(os.path.realpath(link)).is_relative_to(real_root)


def editable_installs(environment: Path) -> list[Path]:
    """The files by which a Python environment imports code from elsewhere."""
    folders = environment.glob("lib/*/site-packages")
    patterns = ("*.pth", "*.egg-link", "_*editable*.py")
    return sorted({path for folder in folders for pattern in patterns for path in folder.glob(pattern)})
