"""The alarm that is raised when a dry run acts.

No agent starts again until a person clears it. This module is on the hook's path.
"""

from __future__ import annotations

import json
import os

from memory_loop.core.language import Words, tr
from memory_loop.storage import files

CAUSE = "dry_run"


def sound(home: str, what_happened: Words) -> None:
    files.make_private_folder(home)
    files.replace(_path(home), json.dumps([what_happened.english, what_happened.korean]).encode())


def is_raised(home: str) -> bool:
    return os.path.lexists(_path(home))


def standing(home: str) -> str:
    """What happened and how to go on, or "" if there is no alarm. A damaged file is an alarm too."""
    if not is_raised(home):
        return ""
    try:
        what_happened = Words(*map(str, json.loads(files.read_or_empty(_path(home)))))
    except (OSError, ValueError, TypeError):
        what_happened = Words("A dry run acted.", "모의 실행 중에 도구가 실제로 실행되었습니다.")
    return explained(what_happened)


def explained(what_happened: Words) -> str:
    return tr(
        f"{what_happened} Nothing runs until you clear this: memory-loop replay clear-alarm",
        f"{what_happened} 경보를 해제할 때까지 아무것도 실행하지 않습니다: memory-loop replay clear-alarm",
    )


def clear(home: str) -> bool:
    """Remove the alarm, and say whether there was one."""
    was_raised = is_raised(home)
    if was_raised:
        os.unlink(_path(home))
    return was_raised


def _path(home: str) -> str:
    return os.path.join(home, "alarm.json")
