"""Times whole processes, as ratios within one run. docs/figures.md has the method.

Usage: python3 benchmarks/run.py [tutor] [hook] [growth] [replay] [experiment] [audit] [guard] [ledger]
"""

from __future__ import annotations

import json
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from audit import audit
from guard_hook import guard
from harness import FLOOR, HOOK, LAUNCHER, ROOT, Cost, Home, Row, ratio
from ledger import ledger


def hook_ratio(home: Home) -> str:
    def start_session(turn: int) -> Cost:
        cost = home.run(HOOK, json.dumps({"session_id": f"new-{turn}", "source": "startup"}))
        if b"due" not in cost.output:
            raise RuntimeError("the hook printed no reminder, so it may have failed early")
        return cost

    return ratio(start_session, lambda _: home.run(FLOOR))


def record_ratio(home: Home) -> str:
    return ratio(lambda turn: home.cli("tutor", "record", f"item-{turn}", "3"), lambda _: home.run(FLOOR))


def tutor(scratch: Path) -> Iterator[Row]:
    for items in (100, 1000):
        home = Home(scratch, items=items)
        size = len(home.cli("tutor", "start").output) + (ROOT / "skills/tutor/SKILL.md").stat().st_size
        yield f"Reminder hook, {items:,} items", hook_ratio(home)
        yield f"`tutor record`, {items:,} items", record_ratio(home)
        yield f"SKILL.md and `tutor start`, {items:,} items", f"{size / 1000:.1f} KB"


def hook(scratch: Path) -> Iterator[Row]:
    for scale in (1, 10):
        items, corrections, sessions = 100 * scale, 50 * scale, 2000 * scale
        home = Home(scratch, items=items, corrections=corrections, sessions=sessions)
        yield (
            f"Reminder hook, {items:,} items, {corrections} corrections, {sessions:,} sessions",
            hook_ratio(home),
        )


def growth(scratch: Path) -> Iterator[Row]:
    homes = [Home(scratch, items=items) for items in (1000, 10_000)]

    def compare(name: str, *arguments: str) -> Row:
        small, large = (min(home.cli("tutor", *arguments) for _ in range(3)) for home in homes)
        figures = (
            f"{large.seconds / small.seconds:.1f}x time, {large.peak_memory / small.peak_memory:.1f}x memory"
        )
        return f"{name}, 10,000 items against 1,000", figures

    yield compare("`tutor record`", "record", "item-1", "3")
    yield compare("`tutor start`", "start")
    yield compare("`sync-check`", "sync-check")
    for home in homes:
        habits = home.folder / ".claude/groundwork/HABITS.md"
        habits.write_bytes(habits.read_bytes().replace(b"check the", b"never check the"))
    yield compare("`sync-check`, all reworded", "sync-check")


def replay_ratio(home: Home, agent: Sequence[str], *flags: str) -> str:
    loop = (
        f"import subprocess\nfor _ in range(500): subprocess.run({agent!r}, input=b'p', capture_output=True)"
    )
    bare = ["python3", "-I", "-S", "-c", loop]
    return ratio(lambda _: home.cli("replay", "run", "--all", *flags), lambda _: home.run(bare), rounds=5)


def replay(scratch: Path) -> Iterator[Row]:
    for name, agent in (
        ("a Python one-liner", ["python3", "-I", "-S", "-c", "print('ok')"]),
        ("`echo`", ["echo", "ok"]),
    ):
        home = Home(scratch, corrections=500, agent=agent)
        yield (
            f"`replay run --all`, 500 cases of {name}, against a bare loop",
            replay_ratio(home, agent),
        )


def experiment(scratch: Path) -> Iterator[Row]:
    home = Home(scratch)

    def run(script: str, trials: int, jobs: int) -> Cost:
        names = [f"task-{number}" for number in range(10)]
        design = {
            "name": "benchmark",
            "agent": {"type": "command", "argv": ["sh", "-c", script]},
            "knowledge": {"files": [".claude/groundwork/HABITS.md"]},
            "repeats": trials // 20,
            "tasks": [{"id": name, "prompt": "p", "checks": [{"contains": "ok"}]} for name in names],
            "scenarios": {"related_transfer": names},
        }
        (home.folder / "design.json").write_text(json.dumps(design), encoding="utf-8")
        out = tempfile.mkdtemp(dir=scratch)
        return home.cli("experiment", "run", "design.json", "--out", out, "--jobs", str(jobs))

    one, eight = (run("sleep 1; echo ok", 80, jobs) for jobs in (1, 8))
    yield (
        "`experiment run --jobs 8` against 1, 80 one-second trials",
        f"{one.seconds / eight.seconds:.1f}x faster",
    )
    few, many = (run("yes ok | head -c 100000", trials, 8) for trials in (100, 1000))
    yield "Peak memory, 1,000 trials against 100", f"{many.peak_memory / few.peak_memory:.2f}x"


def main() -> None:
    parts = {part.__name__: part for part in (tutor, hook, growth, replay, experiment, audit, guard, ledger)}
    if set(sys.argv[1:]) - set(parts):
        sys.exit(__doc__)
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"Python {platform.python_version()}, {machine}\n")
    print("| What | Measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        environment = {**os.environ, "XDG_CACHE_HOME": f"{scratch}/cache"}
        subprocess.run(
            [sys.executable, LAUNCHER, "--version"], env=environment, capture_output=True, check=True
        )
        for name in sys.argv[1:] or parts:
            for row in parts[name](Path(scratch)):
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
