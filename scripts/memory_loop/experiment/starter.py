"""The files that `experiment init` writes."""

from __future__ import annotations

import json
from pathlib import Path

from memory_loop.errors import Refused
from memory_loop.experiment.store import is_results_folder
from memory_loop.experiment.views import TEMPLATES
from memory_loop.language import tr
from memory_loop.lessons.discovery import InstructionFile, Scope, discover
from memory_loop.repository import checkout_root
from memory_loop.system.disk import relative_path


def learning() -> str:
    return (TEMPLATES / "experiment.yaml").read_text(encoding="utf-8")


def claude_md(project: Path, beside: Path) -> str:
    """Asks whether the project's own instruction files help. `beside` is the folder of the new file."""

    def quoted(path: Path) -> str:
        return json.dumps(relative_path(path, beside.resolve()), ensure_ascii=False)

    top = checkout_root(project)
    workspace = project if top is None or Path.home().resolve().is_relative_to(top) else top
    own = [file.path for file in discover(workspace).files if _only_instructs(file, workspace)]
    text = (TEMPLATES / "claude-md.yaml").read_text(encoding="utf-8")
    files = ", ".join(map(quoted, own or [project / "CLAUDE.md"]))
    return text.replace("$WORKSPACE", quoted(workspace)).replace("$FILES", files)


def _only_instructs(file: InstructionFile, workspace: Path) -> bool:
    """An imported package.json or README.md is part of the project, and must stay in both arms."""
    is_own = file.scope is Scope.PROJECT and file.path.is_relative_to(workspace.resolve())
    if not is_own or any(map(is_results_folder, file.path.parents)):
        return False
    return file.path.suffix == ".md" and file.path.stem.upper() != "README"


def write_new(path: Path, text: str) -> None:
    try:
        with path.open("xb") as target:
            target.write(text.encode(errors="surrogateescape"))
    except FileExistsError:
        raise Refused(
            tr(f"{path} exists. Name another file.", f"{path} 파일이 이미 있습니다. 다른 이름을 지정하세요.")
        ) from None
