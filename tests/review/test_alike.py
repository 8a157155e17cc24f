"""Corrections and monitors are reviewed in one way."""

import json

import pytest

from tests.support import bullets, write
from tests.support.sessions import RULE, TESTED

DRAFTS = {"monitor": TESTED, "correction": {"prompt": "Commit it.", "checks": [{"invokes": "pytest"}]}}
pytestmark = pytest.mark.parametrize("kind", DRAFTS)


def add(cli, kind, *ids, **fields):
    return cli(kind, "add", "-", stdin=json.dumps([{**DRAFTS[kind], "id": name, **fields} for name in ids]))


def statuses(cli, kind):
    listed = cli.json(kind, "list")
    return {
        draft["id"]: draft["status"] for draft in (*listed[f"{kind}s"], *listed.get("other_projects", ()))
    }


@pytest.fixture
def abroad(cli, kind, tmp_path, monkeypatch):
    """Another project, with one pending draft."""
    folder = write(tmp_path / "abroad/CLAUDE.md", bullets("Sign every tag.")).parent
    with monkeypatch.context() as patch:
        patch.chdir(folder)
        add(cli, kind, "abroad", lesson="every tag")
    return folder


def test_all_accepts_what_is_pending_in_this_project_and_nothing_else(cli, kind, abroad):
    add(cli, kind, "a", "b", "no")
    cli(kind, "reject", "no")
    assert "pytest" in cli(kind, "accept", "--all").out
    assert statuses(cli, kind) == {"a": "accepted", "b": "accepted", "no": "rejected", "abroad": "pending"}
    assert f"No {kind} is pending" in cli(kind, "accept", "--all").out


@pytest.mark.parametrize("arguments", [[], ["a", "--all"]])
def test_accept_takes_ids_or_all(cli, kind, arguments):
    add(cli, kind, "a")
    assert "--all" in cli(kind, "accept", *arguments, code=2).err
    assert statuses(cli, kind) == {"a": "pending"}


def test_the_list_has_every_project_and_this_one_first(cli, kind, abroad):
    add(cli, kind, "own")
    here, _, there = cli(kind, "list").out.partition(str(abroad))
    assert ("own" in here, "abroad" in here, "own" in there) == (True, False, False)
    assert "Sign every tag." in there
    as_released = {"monitor": ["own"], "correction": ["abroad", "own"]}
    assert [draft["id"] for draft in cli.json(kind, "list")[f"{kind}s"]] == as_released[kind]


def test_a_phrase_links_a_rule_that_stands_in_two_files(cli, kind):
    write("CLAUDE.md", f"## Git\n{bullets(RULE)}")
    write(".claude/rules/tests.md", f"## Testing\n{bullets(RULE)}")
    assert "names 2" not in add(cli, kind, "a", lesson="before committing").err
    cli(kind, "accept", "a")
    assert cli.json(kind, "list")[f"{kind}s"][0]["lesson"].endswith("/CLAUDE.md")
    assert len(cli.json("audit")["unmonitored"]) == {"monitor": 0, "correction": 2}[kind]


def test_a_phrase_links_neither_of_two_rules_that_say_the_opposite(cli, kind):
    write("CLAUDE.md", f"## Always\n{bullets('Squash the commits.')}")
    write(".claude/rules/git.md", f"## Never\n{bullets('Squash the commits.')}")
    assert "names 2" in add(cli, kind, "a", lesson="Squash").err


def test_a_folder_is_read_at_any_depth_but_for_installed_packages(cli, kind):
    write("team/deep/a.YAML", json.dumps({**DRAFTS[kind], "id": "a"}))
    write("team/node_modules/b.json", {**DRAFTS[kind], "id": "b"})
    write("team/.groundwork/c.json", {**DRAFTS[kind], "id": "c"})
    cli(kind, "add", "team")
    assert list(statuses(cli, kind)) == {"monitor": ["a", "c"], "correction": ["a"]}[kind]
