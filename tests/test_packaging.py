import json
import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from memory_loop import __version__
from tests.support import ROOT, WHEELS, wait_until, write
from tests.support.checkout import checkout, offline_installs

LAUNCHER = ROOT / "bin/memory-loop"
PYENV = Path.home() / ".pyenv/versions"
OLD_PYTHONS = sorted([*PYENV.glob("2.7.*/bin/python"), *PYENV.glob("3.[678].*/bin/python")])
THIS_PYTHON = f'exec "{sys.executable}" "$@"'
STORE_STUB = "echo Python was not found >&2; exit 49"


def empty(path):
    write(path, "")


def run(*command, stdin="", **variables):
    environment = {**os.environ, **variables}
    return subprocess.run(
        command, env=environment, input=stdin, capture_output=True, encoding="utf-8", check=False
    )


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
    manifest = json.loads((ROOT / ".claude-plugin/plugin.json").read_bytes())
    [entry] = json.loads((ROOT / ".claude-plugin/marketplace.json").read_bytes())["plugins"]
    assert manifest["version"] == entry["version"] == __version__ == "1.3.0"


@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_two_first_runs_at_once_install_once_for_good(home, tmp_path, installer):
    programs = {"python3": THIS_PYTHON}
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


@pytest.mark.parametrize("where", ["environment", "pip.conf"])
def test_pips_settings_for_other_installs_do_not_stop_this_one(tmp_path, home, where):
    settings = {"require-virtualenv": "true", "user": "true", "prefix": str(tmp_path / "prefix")}
    variables = {f"PIP_{key.upper().replace('-', '_')}": value for key, value in settings.items()}
    if where == "pip.conf":
        write(
            home / ".config/pip/pip.conf", "[global]\n" + "".join(f"{k} = {v}\n" for k, v in settings.items())
        )
        variables = {}
    # A Python outside any virtual environment, with this one's pip.
    python = f'PYTHONPATH="{sysconfig.get_path("purelib")}" exec "{os.path.realpath(sys.executable)}" "$@"'
    done = run(
        LAUNCHER, "--version", PATH=path_with(tmp_path, python3=python), **offline_installs(), **variables
    )
    assert __version__ in done.stdout, done.stderr


def test_a_cache_that_lost_files_is_installed_again(home):
    assert "first run" in run(LAUNCHER, "--version", **offline_installs()).stderr
    for pattern, spoil in (
        ("**/*", os.unlink),
        ("*/filelock/_api.py", os.unlink),
        ("*/rich/table.py", empty),
    ):
        for path in filter(os.path.isfile, list((home / ".cache/memory-loop").glob(pattern))):
            spoil(path)
        done = run(LAUNCHER, "--version", **offline_installs())
        assert (done.returncode, "reinstalling" in done.stderr) == (0, True)
    assert run(LAUNCHER, "--version").stderr == ""


def test_a_failure_that_is_not_the_networks_does_not_blame_it():
    failed = run(LAUNCHER, "--version", PIP_REQUIRE_HASHES="1", UV_REQUIRE_HASHES="1", **offline_installs())
    assert (failed.returncode, "ashes" in failed.stderr, "network" in failed.stderr) == (3, True, False)


@pytest.mark.parametrize("python", OLD_PYTHONS, ids=lambda path: path.parents[1].name)
def test_an_old_python_is_named_and_harms_no_session(tmp_path, python):
    path = path_with(tmp_path, python3=python)
    failed, skill = (run(LAUNCHER, "tutor", command, PATH=path) for command in ("due", "start"))
    assert (failed.returncode, skill.returncode) == (3, 0)
    assert failed.stderr == skill.stdout
    assert f"is Python {python.parents[1].name}, which is too old" in skill.stdout
    for script in ROOT.glob("hooks/*.py"):
        done = run(ROOT / "hooks/run", script.stem, PATH=path)
        assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (0, "", False)


@pytest.mark.parametrize(
    "programs",
    [
        {"python": THIS_PYTHON},
        {"python3": STORE_STUB, "python": THIS_PYTHON},
        {"python3": STORE_STUB, "python": STORE_STUB, "py": f'[ "$1" = -3 ] && shift && {THIS_PYTHON}'},
        *({"python3": old, "python": THIS_PYTHON} for old in OLD_PYTHONS[:1]),
    ],
    ids=" ".join,
)
def test_the_launcher_and_the_reminder_use_the_first_python_that_works(cli, tmp_path, programs):
    path = path_with(tmp_path, **programs)
    cli.add("a", day="2026-01-01")
    assert run(LAUNCHER, "tutor", "due", "--count", PATH=path, **offline_installs()).stdout == "1\n"
    event = json.dumps({"session_id": "s", "source": "startup"})
    assert "1 lesson due" in run(ROOT / "hooks/run", "session_start", stdin=event, PATH=path).stdout


@pytest.fixture
def ahead_of_the_pins(tmp_path):
    """A plugin whose pin of click has only a source archive, which leaves a mark if it is ever built."""
    plugin = checkout(tmp_path / "plugin")
    pins = (plugin / "requirements.txt").read_text(encoding="utf-8")
    write(plugin / "requirements.txt", re.sub(r"click==[\d.]+", "click==8.99", pins))
    write(tmp_path / "click-8.99/setup.py", f"open({str(tmp_path / 'built')!r}, 'w')")
    shutil.make_archive(tmp_path / "sources/click-8.99", "gztar", tmp_path, "click-8.99")
    return plugin / "bin/memory-loop"


@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_a_python_with_no_wheel_of_a_pin_gets_another_and_never_compiles(
    tmp_path, ahead_of_the_pins, installer
):
    programs = {"python3": THIS_PYTHON, **({"uv": shutil.which("uv")} if installer == "uv" else {})}
    variables = {**offline_installs(), "PATH": path_with(tmp_path, **programs)}

    def start():
        links = dict.fromkeys(("PIP_FIND_LINKS", "UV_FIND_LINKS"), str(tmp_path / "sources"))
        return run(ahead_of_the_pins, "--version", **{**variables, **links})

    failed = start()
    assert (failed.returncode, "no wheel" in failed.stderr, "network" in failed.stderr) == (3, True, False)
    shutil.copytree(WHEELS, tmp_path / "sources", dirs_exist_ok=True)
    assert __version__ in start().stdout
    assert not (tmp_path / "built").exists()


def test_an_index_that_cannot_be_reached_is_blamed_on_the_network():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        index = f"http://127.0.0.1:{closed.getsockname()[1]}/simple"
        failed = run(LAUNCHER, "--version", PIP_INDEX_URL=index, UV_INDEX_URL=index, UV_HTTP_RETRIES="0")
    assert (failed.returncode, "Check the network" in failed.stderr) == (3, True)


def test_without_pip_or_python_the_skill_still_gets_its_message(tmp_path, bare_python):
    no_python = run(LAUNCHER, "tutor", "start", PATH=path_with(tmp_path))
    no_pip = run(LAUNCHER, "tutor", "start", PATH=str(bare_python.parent))
    assert (no_python.returncode, no_pip.returncode) == (0, 0)
    assert "Install Python" in no_python.stdout
    assert "Install uv or pip (on Debian and Ubuntu, the python3-pip package)" in no_pip.stdout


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
