"""Drafts as files: finds those that a person gives, and writes those that a team commits."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import yaml

from memory_loop.core.errors import Refused
from memory_loop.core.language import tr

_SUFFIXES = (".yaml", ".yml", ".json")


def files_in(folder: str, *, skip_hidden: Literal["files", "folders"]) -> list[str]:
    """The YAML and JSON files at any depth, in order."""
    paths: list[str] = []
    for parent, folders, names in os.walk(folder):
        visible = folders if skip_hidden == "folders" else names
        visible[:] = [name for name in visible if not name.startswith(".")]
        folders[:] = [name for name in folders if name not in (".git", "node_modules")]
        paths += (os.path.join(parent, name) for name in names if name.lower().endswith(_SUFFIXES))
    return sorted(filter(os.path.isfile, paths))


def as_yaml(document: Mapping[str, object]) -> bytes:
    return yaml.safe_dump(dict(document), allow_unicode=True, sort_keys=False, width=1000).encode()


def write_all(contents: Mapping[Path, bytes], *, force: bool) -> None:
    """Write all the files. Writes none if one is a link or, without `force`, exists and differs."""
    for path, data in contents.items():
        if path.is_symlink():  # a cloned repository could lead it anywhere
            raise Refused(
                tr(f"{path} is a link. Remove it first.", f"{path} 경로는 링크입니다. 먼저 지우세요.")
            )
        if not force and path.exists() and path.read_bytes() != data:
            raise Refused(
                tr(
                    f"{path} exists, and differs. Name another folder, or pass --force.",
                    f"{path} 파일이 이미 있고 내용이 다릅니다. 다른 폴더를 지정하거나 --force를 쓰세요.",
                )
            )
    for path, data in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
