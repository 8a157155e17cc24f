"""How `claude` is started for a run or for the judge: what it is told, and what it may do."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from memory_loop.claude_code import rehearsal
from memory_loop.claude_code.conversation import Conversation
from memory_loop.claude_code.loading.discovery import InstructionFile
from memory_loop.claude_code.sandbox import Confinement
from memory_loop.claude_code.tools import ACTING_TOOLS, READING_TOOLS
from memory_loop.storage import files

_Settings = Mapping[str, object]


class Launch(NamedTuple):
    folder: Path
    flags: Sequence[str] = ()
    settings: _Settings = MappingProxyType({})
    variables: Mapping[str, str] = MappingProxyType({})
    note: str = ""
    """Appended to the system prompt."""
    tools: Sequence[str] = (*READING_TOOLS, *ACTING_TOOLS)
    has_secrets: bool = False
    """Whether the settings can hold the user's login, which a list of processes would show."""
    instructions: Sequence[InstructionFile] = ()
    """The files that it will load, where a conversation is taken up."""

    @classmethod
    def knowing_only(cls, note: str, folder: Path, for_commands: Mapping[str, str]) -> Launch:
        """A launch with no memory file or plugin. `--safe-mode` keeps the login, which `--bare` would not."""
        return cls(folder, ["--safe-mode"], {"autoMemoryEnabled": False, "env": for_commands}, note=note)

    def dry(self) -> Launch:
        """The same launch, with every acting call denied."""
        return self._replace(settings=_merged(self.settings, rehearsal.SETTINGS), note=rehearsal.NOTE)

    def confined(self, confinement: Confinement) -> Launch:
        """The same launch, in the sandbox."""
        return self._replace(
            flags=[*self.flags, *confinement.flags],
            settings=_merged(confinement.settings, self.settings),
            variables={**confinement.variables, **self.variables},
            has_secrets=True,
        )

    def restricted(self, shell: Sequence[str], writable: Sequence[Path]) -> Launch:
        """The same launch, able to edit only its folder and `writable`, and to run only `shell`."""
        allowed = ["Edit", "Write", *(f"Bash({line})" for line in shell)]
        return self._replace(
            # `--restricted` drops the user's own allow rules.
            flags=[*self.flags, "--restricted", *(f"--add-dir={folder}" for folder in writable)],
            settings=_merged(self.settings, {"permissions": {"allow": allowed}}),
            tools=[*READING_TOOLS, "Edit", "Write", *(["Bash"] if shell else [])],
        )

    def arguments(self, scratch: Path, model: str, max_turns: int, earlier: Conversation | None) -> list[str]:
        """The flags for `claude`. The files that they name are written into `scratch`."""
        note = scratch / "note.md"
        note.write_bytes(self.note.encode(errors="replace"))
        settings = json.dumps(self.settings)
        if self.has_secrets:
            files.replace(scratch / "settings.json", settings.encode())
            settings = str(scratch / "settings.json")
        flags = [*self.flags, "--tools", ",".join(self.tools), "--settings", settings]
        flags += [f"--max-turns={max_turns}", f"--append-system-prompt-file={note}"]
        flags += ["--model", model] if model else []
        if earlier and earlier.messages:
            session = scratch / "history.jsonl"
            session.write_bytes(earlier.as_session(self.instructions))
            flags += ["--resume", str(session), "--fork-session"]
        return flags

    def lacking(self, offered: Sequence[str] | None) -> tuple[str, ...]:
        """The tools that a fair run needs, and that the user's settings kept from the model."""
        needed = (tool for tool in ("Read", *ACTING_TOOLS) if tool in self.tools)
        return tuple(tool for tool in needed if offered is not None and tool not in offered)


def judging_flags(model: str, instructions: str, schema: Mapping[str, object]) -> list[str]:
    """The flags for one answer in this schema, from a model with no tools."""
    flags = [
        "--safe-mode",
        "--tools",
        "",
        "--system-prompt",
        instructions,
        "--json-schema",
        json.dumps(schema),
    ]
    # Without the turn cap, a reply in prose would end as a success.
    return [*flags, "--model", model, "--effort", "low", "--max-turns=1"]


def _merged(first: _Settings, second: _Settings) -> _Settings:
    """Merge two sets of settings as Claude Code does: objects key by key, and lists end to end."""
    merged = dict(first)
    for key, value in second.items():
        earlier = first.get(key)
        if isinstance(earlier, dict) and isinstance(value, dict):
            merged[key] = _merged(earlier, value)
        else:
            merged[key] = earlier + value if isinstance(earlier, list) and isinstance(value, list) else value
    return merged
