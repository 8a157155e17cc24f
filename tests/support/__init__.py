import json
import os
import re
import shutil
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests/fixtures"
# scripts/check keeps its tools beside the virtual environment.
DEV = Path(sys.prefix).parent
WHEELS = DEV / "wheels"
ON_WINDOWS = sys.platform == "win32"
BASH = shutil.which("bash")
IN_CI = bool(os.environ.get("CI"))

_TOOL_FOLDERS = [os.path.dirname(path) for path in map(shutil.which, ("git", "tmux", "node")) if path]
_SYSTEM_FOLDERS = [] if ON_WINDOWS else ["/usr/bin", "/bin"]
_FOLDERS = [ROOT / "tests/support/bin", os.path.dirname(sys.executable), *_SYSTEM_FOLDERS, *_TOOL_FOLDERS]
PATH = os.pathsep.join(dict.fromkeys(map(str, _FOLDERS)))
# Programs do not start on Windows without these.
_OF_WINDOWS = {name: os.environ.get(name, "") for name in ("SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT")}


def clean_environment(home, temporary):
    variables = {"HOME": home, "PATH": PATH, "TMPDIR": temporary, "TZ": "UTC", "LANG": "C.UTF-8"}
    if ON_WINDOWS:
        variables |= {**_OF_WINDOWS, "USERPROFILE": home, "TEMP": temporary, "TZ": "UTC0"}
    return {name: str(value) for name, value in variables.items()}


def require(condition, reason):
    if not condition:
        (pytest.fail if IN_CI else pytest.skip)(reason)


def needs_posix():
    """Skip on Windows, for a test that uses a POSIX shell or POSIX paths, or makes links or signals."""
    if ON_WINDOWS:
        pytest.skip("needs a POSIX system")


def write(path, content):
    """Text as UTF-8, bytes as they are, and anything else as JSON."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, (str, bytes)):
        content = json.dumps(content)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def configure(**settings):
    return write(Path.home() / ".claude/groundwork/memory-loop.json", settings)


def json_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.suffix != ".lock" and path.name != ".lock"
    }


def bullets(*lessons):
    return "".join(f"- {lesson}\n" for lesson in lessons)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


def code_blocks(path, language):
    fences = re.findall(r"^```(\w*)\n(.*?)^```$", path.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return [body for each, body in fences if each == language]
