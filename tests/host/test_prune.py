import json

from memory_loop.claude_code.sessions.files import folder_name
from tests.support import bullets, write
from tests.support.fake_api import text
from tests.support.ledger import follow
from tests.support.replay import accept

SHORT, LONG = "Store times in UTC.", "Always convert every time to UTC before you save it."


def test_of_two_rules_in_different_files_that_cover_for_each_other_one_stays(cli, api, home, project):
    shared = write(project / "CLAUDE.md", bullets(SHORT))
    personal = write(home / ".claude/CLAUDE.md", bullets(LONG, "Answer briefly."))
    api.respond = lambda request: text("pnpm" if " UTC" in json.dumps(request) else "npm")
    for name, rule in (("short", SHORT), ("long", LONG)):
        accept(cli, name, lesson=rule, agent={"type": "claude"})

    found = cli.json("prune", "--jobs", 2)
    assert [each["text"] for each in found["drop"]] == [LONG]
    heard = [(SHORT in request, LONG in request) for request in map(json.dumps, api.turns)]
    assert heard.count((True, False)) == 2 * 14
    follow(cli, found["apply"])
    assert (shared.read_text(), personal.read_text()) == (bullets(SHORT), bullets("Answer briefly."))


def test_a_shared_rule_that_auto_memory_covers_for_stays(cli, api, home, project):
    write(project / "CLAUDE.md", bullets(SHORT))
    write(project / "CLAUDE.local.md", bullets("Answer briefly."))
    write(
        home / ".claude/projects" / folder_name(str(project)) / "memory/MEMORY.md", bullets("Times are UTC.")
    )
    api.respond = lambda request: text("pnpm" if " UTC" in json.dumps(request) else "npm")
    accept(cli, lesson=SHORT, agent={"type": "claude"})

    found = cli.json("prune", "--jobs", 1)
    assert [each["reason"] for each in found["keep"] if each["text"] == SHORT] == ["team"]
    assert ["Answer briefly" in json.dumps(request) for request in api.turns] == [True] * 4 + [False]
