"""Made-up sessions in the proportions of real ones.

An average session has 1.3 MB, 68 calls and 6 prompts. A third of the rows report progress, three calls in
ten are shell commands, and half of those are compound. No command comes twice, but for a few short ones.
"""

from __future__ import annotations

import json
import random
from collections.abc import Iterator
from pathlib import Path

_CODE = [
    'import { useState } from "react";',
    "export function total(items: Item[]): number {",
    "  return items.reduce((sum, item) => sum + item.price * item.count, 0);",
    '  const response = await fetch(`/api/orders/${id}`, { method: "POST" });',
    "  // Prices are kept in cents → no rounding.",
    "  if (!response.ok) throw new Error(response.statusText);",
    "    setOpen(false);",
    "}",
    "",
]
_COMMANDS = [
    "git status",
    "pnpm test",
    "git diff --stat HEAD~{n}",
    "ls -la src/part{n}",
    "pnpm vitest run src/part{n}",
    "git push origin change-{n}",
    "cd packages/part{n} && pnpm build 2>&1 | tail -20",
    'grep -rn "total{n}" src | head -20',
    "git -C . log --oneline -{n}; git branch --show-current",
    'for f in src/part{n}/*.ts; do echo "$f"; wc -l "$f"; done',
    "rm -rf dist/{n} && pnpm lint",
    "git add -A && git commit -m \"$(cat <<'EOF'\nMend order {n}\n\nIt left out the tax.\nEOF\n)\"",
]
_TOOLS = {"Bash": 30, "Read": 30, "Edit": 20, "Grep": 10, "Write": 4, "TodoWrite": 6}
_PROMPT_EVERY, _DELEGATED_SHARE = 11, 0.15


def write_sessions(folder: Path, project: Path, count: int) -> None:
    folder.mkdir(parents=True)
    for number in range(count):
        with (folder / f"{number:08}.jsonl").open("w", encoding="utf-8") as file:
            for row in _Session(number, project).rows():
                file.write(json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n")


class _Session:
    def __init__(self, number: int, project: Path) -> None:
        self._number, self._project = number, project
        self._chance = random.Random(number)
        self._rows = 0

    def rows(self) -> Iterator[dict[str, object]]:
        # Lengths repeat every nine sessions, so that a small set is a true sample of a large one.
        for index in range((8, 15, 25, 35, 45, 60, 85, 120, 219)[self._number % 9]):
            if index % _PROMPT_EVERY == 0:
                yield self._output({"type": "text", "text": "The total is right now. " * 15})
                yield self._input("Now mend the next one. " * 6)
                yield {"type": "file-history-snapshot", "snapshot": {"files": self._code(60)}}
            if index % 2 == 0:
                yield self._output({"type": "thinking", "thinking": self._code(20), "signature": "x" * 900})
            if index % 3 == 0:
                yield self._output({"type": "text", "text": "Let me look at how the total is made."})
            yield from self._call(f"toolu_{self._number:012}{index:012}")

    def _call(self, call: str) -> Iterator[dict[str, object]]:
        (tool,) = self._chance.choices(list(_TOOLS), list(_TOOLS.values()))
        use = self._output({"type": "tool_use", "id": call, "name": tool, "input": self._given(tool)})
        content = self._code(
            self._chance.randrange(*{"Read": (60, 360), "Edit": (10, 20)}.get(tool, (1, 90)))
        )
        block: dict[str, object] = {"tool_use_id": call, "type": "tool_result", "content": content}
        if self._chance.random() < 0.05:
            block["is_error"] = True
        result = self._input([block])
        if self._chance.random() < _DELEGATED_SHARE:
            for row in (use, result):
                earlier = [self._input(self._code(30)) for _ in range(9)]
                data = {
                    "message": {key: row[key] for key in ("type", "message", "uuid", "timestamp")},
                    "normalizedMessages": earlier,
                    "type": "agent_progress",
                    "agentId": "a",
                }
                yield self._row({"type": "progress", "data": data})
            return
        yield use
        for _ in range(self._chance.randrange(1, 3)):
            yield self._row({"type": "progress", "data": {"type": "bash_progress", "output": self._code(70)}})
        yield {**result, "toolUseResult": {"file": self._code(250) if tool == "Edit" else content}}

    def _given(self, tool: str) -> dict[str, object]:
        number = self._chance.randrange(10**6)
        path = f"{self._project}/{self._chance.choice(['src', 'src', 'test'])}/part{number % 300}.ts"
        if tool == "Bash":
            return {"command": self._chance.choice(_COMMANDS).format(n=number), "description": "Look at it"}
        if tool == "Edit":
            old = self._code(10)
            added = "console.log(total);" if number % 30 == 0 else self._code(8)
            return {"file_path": path, "old_string": old, "new_string": f"{old}\n{added}"}
        if tool == "Write":
            return {"file_path": path, "content": self._code(120)}
        if tool == "TodoWrite":
            return {"todos": [{"content": "Mend the total", "status": "pending"}] * 6}
        return {"file_path": path} if tool == "Read" else {"pattern": "total", "path": path}

    def _code(self, lines: int) -> str:
        return "\n".join(self._chance.choices(_CODE, k=lines))

    def _output(self, block: dict[str, object]) -> dict[str, object]:
        usage = dict.fromkeys(("input_tokens", "cache_read_input_tokens", "output_tokens"), 1000)
        message = {
            "model": f"model-{self._number % 2}",
            "role": "assistant",
            "content": [block],
            "usage": usage,
        }
        return self._row({"message": message, "type": "assistant"})

    def _input(self, content: object) -> dict[str, object]:
        return self._row({"type": "user", "message": {"role": "user", "content": content}})

    def _row(self, fields: dict[str, object]) -> dict[str, object]:
        self._rows += 1
        minutes, seconds = divmod(self._rows, 60)
        return {
            "parentUuid": f"{self._number:018}{self._rows - 1:018}",
            "isSidechain": False,
            "userType": "external",
            "cwd": str(self._project),
            "sessionId": f"{self._number:036}",
            "version": "2.1.37",
            "gitBranch": "main",
            **fields,
            "uuid": f"{self._number:018}{self._rows:018}",
            "timestamp": f"2026-03-{1 + self._number % 28:02}T09:{minutes % 60:02}:{seconds:02}.000Z",
        }
