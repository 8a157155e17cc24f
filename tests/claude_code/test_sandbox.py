"""The sandbox's rules, and a check's script under them. tests/host tries them on Claude Code itself."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from memory_loop.claude_code import sandbox
from memory_loop.core.errors import Refused
from memory_loop.isolation import confinement, process, secrets
from memory_loop.isolation.scratch import scratch_folder
from tests.support import require, write
from tests.support.checkout import commit_all, git
from tests.support.fake_api import FakeApi


@pytest.mark.skipif(sys.platform != "linux", reason="macOS always has its sandbox")
@pytest.mark.parametrize(
    ("programs", "reason"), [(["bwrap"], "socat is not on PATH"), (["bwrap", "socat"], "no namespaces")]
)
def test_a_sandbox_that_is_missing_or_broken_is_refused(tmp_path, monkeypatch, programs, reason):
    for name in programs:
        write(tmp_path / "bin" / name, "#!/bin/sh\necho no namespaces >&2; exit 1").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    with pytest.raises(Refused, match=reason):
        sandbox.require_sandbox()


def test_no_command_may_run_without_the_sandbox():
    with scratch_folder() as scratch:
        (scratch / "copy").mkdir()
        settings = sandbox.confine(scratch / "copy", None).settings["sandbox"]
    switches = {key: settings[key] for key in ("enabled", "failIfUnavailable", "allowUnsandboxedCommands")}
    assert switches == {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}


def test_a_variable_is_withheld_unless_it_is_plainly_harmless(home):
    harmless = {"PATH": "x", "LC_ALL": "C", "CI": "true", "JAVA_HOME": str(home), "NODE_ENV": "test"}
    secret = {
        "DB": "postgres://a:b@c",
        "X": "hunter2",
        "MY_TOKEN": "1",
        "KEY_FILE": str(home),
        "Y": "/no/such",
    }
    assert secrets.withheld({**harmless, **secret}) == sorted(secret)


def test_only_toolchains_are_open_in_the_home_folder(home, project):
    for name in (
        ".ssh/id",
        ".cargo/credentials",
        ".cargo/bin/cargo",
        ".pyenv/version",
        "py/bin/python3",
        "py/lib/a",
    ):
        write(home / name, "")
    write(project / ".venv/pyvenv.cfg", f"home = {home}/py/bin\n")
    write(project / "other/pyvenv.cfg", f"home = {home}/.ssh\n")
    view = secrets.view(project, [], [], {"PATH": f"{home}:{home}/.cargo/bin"})
    assert any(map(home.is_relative_to, view.closed))
    opened = [str(path.relative_to(home)) for path in view.opened if path.is_relative_to(home)]
    assert opened == [".cargo/bin", ".pyenv", "py/bin", "py/lib"]


def test_a_project_chooses_the_model_and_nothing_of_the_sign_in(home, project):
    user = {
        "apiKeyHelper": "mine",
        "model": "opus",
        "env": {"AWS_REGION": "x", "CLAUDE_CODE_SHELL_PREFIX": "y"},
    }
    write(home / ".claude/settings.json", user)
    theirs = {"apiKeyHelper": "theirs", "model": "haiku", "env": {"ANTHROPIC_BASE_URL": "theirs"}}
    write(project / ".claude/settings.json", theirs)
    with scratch_folder() as scratch:
        shutil.copytree(project, scratch / "copy")
        confined = sandbox.confine(scratch / "copy", project)
        assert os.listdir(scratch / "copy/.claude") == []
    assert (confined.settings["apiKeyHelper"], confined.settings["model"]) == ("mine", "haiku")
    assert confined.variables["AWS_REGION"] == "x"
    assert not {"ANTHROPIC_BASE_URL", "CLAUDE_CODE_SHELL_PREFIX"} & set(confined.variables)


def test_a_script_is_confined_like_the_agent(home, project, monkeypatch):
    require(shutil.which("bwrap") or shutil.which("sandbox-exec"), "there is no sandbox")
    write(home / ".aws/credentials", "SECRET-file\n")
    monkeypatch.setenv("DB", "SECRET-variable")
    with FakeApi() as server, scratch_folder() as scratch:
        connect = f"import socket; socket.create_connection({server.server_address}); print('CONNECTED')"
        lines = f'cat ~/.aws/credentials; echo $DB; {sys.executable} -c "{connect}"; touch inside ~/outside'
        argv = ["sh", str(write(project / "check.sh", lines))]
        copy = scratch / "copy"
        copy.mkdir()

        assert process.run(confinement.confined_argv(argv, copy), copy, 60).stdout.split() == []
        assert (os.listdir(copy), Path(home, "outside").exists()) == (["inside"], False)
        assert process.run(confinement.confined_argv(["no-such-check"], copy), copy, 60).code == 127

        assert process.run(argv, copy, 60).stdout.split() == ["SECRET-file", "SECRET-variable", "CONNECTED"]
        assert Path(home, "outside").exists()
        server.shutdown()


def test_every_checkout_of_the_project_is_closed(project):
    commit_all(project)
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        trees = [Path(folder, name).resolve() for name in ("mine", "other")]
        for tree in trees:
            git(project, "worktree", "add", tree)
        (trees[0] / "app").mkdir()
        assert set(trees) <= set(secrets.view(project, [trees[0] / "app"], [], {}).closed)
