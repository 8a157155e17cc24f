"""Sets up a copy in which Claude Code loads what a real session would, but for the change under test."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from memory_loop.claude_code.installation import in_permission_rule
from memory_loop.claude_code.loading import Loaded
from memory_loop.claude_code.loading.discovery import FileScope, InstructionFile, discover
from memory_loop.claude_code.loading.disk import glob_for
from memory_loop.claude_code.settings import (
    MODE_OPTION,
    MODE_PLUGIN,
    OFF_SWITCH,
    InstructionMode,
    Settings,
    config_folder,
    history_folder,
    project_settings_files,
)
from memory_loop.claude_code.staging.layout import Layout
from memory_loop.claude_code.staging.variant import (
    Passage,
    StagingPlan,
    plan,
    require_clean_removal,
    unfaithful,
)
from memory_loop.core.config import state_home
from memory_loop.core.repository import checkout_root, project_of, worktrees
from memory_loop.core.system import disk
from memory_loop.core.system.disk import real
from memory_loop.isolation import workspace
from memory_loop.isolation.scratch import scratch_folder

_FOLDER_FILES = (
    *("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"),
    *(".claude/CLAUDE.md", ".claude/AGENTS.md", ".claude/rules/**"),
)


class StagedCopy(NamedTuple):
    folder: Path
    """Where claude starts."""
    settings: dict[str, object]
    """To be merged into `--settings`."""
    variables: dict[str, str]
    instructions: list[InstructionFile]


def stage(
    project: Path,
    variant: Mapping[str, str] | None,
    scratch: Path,
    *,
    sandboxed: bool,
    copy: Callable[[Path, Path], None],
) -> StagedCopy:
    """Copy the project into `scratch`, with the instruction files as `variant` has them.

    `variant` maps absolute paths to whole texts. An empty text is a file that does not exist, and a file
    that is left out keeps its real text. Raises Refused if the model would get anything else.
    """
    wanted = plan(project, variant or {})
    layout = _build(wanted, real(scratch), copy)
    loading, instructions = settings_that_load(wanted, layout, real(scratch))
    root = layout.mirror(_root(wanted.folder))
    if not sandboxed:
        _bring_settings(wanted.folder, layout)
    if (root / ".git").is_dir():  # its commit holds the real texts
        workspace.start_history(root)
    hidden = _other_roads(wanted, variant or {}, real(scratch))
    denied = [
        f"Read({in_permission_rule(glob_for(path))}{'/**' if path.is_dir() else ''})" for path in hidden
    ]
    settings: dict[str, object] = {
        "claudeMdExcludes": list(loading.excludes),
        "autoMemoryEnabled": loading.memory is not None,
        "permissions": {"deny": denied},
    }
    if loading.memory:
        settings["autoMemoryDirectory"] = str(loading.memory)
    if loading.mode is not InstructionMode.EITHER:
        settings["pluginConfigs"] = {MODE_PLUGIN: {"options": {MODE_OPTION: loading.mode.value}}}
    if sandboxed:
        settings["sandbox"] = {"filesystem": {"denyRead": list(map(str, hidden))}}
    variables = {OFF_SWITCH: "1"} if loading.switched_off else {}
    return StagedCopy(layout.folder, settings, variables, instructions)


def require_faithful(
    project: Path, variant: Mapping[str, str] | None, removed: Iterable[Passage] = ()
) -> None:
    """Raise Refused if `stage` would, or if the variant is no fair test of the `removed` rules."""
    wanted = plan(project, variant or {})
    require_clean_removal(wanted, removed)
    with scratch_folder() as scratch:
        layout = _build(wanted, real(scratch), lambda _, target: target.mkdir())
        settings_that_load(wanted, layout, real(scratch))


def _build(wanted: StagingPlan, scratch: Path, copy: Callable[[Path, Path], None]) -> Layout:
    root = _root(wanted.folder)
    layout = Layout(scratch, wanted.folder, wanted.wanted.files)
    layout.mirror(root).parent.mkdir(parents=True, exist_ok=True)
    copy(root, layout.mirror(root))
    for tree in worktrees(project_of(root)):  # one that lies inside has the rule files too
        if root in tree.parents:
            disk.remove(layout.mirror(tree))
    layout.folder.mkdir(parents=True, exist_ok=True)
    for path, text in wanted.changed.items():
        if root in path.parents:
            layout.write(layout.mirror(path), text)
    layout.fill()
    return layout


def _root(folder: Path) -> Path:
    """The folder that is copied: the whole checkout, but never the home folder."""
    home = real(Path.home())
    if home.is_relative_to(folder):
        raise unfaithful(
            f"{folder} holds your home folder, which is not copied. Add the correction from inside a project",
            f"{folder}에는 홈 폴더가 들어 있어 복사하지 않습니다. 프로젝트 폴더 안에서 교정을 추가하세요",
        )
    root = checkout_root(folder)
    return folder if root is None or home.is_relative_to(root) else root


def _bring_settings(folder: Path, layout: Layout) -> None:
    """Add the project's settings files that the copy lacks.

    It may lack the local ones, which git ignores and a worktree shares with its main checkout.
    """
    root = _root(folder)
    for path in project_settings_files(folder):
        target = layout.mirror(path if root in path.parents else root / ".claude" / path.name)
        if path.is_file() and not target.exists():
            layout.write(target, path.read_bytes().decode(errors="surrogateescape"))


def _other_roads(wanted: StagingPlan, variant: Mapping[str, str], scratch: Path) -> list[Path]:
    """The paths at which a tool could read the real texts. It is the same list for a rule's two arms."""
    root, main = _root(wanted.folder), project_of(wanted.folder)
    named = [
        *(file.path for file in wanted.today.files if file.scope is not FileScope.MEMORY),
        *map(Path, variant),
    ]
    files = {name for path in named for name in (path, real(path))}
    trees = [main, *worktrees(main)]
    twins = {tree / path.relative_to(root) for path in files if root in path.parents for tree in trees}
    folders = [Path(state_home()), main / ".git", config_folder() / "file-history"]
    folders += [*map(history_folder, {wanted.folder, *trees}), *filter(None, [wanted.settings.memory])]
    paths = {*files, *twins, *folders, *map(real, folders)}
    return sorted(
        path
        for path in paths
        if os.path.exists(path) and path not in scratch.parents and paths.isdisjoint(path.parents)
    )


def settings_that_load(
    staging: StagingPlan, layout: Layout, scratch: Path
) -> tuple[Settings, list[InstructionFile]]:
    """The settings under which the copy loads the wanted files and no others, and those files in the copy.

    Refuses if there are no such settings.
    """
    user = glob_for(config_folder())
    above = (posixpath.join(glob_for(folder), name) for folder in scratch.parents for name in _FOLDER_FILES)
    settings = staging.settings._replace(
        excludes=(*staging.settings.excludes, f"{user}/CLAUDE.md", f"{user}/rules/**", *above),
        memory=staging.settings.memory and layout.mirror(staging.settings.memory),
        outside_imports=False,
    )
    expected = {real(layout.places[file.path]): file for file in staging.wanted.files}
    known = {*staging.wanted.obstacles, *(real(file.path) for file in staging.wanted.files)}
    while True:  # excluding a CLAUDE.md can bring out an AGENTS.md
        loaded = discover(layout.folder, settings).files
        staged = {real(file.path): file for file in loaded}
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
            f"in a copy of {staging.folder}, {odd} would not load as it does now. "
            "Check claudeMdExcludes, and the links and imports that lead to it",
            f"{staging.folder}의 사본에서는 {odd} 파일을 원본과 다르게 불러옵니다. "
            "claudeMdExcludes 설정과 이 파일을 가리키는 링크, 가져오기를 확인하세요",
        )
    return settings, loaded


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
    return file.in_rules and file.scope is FileScope.PROJECT
