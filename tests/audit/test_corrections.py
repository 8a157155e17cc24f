import pytest

from tests.support import FIXTURES
from tests.support.sessions import Log


def moments(cli, *arguments, **options):
    return cli.json("audit", "corrections", *arguments, **options)["moments"]


@pytest.mark.parametrize("release", ["2.1.37", "2.1.185", "2.1.358"])
def test_each_release_gives_the_same_moments_newest_first(cli, state, release):
    found = moments(cli, "--sessions", FIXTURES / "sessions" / release)

    assert [(each["kind"], each["tried"], each["said"], bool(each["call"])) for each in found] == [
        ("interrupted", "", "P-SIX this one", False),
        ("interrupted", "sleep 1; echo four", "P-FIVE wrong one", True),
        ("refused", "git push", "P-FOUR never push", True),
        ("refused", "git commit -m two", "run the tests first", True),
    ]
    assert not state.exists()


def test_a_fork_repeats_no_moment_and_another_project_gives_none(cli):
    original = Log("a").refused("rm a", "Keep it.").says().interrupted().save()
    fork = Log("b")
    fork.rows = original.rows
    fork.save()
    Log("c", "/srv/other").refused("rm b").save()

    assert len(moments(cli)) == 2
    assert len(moments(cli, "--all-projects")) == 3


def test_a_later_prompt_is_not_taken_for_words_on_a_refusal_that_the_agent_went_on_from(cli):
    Log("a").refused("rm a").says("I will leave it.").prompt("Now the docs.").save()

    assert [each["said"] for each in moments(cli)] == [""]


def test_it_shows_the_latest_of_the_current_session_without_secrets(cli):
    log = (
        Log("here").refused("rm a", "No.").refused("login --token hunter2", "The password is hunter2").save()
    )
    Log("there", day="2026-03-09").refused("rm c").save()

    out = cli("audit", "corrections", "--session", "current", "--limit", 1, CLAUDE_CODE_SESSION_ID="here").out
    assert out == (
        f"2026-03-02 09:00  refused  here  {log.calls[1]}\n"
        "  tried: login --token [masked]\n"
        "  said: The password is [masked]\n"
    )
    assert "only inside Claude Code" in cli("audit", "corrections", "--session", "current", code=2).err
    assert "no session 'x'" in cli("audit", "corrections", "--session", "x", code=2).err
