"""The audit, against a bare `json.loads` of every line of the same sessions."""

from __future__ import annotations

import json
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import LAUNCHER, Cost, Home, Row, ratio
from past_sessions import write_sessions

SESSIONS = 270
_ROUNDS = 5
_BARE = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    with path.open("rb") as file:
        for line in file:
            json.loads(line)
"""
_COMMIT, _TESTS = {"invokes": "git commit"}, {"invokes": ["pnpm test", "pnpm vitest"]}
_MONITORS: dict[str, dict[str, object]] = {
    "Run the tests before a commit.": {"when": _COMMIT, "after": _TESTS, "since": {"edits": "src/**"}},
    "Run the linter before a commit.": {"when": _COMMIT, "after": {"invokes": "pnpm lint", "passed": True}},
    "Test what you have changed.": {"when": {"edits": "src/**"}, "then": _TESTS},
    "Never force a push.": {"when": {"invokes": "git push"}, "never": {"invokes": "git push --force"}},
    "Never remove a whole tree.": {"when": {"invokes": "rm"}, "never": {"invokes": "rm -rf"}},
    "Use pnpm.": {"when": {"invokes": ["npm", "pnpm"]}, "must": {"invokes": "pnpm"}},
    "Never skip the hooks.": {"when": _COMMIT, "never": {"runs": "--no-verify"}},
    "Leave no logging behind.": {"when": {"edits": "src/**"}, "never": {"writes": r"console\.log"}},
    "Never use the type any.": {"when": {"edits": "**/*.ts"}, "never": {"writes": r":\s*any\b"}},
}


class Audited(Home):
    """A project with nine rules in git, a monitor for each, and past sessions."""

    def __init__(self, scratch: Path, sessions: int) -> None:
        super().__init__(scratch)
        project = self.folder.resolve()
        self.sessions = project / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project))
        write_sessions(self.sessions, project, sessions)
        (project / "CLAUDE.md").write_text("".join(f"- {rule}\n" for rule in _MONITORS), encoding="utf-8")
        self.environment["GIT_COMMITTER_DATE"] = "2026-03-05T00:00:00Z"
        for step in (["init", "-q"], ["add", "CLAUDE.md"], ["commit", "-qm", "Rules"]):
            self.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.invalid", *step])
        monitors = [{"id": f"m{n}", "lesson": rule, **_MONITORS[rule]} for n, rule in enumerate(_MONITORS)]
        self.run([LAUNCHER, "monitor", "add", "-"], json.dumps(monitors))
        self.cli("monitor", "accept", "--all")

    def bare(self, _: int = 0) -> Cost:
        return self.run(["python3", "-I", "-S", "-c", _BARE, str(self.sessions)])

    def first(self, _: int = 0) -> Cost:
        shutil.rmtree(self.folder / ".claude/groundwork/memory-loop/audit", ignore_errors=True)
        return self.again()

    def again(self, _: int = 0) -> Cost:
        cost = self.cli("audit", "--json")
        if not all(monitor["opportunities"] for monitor in json.loads(cost.output)["monitors"]):
            raise RuntimeError("a monitor found no opportunity, so the audit may have read nothing")
        return cost


def audit(scratch: Path) -> Iterator[Row]:
    small, large = Audited(scratch, SESSIONS // 10), Audited(scratch, SESSIONS)
    size = f"{sum(path.stat().st_size for path in large.sessions.iterdir()) / 1e6:.0f} MB"
    yield (
        f"`audit`, {size} and nine monitors, against `json.loads`",
        ratio(large.first, large.bare, _ROUNDS),
    )
    yield "A second `audit`, against `json.loads`", ratio(large.again, large.bare, _ROUNDS)
    few, many = (min(home.first() for _ in range(3)) for home in (small, large))
    megabytes = many.peak_memory / (1e6 if sys.platform == "darwin" else 1e3)
    yield f"Peak memory of `audit`'s largest process, {size}", f"{megabytes:.0f} MB"
    yield (
        f"`audit`, {SESSIONS} sessions against {SESSIONS // 10}",
        f"{many.seconds / few.seconds:.1f}x time, {many.peak_memory / few.peak_memory:.1f}x memory",
    )
