import re

import pytest

from tests.support import bullets, write

HOST_LIMIT = 30_000


def pages(cli):
    arguments = []
    while True:
        text = cli("audit", "briefing", *arguments).out
        yield text
        if not (more := re.search(r"^The next page: memory-loop audit briefing (.*)$", text, re.MULTILINE)):
            return
        arguments = more[1].split()


@pytest.mark.parametrize("rule", ["Never call service {} twice.", "서비스 {}을 두 번 호출하지 마세요."])
def test_every_rule_comes_once_and_no_page_is_more_than_claude_code_passes_on(cli, rule):
    rules = [rule.format(number) for number in range(1500)]
    write("CLAUDE.md", bullets(*rules))
    shown = list(pages(cli))
    assert max(len(each.encode()) for each in shown) < HOST_LIMIT
    assert re.findall(r"^[0-9a-f]{12} (.*)$", "".join(shown), re.MULTILINE) == rules
    assert all("CLAUDE.md" in each for each in shown)


def test_a_rule_stands_under_its_heading_until_it_has_a_monitor(cli):
    write("CLAUDE.md", "# Never do these\n\n- Force a push.\n- Skip the hooks.\n")
    [ref] = re.findall(r"› Never do these\]\n(\w+) Force a push\.", cli("audit", "briefing").out)
    draft = f"{{id: gently, lesson: '{ref}', when: {{invokes: git push}}, never: {{invokes: git push -f}}}}"
    cli("monitor", "add", "-", stdin=draft)
    cli("monitor", "accept", "gently")
    text = cli("audit", "briefing").out
    assert text.startswith("1 rule without a monitor.\nMonitor ids in use: gently\n")
    assert "Force a push" not in text


def test_a_rule_too_long_to_show_whole_is_not_offered_for_a_draft(cli):
    write("CLAUDE.md", bullets(f"Never deploy {'very ' * 1000}late, except in an outage.", "Use pnpm."))
    [text] = pages(cli)
    assert "(too long to show, so draft nothing) Never deploy" in text
    assert text.endswith(" Use pnpm.\n")


@pytest.mark.parametrize("command", ["audit", "audit briefing"])
def test_a_file_that_cannot_be_read_is_not_passed_over_in_silence(cli, command):
    assert cli(*command.split()).err == ""
    write("CLAUDE.md", bullets("Never " * 5000))
    assert "CLAUDE.md:1 is a block of more than" in cli(*command.split()).err


def test_it_names_the_hooks_that_may_do_a_rules_job(cli, home):
    write("CLAUDE.md", bullets("Prefix each command with rtk."))
    rewriting = {"matcher": "Bash", "hooks": [{"type": "command", "command": "rtk-rewrite.sh"}, "junk"]}
    write(home / ".claude/settings.json", {"hooks": {"PreToolUse": [rewriting], "Stop": 3}})
    assert "PreToolUse(Bash): rtk-rewrite.sh" in cli("audit", "briefing").out
