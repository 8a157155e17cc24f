"""A prompt, the checks on what comes back, and the agent to ask."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from memory_loop.config import resolve_path

if TYPE_CHECKING:
    from memory_loop.storage.documents import Document, Place

CLAUDE, COMMAND = "claude", "command"
DEFAULT_TIMEOUT_SECONDS = 300

_INTERPRETER = re.compile(r"(python[\d.]*|(ba|da|z)?sh|node|ruby|perl)(\.exe)?")


class Agent(NamedTuple):
    type: str = CLAUDE
    argv: Sequence[str] = ()
    version: str = ""
    model: str = ""
    max_turns: int = 20
    shell: Sequence[str] = ()


class Check(NamedTuple):
    name: str
    value: Any

    @property
    def kind(self) -> str:
        return self.name.removeprefix("not-")

    @property
    def is_negated(self) -> bool:
        return self.name != self.kind

    def __str__(self) -> str:
        return f"{self.name}: {shlex.join(self.value) if self.kind == 'script' else self.value}"


class Case(NamedTuple):
    id: str
    prompt: str
    checks: tuple[Check, ...]
    agent: Agent
    timeout: float
    base: Path
    """The folder of the file that it came from."""
    workspace: Path | None
    """What is copied for the agent, or for the scripts. A dry run of claude reads the real one."""
    uses: tuple[Check, ...] = ()

    @property
    def all_checks(self) -> tuple[Check, ...]:
        return self.checks + self.uses

    def resolved(self, argv: Sequence[str]) -> list[str]:
        """Find the script, and words that begin with ./ or ../, beside the case.

        Any other word is left alone, so that a bare file name can never reach a real file. For the
        same reason, a file of the workspace is taken from the copy.
        """
        script = _script_position(argv)

        def resolve(position: int, word: str) -> str:
            path = Path(os.path.abspath(os.path.join(self.base, word)))
            is_path = position == script or word.startswith(("./", "../"))
            if not is_path or os.path.isabs(word) or not os.path.exists(path):
                return word
            if self.workspace and path.is_relative_to(self.workspace):
                return f"./{path.relative_to(self.workspace).as_posix()}"
            return str(path)

        return [resolve(position, word) for position, word in enumerate(argv)]

    def program(self, argv: Sequence[str]) -> Path | None:
        """The script that `argv` runs, as opposed to the files that it is given."""
        position = _script_position(argv)
        if position is None:
            return None
        paths = (folder / argv[position] for folder in (self.base, self.workspace) if folder)
        return next(filter(os.path.isfile, paths), None)


def _script_position(argv: Sequence[str]) -> int | None:
    if not argv or not _INTERPRETER.fullmatch(os.path.basename(argv[0])):
        return 0 if argv and "/" in argv[0] else None
    for position, word in enumerate(argv[1:], 1):
        if word in ("-c", "-m"):
            break
        if not word.startswith("-"):
            return position
    return None


def case_from(spec: Mapping[str, Any], base: Path, project: Path | None = None) -> Case:
    """`spec` has passed the schema. A claude agent with no workspace of its own works in `project`."""
    agent = Agent(**spec.get("agent", {}))
    workspace = project if agent.type == CLAUDE else None
    if "workspace" in spec:
        workspace = Path(os.path.realpath(resolve_path(spec["workspace"], str(base))))
    return Case(
        id=spec["id"],
        prompt=spec["prompt"],
        checks=_checks(spec["checks"]),
        agent=agent,
        timeout=spec.get("timeout", DEFAULT_TIMEOUT_SECONDS),
        base=base,
        workspace=workspace,
        uses=_checks(spec.get("uses", ())),
    )


def vet_checks(document: Document, place: Place, checks: Sequence[Mapping[str, Any]]) -> None:
    """Refuse what a schema cannot see."""
    for index, check in enumerate(_checks(checks)):
        if check.kind not in ("regex", "runs"):
            continue
        where = (*place, index, check.name)
        if "\b" in check.value:
            raise document.error(where, r"in double quotes \b is a backspace. Use single quotes.")
        try:
            re.compile(check.value)
        except (re.error, OverflowError, RecursionError) as error:
            raise document.error(where, f"not a valid regex: {error}. Escape literal punctuation.") from None


def vet_setting(document: Document, case: Case) -> None:
    if case.agent.argv and case.agent.type != COMMAND:
        raise document.error(("agent", "argv"), "belongs to a command agent. Add `type: command`.")
    if case.workspace and not case.workspace.is_dir():
        raise document.error(
            ("workspace",), f"{case.workspace} is not a folder. Paths are relative to the file."
        )


def idle_agent_warning(case: Case) -> str:
    if all(check.is_negated for check in case.checks):
        return f"{case.id} has only not- checks, which an idle agent passes. Add one for what it should do."
    return ""


def _checks(specs: Sequence[Mapping[str, Any]]) -> tuple[Check, ...]:
    return tuple(Check(name, value) for spec in specs for name, value in spec.items())
