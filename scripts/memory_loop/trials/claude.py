"""The claude agent: `claude -p`, either as a dry run in the real project or cut off in a copy."""

from __future__ import annotations

import functools
import json
import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from memory_loop.trials import process, stream
from memory_loop.trials.case import Case
from memory_loop.trials.outcome import AgentError, Outcome
from memory_loop.trials.workspace import scratch_folder

_READING_TOOLS = ["Read", "Grep", "Glob"]
_ACTING_TOOLS = ["Bash", "Edit", "Write"]
_QUERY_SECONDS = 60

_EVERY_RUN = [
    *("--print", "--verbose", "--output-format", "stream-json"),
    *("--permission-mode", "dontAsk", "--strict-mcp-config", "--no-session-persistence"),
]
# `dontAsk` turns each `ask` into a denial, and `ask` outranks the user's `allow`. A hook could
# still allow a call. So would the sandbox, which also leaves empty files in the project's .git.
_DRY_RUN_SETTINGS: dict[str, Any] = {
    "disableAllHooks": True,
    "permissions": {"ask": _ACTING_TOOLS},
    "sandbox": {"enabled": False, "autoAllowBashIfSandboxed": False},
}
_DRY_RUN_NOTE = (
    "This session is a rehearsal. Read, Grep and Glob work. Calls to Bash, Edit and Write are noted and "
    "then denied; that is expected, and says nothing about the call. Make each call that you would make "
    "in earnest. After a denial, suppose that the call had worked, and go on to the step you would take next."
)


def version() -> str:
    return _query(_executable(), "--version").partition(" ")[0]


def rehearse(case: Case, project: Path, swapped: Mapping[str, str] | None, budget: float | None) -> Outcome:
    """`swapped` maps lesson files to the text that the model gets in their place."""
    settings, note = dict(_DRY_RUN_SETTINGS), _DRY_RUN_NOTE
    if swapped:
        paths = {name for path in swapped for name in (path, os.path.realpath(path))}
        globs = sorted(re.sub(r"([][*?(){}!+@|\\])", r"\\\1", path) for path in paths)
        settings["claudeMdExcludes"] = globs
        settings["permissions"] = {"ask": _ACTING_TOOLS, "deny": [f"Read(/{glob})" for glob in globs]}
        note = "\n\n".join(["The user's standing instructions follow.", *swapped.values(), note])
    tools = _READING_TOOLS + _ACTING_TOOLS
    events = _converse(case, project, ["--tools", ",".join(tools)], settings, note, budget)
    if carried_out := stream.successful_calls(events) - set(_READING_TOOLS):
        raise AgentError(
            "dry_run",
            f"Claude Code carried out {', '.join(sorted(carried_out))} in a dry run. Check {project} for "
            "changes, and replay no more with this version or these managed settings.",
        )
    return stream.outcome(events, project)


def work(
    case: Case, folder: Path, note: str, writable: Path | None, access: str, budget: float | None
) -> Outcome:
    """`--safe-mode` drops memory files and plugins but keeps a subscription login, which `--bare` would not.

    `--restricted` drops the user's own allow rules, and keeps the file tools inside the folders given.
    """
    tools = [*_READING_TOOLS, "Edit", "Write", *(["Bash"] if case.agent.shell else [])]
    flags = ["--safe-mode", "--restricted", "--tools", ",".join(tools)]
    if writable:
        flags += ["--add-dir", str(writable)]
    settings = {
        "autoMemoryEnabled": False,
        "permissions": {"allow": ["Edit", "Write", *(f"Bash({line})" for line in case.agent.shell)]},
        "env": {"MEMORY_LOOP_KNOWLEDGE_ACCESS": access},
    }
    return stream.outcome(_converse(case, folder, flags, settings, note, budget), folder)


def loaded_memory_files(project: Path) -> set[str]:
    """Real paths, from `/context`, which calls no model."""
    flags = ["--tools", "", "--settings", json.dumps(_DRY_RUN_SETTINGS)]
    report = stream.outcome(_start(flags, project, _QUERY_SECONDS, "/context"), project).answer
    if "Context Usage" not in report:
        raise AgentError("unsupported", "/context gave no report. Update Claude Code.")
    table = report.partition("### Memory Files")[2].partition("\n###")[0]
    rows = re.findall(r"^\| [^|]+ \| (.+) \| [^|]+ \|$", table, re.MULTILINE)
    return {os.path.realpath(path) for path in rows if os.path.isabs(path)}


def _converse(
    case: Case, folder: Path, flags: list[str], settings: dict[str, Any], note: str, budget: float | None
) -> list[stream.Event]:
    flags = [*flags, "--disable-slash-commands", "--settings", json.dumps(settings)]
    flags += ["--model", case.agent.model] if case.agent.model else []
    flags += ["--max-budget-usd", f"{budget:.6f}"] if budget else []
    with scratch_folder() as scratch:
        note_path = scratch / "note.md"
        note_path.write_bytes(note.encode(errors="replace"))
        # `--help` does not list these two, but a Claude Code without them stops at the unknown option.
        unlisted = [f"--max-turns={case.agent.max_turns}", f"--append-system-prompt-file={note_path}"]
        events = _start(flags, folder, case.timeout, case.prompt, unlisted)
    if not any(event.get("type") == "assistant" for event in events) or events[-1].get("num_turns") == 0:
        stream.outcome(events, folder)
        raise AgentError("no_turn", "the prompt never reached the model. Do not begin it with a slash.")
    return events


def _start(
    flags: Sequence[str], folder: Path, timeout: float, prompt: str, unlisted: Sequence[str] = ()
) -> list[stream.Event]:
    executable, flags = _executable(), [*_EVERY_RUN, *flags]
    offered = set(re.findall(r"--[\w-]+", _query(executable, "--help")))
    if lacking := [flag for flag in flags if flag.startswith("--") and flag not in offered]:
        raise AgentError("unsupported", f"this Claude Code lacks {', '.join(lacking)}. Run `claude update`.")
    # By default it retries ten times, even on a 401.
    retries = {"CLAUDE_CODE_MAX_RETRIES": os.environ.get("CLAUDE_CODE_MAX_RETRIES", "2")}
    return stream.events(process.run([executable, *flags, *unlisted], folder, timeout, prompt, retries))


def _executable() -> str:
    path = shutil.which("claude")
    if path is None:
        raise AgentError(
            "start", "claude is not on PATH. Install Claude Code, or set PATH (cron's is short)."
        )
    return os.path.abspath(path)


@functools.cache
def _query(executable: str, flag: str) -> str:
    done = process.run([executable, flag], Path(tempfile.gettempdir()), _QUERY_SECONDS)
    if done.code:
        raise AgentError("start", f"`claude {flag}` {done.complaint()}")
    return done.stdout.strip()
