"""What the guards' hook adds to a tool call."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from harness import FLOOR, ROOT, Cost, Home, Row, ratio

HOOKS = json.loads((ROOT / "hooks/hooks.json").read_bytes())["hooks"]
BANS = ("git push --force", "git reset --hard", "rm -rf dist", "pip install", "npm install", "yarn add")
GATES = {"git commit": ("pytest", "ruff check", "mypy"), "git push": ("make test", "git fetch")}
LINES = (r"console\.log\(", r"\bdebugger\b", r":\s*any\b", "@ts-ignore", r"\.only\(")
SPECS: list[Mapping[str, object]] = [
    *({"when": {"invokes": ban.split(" -")[0]}, "never": {"invokes": ban}} for ban in BANS),
    *(
        {"when": {"invokes": gate}, "after": {"invokes": check, "passed": True}}
        for gate, checks in GATES.items()
        for check in checks
    ),
    *({"when": {"edits": "src/**/*.ts"}, "never": {"writes": line}} for line in LINES),
    *({"when": {"edits": path}, "never": {"edits": path}} for path in (".env", "dist/")),
    *({"when": {"edits": f"*.{kind}"}, "then": {"invokes": f"make {kind}"}} for kind in ("proto", "sql")),
]
LOOK = ("Bash", {"command": "ls -la src && git status"})
COMMIT = ("Bash", {"command": "pytest && ruff check && mypy && git add -A && git commit -m 'Fix the tax'"})
EDIT = (
    "Edit",
    {"file_path": "src/tax.ts", "old_string": "a", "new_string": "const rate = 0.2;\nreturn rate;"},
)
# Plays the session's earlier calls in one process.
PLAY = """
import json, sys
sys.path.insert(0, sys.argv[1] + "/scripts")
from memory_loop.bootstrap import dependency_folder
from memory_loop.guard.hook import on_event
sys.path.insert(1, dependency_folder(sys.argv[1]))
for event in json.load(sys.stdin):
    on_event(event)
"""


def guard(scratch: Path) -> Iterator[Row]:
    home = Home(scratch)
    home.environment["CLAUDE_PLUGIN_ROOT"] = str(ROOT)

    def event(
        name: str, call: tuple[str, object], session: str = "new", number: int = 0
    ) -> dict[str, object]:
        fields = {"tool_name": call[0], "tool_input": call[1], "tool_use_id": f"call-{number}"}
        return {"hook_event_name": name, "session_id": session, "cwd": str(home.folder), **fields}

    def hook(call: tuple[str, object], session: str = "new", *, is_silent: bool = True) -> Cost:
        command = HOOKS["PreToolUse"][0]["hooks"][-1]["command"]
        cost = home.run(["/bin/sh", "-c", command], json.dumps(event("PreToolUse", call, session)))
        if bool(cost.output) == is_silent:
            raise RuntimeError(f"the hook answered {cost.output!r}")
        return cost

    def against_floor(call: tuple[str, object], *, is_silent: bool = True) -> str:
        return ratio(lambda _: hook(call, is_silent=is_silent), lambda _: home.run(FLOOR), by_cpu=True)

    yield "Guard hook, no guard on", against_floor(LOOK)
    ids = [f"guard-{number}" for number in range(len(SPECS))]
    (home.folder / "m.json").write_text(
        json.dumps([{"id": name, **spec} for name, spec in zip(ids, SPECS)]), encoding="utf-8"
    )
    home.cli("monitor", "add", "m.json")
    home.cli("monitor", "accept", "--all")
    home.cli("guard", "on", *ids)
    yield f"Guard hook, {len(ids)} guards, a call that none cares about", against_floor(LOOK)
    yield "Guard hook, a commit that is judged", against_floor(COMMIT)
    yield "Guard hook, an edit that is judged", against_floor(EDIT)
    yield (
        "Guard hook, a push that is blocked",
        against_floor(("Bash", {"command": "git push --force"}), is_silent=False),
    )
    earlier = [
        event(name, (LOOK, EDIT, COMMIT)[number % 3], "long", number)
        for number in range(5000)
        for name in ("PreToolUse", "PostToolUse")
    ]
    home.run(["python3", "-I", "-S", "-c", PLAY, str(ROOT)], json.dumps(earlier))
    late = ratio(lambda _: hook(COMMIT, "long"), lambda _: hook(COMMIT), by_cpu=True)
    yield "Guard hook, the 5,000th call against the first", late
