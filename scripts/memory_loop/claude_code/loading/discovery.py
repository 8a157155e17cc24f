"""Finds the instruction files that Claude Code loads in a folder, without starting it."""

from __future__ import annotations

from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from memory_loop.claude_code.installation import managed_folder
from memory_loop.claude_code.loading import Loaded, content
from memory_loop.claude_code.loading.disk import Disk, is_excluded
from memory_loop.claude_code.settings import InstructionMode, Settings, config_folder, read_settings
from memory_loop.core.repository import checkout_root, project_of
from memory_loop.core.system.disk import real

MAX_IMPORT_DEPTH = 4
_CLAUDE_NAMES = ("CLAUDE.md", "CLAUDE.local.md")


class FileScope(Enum):
    """Whose file it is. An imported file has the scope of the file that imports it."""

    MANAGED = auto()
    USER = auto()
    PROJECT = auto()
    MEMORY = auto()


class Obstacle(Enum):
    """Why Claude Code passes over a file that it comes across."""

    EXCLUDED = auto()
    OUTSIDE = auto()
    TOO_DEEP = auto()
    NOT_TEXT = auto()
    SHADOWED = auto()
    SWITCHED_OFF = auto()


class Import(NamedTuple):
    importer: Path
    spelling: str


class InstructionFile(NamedTuple):
    path: Path
    """As Claude Code reaches it, which may be through a link."""
    scope: FileScope
    loaded: Loaded
    in_rules: bool = False
    """Whether it lies in a rules folder or is imported from one, so that `paths:` counts in it."""
    origin: Import | None = None
    text: str = ""

    @property
    def is_local(self) -> bool:
        """Whether it is the file that a person keeps in a project for themselves."""
        return self.path.name == "CLAUDE.local.md"

    @property
    def shown(self) -> str:
        """What the model gets of it."""
        if self.scope is not FileScope.MEMORY:
            return content.shown(self.text)
        return content.shown_of_memory(self.text) if self.loaded is Loaded.ALWAYS else self.text


class Discovery(NamedTuple):
    files: list[InstructionFile]
    """The files that load, each once. Those that always do are in the order in which the model gets them."""
    obstacles: dict[Path, Obstacle]
    """Why each of the others is passed over, by real path."""
    unreadable: tuple[Path, ...] = ()


def discover(folder: Path, settings: Settings | None = None, disk: Disk | None = None) -> Discovery:
    """What a session started in `folder` loads: by default with the person's settings and the real files."""
    folder = real(folder)
    search = _FileSearch(folder, settings or read_settings(folder), disk or Disk())
    search.run()
    obstacles = {path: why for path, why in search.obstacles.items() if path not in search.found}
    return Discovery(list(search.found.values()), obstacles, tuple(sorted(search.disk.unreadable)))


class _FileSearch:
    def __init__(self, start: Path, settings: Settings, disk: Disk) -> None:
        self.start, self.settings, self.disk = start, settings, disk
        self.found: dict[Path, InstructionFile] = {}
        self.obstacles: dict[Path, Obstacle] = {}

    def run(self) -> None:
        for scope, folder, rules in (
            (FileScope.MANAGED, managed_folder(), ".claude/rules"),
            (FileScope.USER, config_folder(), "rules"),
        ):
            self._add(InstructionFile(folder / "CLAUDE.md", scope, Loaded.ALWAYS))
            self._add_rules(folder / rules, scope, Loaded.ALWAYS)
        above = [*reversed(self.start.parents), self.start]
        has_claude_md = any(map(self._has_claude_md, above))
        for folder in above:
            self._add_folder(folder, Loaded.ALWAYS, has_claude_md)
        for folder in self.disk.nested_folders(self.start):
            if not folder.is_relative_to(config_folder()):
                self._add_folder(folder, Loaded.ON_DEMAND, has_claude_md or self._has_claude_md(folder))
        if memory := self.settings.memory:
            self._add(InstructionFile(memory / "MEMORY.md", FileScope.MEMORY, Loaded.ALWAYS))
            for note in sorted(self.disk.markdown_under(memory)):
                self._add(InstructionFile(note, FileScope.MEMORY, Loaded.ON_DEMAND))

    def _add_folder(self, folder: Path, loaded: Loaded, has_claude_md: bool) -> None:
        for path in self._places(folder, "CLAUDE.md", ".claude/CLAUDE.md"):
            self._add(InstructionFile(path, FileScope.PROJECT, loaded))
        for path in self._places(folder, ".claude/rules"):
            self._add_rules(path, FileScope.PROJECT, loaded)
        self._add(InstructionFile(folder / "CLAUDE.local.md", FileScope.PROJECT, loaded))
        mode = self.settings.mode
        for path in self._places(folder, "AGENTS.md", ".claude/AGENTS.md"):
            if (
                mode is InstructionMode.BOTH or (mode is InstructionMode.EITHER and not has_claude_md)
            ) and not self._is_echo(path):
                self._add(InstructionFile(path, FileScope.PROJECT, loaded))
            else:
                self.obstacles[real(path)] = Obstacle.SHADOWED

    def _places(self, folder: Path, *names: str) -> list[Path]:
        """The paths of these names in `folder`, where they count as a project's.

        That leaves out ~/.claude, which is no project's, and the checkout around a worktree that lies in it.
        """
        if folder in self.start.parents and folder.is_relative_to(main := project_of(self.start)):
            root = checkout_root(self.start)
            if root and root != main and not folder.is_relative_to(root):
                return []
        is_home = folder == real(Path.home())
        return [folder / name for name in names if not (is_home and name.startswith(".claude/"))]

    def _has_claude_md(self, folder: Path) -> bool:
        paths = [*self._places(folder, "CLAUDE.md", ".claude/CLAUDE.md"), folder / "CLAUDE.local.md"]
        for rules in self._places(folder, ".claude/rules"):
            paths += (path for path in self.disk.markdown_under(rules) if path.name in _CLAUDE_NAMES)
        texts = (self.disk.text(path) for path in paths if not is_excluded(path, self.settings.excludes))
        return any(content.shown(text) for text in texts if text)

    def _is_echo(self, agents_md: Path) -> bool:
        """Whether the project has already said all that this AGENTS.md says, in a file of another name."""
        text = self.disk.text(agents_md)
        project_files = (file for file in self.found.values() if file.scope is FileScope.PROJECT)
        others = (
            file for file in project_files if file.loaded is Loaded.ALWAYS and file.path.name != "AGENTS.md"
        )
        return text is not None and any(file.shown == content.shown(text) for file in others)

    def _add_rules(self, folder: Path, scope: FileScope, loaded: Loaded) -> None:
        for path in self.disk.markdown_under(folder):
            self._add(InstructionFile(path, scope, loaded, in_rules=True))

    def _add(self, file: InstructionFile, depth: int = 0) -> None:
        target = real(file.path)
        if obstacle := self._obstacle(file, target, depth):
            self.obstacles[target] = obstacle
            return
        if target in self.found or (text := self.disk.text(file.path)) is None:
            return
        is_scoped = file.in_rules and content.is_scoped(text)
        self.found[target] = file._replace(text=text, loaded=Loaded.ON_DEMAND if is_scoped else file.loaded)
        # What a scoped rule imports does not wait for it.
        for spelling in content.imports(text) if file.scope is not FileScope.MEMORY else ():
            path = content.import_target(spelling, target.parent)
            self._add(file._replace(path=path, origin=Import(file.path, spelling)), depth + 1)

    def _obstacle(self, file: InstructionFile, target: Path, depth: int) -> Obstacle | None:
        settings = self.settings
        if settings.switched_off:
            return Obstacle.SWITCHED_OFF
        if file.scope in (FileScope.USER, FileScope.PROJECT):
            if settings.mode is InstructionMode.MANAGED_ONLY and file.loaded is Loaded.ALWAYS:
                return Obstacle.SWITCHED_OFF
            names = (file.path, target) if file.in_rules else (file.path,)
            if any(is_excluded(name, settings.excludes) for name in names):
                return Obstacle.EXCLUDED
        if depth > MAX_IMPORT_DEPTH:
            return Obstacle.TOO_DEEP
        if not content.can_be_imported(file.path):
            return Obstacle.NOT_TEXT
        leads_away = file.origin is not None or (file.in_rules and target != file.path)
        is_allowed = file.scope is FileScope.USER or (
            settings.outside_imports and file.loaded is Loaded.ALWAYS
        )
        return (
            Obstacle.OUTSIDE if leads_away and not is_allowed and self.start not in target.parents else None
        )
