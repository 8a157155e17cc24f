"""A PowerShell call is a command, and a line that cannot be read gets no verdict."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memory_loop.claude_code.tools import call_step
from memory_loop.core.errors import CheckError
from memory_loop.monitors.monitor import Monitor
from memory_loop.monitors.observing import Observer
from memory_loop.shell.commands import commands_in
from memory_loop.shell.lookups import is_lookup
from memory_loop.transcripts.steps import PowerShell
from tests.support.checks import PROMPT, bash, edit, holds, refused, transcript
from tests.support.sessions import TESTED, Log, watch

SHOP = "C:/shop"


def powershell(command):
    return call_step("PowerShell", {"command": command}, SHOP)


@pytest.mark.parametrize(
    ("name", "pattern", "line"),
    [
        ("invokes", "git push", "git add .; if ($LASTEXITCODE -eq 0) { git push }"),
        ("invokes", "git push", "& 'C:\\Program Files\\Git\\bin\\git.exe' push"),
        ("invokes", "git push --force", "git push `\n  --force"),
        ("invokes", "go test", "$out = go test ./... 2>&1 | Select-Object -Last 5"),
        ("invokes", "go test", 'Write-Host "Got $(go test)"'),
        ("invokes", "npm test", "$tool = 'npm.cmd'; & $tool test"),
        ("invokes", "npm test", "wsl -d Ubuntu bash -c 'npm test'"),
        ("invokes", "git push", "$mask = 0x10 -band 1-$x; git push"),
        ("invokes", "rm -rf dist", "Remove-Item -Rec -Force .\\dist"),
        ("invokes", "Remove-Item -Recurse", "rm dist -Recurse"),
        ("runs", "git commit", "cd src; git commit -m a"),
        ("edits", "src/a.js", "Set-Location C:\\shop\\src; Set-Content a.js 'x'"),
        ("edits", "src/a.js", "'x' > src\\a.js"),
        ("edits", "src/a.js", "New-Item (Join-Path src a.js)"),
        ("writes", "^console", "@'\nlet a\nconsole.log(a)\n'@ | Out-File -FilePath src\\a.js"),
        ("reads", "docs/a.md", "gc -LiteralPath C:\\shop\\docs\\a.md -Raw"),
        ("reads", "docs/a.md", "Select-String TODO docs\\a.md"),
    ],
)
def test_what_a_line_does(name, pattern, line):
    assert holds(name, pattern, powershell(line), folder=SHOP)


@pytest.mark.parametrize(
    ("name", "pattern", "line"),
    [
        ("invokes", "git push", "git commit -m @'\nDon't\ngit push\n'@"),
        ("invokes", "git push", 'git commit -m "a `"; git push; `" b"'),
        ("invokes", "git push", "ls <# ; git push #> # ; git push"),
        ("invokes", "rm", "Remove-Item Env:\\CI"),
        ("invokes", "rm", "Remove-Item dist -WhatIf"),
        ("edits", "**", "go build 2>$null"),
        ("edits", "**", "New-Item -ItemType Directory src"),
    ],
)
def test_what_a_line_does_not_do(name, pattern, line):
    assert not holds(name, pattern, powershell(line), folder=SHOP)


def test_powershell_is_read_from_within_bash():
    assert holds("invokes", "git push", bash("pwsh -NoProfile -Command 'if ($true) { git push }'"))


@pytest.mark.parametrize(
    "line",
    [
        "Invoke-Expression $command",
        "& $tool push",
        "git @arguments",
        "cmd /c git push",
        "function f { git push }",
        "[IO.File]::WriteAllText('a.js', 'x')",
        "Set-Content $file 'x'",
        "Set-Content a.js $text",
        "git commit -m 'open",
        "(" * 5000,
    ],
    ids=lambda line: line[:30],
)
def test_a_check_has_no_verdict_on_a_line_that_hides_what_it_does(line):
    with pytest.raises(CheckError, match="cannot be told"):
        holds("invokes", "git push", powershell(line))
    assert holds("invokes", "git push", powershell(line), "git push")
    assert not is_lookup(PowerShell(line))


HIDDEN, TEST, COMMIT, EDIT = powershell("iex $next"), "pytest", "git commit", edit("a.py")
TEST_FIRST = {"when": {"invokes": COMMIT}, "after": {"invokes": TEST}}
TEST_AFTER = {"when": {"edits": "*.py"}, "then": {"invokes": TEST}}


@pytest.mark.parametrize(
    ("spec", "steps", "expected"),
    [
        (TEST_FIRST, [EDIT, HIDDEN, COMMIT], [None]),
        (TEST_FIRST, [TEST, HIDDEN, COMMIT], [None]),
        (TEST_FIRST, [HIDDEN, EDIT, COMMIT], [False]),
        (TEST_FIRST, [HIDDEN, TEST, COMMIT], [True]),
        (TEST_FIRST, [EDIT, refused(HIDDEN), COMMIT], [False]),
        (TEST_AFTER, [EDIT, HIDDEN], [None]),
        (TEST_AFTER, [EDIT, PROMPT, HIDDEN], [False]),
        ({"when": {"runs": "iex"}, "must": {"invokes": TEST}}, [HIDDEN], [None]),
    ],
)
def test_a_monitor_leaves_out_only_what_depends_on_such_a_line(spec, steps, expected):
    assert [seen.obeyed for seen in Observer(transcript(*steps)).observe(Monitor.from_json(spec))] == expected


def test_the_audit_says_how_many_it_could_not_read(cli):
    watch(cli, TESTED)
    Log("a").prompt().call("PowerShell", command="iex $next").bash(COMMIT).save()
    assert "could not tell what 1 PowerShell line did" in cli("audit").err


def test_a_look_around_is_harmless():
    assert is_lookup(PowerShell("Get-ChildItem -Recurse src | Where-Object { $_.Length -gt 1kb } | ft"))
    assert not is_lookup(PowerShell("Get-ChildItem | ForEach-Object { npm test }"))


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow])
@given(st.lists(st.sampled_from([*"'\"`$@(){}[];|&<>#=,.- \n\\a1", "rm ", "if ", "ni ", "-Name "])))
def test_any_text_is_read_or_is_unreadable_as_a_whole(pieces):
    commands = commands_in(PowerShell("".join(pieces)))
    assert len(commands) == 1 or not any(command.is_unreadable for command in commands)
