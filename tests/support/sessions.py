"""Session files, written row by row as Claude Code writes them."""

import itertools
import json
import os
import shutil
import subprocess
from datetime import datetime, timedelta
from pathlib import Path

from memory_loop.claude_code.sessions.files import folder_name
from tests.support import require, write

REFUSAL = "The user doesn't want to proceed with this tool use."
RULE = "Run the tests before committing."
TESTED = {"id": "tested", "when": {"invokes": "git commit"}, "after": {"invokes": "pytest"}}
LINKED = {**TESTED, "lesson": "before committing"}
_numbers = itertools.count(1)


class Log:
    """Every method adds rows and returns the log. `calls` has the id of each call."""

    def __init__(self, name, cwd=None, day="2026-03-02", model="opus"):
        self.name, self.cwd, self.model = name, str(cwd or Path.cwd()), model
        self.path = Path.home() / ".claude/projects" / folder_name(self.cwd) / f"{name}.jsonl"
        self.now = datetime.fromisoformat(f"{day}T09:00:00")
        self.rows, self.calls = [], []

    def row(self, kind, **fields):
        self.now += timedelta(seconds=1)
        head = {"parentUuid": self.rows[-1]["uuid"] if self.rows else None, "cwd": self.cwd}
        tail = {"uuid": f"row-{next(_numbers)}", "timestamp": f"{self.now.isoformat()}.000Z"}
        self.rows.append({**head, "sessionId": self.name, "type": kind, **tail, **fields})
        return self

    def prompt(self, content="Go on.", **fields):
        return self.row("user", message={"role": "user", "content": content}, **fields)

    def says(self, text="Done."):
        return self._output({"type": "text", "text": text})

    def call(self, tool, error=None, call_id=None, **given):
        self.calls.append(call_id or f"toolu_{next(_numbers)}")
        self._output({"type": "tool_use", "id": self.calls[-1], "name": tool, "input": given})
        result = {"tool_use_id": self.calls[-1], "type": "tool_result", "content": error or "ok"}
        return self.prompt([{**result, "is_error": bool(error)}])

    def bash(self, *commands):
        for command in commands:
            self.call("Bash", command=command)
        return self

    def writes(self, path, content="let a = 1"):
        return self.call("Write", file_path=Path(self.cwd, path).as_posix(), content=content)

    def refused(self, command, said=""):
        return self.call("Bash", f"{REFUSAL} the user said:\n{said}" if said else REFUSAL, command=command)

    def interrupted(self):
        return self.prompt([{"type": "text", "text": "[Request interrupted by user]"}])

    def compacted(self):
        return self.row("system", subtype="compact_boundary").prompt("A summary.", isCompactSummary=True)

    def given(self, text, path="CLAUDE.md"):
        files = [{"path": str(Path(self.cwd, path)), "type": "Project", "content": text}]
        return self.row("attachment", attachment={"type": "instructions", "files": files})

    def save(self, path=None):
        write(path or self.path, "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in self.rows))
        return self

    def _output(self, block):
        return self.row("assistant", message={"model": self.model, "role": "assistant", "content": [block]})


def watch(cli, *monitors):
    """Add these monitors, and accept them."""
    cli("monitor", "add", "-", stdin=json.dumps(monitors))
    cli("monitor", "accept", *(each["id"] for each in monitors))


def commit(folder, day, files):
    for name, text in files.items():
        write(folder / name, text)
    dates = {f"GIT_{role}_DATE": f"{day}T00:00:00Z" for role in ("AUTHOR", "COMMITTER")}
    for step in (["init"], ["add", "-A"], ["commit", "--allow-empty", "-m", day]):
        git(folder, *step, **dates)


def git(folder, *arguments, **variables):
    require(shutil.which("git"), "git is not installed")
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.invalid", *map(str, arguments)]
    subprocess.run(command, cwd=folder, env={**os.environ, **variables}, check=True, capture_output=True)
