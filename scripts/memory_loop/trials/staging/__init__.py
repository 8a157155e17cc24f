"""Sets up a copy in which Claude Code loads what a real session would, but for the change under test."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from memory_loop.config import state_home
from memory_loop.lessons.discovery import Scope, places
from memory_loop.lessons.discovery.disk import glob_for, real
from memory_loop.lessons.discovery.places import Mode, Settings
from memory_loop.lessons.lesson import Lesson
from memory_loop.repository import checkout_root, project_of, worktrees
from memory_loop.system import disk
from memory_loop.system.host import in_permission_rule
from memory_loop.trials import workspace
from memory_loop.trials.scratch import scratch_folder
from memory_loop.trials.staging.check import settings_that_load
from memory_loop.trials.staging.layout import Layout
from memory_loop.trials.staging.variant import Plan, plan, require_clean_removal, unfaithful


class Stage(NamedTuple):
    folder: Path
    """Where claude starts."""
    settings: dict[str, object]
    """To be merged into `--settings`."""
    variables: dict[str, str]


def stage(
    project: Path,
    variant: Mapping[str, str] | None,
    scratch: Path,
    *,
    sandboxed: bool,
    copy: Callable[[Path, Path], None],
) -> Stage:
    """Copy the project into `scratch`, with the instruction files as `variant` has them.

    `variant` maps absolute paths to whole texts. An empty text is a file that does not exist, and a file
    that is left out keeps its real text. Raises Refused if the model would get anything else.
    """
    wanted = plan(project, variant or {})
    layout, loading = _build(wanted, real(scratch), copy)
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
    if loading.mode is not Mode.EITHER:
        settings["pluginConfigs"] = {
            places.MODE_PLUGIN: {"options": {places.MODE_OPTION: loading.mode.value}}
        }
    if sandboxed:
        settings["sandbox"] = {"filesystem": {"denyRead": list(map(str, hidden))}}
    return Stage(layout.folder, settings, {places.OFF_SWITCH: "1"} if loading.switched_off else {})


def require_faithful(
    project: Path, variant: Mapping[str, str] | None, removed: Iterable[Lesson] = ()
) -> None:
    """Raise Refused if `stage` would, or if the variant is no fair test of the `removed` rules."""
    wanted = plan(project, variant or {})
    require_clean_removal(wanted, removed)
    with scratch_folder() as scratch:
        _build(wanted, real(scratch), lambda _, target: target.mkdir())


def _build(wanted: Plan, scratch: Path, copy: Callable[[Path, Path], None]) -> tuple[Layout, Settings]:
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
    return layout, settings_that_load(wanted, layout, scratch)


def _root(folder: Path) -> Path:
    """What is copied: the whole checkout, but never the home folder."""
    home = real(Path.home())
    if home.is_relative_to(folder):
        raise unfaithful(
            f"{folder} holds your home folder, which is not copied. Add the correction from inside a project",
            f"{folder}에는 홈 폴더가 들어 있어 복사하지 않습니다. 프로젝트 폴더 안에서 교정을 추가하세요",
        )
    root = checkout_root(folder)
    return folder if root is None or home.is_relative_to(root) else root


def _bring_settings(folder: Path, layout: Layout) -> None:
    """A copy may lack the local settings, which git ignores and a worktree shares with its main checkout."""
    root = _root(folder)
    for path in places.project_settings_files(folder):
        target = layout.mirror(path if root in path.parents else root / ".claude" / path.name)
        if path.is_file() and not target.exists():
            layout.write(target, path.read_bytes().decode(errors="surrogateescape"))


def _other_roads(wanted: Plan, variant: Mapping[str, str], scratch: Path) -> list[Path]:
    """Where a tool could read the real texts. It is the same list for a rule's two arms."""
    root, main = _root(wanted.folder), project_of(wanted.folder)
    named = [
        *(file.path for file in wanted.today.files if file.scope is not Scope.MEMORY),
        *map(Path, variant),
    ]
    files = {name for path in named for name in (path, real(path))}
    trees = [main, *worktrees(main)]
    twins = {tree / path.relative_to(root) for path in files if root in path.parents for tree in trees}
    folders = [Path(state_home()), main / ".git", places.config_folder() / "file-history"]
    folders += [*map(places.history_folder, {wanted.folder, *trees}), *filter(None, [wanted.settings.memory])]
    paths = {*files, *twins, *folders, *map(real, folders)}
    return sorted(
        path
        for path in paths
        if os.path.exists(path) and path not in scratch.parents and paths.isdisjoint(path.parents)
    )
