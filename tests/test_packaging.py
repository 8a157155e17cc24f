import json
import os
import shutil
import subprocess
import sys

import pytest

from memory_loop import __version__
from tests.support import ROOT, wait_until, write
from tests.support.checkout import checkout, offline_installs

LAUNCHER = ROOT / "bin/memory-loop"


def run(*command, **variables):
    environment = {**os.environ, **variables}
    return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", check=False)


def path_with(tmp_path, **programs):
    """A PATH of only these programs: each a file to link to, or the text of a shell script."""
    folder = tmp_path / "programs"
    folder.mkdir(exist_ok=True)
    for name, program in programs.items():
        if os.path.isfile(program):
            (folder / name).symlink_to(program)
        else:
            write(folder / name, f"#!/bin/sh\n{program}").chmod(0o755)
    return str(folder)


@pytest.fixture
def bare_python(tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare")
    return tmp_path / "bare/bin/python3"


def test_versions_agree():
    manifest = json.loads((ROOT / "plugin.json").read_bytes())
    [entry] = json.loads((ROOT / ".claude-plugin/marketplace.json").read_bytes())["plugins"]
    assert manifest["version"] == entry["version"] == __version__ == "1.1.0"


@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_two_first_runs_at_once_install_once_for_good(home, tmp_path, installer):
    programs = {"python3": f'exec "{sys.executable}" "$@"'}
    if installer == "uv":
        programs["uv"] = shutil.which("uv")
    path = path_with(tmp_path, **programs)
    environment = {**os.environ, **offline_installs(), "PATH": path}
    runs = [subprocess.Popen([LAUNCHER, "tutor", "due"], env=environment) for _ in range(2)]
    assert [each.wait() for each in runs] == [0, 0]
    assert len(list((home / ".cache/memory-loop").iterdir())) == 1
    again = run(LAUNCHER, "tutor", "due", "--count", PATH=path)
    assert (again.stdout, again.stderr) == ("0\n", "")


def test_a_killed_install_is_not_mistaken_for_a_whole_one(tmp_path):
    started = tmp_path / "started"
    stalling = path_with(tmp_path, uv=f"mkdir -p packages/click; touch {started}; sleep 60")
    environment = {**os.environ, "PATH": f"{stalling}:{os.environ['PATH']}"}
    first = subprocess.Popen([LAUNCHER, "--version"], env=environment, start_new_session=True)
    wait_until(started.exists)
    os.killpg(first.pid, 9)
    first.wait()
    assert __version__ in run(LAUNCHER, "--version", **offline_installs()).stdout


def test_offline_it_gives_a_command_that_works():
    failed = run(LAUNCHER, "tutor", "due", PIP_NO_INDEX="1", UV_OFFLINE="1")
    assert (failed.returncode, failed.stdout) == (3, "")
    assert run("sh", "-c", failed.stderr.splitlines()[-1], **offline_installs()).returncode == 0
    assert run(LAUNCHER, "tutor", "due").returncode == 0


def test_without_pip_or_python_the_skill_still_gets_its_message(tmp_path, bare_python):
    no_python = run(LAUNCHER, "tutor", "start", PATH=path_with(tmp_path))
    no_pip = run(LAUNCHER, "tutor", "start", PATH=str(bare_python.parent))
    assert (no_python.returncode, no_pip.returncode) == (0, 0)
    assert "Install Python" in no_python.stdout
    assert "Install uv or pip" in no_pip.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_works_as_a_package_outside_the_checkout(tmp_path, bare_python, source):
    clone = checkout(tmp_path / "clone")
    target = f"git+{clone.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, clone, **offline_installs())
        [target] = tmp_path.glob("*.whl")
    done = run(sys.executable, "-m", "pip", "--python", bare_python, "install", target, **offline_installs())
    assert done.returncode == 0, done.stderr
    shutil.rmtree(clone)
    demo = run(bare_python.parent / "memory-loop", "demo")
    assert demo.returncode == 0, demo.stderr
    assert "memory-loop status" in demo.stdout
