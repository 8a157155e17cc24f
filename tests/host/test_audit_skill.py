import re

import pytest

from tests.support import ROOT, bullets, code_blocks, needs_posix, write
from tests.support.fake_api import bash, steps, text

SKILL = ROOT / "skills/audit/SKILL.md"
DRAFT = "<<'EOF'\n{id: a, when: {invokes: git push}, never: {invokes: git push -f}}\nEOF"


@pytest.mark.usefixtures("installed")
def test_the_skill_brings_the_rules_and_may_neither_try_nor_accept_a_draft_unasked(cli, api, claude, habits):
    needs_posix()
    write(habits, bullets(*(f"Drain node {number} before a reboot." for number in range(1000))))
    calls = (f"audit --monitors - {DRAFT}", f"monitor add - {DRAFT}", "monitor accept --all")
    calls += ("audit", "audit briefing --from 900")
    api.respond = steps(*(bash(f"memory-loop {call}") for call in calls), text("Done."))
    claude("-p", "--permission-mode", "dontAsk", stdin="/memory-loop:audit")
    assert "Drain node 400 before a reboot." in api.heard().partition("## 1. Draft")[0]
    assert [bool(each.get("is_error")) for each in api.tool_results()] == [True, True, True, False, False]
    assert "Drain node 999 before a reboot." in str(api.tool_results()[-1])


@pytest.mark.usefixtures("installed")
def test_the_skills_commands_ask_plainly_where_flow_style_draws_a_warning(api, screen, habits):
    write(habits, bullets("Never force a push."))
    monitors = code_blocks(SKILL, "yaml")[0]
    trying, storing, _ = (
        re.sub(r"\n.*\nEOF", lambda _: f"\n{monitors}EOF", each) for each in code_blocks(SKILL, "")
    )
    control = trying.replace(monitors, "{id: a, when: {edits: 'b'}}\n")
    screen.open()
    for command in (trying, storing, control):
        api.respond = steps(bash(command), text("Done."))
        screen.type("Go ahead.")
        screen.wait_for("Do you want to proceed?")
        assert ("be checked before it runs" in screen.text()) is (command is control), screen.text()
        screen.tmux("send-keys", "Escape")
        screen.wait_for("Interrupted")
        screen.type("/clear")
