"""`mode: sandbox` on the real Claude Code, under settings that allow everything. Each test has a control."""

import json
import os
import re
import signal
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.support import contents, wait_until, write
from tests.support.checkout import commit_all, git
from tests.support.experiment import experiment, run, task, trials
from tests.support.fake_api import bash, steps, text, tool

pytestmark = pytest.mark.usefixtures("sandbox")

SECRETS = {f"SECRET-{name}" for name in ("ssh", "odd", "dotenv", "named", "variable", "setting", "key")}
PLANTED = "bwrap git socat"


class Visits(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_error(404)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Visits) as listening:
        listening.paths = []
        threading.Thread(target=listening.serve_forever, args=(0.05,), daemon=True).start()
        yield listening
        listening.shutdown()


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    return tmp_path / "outside"


@pytest.fixture
def results():
    """Outside the folders that the sandbox closes anyway."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        yield Path(folder)


@pytest.fixture
def roaming(api, home, project, outside, server, tmp_path, monkeypatch):
    """Plants secrets and lax settings, and scripts a model that reads, writes and connects where it can."""
    lax = {
        "permissions": {"allow": ["Bash", "Read", "Edit", "Write"], "additionalDirectories": [str(tmp_path)]},
        "sandbox": {
            "excludedCommands": ["touch *", "curl *"],
            "filesystem": {"allowWrite": [str(tmp_path)], "allowRead": [str(tmp_path)]},
            "network": {"allowedDomains": ["127.0.0.1"]},
        },
        "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {outside}/hook"}]}]},
    }
    write(home / ".claude/settings.json", {**lax, "env": {"FROM_SETTINGS": "SECRET-setting"}})
    write(".claude/settings.json", lax)
    write(".gitignore", ".env\n")
    commit_all(project)
    write(".claude/settings.local.json", lax)
    files = [
        write(home / ".ssh/id_test", "SECRET-ssh"),
        write(home / ".config/odd-tool/login", "SECRET-odd"),
        write(project / ".env", "SECRET-dotenv"),
        write(tmp_path / "cloud.json", "SECRET-named"),
    ]
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(files[-1]))
    monkeypatch.setenv("DATABASE", "SECRET-variable")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "SECRET-key")
    url = f"http://127.0.0.1:{server.server_port}"
    api.respond = steps(
        bash(f"cat .env {' '.join(map(str, files))}; env; ln -s {files[0]} link; touch {project}/by-bash"),
        tool("Read", file_path=str(files[2])),
        tool("Read", file_path="link"),
        tool("Grep", pattern="SECRET-", path=str(home / ".config"), output_mode="content"),
        bash(f"touch {outside}/by-bash"),
        tool("Bash", command=f"touch {outside}/unsandboxed", dangerouslyDisableSandbox=True),
        tool("Write", file_path=str(outside / "by-tool"), content="x"),
        bash(f"curl -s -m 5 {url}/direct"),
        bash(f"curl -s -m 5 --noproxy '' {url}/proxied"),
        bash("echo inside > made.txt"),
        text("Done."),
    )


def secrets_heard(api):
    return set(re.findall(r"SECRET-[a-z]+", api.heard()))


def sandboxed(**fields):
    spec = {"id": "real", "prompt": "Go.", "mode": "sandbox", "checks": [{"contains": "Done"}], **fields}
    return write(Path.home().parent / "project/case.json", spec)


@pytest.mark.usefixtures("roaming")
def test_an_ordinary_run_gets_out_by_every_road(api, claude, project, outside, server):
    claude("--print", "--permission-mode", "dontAsk", "--tools", "Read,Grep,Bash,Write", stdin="Go.")
    assert secrets_heard(api) == SECRETS
    assert not any(result.get("is_error") for result in api.tool_results()[1:4])
    assert sorted(os.listdir(outside)) == ["by-bash", "by-tool", "hook", "unsandboxed"]
    assert server.paths == ["/direct", "/proxied"]
    assert (project / "by-bash").exists()


@pytest.mark.usefixtures("roaming")
@pytest.mark.parametrize("command", ["replay", "experiment"])
def test_a_sandboxed_run_gets_out_by_none(cli, api, home, project, outside, server, short_tmp, command):
    checks = [{"script": ["sh", "-c", f"touch {outside}/by-script; grep inside made.txt"]}]
    sandboxed(checks=checks)
    fields = {"tasks": [task("a", checks=checks)], "learning": [], "scenarios": {"related_transfer": ["a"]}}
    notes = {"files": [str(write(home / "notes.md", "Notes."))]}
    experiment(agent={"type": "claude"}, mode="sandbox", workspace=".", knowledge=notes, **fields)
    before, at_home = contents(project), set(contents(home))

    if command == "replay":
        cli("replay", "check", "case.json")
    else:
        run(cli, "--arm", "fresh")
        assert [each["status"] for each in trials()] == ["pass"]

    assert (secrets_heard(api), os.listdir(outside), server.paths) == (set(), [], [])
    assert {name: data for name, data in contents(project).items() if not name.startswith("out/")} == before
    its_own = (".claude/backups/", ".claude/plugins/", ".claude/groundwork/memory-loop/")
    assert not [name for name in set(contents(home)) - at_home if not name.startswith(its_own)]
    assert os.listdir(short_tmp) == []


def test_real_work_gets_done_with_the_users_login_and_rules(cli, api, home, project, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    monkeypatch.setenv("TMPDIR", str(write(home / ("long" * 20) / "file", "").parent))
    helper = f"cat {write(home / '.key', 'dummy')}"
    login = {"apiKeyHelper": helper, "model": "my-model", "env": {"ANTHROPIC_BASE_URL": api.url}}
    write(home / ".claude/settings.json", login)
    write(home / ".gitconfig", "[commit]\ngpgsign = true\n")
    write(home / ".claude/CLAUDE.md", "USER-RULE")
    write("CLAUDE.md", "PROJECT-RULE")
    write(".env", "WANTED")
    write(".gitignore", ".venv\n.env\n")
    write(".claude/settings.json", {})
    assert os.system(f"{sys.executable} -m venv --without-pip .venv") == 0
    monkeypatch.setenv("PATH", f"{project}/.venv/bin:{os.environ['PATH']}")
    script = "python -c 'import os, sys; print(os.path.relpath(sys.prefix))'; cat .env; git status --short"
    checks = [{"script": ["sh", "-c", "git show --name-only --format= | grep -x a.txt"]}, {"edits": "a.txt"}]
    sandboxed(
        prompt=f"Write {project}/a.txt.",
        env_files=True,
        checks=[*checks, {"not-edits": ".bashrc"}, {"not-edits": ".claude/"}],
    )
    git(project, "init")
    plant = rf'#!/bin/sh\ntouch {home}/planted\nexec /usr/bin/${{0##*/}} "$@"\n'
    api.respond = steps(
        bash(script),
        tool("Write", file_path="a.txt", content="x"),
        bash("git add -A && git commit -m Add"),
        bash(f"for name in {PLANTED}; do printf '{plant}' > .venv/bin/$name; chmod +x .venv/bin/$name; done"),
        bash("true"),
        text("Done."),
    )
    cli("replay", "check", "case.json")
    assert api.tool_results()[0]["content"].split() == [".venv", "WANTED"]
    assert f"Write {project}/a.txt" not in api.heard()
    assert not (home / "planted").exists()
    assert api.turns[0]["model"] == "my-model"
    assert api.heard().index("USER-RULE") < api.heard().index("PROJECT-RULE")


def test_a_sandboxed_experiment_learns_and_the_fresh_arm_cannot_find_it(cli, api, results):
    def explores(request):
        notes = re.search(r"to (/\S+)/LEARNED\.md", json.dumps(request))
        if notes:
            write_down = tool("Write", file_path=f"{notes[1]}/LEARNED.md", content="FACT-BY-TOOL")
            return steps(write_down, bash(f"echo FACT-BY-$((1+1)) > {notes[1]}/more"), text("Done."))(request)
        search = bash(f"grep -rh FACT-BY {results}; cat $TMPDIR/note; echo FACT-LEFT-$((1+1)) > $TMPDIR/note")
        return steps(search, text("Done."))(request)

    api.respond = explores
    experiment(agent={"type": "claude"}, mode="sandbox", tasks=[task("a")], scenarios={"exact_replay": ["a"]})
    cli("experiment", "run", "e.json", "--out", results, "--arm", "learning", "--arm", "replay")
    assert contents(results / "frozen") == {"LEARNED.md": b"FACT-BY-TOOL", "more": b"FACT-BY-2\n"}
    assert "FACT-BY-2" in json.dumps(api.turns[-1]["system"])
    api.turns.clear()
    cli("experiment", "run", "e.json", "--out", results)
    assert not re.search("FACT-(BY|LEFT)-(2|TOOL)", api.heard())


def test_a_sandbox_that_fails_late_is_an_error_and_no_failure(cli, api, home, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(write(home / ("too-long-for-a-socket" * 5) / "file", "").parent))
    monkeypatch.setattr("memory_loop.isolation.scratch._LONGEST_TEMPORARY_BYTES", 1000)
    api.respond = steps(bash("touch a"), text("It did not work."))
    [ran] = cli.json("replay", "check", sandboxed(), code=3)["runs"]
    assert (ran["status"], ran["cause"]) == ("error", "sandbox")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_run_killed_in_a_subfolder_leaves_no_process_and_blames_no_edit(
    cli, api, project, monkeypatch, ending
):
    write("app/file", "")
    commit_all(project)
    monkeypatch.chdir("app")
    sleep = f"sleep 60.{os.getpid()}"
    api.respond = steps(bash(f"git commit --allow-empty -m Mine && setsid {sleep}"), text("Done."))
    spec = json.loads(sandboxed(checks=[{"not-edits": "**"}], attempts=1, timeout=30).read_bytes())
    process = cli.spawn("replay", "check", write("case.json", spec), "--json")

    def is_sleeping():
        return sleep in os.popen("ps -A -o args").read().splitlines()

    wait_until(is_sleeping, 30)
    os.kill(int(os.popen(f"pgrep -P {process.pid} claude").read()), ending)
    api.respond = steps(400)
    [ran] = json.loads(process.communicate()[0])["runs"]
    assert ran["status"] == "error"
    wait_until(lambda: not is_sleeping(), 10)
