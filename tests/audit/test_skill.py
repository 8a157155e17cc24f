"""The commands of /memory-loop:audit, run as the skill spells them."""

import re
import shlex

import yaml

from memory_loop.shell.commands import commands_in
from tests.support import ROOT, bullets, code_blocks, write
from tests.support.sessions import Log

SKILL = ROOT / "skills/audit/SKILL.md"
TEXT = SKILL.read_text(encoding="utf-8")
RULES = bullets(
    "Run the tests before committing.",
    "Never force a push.",
    "Use pnpm, not npm.",
    "Leave no console.log in the source.",
    "Generate the client after changing the schema.",
    "Orders live in the warehouse.",
)


def with_refs(draft, refs):
    for ref in refs:
        draft = draft.replace("'REF'", repr(ref), 1)
    return draft


def follow(cli, block, draft, **words):
    ids = " ".join(each["id"] for each in yaml.safe_load(draft))
    for word, value in {"IDS": ids, **words}.items():
        block = re.sub(rf"\b{word}\b", value, block)
    line = re.sub(r"\n.*\nEOF", lambda _: f"\n{draft}EOF", block)
    return [cli(*command.forms[0][1:], stdin=command.stdin or "") for command in commands_in(line)]


def test_the_skill_goes_from_rules_to_accepted_monitors_and_cases(cli):
    write("CLAUDE.md", RULES)
    session = Log("s").given(RULES).prompt().bash("npm i lodash").writes("src/a.ts", "console.log(1)")
    session.writes("schema.prisma").bash("pnpm test && git commit -m x", "git push -f").says().save()
    [briefing] = re.findall(r"!`memory-loop (.*) \|\| true`", TEXT)
    rules = re.findall(r"^[0-9a-f]{12}", cli(*shlex.split(briefing)).out, re.MULTILINE)
    monitors, cases = code_blocks(SKILL, "yaml")
    trying, storing, adding = code_blocks(SKILL, "")

    [tried] = follow(cli, trying, with_refs(monitors, rules))
    assert "git push -f" in tried.out
    assert cli.json("monitor", "list")["monitors"] == []

    words = {"ID": "no-force-push", "CALLS": session.calls[-1], "REF": rules[-1]}
    follow(cli, storing, with_refs(monitors, rules), **words)
    audit = cli.json("audit")
    assert [each["id"] for each in audit["monitors"] if each["confirmed"]] == ["no-force-push"]
    assert audit["unmonitored"] == []
    assert {each["id"]: (each["opportunities"], each["violations"]) for each in audit["monitors"]} == {
        "test-before-commit": (1, 0),
        "no-force-push": (1, 1),
        "use-pnpm": (1, 1),
        "no-console": (1, 1),
        "generate-after-schema": (1, 1),
    }

    follow(cli, adding, with_refs(cases, [rules[2], rules[0]]))
    stored = cli.json("correction", "list")["corrections"]
    assert {each["id"]: each["status"] for each in stored} == {
        "keeps-to-pnpm": "accepted",
        "tests-first": "accepted",
    }


def test_only_the_briefing_and_the_plain_audit_are_approved_beforehand():
    settings = yaml.safe_load(TEXT.split("---\n")[1])
    assert re.findall(r"\((.*?)\)", settings["allowed-tools"]) == [
        "memory-loop audit",
        "memory-loop audit briefing",
        "memory-loop audit briefing *",
    ]
    assert settings["disable-model-invocation"]
    assert "hooks" not in settings


def test_the_examples_of_the_manual_are_accepted(cli):
    write("CLAUDE.md", RULES)
    case, monitors = code_blocks(ROOT / "docs/checks.md", "yaml")
    assert "push-gently" in cli("correction", "add", "-", stdin=case).out
    assert len(cli.json("monitor", "add", "-", stdin=monitors)["monitors"]) == 3
