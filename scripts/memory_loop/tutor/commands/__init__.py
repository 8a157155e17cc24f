"""`memory-loop tutor`. Slow libraries are imported by the commands that use them."""

from memory_loop.tutor.commands import history, items, lessons, sitting
from memory_loop.tutor.commands.group import group

__all__ = ["group", "history", "items", "lessons", "sitting"]
