"""Looks for instruction files in the finished copy, and holds what it finds to what was wanted."""

from __future__ import annotations

import posixpath
from itertools import groupby
from pathlib import Path

from memory_loop.lessons.discovery import InstructionFile, Scope, discover
from memory_loop.lessons.discovery.disk import glob_for, real
from memory_loop.lessons.discovery.places import Settings, config_folder
from memory_loop.lessons.lesson import Loaded
from memory_loop.trials.staging.layout import Layout
from memory_loop.trials.staging.variant import Plan, unfaithful

_FOLDER_FILES = (
    *("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"),
    *(".claude/CLAUDE.md", ".claude/AGENTS.md", ".claude/rules/**"),
)


def settings_that_load(plan: Plan, layout: Layout, scratch: Path) -> Settings:
    """The settings under which the copy loads the wanted files and no others. Refuses if there are none."""
    user = glob_for(config_folder())
    above = (posixpath.join(glob_for(folder), name) for folder in scratch.parents for name in _FOLDER_FILES)
    settings = plan.settings._replace(
        excludes=(*plan.settings.excludes, f"{user}/CLAUDE.md", f"{user}/rules/**", *above),
        memory=plan.settings.memory and layout.mirror(plan.settings.memory),
        outside_imports=False,
    )
    expected = {real(layout.places[file.path]): file for file in plan.wanted.files}
    known = {*plan.wanted.obstacles, *(real(file.path) for file in plan.wanted.files)}
    while True:  # excluding a CLAUDE.md can bring out an AGENTS.md
        staged = {real(file.path): file for file in discover(layout.folder, settings).files}
        # The files of a repository inside this one are not listed, but load on demand here as they do there.
        strays = {
            glob_for(file.path)
            for path, file in staged.items()
            if path not in expected and (file.loaded is Loaded.ALWAYS or layout.original(path) in known)
        }.difference(settings.excludes)
        if not strays:
            break
        settings = settings._replace(excludes=(*settings.excludes, *sorted(strays)))
    if odd := _first_difference(expected, staged):
        raise unfaithful(
            f"in a copy of {plan.folder}, {odd} would not load as it does now. "
            "Check claudeMdExcludes, and the links and imports that lead to it",
            f"{plan.folder}의 사본에서는 {odd} 파일을 원본과 다르게 불러옵니다. "
            "claudeMdExcludes 설정과 이 파일을 가리키는 링크, 가져오기를 확인하세요",
        )
    return settings


def _first_difference(
    expected: dict[Path, InstructionFile], staged: dict[Path, InstructionFile]
) -> Path | None:
    for path, file in expected.items():
        if path not in staged or staged[path].loaded is not file.loaded:
            return file.path
    order = iter(path for path, file in staged.items() if file.loaded is Loaded.ALWAYS)
    always = [path for path, file in expected.items() if file.loaded is Loaded.ALWAYS]
    # Within a project's rules the order is the file system's, which another one may not be able to repeat.
    for _, group in groupby(always, lambda path: _is_project_rule(expected[path]) or path):
        paths = list(group)
        if set(paths) != {next(order) for _ in paths}:
            return expected[paths[0]].path
    return next(order, None)


def _is_project_rule(file: InstructionFile) -> bool:
    return file.in_rules and file.scope is Scope.PROJECT
