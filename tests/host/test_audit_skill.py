import pytest

from tests.support import bullets, needs_posix, write
from tests.support.fake_api import bash, steps, text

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
