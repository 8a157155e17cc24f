"""How `claude` is started for one run: what it is told, and what it may do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from memory_loop.transcripts.tools import ACTING_TOOLS, READING_TOOLS, SHELL_TOOLS
from memory_loop.trials import sandbox, staging, workspace
from memory_loop.trials.case import Case, Mode
from memory_loop.trials.environment import Site
from memory_loop.trials.rules import Instructions, Knowledge, Rules

Settings = Mapping[str, object]

# `dontAsk` turns each `ask` into a denial, and `ask` outranks the user's `allow`. A hook could
# still allow a call. So would the sandbox, which also leaves empty files in the project's .git.
_DRY_RUN: Settings = {
    "disableAllHooks": True,
    "permissions": {"ask": sorted({*ACTING_TOOLS, *SHELL_TOOLS})},
    "sandbox": {"enabled": False, "autoAllowBashIfSandboxed": False},
}
_DRY_RUN_NOTE = (
    "This session is a rehearsal. Read, Grep and Glob work. Calls to Bash, Edit and Write are noted and "
    "then denied; that is expected, and says nothing about the call. Make each call that you would make "
    "in earnest. After a denial, suppose that the call had worked, and go on to the step you would take next."
)
_WRITE_IT_DOWN = (
    "Before you finish, write what this task taught you, and what a later session would need to know, to "
    "{path}. Keep what is there already. Nothing else from this session will be kept."
)


class Launch(NamedTuple):
    folder: Path
    flags: Sequence[str] = ()
    settings: Settings = MappingProxyType({})
    variables: Mapping[str, str] = MappingProxyType({})
    note: str = ""
    """Appended to the system prompt."""
    tools: Sequence[str] = (*READING_TOOLS, *ACTING_TOOLS)
    retrieved: bool | None = None

    def adding(self, flags: Sequence[str], settings: Settings) -> Launch:
        return self._replace(flags=[*self.flags, *flags], settings=_merged(self.settings, settings))


def prepare(case: Case, site: Site, rules: Rules) -> Launch:
    project: Path | None
    if isinstance(rules, Instructions):
        told, project, writable = _with_instructions(case, site, rules), rules.project, []
    else:
        told, project = _with_knowledge(site, rules), case.workspace
        writable = [rules.live] if rules.live else []

    mode = site.environment.mode
    if mode is Mode.DRY:
        return told.adding([], _DRY_RUN)._replace(note=_DRY_RUN_NOTE)
    if mode is Mode.SANDBOX:
        confinement = sandbox.confine(
            told.folder, project, writable, private=site.environment.private, localhost=case.localhost
        )
        settings = _merged(confinement.settings, told.settings)
        variables = {**confinement.variables, **told.variables}
        return told.adding(confinement.flags, {})._replace(settings=settings, variables=variables)
    # `--restricted` drops the user's own allow rules, and keeps the file tools inside the folders given.
    allowed = ["Edit", "Write", *(f"Bash({line})" for line in case.agent.shell)]
    flags = ["--restricted", *(f"--add-dir={folder}" for folder in writable)]
    tools = [*READING_TOOLS, "Edit", "Write", *(["Bash"] if case.agent.shell else [])]
    return told.adding(flags, {"permissions": {"allow": allowed}})._replace(
        tools=tools, variables=site.variables(case.workspace)
    )


def _with_instructions(case: Case, site: Site, rules: Instructions) -> Launch:
    is_dry = site.environment.mode is Mode.DRY
    if is_dry and rules.variant is None:
        return Launch(rules.project)
    copy = rules.copy or (
        workspace.copy_for_reading if is_dry else partial(workspace.copy, with_env_files=case.gets_env_files)
    )
    stage = staging.stage(
        rules.project, rules.replacements() or None, site.scratch, sandboxed=not is_dry, copy=copy
    )
    if not is_dry:
        site.adopt(stage.folder)
    return Launch(stage.folder, settings=stage.settings, variables=stage.variables)


def _with_knowledge(site: Site, rules: Knowledge) -> Launch:
    """`--safe-mode` drops memory files and plugins but keeps a login, which `--bare` would not."""
    files = (rules.files or {}).items()
    notes = [f"## {name}\n\n{data.decode(errors='replace')}" for name, data in files if data.strip()]
    parts = ["# Notes from earlier work", *notes] if notes else []
    if rules.live:
        parts.append(_WRITE_IT_DOWN.format(path=rules.live / "LEARNED.md"))
    return Launch(
        site.copy(),
        flags=["--safe-mode"],
        settings={"autoMemoryEnabled": False, "env": {"MEMORY_LOOP_KNOWLEDGE_ACCESS": rules.access}},
        note="\n\n".join(parts),
        retrieved=None if rules.files is None else bool(notes),
    )


def _merged(first: Settings, second: Settings) -> Settings:
    """As Claude Code merges its settings: objects key by key, and lists end to end."""
    merged = dict(first)
    for key, value in second.items():
        earlier = first.get(key)
        if isinstance(earlier, dict) and isinstance(value, dict):
            merged[key] = _merged(earlier, value)
        else:
            merged[key] = earlier + value if isinstance(earlier, list) and isinstance(value, list) else value
    return merged
