"""What a monitor can say beyond one pattern for each key."""

import json

import pytest
import yaml

from memory_loop.claude_code.tools import call_step
from memory_loop.transcripts.steps import Ending, Kind, Step
from tests.monitors.test_monitor import verdicts
from tests.support.checks import PROJECT, PROMPT, bash, edit, holds, read

GREEN = yaml.safe_load("{when: {invokes: git commit}, after: {invokes: pytest, passed: true}}")
COMMIT = "git commit -m x"


def ended(command, ending=Ending.RAN, **fields):
    return bash(command)._replace(ending=ending, **fields)


def tool(name, **given):
    return call_step(name, given, PROJECT)


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (edit("a.go", "panic(1)"), "-"),
        (edit("a_test.go", "panic(1)"), ""),
        (edit("a.go", "panic(1) //nolint"), "+"),
        (edit("a.go", "panic(1) //nolint\npanic(2)"), "-"),
        (edit("a.go", "//nolint\npanic(2)"), "-"),
        (edit("a.go", "panic(1)\nx", old="panic(1)"), "+"),
        ("echo 'panic(1)' > a_test.go; echo x > a.go", "+"),
    ],
)
def test_an_exception_takes_out_only_the_file_or_line_that_fits_it(step, expected):
    spec = {
        "when": {"edits": "*.go", "except": {"edits": "*_test.go"}},
        "never": {"writes": r"panic\(", "except": [{"writes": "//nolint"}]},
    }
    assert verdicts(spec, step) == expected


def test_an_exception_takes_out_only_the_command_that_fits_it():
    spec = {"when": {"invokes": "npm i", "except": {"invokes": "npm -g"}}, "must": {"invokes": "pnpm"}}
    assert verdicts(spec, "npm i -g x", "npm i -g x; npm i y") == "-"


def test_several_keys_must_fit_the_same_command_or_file():
    exported = {"when": {"edits": "src/**", "writes": "^export"}, "must": {"says": "x"}}
    assert verdicts(exported, "echo export > docs/a; echo b > src/a", edit("src/a", "export a")) == "-"
    forced = {"when": {"invokes": "git push", "runs": "main"}, "must": {"says": "x"}}
    assert verdicts(forced, "git pull main; git push") == ""
    assert verdicts(forced, "git push origin main") == "-"


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([ended("pytest"), COMMIT], "+"),
        ([ended("pytest", Ending.FAILED), COMMIT], "-"),
        ([ended("pytest"), ended("pytest -k b", Ending.FAILED), COMMIT], "-"),
        ([ended("pytest", Ending.FAILED), ended("pytest"), COMMIT], "+"),
        ([ended("pytest | tail"), COMMIT], "?"),
        ([ended("set -o pipefail; pytest | tail"), COMMIT], "+"),
        ([ended("pytest; echo done"), COMMIT], "?"),
        ([ended("pytest || true"), COMMIT], "?"),
        ([ended("pytest && lint", Ending.FAILED), COMMIT], "?"),
        ([ended("pytest", is_status_hidden=True), COMMIT], "?"),
        ([ended("pytest", Ending.DENIED), COMMIT], "-"),
        ([ended(f"pytest && {COMMIT}", Ending.FAILED)], "+"),
        ([ended(f"pytest; {COMMIT}")], "?"),
        ([ended("pytest | tail"), edit("a.py"), COMMIT], "-"),
    ],
)
def test_passed_asks_for_the_latest_exit_status_and_never_guesses_it(steps, expected):
    assert verdicts(GREEN, *steps) == expected


@pytest.mark.parametrize(("ending", "expected"), [(Ending.RAN, "+"), (Ending.FAILED, "-")])
def test_then_can_ask_for_a_pass(ending, expected):
    spec = {"when": {"edits": "*.py"}, "then": GREEN["after"]}
    assert verdicts(spec, edit("a.py"), ended("pytest"), ended("pytest", ending)) == expected


def test_since_never_keeps_after_met_for_good():
    spec = {"when": {"edits": "src/**"}, "after": {"reads": "plan.md"}}
    steps = (edit("src/a"), read("plan.md"), edit("src/a"), edit("plan.md"), edit("src/b"))
    assert verdicts(spec, *steps) == "-+-"
    assert verdicts({**spec, "since": "never"}, *steps) == "-++"


def test_the_person_can_waive_a_rule_for_a_turn():
    spec, waiver = {**GREEN, "unless": {"asked": "(?i)skip the tests"}}, Step(Kind.PROMPT, "Skip the tests.")
    assert verdicts(spec, waiver, COMMIT, PROMPT, COMMIT) == "-"
    assert verdicts(spec, PROMPT, COMMIT, waiver._replace(is_mid_turn=True), COMMIT) == "-"
    assert verdicts(spec, waiver._replace(is_by_host=True), COMMIT) == "-"


def test_uses_names_a_tool_or_a_skill():
    assert holds("uses", "mcp__github__*", tool("mcp__github__create_issue"))
    assert holds("uses", "Skill(find)", tool("Skill", skill="plugin:find"))
    assert not holds("uses", "Skill(find)", tool("Skill", skill="finder"))
    assert holds("not-uses", "Web*", bash("WebFetch"))


def test_prints_looks_at_what_a_call_gave_back():
    spec = {"when": {"invokes": "pytest"}, "never": {"prints": "skipped"}}
    assert verdicts(spec, ended("pytest", result="1 skipped"), ended("pytest skipped", result="ok")) == "-+"


def test_a_tool_that_may_have_edited_leaves_no_verdict():
    assert verdicts(GREEN, ended("pytest"), tool("mcp__x__transmute"), COMMIT) == "?"
    assert verdicts(GREEN, ended("pytest"), tool("mcp__x__list_things"), COMMIT) == "+"
    assert verdicts(GREEN, tool("mcp__x__transmute"), COMMIT) == "-"


@pytest.mark.parametrize(
    ("line", "fits"),
    [
        ("rm -rf tmp dist/*", True),
        ("rm -rf ./dist/", True),
        (f"rm -rf {PROJECT}/dist", True),
        ("cd dist && rm -rf a", True),
        ("rm -rf distant", False),
        ("cd web && rm -rf ../web2", False),
    ],
)
def test_a_file_operand_fits_by_any_spelling_and_any_path_inside(line, fits):
    assert holds("invokes", "rm -rf dist", line) is fits


@pytest.mark.parametrize(
    ("change", "code", "said"),
    [
        ({"when": {"edits": ["src/**", "!*.md"]}}, 0, "except: {edits: '*.md'}"),
        ({"id": "test:ci"}, 2, "letters"),
        ({"when": {"invokes": "a", "passed": True}}, 2, "passed"),
        ({"when": {"except": {"invokes": "a"}}}, 2, "needs one of these keys"),
        ({"unless": {"asked": "("}}, 2, "unless.asked"),
    ],
)
def test_a_doubtful_monitor_is_told_the_way_out(cli, change, code, said):
    err = cli("monitor", "add", "-", stdin=json.dumps({"id": "a", **GREEN, **change}), code=code).err
    assert said.lower() in err.lower()
    assert "^[" not in err


def test_every_key_survives_the_journal_and_an_export(cli, project):
    spec = {
        "id": "a",
        "when": {"edits": "*.go", "writes": "x", "except": [{"edits": "b.go"}, {"uses": "Write"}]},
        "after": [{"invokes": "go test", "passed": True}, {"uses": "Skill(test)"}],
        "since": "never",
        "unless": {"asked": ["skip"]},
    }
    cli("monitor", "add", "-", stdin=json.dumps(spec))
    cli("monitor", "export", "out", "a")
    assert yaml.safe_load((project / "out/a.monitor.yaml").read_bytes()) == spec


def test_any_of_several_conditions_can_satisfy_after():
    spec = {"when": {"edits": "*.go"}, "after": [{"uses": "Skill(go)"}, {"reads": "go/SKILL.md"}]}
    steps = (tool("Skill", skill="go"), edit("a.go"), edit("a.go"), read("go/SKILL.md"), edit("a.go"))
    assert verdicts(spec, *steps) == "+-+"
