"""The instruction files that Claude Code loads, found without starting it."""

from __future__ import annotations

from enum import Enum

FILE_NAMES = r"(?:CLAUDE|CLAUDE\.local|AGENTS|MEMORY)\.md"
"""A regex for the names that Claude Code loads without being told to."""


class Loaded(str, Enum):
    """When Claude Code gives a file to the model."""

    ALWAYS = "always"
    ON_DEMAND = "on_demand"
    NEVER = "never"
