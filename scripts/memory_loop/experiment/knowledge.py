"""An experiment's knowledge: files in one folder, or instruction files that Claude Code loads by itself."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from memory_loop.claude_code import staging
from memory_loop.claude_code.loading.discovery import discover
from memory_loop.claude_code.loading.disk import ABSENT
from memory_loop.claude_code.staging import variant
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.system import disk
from memory_loop.core.system.disk import real
from memory_loop.core.text import digest
from memory_loop.experiment.design import Design, is_results_folder
from memory_loop.isolation import workspace
from memory_loop.storage import files, user_files
from memory_loop.trials import instructions
from memory_loop.trials.instructions import Instructions

Files = dict[str, bytes]

_LENT_NAME = re.compile("learning-[0-9a-f]{8}")


def starting(design: Design) -> Files:
    """The knowledge files that the design lists, as UTF-8, so that no agent has to guess an encoding."""
    paths = design.knowledge_files
    # The copy among the results is only a record then, and must not be one more instruction file.
    names = instructions.distinct_names(f"{path}.txt" if design.is_in_place else str(path) for path in paths)
    return {name: user_files.read_file(path).text.encode() for name, path in zip(names, paths)}


def read(folder: Path) -> Files:
    paths = [path for path in workspace.walk(folder) if path.is_file()] if folder.is_dir() else []
    if sum(path.stat().st_size for path in paths) > 20 * user_files.MAX_FILE_BYTES:
        raise Refused(
            tr(
                f"{folder} holds more than 100 MB of knowledge. Use an external store.",
                f"{folder}의 지식이 100 MB를 넘습니다. 외부 저장소를 사용하세요.",
            )
        )
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write(folder: Path, knowledge: Files, *, read_only: bool = False) -> None:
    """Replace the folder with one that holds this knowledge. It is never seen half written."""
    staged = folder.with_name(f"{folder.name}.partial")
    remove(staged)
    instructions.write_files(staged, knowledge, read_only=read_only)
    remove(folder)
    os.rename(staged, folder)


def remove(folder: Path) -> None:
    if folder.exists():
        doomed = folder.with_name(f"{folder.name}.removed")
        shutil.rmtree(doomed, ignore_errors=True)
        os.rename(folder, doomed)
        shutil.rmtree(doomed)


def hashed(knowledge: Files) -> str:
    return digest({name: digest(data) for name, data in knowledge.items()})


class Learned:
    """The knowledge of a results folder, while it can still change.

    The agent writes to a folder that is lent to it under a random name. An attempt that is undone loses that
    name, so whatever it left running cannot reach the knowledge of the next one.
    """

    def __init__(self, results: Path, start: Files) -> None:
        self._results, self._start = results, start
        self._kept = results / "knowledge"
        self._pointer = results / "lent-folder"

    def read(self) -> Files:
        folder = self._lent() or self._kept
        return read(folder) if folder.exists() else self._start

    def lend(self, knowledge: Files) -> Path:
        """The folder for the next learning task. A new one starts with `knowledge`."""
        folder = self._lent()
        if folder is None:
            folder = self._results / f"learning-{os.urandom(4).hex()}"
            write(folder, knowledge)
            files.replace(self._pointer, folder.name.encode())
        return folder

    def keep(self, knowledge: Files) -> None:
        write(self._kept, knowledge)

    def take_back(self, knowledge: Files) -> None:
        """Keep this knowledge, and abandon the lent folder."""
        self.keep(knowledge)
        self._pointer.unlink(missing_ok=True)
        for folder in self._results.glob("learning-*"):
            disk.remove(folder)

    def _lent(self) -> Path | None:
        name = files.read_or_empty(self._pointer).decode(errors="replace")
        folder = self._results / name
        return folder if _LENT_NAME.fullmatch(name) and folder.is_dir() else None


class Arms(NamedTuple):
    """The instruction files of the replay arm and of the fresh arm.

    Each arm names every file that it loads, so that an edit during a run reaches neither.
    """

    replay: Instructions
    fresh: Instructions

    def texts(self) -> dict[str, str]:
        """By path, the text of every file that the replay arm loads."""
        return {path: text for path, text in self.replay.replacements().items() if text}


def arms_of(design: Design) -> Arms | None:
    """What each arm loads, or None if the knowledge is not instruction files.

    Raises Refused unless the arms would differ in the listed files alone.
    """
    folder = design.setting.workspace
    if not (design.is_in_place and folder):
        return None
    # The results of an earlier experiment may hold a CLAUDE.md, which would pass for a nested one.
    in_results = _absent(
        file.path for file in discover(folder).files if any(map(is_results_folder, file.path.parents))
    )
    absent = _absent(design.knowledge_files)
    today = _loading(folder, in_results)
    if unloaded := next((path for path in absent if path not in today), None):
        raise variant.unfaithful(
            f"Claude Code does not load {unloaded} in {folder}. Import it, or take it off the list",
            f"Claude Code는 {folder}에서 {unloaded} 파일을 불러오지 않습니다. "
            "가져오기를 추가하거나 목록에서 빼세요",
        )
    rest = _loading(folder, in_results | absent)
    arms = Arms(
        Instructions(folder, {}, today | in_results), Instructions(folder, {}, rest | in_results | absent)
    )
    for arm in arms:
        staging.require_faithful(folder, arm.variant)
    return arms


def _absent(paths: Iterable[Path]) -> dict[str, str]:
    return {str(real(path)): ABSENT for path in paths}


def _loading(folder: Path, absent: Mapping[str, str]) -> dict[str, str]:
    """By real path, the text of each file that loads once the `absent` ones are gone."""
    loaded = variant.plan(folder, absent).wanted.files
    return {str(real(file.path)): user_files.read_file(file.path).text for file in loaded}
