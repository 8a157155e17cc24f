"""The real Claude Code, with a dummy key, against a fake API."""

import os
import shutil
import subprocess
import tempfile
import time

import pytest

from tests.support import (
    BASH,
    DEV,
    ON_WINDOWS,
    PATH,
    ROOT,
    clean_environment,
    needs_posix,
    require,
    wait_until,
    write,
)
from tests.support.checkout import checkout, offline_installs
from tests.support.fake_api import FakeApi
from tests.support.replay import is_running

CLAUDE = (
    DEV
    / "claude/node_modules"
    / ("@anthropic-ai/claude-code/bin/claude.exe" if ON_WINDOWS else ".bin/claude")
)


@pytest.fixture
def api():
    with FakeApi() as server:
        yield server
        server.shutdown()


@pytest.fixture
def short_tmp(tmp_path):
    """The sandbox makes sockets there, and a socket's path has room for about 100 bytes."""
    with tempfile.TemporaryDirectory(dir=tmp_path.parent if ON_WINDOWS else "/tmp") as folder:
        yield folder


@pytest.fixture
def sandbox():
    needs_posix()
    require(shutil.which("bwrap") and shutil.which("socat"), "the sandbox needs bubblewrap and socat")


@pytest.fixture(autouse=True)
def claude(home, project, api, short_tmp, monkeypatch):
    require(CLAUDE.exists(), "Claude Code is not installed: scripts/check needs npm for that")
    variables = {
        "PATH": f"{CLAUDE.parent}{os.pathsep}{PATH}",
        "TMPDIR": short_tmp,
        "TERM": "xterm-256color",
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_BASE_URL": api.url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        **({"CLAUDE_CODE_GIT_BASH_PATH": BASH} if ON_WINDOWS else {}),
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    onboarded = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
        "projects": {project.as_posix(): {"hasTrustDialogAccepted": True}},
    }
    write(home / ".claude.json", onboarded)

    def run(*arguments, stdin="", check=True):
        done = subprocess.run(
            [CLAUDE, *arguments], input=stdin, capture_output=True, encoding="utf-8", check=False
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture(scope="session")
def plugin(tmp_path_factory):
    return checkout(tmp_path_factory.mktemp("a plugin"))


@pytest.fixture(scope="session")
def dependency_cache(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    environment = {**clean_environment(cache, cache), "XDG_CACHE_HOME": str(cache), **offline_installs()}
    subprocess.run([BASH, ROOT / "bin/memory-loop", "--version"], env=environment, check=True)
    return cache


@pytest.fixture
def installed(claude, plugin, dependency_cache, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(dependency_cache))
    claude("plugin", "marketplace", "add", plugin)
    claude("plugin", "install", "memory-loop@memory-loop")


class Screen:
    def __init__(self, socket):
        self._socket = socket

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-S", self._socket, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False).stdout

    def open(self, mode="manual"):
        self.tmux("new-session", "-d", "-x", "160", "-y", "120", CLAUDE, "--permission-mode", mode)
        self.wait_for("❯")

    def text(self):
        return self.tmux("capture-pane", "-p", "-J", "-S", "-")

    def wait_for(self, words):
        deadline = time.monotonic() + 90
        while words not in (shown := self.text()):
            assert time.monotonic() < deadline, f"{words!r} never appeared on:\n{shown.strip()}"
            time.sleep(0.2)

    def type(self, words):
        self.tmux("send-keys", "-l", words)
        self.wait_for(words)
        time.sleep(0.5)  # an Enter that comes with the text is taken for part of a paste
        self.tmux("send-keys", "Enter")


@pytest.fixture
def screen(tmp_path_factory, claude):
    needs_posix()
    require(shutil.which("tmux"), "tmux is not installed")
    screen = Screen(tmp_path_factory.mktemp("t") / "s")
    yield screen
    hosts = screen.tmux("list-panes", "-a", "-F", "#{pane_pid}").split()
    screen.tmux("kill-server")
    wait_until(lambda: not any(map(is_running, hosts)))  # it writes to its folders as it ends
