"""Tells a person why Claude Code leaves out a file or part of one, and what would make it load."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from memory_loop.claude_code.loading import Loaded, content
from memory_loop.claude_code.loading.discovery import MAX_IMPORT_DEPTH, Discovery, FileScope, Obstacle
from memory_loop.claude_code.settings import user_instructions
from memory_loop.core.language import Words, tr
from memory_loop.core.repository import checkout_root, in_main_checkout
from memory_loop.core.system.disk import portable_name, real

_REMEDIES = {
    Obstacle.EXCLUDED: Words(
        "claudeMdExcludes in Claude Code's settings hides it. Take it out of that list.",
        "Claude Code 설정의 claudeMdExcludes에 이 파일이 들어 있습니다. 그 목록에서 빼세요.",
    ),
    Obstacle.OUTSIDE: Words(
        "It lies outside that folder. Start Claude Code there, and allow external imports when it asks.",
        "파일이 폴더 밖에 있습니다. 그 폴더에서 Claude Code를 시작해 외부 가져오기를 허용하세요.",
    ),
    Obstacle.TOO_DEEP: Words(
        f"It is more than {MAX_IMPORT_DEPTH} imports away. Import it from CLAUDE.md itself.",
        f"가져오기를 {MAX_IMPORT_DEPTH}단계 넘게 거칩니다. CLAUDE.md에서 직접 가져오세요.",
    ),
    Obstacle.NOT_TEXT: Words(
        "A file with this ending cannot be imported. Rename it to end in .md, and import it.",
        "이 확장자의 파일은 가져올 수 없습니다. 확장자를 .md로 바꾼 뒤 가져오세요.",
    ),
    Obstacle.SWITCHED_OFF: Words(
        "Instruction files are switched off, by CLAUDE_CODE_DISABLE_CLAUDE_MDS or by instructionFiles.",
        "CLAUDE_CODE_DISABLE_CLAUDE_MDS 또는 instructionFiles 설정으로 지침 파일이 꺼져 있습니다.",
    ),
}


def not_loaded(path: Path, project: Path, discovery: Discovery) -> str:
    obstacle = discovery.obstacles.get(real(path)) if content.can_be_imported(path) else Obstacle.NOT_TEXT
    return tr(
        f"Claude Code does not load {path} in {project}, so a replay with Claude tests nothing of it. ",
        f"Claude Code는 {project}에서 {path} 파일을 불러오지 않으므로 리플레이로 검증할 수 없습니다. ",
    ) + _remedy(path, project, discovery, obstacle)


def cut_short(discovery: Discovery) -> Iterator[str]:
    """A warning if auto-memory's index is longer than Claude Code reads."""
    for file in discovery.files:
        is_index = file.scope is FileScope.MEMORY and file.loaded is Loaded.ALWAYS
        if is_index and file.shown != content.shown(file.text):
            lines = len(file.shown.splitlines())
            yield tr(
                f"Claude Code loads only the first {lines} lines of {file.path}. Shorten it.",
                f"Claude Code는 {file.path}의 처음 {lines}줄만 불러옵니다. 파일을 줄이세요.",
            )


def _remedy(path: Path, project: Path, discovery: Discovery, obstacle: Obstacle | None) -> str:
    """What would make the file load: clearing its obstacle, or adding an import.

    A repository's file is imported by a relative path, and a personal one in the user's own file.
    """
    root = checkout_root(project) or project
    checkouts = (root, in_main_checkout(root))
    home = next((checkout for checkout in checkouts if checkout in real(path).parents), None)
    if obstacle in _REMEDIES and (home or obstacle is not Obstacle.OUTSIDE):
        return str(_REMEDIES[obstacle])
    if home is None or home == real(Path.home()):
        importer, spelling = user_instructions(), portable_name(str(path)).replace(" ", "\\ ")
    else:
        target = root / real(path).relative_to(home)
        folder = project if project in target.parents else root
        # A new CLAUDE.md would switch off an AGENTS.md that loads by itself.
        agents = folder / "AGENTS.md"
        uses_agents = any(file.path == agents and not file.origin for file in discovery.files)
        importer = agents if uses_agents else folder / "CLAUDE.md"
        spelling = content.import_spelling(target, real(importer).parent)
    if (hindrance := discovery.obstacles.get(real(importer))) in _REMEDIES:
        return f"{importer}: {_REMEDIES[hindrance]}"
    return tr(f"Add this line to {importer}: @{spelling}", f"{importer}에 이 줄을 추가하세요: @{spelling}")
