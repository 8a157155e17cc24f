"""Says, before a run, what will not work in a copy of a project, and what the copy will expose."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from memory_loop.core import system
from memory_loop.core.language import Words
from memory_loop.isolation.workspace import layout

_MOST_NAMED = 3
_LINK_PLACES = ("*", "@*/*", "bin/*")
_IMPORTED_PATH = re.compile(r"""^(/.+)$|["'](/[^"'\n]+)["']""", re.MULTILINE)
# These tools find a project's environment by the project's path.
_PATH_KEYED_LOCKS = ("poetry.lock", "Pipfile.lock")


def warnings_before_copy(source: Path, *, with_env_files: bool, hidden: Collection[str] = ()) -> list[Words]:
    """The warnings for a copy of `source`, less its `hidden` paths. The project is read, and never run.

    Raises Refused for a copy whose tests would run the real project's code.
    """
    source = source.resolve()
    scan = _ProjectScan(source, {str(source / name) for name in hidden})
    for environment in scan.environments:
        system.refuse_on_windows(
            f"running in a copy of a project that holds a Python environment ({environment})",
            f"Python 환경({environment})이 든 프로젝트의 사본에서 실행하기",
        )
    return [
        *_env_files(source, scan.env_files, are_copied=with_env_files),
        *_lost_links(source, scan.outward_links),
        *_real_builds(source, scan.builds),
        *_imports_from_outside(source, scan.environments),
        *(() if scan.environments else _environments_outside(source)),
        *_packages_above(source),
    ]


class _ProjectScan:
    """One pass over the project, which looks only into the top of what is installed."""

    def __init__(self, source: Path, hidden: Collection[str]) -> None:
        self.env_files: list[Path] = []
        self.outward_links: list[Path] = []
        self.builds: list[Path] = []
        self.environments: list[Path] = []
        # A build folder can be huge, so this makes a Path only for what is rare.
        folders = [str(source)]
        while folders:
            folder = folders.pop()
            entries = {child.name: child for child in _listed(folder) if child.path not in hidden}
            if layout.may_hold_dependencies(folder, entries) and layout.holds_dependencies(Path(folder)):
                self._look_at_dependencies(Path(folder), source)
                continue
            self.builds += [Path(folder)] if "CMakeCache.txt" in entries else []
            for name, entry in sorted(entries.items()):
                if entry.is_dir(follow_symlinks=False):
                    folders += [entry.path] if name != ".git" else []
                elif layout.ENV_FILE_NAME.fullmatch(name) and layout.is_env_file(Path(entry.path)):
                    self.env_files.append(Path(entry.path))
                elif entry.is_symlink():
                    self._look_at_link(Path(entry.path), source)

    def _look_at_dependencies(self, folder: Path, source: Path) -> None:
        self.environments += [folder] if layout.is_python_environment(folder) else []
        for link in sorted(path for pattern in _LINK_PLACES for path in folder.glob(pattern)):
            self._look_at_link(link, source)

    def _look_at_link(self, path: Path, source: Path) -> None:
        if path.is_symlink() and layout.leads_out(path, source) and not layout.is_interpreter_link(path):
            self.outward_links.append(path)


def _listed(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:  # making the copy will say so
        return []


def _env_files(source: Path, paths: Sequence[Path], *, are_copied: bool) -> Iterator[Words]:
    names = _names(source, paths)
    if paths and are_copied:
        yield Words(
            f"The copy of {source} includes {names}, so the agent can read any secrets there. "
            "Set `env_files: false` to leave such files out.",
            f"{source}의 사본에 {names} 파일이 포함되어 에이전트가 그 안의 비밀 값을 읽을 수 있습니다. "
            "제외하려면 `env_files: false`를 지정하세요.",
        )
    elif paths:
        yield Words(
            f"The copy of {source} leaves out {names}. If the tests need such files, set `env_files: true`.",
            f"{source}의 사본에서 {names} 파일은 제외됩니다. "
            "테스트에 필요하면 `env_files: true`를 지정하세요.",
        )


def _lost_links(source: Path, links: Sequence[Path]) -> Iterator[Words]:
    if names := _names(source, links):
        yield Words(
            f"The copy of {source} leaves out links that lead outside it: {names}. Whatever needs them "
            "will not work there. Put the files themselves in the project.",
            f"{source}의 사본에서는 바깥을 가리키는 링크가 제외됩니다: {names}. 이 링크가 필요한 작업은 "
            "사본에서 동작하지 않습니다. 파일을 프로젝트 안에 두세요.",
        )


def _real_builds(source: Path, builds: Sequence[Path]) -> Iterator[Words]:
    if names := _names(source, builds):
        yield Words(
            f"CMake wrote the real path of {source} into {names}, so a build there would use the real "
            "files. Have the task configure a new build folder.",
            f"CMake가 {names}에 {source}의 실제 경로를 기록해 두어, 그곳에서 빌드하면 "
            "실제 파일을 사용합니다. 과제에서 새 빌드 폴더를 구성하게 하세요.",
        )


def _imports_from_outside(source: Path, environments: Sequence[Path]) -> Iterator[Words]:
    for environment in environments:
        outside = [path for path in _imported_by(environment) if not path.is_relative_to(source)]
        if names := _names(source, outside):
            yield Words(
                f"{environment} has an editable install of {names}, outside the workspace. A copy imports "
                "the real files there, or in a sandbox may not find them. Install it without -e.",
                f"{environment}에 작업 폴더 밖의 {names} 패키지가 editable 모드로 설치되어 있습니다. "
                "사본에서도 원본 파일을 import하며, 샌드박스에서는 찾지 못할 수 있습니다. "
                "-e 없이 설치하세요.",
            )


def _environments_outside(source: Path) -> Iterator[Words]:
    python = shutil.which("python3")
    prefixes = [os.environ.get("VIRTUAL_ENV"), python and Path(python).parents[1], Path.home() / ".local"]
    for prefix in dict.fromkeys(Path(candidate) for candidate in prefixes if candidate):
        if any(path.is_relative_to(source) for path in _imported_by(prefix)):
            yield Words(
                f"The Python in {prefix} imports the real {source}, so tests in a copy would not test the "
                "copy. Make a virtual environment inside the project.",
                f"{prefix}의 Python은 원본 {source}에서 import하므로, 사본에서 테스트해도 "
                "원본 코드가 실행됩니다. 프로젝트 안에 가상 환경을 만드세요.",
            )
    if any((source / name).exists() for name in _PATH_KEYED_LOCKS):
        yield Words(
            f"{source} keeps its Python environment elsewhere, so a copy has no packages. "
            "Make a virtual environment inside the project.",
            f"{source}의 Python 환경이 프로젝트 밖에 있어 사본에는 패키지가 없습니다. "
            "프로젝트 안에 가상 환경을 만드세요.",
        )


def _packages_above(source: Path) -> Iterator[Words]:
    if (source / "package.json").exists():
        roots = (folder for folder in source.parents if os.path.exists(folder / "package.json"))
        if above := next((folder for folder in roots if os.path.isdir(folder / layout.NODE_MODULES)), None):
            yield Words(
                f"A copy of {source} lacks the packages installed in {above}. Make that the `workspace`.",
                f"{source}의 사본에는 {above}에 설치된 패키지가 없습니다. "
                "그 폴더를 `workspace`로 지정하세요.",
            )


def _imported_by(environment: Path) -> list[Path]:
    named = []
    for install in layout.editable_installs(environment):
        with suppress(OSError):
            text = os.fsdecode(install.read_bytes()) if install.is_file() else ""
            named += [(line or quoted).strip() for line, quoted in _IMPORTED_PATH.findall(text)]
    return sorted({Path(os.path.realpath(path)) for path in named if os.path.exists(path)})


def _names(source: Path, paths: Sequence[Path]) -> str:
    names = [str(path.relative_to(source) if path.is_relative_to(source) else path) for path in paths]
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f", ... (+{more})" if more > 0 else "")
