"""An agent's processes and files go when its run ends. The agent is Python, so that any system can run it."""

import sys

import pytest
from filelock import FileLock, Timeout

from tests.support import wait_until, write

# The system frees a lock when its holder dies, which tells whether the grandchild lives.
HOLDS_A_LOCK = """
import pathlib, sys, time, filelock
with filelock.FileLock(sys.argv[1]):
    pathlib.Path(sys.argv[1] + ".held").touch()
    time.sleep(120)
"""
STARTS_A_CHILD = f"""
import subprocess, sys
subprocess.run([sys.executable, "-c", {HOLDS_A_LOCK!r}, sys.argv[1]])
"""


def case(program, *arguments, **fields):
    agent = {"type": "command", "argv": [sys.executable, "-c", program, *map(str, arguments)]}
    spec = {"id": "a", "prompt": "Go.", "checks": [{"equals": "done"}], "agent": agent}
    return write("a.json", {**spec, **fields})


def is_free(lock):
    try:
        with FileLock(lock, timeout=0):
            return True
    except Timeout:
        return False


@pytest.mark.parametrize("ending", ["time-out", "kill"])
def test_no_grandchild_outlives_the_run(cli, tmp_path, ending):
    lock = tmp_path / "lock"
    process = cli.spawn(
        "replay", "check", case(STARTS_A_CHILD, lock, timeout=120 if ending == "kill" else 10)
    )
    wait_until((tmp_path / "lock.held").exists)
    if ending == "kill":
        assert not is_free(lock)
        process.kill()
    process.communicate()
    wait_until(lambda: is_free(lock))


def test_read_only_files_do_not_keep_a_scratch_folder(cli, tmp_path):
    program = "import os; os.mkdir('d'); open('d/f', 'w').close(); os.chmod('d/f', 0o444); print('done')"
    cli("replay", "check", case(program))
    assert list((tmp_path / "tmp").iterdir()) == []
