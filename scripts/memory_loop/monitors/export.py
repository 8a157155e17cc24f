"""Writes monitors for a team to commit."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from memory_loop.checks.monitor import Monitor
from memory_loop.lessons.lesson import parse_ref
from memory_loop.lessons.lookup import name_among
from memory_loop.monitors.rulebook import Rulebook
from memory_loop.monitors.stored import StoredMonitor
from memory_loop.storage import exports
from memory_loop.text import one_line


def export_to(
    folder: Path, monitors: Sequence[StoredMonitor], rulebook: Rulebook, *, force: bool
) -> list[Path]:
    """Write one file for each. A ref holds a path of this machine, so a rule is named in another way."""
    matches = rulebook.matches(monitors)
    contents = {}
    for stored in monitors:
        monitor = Monitor.from_json(stored.spec)
        if rule := matches[stored.id].lesson:
            monitor = monitor._replace(lesson=name_among(rulebook.readings, rule))
        elif ref := parse_ref(monitor.lesson):
            monitor = monitor._replace(lesson=one_line(stored.link.text) if stored.link else ref.digest)
        contents[folder / f"{stored.id}.monitor.yaml"] = exports.as_yaml(monitor.to_json())
    exports.write_all(contents, force=force)
    return list(contents)
