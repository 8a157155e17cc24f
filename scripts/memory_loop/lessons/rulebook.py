"""Every file of rules for a project: those that Claude Code loads there, and the tracked ones."""

from __future__ import annotations

from pathlib import Path

from memory_loop.config import Config
from memory_loop.lessons import files
from memory_loop.lessons.lesson import Reading


def rule_sources(config: Config, project: Path) -> list[Reading]:
    """The text of each file, not yet parsed."""
    return files.read_sources(config)


def read_rules(config: Config, project: Path) -> list[Reading]:
    return files.read_lessons(config)
