import os
import time

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support import ON_WINDOWS, clean_environment, write  # noqa: E402
from tests.support.cli import Cli  # noqa: E402

# These need signals, the sandbox or a POSIX PATH. On Windows, host/test_first_run.py covers the install.
POSIX_ONLY = [
    "host/test_sandbox.py",
    "trials/test_sandbox.py",
    "trials/test_containment.py",
    "test_packaging.py",
]
collect_ignore = POSIX_ONLY if ON_WINDOWS else []


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets an empty home, an empty project and an environment of its own."""
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    folder = tmp_path / "home"
    for path in (folder, tmp_path / "project", tmp_path / "tmp"):
        path.mkdir()
    for name, value in clean_environment(folder, tmp_path / "tmp").items():
        monkeypatch.setenv(name, value)
    if not ON_WINDOWS:
        time.tzset()
    monkeypatch.setattr("tempfile.tempdir", None)
    monkeypatch.chdir(tmp_path / "project")
    return folder


@pytest.fixture
def project(tmp_path):
    return tmp_path / "project"


@pytest.fixture
def state(home):
    return home / ".claude/groundwork/memory-loop"


@pytest.fixture
def habits(home):
    path = home / ".claude/groundwork/HABITS.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


@pytest.fixture
def cli():
    return Cli()


@pytest.fixture
def tally(tmp_path):
    """A file to which an agent can add a line for each run."""
    return write(tmp_path / "runs.txt", "")
