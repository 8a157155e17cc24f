"""What differs on macOS and Windows, by pretending to be there."""

import os
import re
import sys
import unicodedata
from types import SimpleNamespace

import pytest

from memory_loop.claude_code import installation, sandbox
from memory_loop.claude_code.sessions.files import folder_name
from memory_loop.claude_code.settings import project_settings_files
from memory_loop.core import system
from memory_loop.core.errors import Refused
from memory_loop.core.system import disk
from memory_loop.isolation.confinement import confined_argv
from tests.support import ON_WINDOWS, ROOT, needs_posix, write

CLAUDE = "claude.exe" if ON_WINDOWS else "claude"


@pytest.fixture
def on(monkeypatch):
    """Only `system` is told, so the standard library goes on working."""

    def pretend(platform):
        for module in (system, disk):
            monkeypatch.setattr(module, "sys", SimpleNamespace(**{**vars(sys), "platform": platform}))

    return pretend


def test_no_other_package_asks_which_system_this_is():
    asking = re.compile(r"sys\.platform|os\.name\b|platform\.system")
    source = ROOT / "scripts/memory_loop"
    askers = {path.parent for path in source.rglob("*.py") if asking.search(path.read_text(encoding="utf-8"))}
    assert askers == {source / "core/system"}


@pytest.mark.parametrize(("platform", "name"), [("darwin", "-me---"), ("linux", "-me-------")])
def test_only_macos_composes_the_name_of_a_sessions_folder(on, platform, name):
    on(platform)
    assert folder_name(unicodedata.normalize("NFD", "/me/한글")) == name


def test_the_two_chips_of_a_mac_share_no_dependencies(on, monkeypatch):
    on("darwin")
    tags = set()
    for chip in ("arm64", "x86_64"):
        monkeypatch.setattr(os, "uname", lambda chip=chip: SimpleNamespace(machine=chip), raising=False)
        tags.add(system.wheel_tag())
    assert len(tags) == 2


@pytest.mark.parametrize("localhost", [False, True])
def test_macos_opens_its_loopback_only_when_asked(on, project, localhost):
    needs_posix()
    on("darwin")
    settings = sandbox.confine(project, project, localhost=localhost).settings
    assert settings["sandbox"]["network"]["allowLocalBinding"] is localhost
    assert ("localhost:*" in " ".join(confined_argv(["true"], project, localhost=localhost))) is localhost


@pytest.mark.parametrize(("platform", "is_shared"), [("darwin", True), ("win32", False)])
def test_on_windows_local_settings_hold_only_in_their_own_folder(on, project, platform, is_shared):
    on(platform)
    (project / ".git").mkdir()
    assert (project / ".claude/settings.local.json" in project_settings_files(project / "app")) is is_shared


def test_what_windows_spells_otherwise(on):
    on("win32")
    assert installation.managed_folder().as_posix() == "C:/Program Files/ClaudeCode"
    assert installation.in_permission_rule(installation.spelled("C:\\Users\\me")) == "//c/Users/me"
    assert installation.in_permission_rule("/home/me") == "//home/me"
    assert "--root=/" not in system.pip_target_flags()


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"mode": "sandbox"}, "the sandbox"),
        ({"agent": {"type": "claude", "shell": ["npm test"]}}, "agent.shell"),
    ],
)
def test_windows_refuses_a_case_by_name_before_it_runs(on, cli, fields, named):
    on("win32")
    case = write("a.json", {"id": "a", "prompt": "Go.", "checks": [{"equals": "a"}], **fields})
    assert re.search(f"not supported on Windows: .*{named}.* WSL", cli("replay", "check", case, code=2).err)


def test_windows_refuses_to_copy_a_link(on, project):
    on("win32")
    with pytest.raises(Refused, match=r"links, such as AGENTS\.md.* WSL"):
        disk.link(project / "AGENTS.md", "CLAUDE.md")


def program(path):
    write(path, "").chmod(0o755)
    return str(path)


@pytest.mark.parametrize(
    "folder",
    [
        ".vscode/extensions/anthropic.claude-code-{}-darwin-arm64/resources/native-binary",
        "Library/Application Support/Claude/claude-code/{}/claude.app/Contents/MacOS",
        "AppData/Roaming/Claude/claude-code/{}",
    ],
)
def test_the_newest_claude_of_an_app_is_found(home, monkeypatch, folder):
    monkeypatch.setenv("PATH", "")
    assert installation.find_executable() is None
    program(home / folder.format("2.1.99") / CLAUDE)
    newest = program(home / folder.format("2.1.358") / CLAUDE)
    assert installation.find_executable() == newest


def test_path_comes_before_the_session_and_the_session_before_any_other(home, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    installed = program(home / ".local/bin" / CLAUDE)
    monkeypatch.setenv("CLAUDE_CODE_EXECPATH", program(tmp_path / "node"))
    assert installation.find_executable() == installed
    monkeypatch.setenv("CLAUDE_CODE_EXECPATH", running := program(tmp_path / "2.1.358"))
    assert installation.find_executable() == running
    assert program(tmp_path / "bin" / CLAUDE) == installation.find_executable()


def test_the_program_behind_npms_launcher_is_found(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "npm"))
    program(tmp_path / "npm/claude.cmd")
    behind = program(tmp_path / "npm/node_modules/@anthropic-ai/claude-code/bin" / CLAUDE)
    assert installation.find_executable() == behind
