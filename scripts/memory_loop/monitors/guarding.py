"""What the guards leave for others to read: their folder, their tag, and the log of what they did.

On the hook's path, so it imports little.
"""

from __future__ import annotations

import json
import os

from memory_loop.storage import files

REMIND, ASK, BLOCK = MODES = ("remind", "ask", "block")


def live_folder(home: str) -> str:
    """The folder of the guards' notes on sessions. It exists only while a guard is on: hooks/guard asks."""
    return os.path.join(home, "monitors", "live")


def tag(monitor_id: str) -> str:
    """The mark on a guard's words, since a transcript does not say whose hook denied a call."""
    return f"[memory-loop guard {monitor_id}]"


def acts_file(home: str) -> str:
    return os.path.join(home, "monitors", "acts.jsonl")


def log_act(home: str, monitor_id: str, name: str, act: str, call: str) -> None:
    """Note that a guard acted, by one of the MODES. Hooks run side by side, and one append is atomic."""
    record = {"format": 1, "monitor_id": monitor_id, "guard": name, "act": act, "call": call}
    line = json.dumps(record).encode() + b"\n"
    files.append(acts_file(home), files.on_a_new_line(acts_file(home), line), sync=False)
