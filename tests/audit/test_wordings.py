"""A reworded rule's rates, side by side."""

import pytest

from tests.support.sessions import LINKED, RULE, Log, commit, watch

LONGER = f"{RULE} Use `pytest`."


@pytest.mark.parametrize(("old", "new"), [(RULE, LONGER), (LONGER, RULE)])
@pytest.mark.parametrize("by_record", [True, False])
def test_each_session_counts_for_the_wording_that_it_had(cli, project, old, new, by_record):
    def session(day, text, *commands):
        log = Log(day, day=day).prompt()
        (log.given(f"- {text}") if by_record else log).bash(*commands).save()

    commit(project, "2026-01-01", {"CLAUDE.md": f"- {old}\n"})
    watch(cli, LINKED)
    session("2026-01-02", old, "git commit", "git commit")
    assert cli.json("audit")["monitors"][0]["wordings"] == []
    Log("2026-01-02").path.unlink()
    commit(project, "2026-02-01", {"CLAUDE.md": f"- {new}\n"})
    session("2026-02-02", new, "pytest", "git commit")
    for _ in ("before it is accepted again", "after"):
        wordings = cli.json("audit")["monitors"][0]["wordings"]
        assert [(each["text"], each["opportunities"], each["rate"]) for each in wordings] == [
            (old, 2, 0),
            (new, 1, 1),
        ]
        cli("monitor", "accept", "tested")
    assert all(
        words in cli("audit").out for words in ("earlier wording", "present wording", "an observation")
    )
