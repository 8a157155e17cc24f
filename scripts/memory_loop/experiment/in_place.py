"""Knowledge that is a set of instruction files, which Claude Code loads by itself in each trial's copy."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from memory_loop.experiment.design import Design
from memory_loop.experiment.store import is_results_folder
from memory_loop.lessons.discovery import discover
from memory_loop.lessons.discovery.disk import ABSENT, real
from memory_loop.storage import user_files
from memory_loop.trials import staging
from memory_loop.trials.rules import Instructions
from memory_loop.trials.staging import variant


class Arms(NamedTuple):
    """Each names every file that it loads, so that an edit during a run reaches neither."""

    replay: Instructions
    fresh: Instructions

    def texts(self) -> dict[str, str]:
        """Of every file that the replay arm loads."""
        return {path: text for path, text in self.replay.replacements().items() if text}


def arms_of(design: Design) -> Arms | None:
    """None for other knowledge. Raises Refused unless the arms would differ in the listed files alone."""
    folder = design.setting.workspace
    if not (design.is_in_place and folder):
        return None
    # The results of an earlier experiment may hold a CLAUDE.md, which would pass for a nested one.
    stored = _absent(
        file.path for file in discover(folder).files if any(map(is_results_folder, file.path.parents))
    )
    absent = _absent(design.knowledge_files)
    today = _loading(folder, stored)
    if unloaded := next((path for path in absent if path not in today), None):
        raise variant.unfaithful(
            f"Claude Code does not load {unloaded} in {folder}. Import it, or take it off the list",
            f"Claude Code는 {folder}에서 {unloaded} 파일을 불러오지 않습니다. "
            "가져오기를 추가하거나 목록에서 빼세요",
        )
    rest = _loading(folder, stored | absent)
    arms = Arms(Instructions(folder, {}, today | stored), Instructions(folder, {}, rest | stored | absent))
    for arm in arms:
        staging.require_faithful(folder, arm.variant)
    return arms


def _absent(paths: Iterable[Path]) -> dict[str, str]:
    return {str(real(path)): ABSENT for path in paths}


def _loading(folder: Path, absent: Mapping[str, str]) -> dict[str, str]:
    """By real path, the text of each file that loads once these are gone."""
    files = variant.plan(folder, absent).wanted.files
    return {str(real(file.path)): user_files.read_file(file.path).text for file in files}
