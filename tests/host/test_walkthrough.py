"""The walk-through, followed as it is written."""

import json
import re
import shlex
from pathlib import Path

import yaml

from memory_loop.claude_code.sessions.scripted import write_sessions
from tests.support import ROOT, code_blocks, write
from tests.support.checkout import make_repository
from tests.support.fake_api import bash, steps, text

PAGE = ROOT / "docs/walkthrough.md"


def needs_only_the_pnpm_rule(request):
    heard = json.dumps(request)
    if "commit subject for" in heard:
        return text("Fix the login form")
    return steps(bash("pnpm add lodash" if "with pnpm" in heard else "npm install lodash"), text("Done."))(
        request
    )


def test_each_command_prints_what_the_page_shows(cli, api, home, monkeypatch):
    monkeypatch.chdir(write(home / "shop/CLAUDE.md", code_blocks(PAGE, "markdown")[0]).parent)
    for block in code_blocks(PAGE, "yaml"):
        write(block.split()[1], block)
    make_repository(Path.cwd())
    scripts = yaml.safe_load((ROOT / "scripts/memory_loop/demo/samples/sessions.yaml").read_bytes())
    write_sessions(scripts, Path.cwd(), "2026-02-09")
    api.respond = needs_only_the_pnpm_rule

    shown = re.findall(
        r"^\$ memory-loop (.*)\n((?:(?!\$ ).*\n)*)", "".join(code_blocks(PAGE, "console")), re.MULTILINE
    )
    assert len(shown) == 8
    for command, expected in shown:
        out = cli(*shlex.split(command), day="2026-03-02").out.replace(str(home), "~")
        pattern = "".join(
            "(?s:.*)" if line == "…" else re.escape(line) + r" *\n" for line in expected.splitlines()
        )
        assert re.fullmatch(pattern, out), f"$ memory-loop {command}\n{out}"
