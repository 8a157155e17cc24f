"""The docs say what the product does."""

import json
import os
import re
import runpy
import subprocess
import sys

import pytest

from tests.support import ROOT, bullets, code_blocks, contents, needs_posix, write

READMES = [ROOT / "README.md", ROOT / "README.ko.md"]


def test_the_command_reference_is_current():
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "scripts")}
    generated = subprocess.check_output([sys.executable, ROOT / "scripts/cli_reference.py"], env=environment)
    assert generated.splitlines() == (ROOT / "docs/cli.md").read_bytes().splitlines()


@pytest.mark.parametrize(("readme", "locale"), zip(READMES, ("C.UTF-8", "ko_KR")), ids=["en", "ko"])
def test_the_demo_touches_nothing_and_prints_what_the_readme_shows(cli, home, tmp_path, readme, locale):
    mine = {"MEMORY_LOOP_HOME": str(home / "state"), "CLAUDE_CONFIG_DIR": str(home / "claude")}
    demo = cli.process("demo", CLAUDE_CODE_SESSION_ID="s", LANG=locale, **mine)
    assert (demo.code, demo.err) == (0, "")
    reminder, replay, audit, guard, status = code_blocks(readme, "")
    for part in (reminder, replay, audit, guard, status, "$ memory-loop replay blame"):
        assert part in re.sub(r" +\n", "\n", demo.out)
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("page", [*READMES, *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists()
        if anchor:
            text = (page.parent / target).read_text(encoding="utf-8").lower()
            headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


@pytest.mark.parametrize("page", ["tutor.md", "tutor.ko.md"])
def test_the_allow_rules_are_as_narrow_as_the_hook(page):
    [settings] = code_blocks(ROOT / "docs" / page, "json")
    approved = runpy.run_path(str(ROOT / "hooks/approve_sitting.py"))["SUBCOMMANDS"]
    assert json.loads(settings)["permissions"]["allow"] == [
        f"Bash(memory-loop tutor {each} *)" for each in approved
    ]


def test_the_worked_command_agent(cli, habits):
    needs_posix()
    page = ROOT / "docs/replay.md"
    write("agent.sh", code_blocks(ROOT / "docs/formats.md", "sh")[0])
    case = write("case.yaml", code_blocks(page, "yaml")[0] + "agent: {type: command, argv: [sh, agent.sh]}")
    for lesson, code in (("Use pnpm.", 0), ("Be brief.", 1)):
        write(habits, bullets(lesson))
        cli("replay", "check", case, code=code)


def test_the_correct_skills_draft_is_accepted(cli, habits):
    write(habits, bullets("This is a phrase that only this rule has."))
    assert (
        cli("correction", "add", "-", stdin=code_blocks(ROOT / "skills/correct/SKILL.md", "yaml")[0]).err
        == ""
    )


def test_the_small_model_example_plans(cli):
    plan = cli.json("experiment", "plan", ROOT / "examples/small-model/experiment.yaml")
    assert (plan["runs"], plan["warnings"]) == (56, [])
