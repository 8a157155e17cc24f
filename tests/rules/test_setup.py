import json

from tests.support import bullets, configure, write


def test_init_writes_a_template_once(cli, habits):
    assert cli("init").out == "@~/.claude/groundwork/HABITS.md\n"
    assert cli.refs() == []
    write(habits, habits.read_text(encoding="utf-8") + bullets("Mine"))
    assert cli.json("init")["created"] is False
    assert len(cli.refs()) == 1


def test_a_file_is_offered_by_name_and_read_only_once_tracked(cli):
    config = configure(otherPlugin={"keep": "이것"})
    write("tasks/lessons.md", bullets("Quote your paths"))
    write("CLAUDE.md", bullets("An agent's note"))
    briefing = cli("tutor", "start").out
    assert "tasks/lessons.md" in briefing
    assert "memory-loop init" in briefing
    assert "CLAUDE.md" not in briefing
    assert "Quote" not in briefing

    for _ in range(2):
        cli("tutor", "track", "tasks/lessons.md")
    saved = json.loads(config.read_bytes())
    assert saved["otherPlugin"] == {"keep": "이것"}
    assert len(saved["extraLessonFiles"]) == 1
    briefing = cli("tutor", "start").out
    assert "Quote your paths" in briefing
    assert "[trouble]" not in briefing


def test_track_remembers_the_chosen_section(cli):
    write("l.md", "## Mine\n- One\n## Theirs\n- Two")
    cli("tutor", "track", "l.md", "--section", "Mine")
    assert [lesson["text"] for lesson in cli.json("tutor", "sync-check")["new"]] == ["One"]
    assert "Nope" in cli("tutor", "track", "l.md", "--section", "Nope", code=2).err


def test_track_refuses_a_missing_file_and_leaves_a_broken_config_alone(cli):
    config = write(configure(), '{"a": ')
    assert "does not exist" in cli("tutor", "track", "l.md", code=2).err
    write("l.md", bullets("One"))
    assert "Correct it first" in cli("tutor", "track", "l.md", code=2).err
    assert config.read_bytes() == b'{"a": '
