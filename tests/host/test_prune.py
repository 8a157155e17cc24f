import json

from tests.ledger.world import follow
from tests.support import bullets, write
from tests.support.fake_api import text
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
