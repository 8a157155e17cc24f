"""A stand-in for `claude`, for streams that the real one cannot be made to print."""

import json
import os
from pathlib import Path

from tests.support import needs_posix, write

_FLAGS = """--print --verbose --output-format --disable-slash-commands --permission-mode --strict-mcp-config
--no-session-persistence --tools --settings --model --max-budget-usd --safe-mode --restricted
--input-format"""

START = {"type": "system", "subtype": "init", "claude_code_version": "1", "model": "claude-sonnet"}


def call(command, number=1, **usage):
    block = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": command}}
    return {
        "type": "assistant",
        "message": {"id": f"m{number}", "model": "m", "content": [block], "usage": usage},
    }


def outcome(text, number=1, is_error=True):
    block = {"type": "tool_result", "tool_use_id": f"t{number}", "content": text, "is_error": is_error}
    return {"type": "user", "message": {"content": [block]}}


def result(text="Done.", denied=(), **fields):
    denials = [{"tool_use_id": f"t{number}"} for number in denied]
    return {"type": "result", "subtype": "success", "result": text, "permission_denials": denials, **fields}


def install(monkeypatch, *events, then="true"):
    """Return a function that counts its runs."""
    needs_posix()
    folder = Path.home() / "fake"
    write(folder / "events", "".join(json.dumps(event) + "\n" for event in (START, *events)))
    script = f"""#!/bin/sh
[ "$1" = --help ] && echo '{_FLAGS}' && exit
[ "$1" = --version ] && echo 1 && exit
echo >> '{folder}/runs'; cat '{folder}/events'; {then}
"""
    write(folder / "claude", script).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return lambda: len((folder / "runs").read_text())
