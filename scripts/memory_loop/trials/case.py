"""A case: a prompt, the checks on what comes back, and the agent to ask."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

from memory_loop.checks.check import Check, checks_from
from memory_loop.claude_code.conversation import Conversation
from memory_loop.core.config import resolve_path
from memory_loop.core.text import memory_loop

DEFAULT_TIMEOUT_SECONDS = 300
DEFAULT_JUDGE = "haiku"

_INTERPRETER = re.compile(r"(python[\d.]*|(ba|da|z)?sh|node|ruby|perl)(\.exe)?")


class Mode(str, Enum):
    """Where a run takes place."""

    DRY = "dry"
    """In the project, with every acting call denied."""
    COPY = "copy"
    SANDBOX = "sandbox"
    """In a copy that nothing can leave."""


class AgentSpec(NamedTuple):
    type: str = "claude"
    argv: Sequence[str] = ()
    version: str = ""
    model: str = ""
    max_turns: int = 20
    shell: Sequence[str] = ()


class Case(NamedTuple):
    id: str
    prompt: str
    checks: tuple[Check, ...]
    agent: AgentSpec
    timeout: float
    base: Path
    """The folder of the file that it came from."""
    workspace: Path | None
    """What is copied for the agent, or for the scripts. A dry run reads the real one."""
    uses: tuple[Check, ...] = ()
    is_sandboxed: bool = False
    env_files: bool | None = None
    """Whether its copy has the .env files. None if the case does not say."""
    localhost: bool = False
    """Whether macOS's sandbox opens the machine's loopback. On Linux, a sandbox has one of its own."""
    judge_model: str = DEFAULT_JUDGE
    history: Conversation | None = None
    """The conversation that the run takes up."""
    wrong: str = ""
    """The mistake that it was written for."""
    stored_as: str = ""
    """What a command calls it, if it is a stored correction."""

    @property
    def all_checks(self) -> tuple[Check, ...]:
        return self.checks + self.uses

    @property
    def gets_env_files(self) -> bool:
        return not self.is_sandboxed if self.env_files is None else self.env_files

    def with_monitors(self, accepted: Mapping[str, Mapping[str, object]]) -> Case:
        """Put each accepted monitor in the place of its id."""

        def inline(checks: tuple[Check, ...]) -> tuple[Check, ...]:
            return tuple(
                check._replace(value=accepted.get(check.monitor_id or "", check.value)) for check in checks
            )

        return self._replace(checks=inline(self.checks), uses=inline(self.uses))

    def resolved(self, argv: Sequence[str]) -> list[str]:
        """Find the script, and words that begin with ./ or ../, beside the case.

        Any other word is left alone, so that a bare file name can never reach a real file. For the
        same reason, a file of the workspace is taken from the copy.
        """
        script = _script_position(argv)

        def resolve(position: int, word: str) -> str:
            if os.path.isabs(word) or not (position == script or word.startswith(("./", "../"))):
                return word
            path = Path(os.path.abspath(os.path.join(self.base, word)))
            if not os.path.exists(path):
                return word
            if self.workspace and path.is_relative_to(self.workspace):
                return f"./{path.relative_to(self.workspace).as_posix()}"
            return str(path)

        return [resolve(position, word) for position, word in enumerate(argv)]

    def program(self, argv: Sequence[str]) -> Path | None:
        """The script that `argv` runs, as opposed to the files that it is given."""
        name = script_name(argv)
        paths = (folder / name for folder in (self.base, self.workspace) if folder and name)
        return next(filter(os.path.isfile, paths), None)


def sandbox_command(name: str) -> str:
    """The command that moves a stored correction to the sandbox."""
    return memory_loop("correction", "accept", name, "--sandbox")


def script_name(argv: Sequence[str]) -> str | None:
    position = _script_position(argv)
    return None if position is None else argv[position]


def _script_position(argv: Sequence[str]) -> int | None:
    if not argv or not _INTERPRETER.fullmatch(os.path.basename(argv[0])):
        return 0 if argv and "/" in argv[0] else None
    for position, word in enumerate(argv[1:], 1):
        if re.fullmatch(r"-[a-zA-Z]*[cm]|--eval", word) or (
            word in ("-e", "-p") and not argv[0].endswith("sh")
        ):
            break
        if not word.startswith("-") and argv[position - 1] not in ("-o", "-W", "-X", "-r"):
            return position
    return None


def case_from(spec: Mapping[str, Any], base: Path) -> Case:
    """Build a case from a `spec` that has passed the schema. Its paths are relative to `base`."""
    workspace = resolve_path(spec["workspace"], str(base)) if "workspace" in spec else None
    return Case(
        id=spec["id"],
        prompt=spec.get("prompt", ""),
        checks=checks_from(spec["checks"]),
        agent=AgentSpec(**spec.get("agent", {})),
        timeout=spec.get("timeout", DEFAULT_TIMEOUT_SECONDS),
        base=base,
        workspace=Path(os.path.realpath(workspace)) if workspace else None,
        uses=checks_from(spec.get("uses", ())),
        is_sandboxed=spec.get("mode") == Mode.SANDBOX,
        env_files=spec["env_files"] in (True, "true") if "env_files" in spec else None,
        localhost=spec.get("localhost") in (True, "true"),
        judge_model=spec.get("judge_model", DEFAULT_JUDGE),
        wrong=spec.get("wrong", ""),
    )
