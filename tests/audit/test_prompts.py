"""What the person typed."""

from tests.support import contents
from tests.support.sessions import Log

SKILL = "<command-message>a</command-message><command-name>/ship</command-name>"


def said(cli, *arguments):
    return [prompt["said"] for prompt in cli.json("audit", "prompts", *arguments)["prompts"]]


def test_it_lists_only_the_persons_words_once_and_stores_nothing(cli, home):
    log = Log("a").prompt("<system_instruction>Be good.</system_instruction> Fix\nit.").says().compacted()
    log.prompt("<task-notification>done").prompt("Implement the following plan: x").says().prompt(
        SKILL
    ).says()
    log.row("attachment", attachment={"type": "queued_command", "prompt": "린트도 돌려 줘"}).save()
    log.save(log.path.with_name("fork.jsonl"))
    before = contents(home)
    assert said(cli) == ["린트도 돌려 줘", "Fix it."]
    assert contents(home) == before


def test_a_match_is_sought_in_all_of_the_masked_text_and_shown(cli):
    Log("a").prompt(f"password=hunter22 {'word ' * 200}LINT fails").says().prompt("Thanks.").save()
    assert said(cli)[1].startswith("password=[masked] word")
    assert len(said(cli)[1].encode()) <= 300
    assert [text[-15:] for text in said(cli, "--match", "lint")] == ["word LINT fails"]
    assert said(cli, "--match", "hunter") == []
    assert "not a valid regex" in cli("audit", "prompts", "--match", "(", code=2).err


def test_the_pages_count_all_and_miss_none(cli):
    for number in range(3):
        log = Log(f"s{number}").prompt("Run the linter.").says()
        for turn in range(50):
            log.prompt(f"task-{number}-{turn} {'x ' * 200}").says()
        log.save()
    first, second = (cli("audit", "prompts", "--page", page).out for page in (1, 2))
    assert first.startswith("153 messages in 3 sessions")
    assert (len(first.encode()) < 28_000, first.strip().endswith("--page 2")) == (True, True)
    assert (first + second).count("task-") == 150
    assert "[3 messages in 3 sessions] Run the linter." in first + second
    cli("audit", "prompts", "--page", 3, code=2)
