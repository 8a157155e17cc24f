import re

import click
import pytest

from memory_loop.cli import cli as memory_loop
from tests.support import configure


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("tutor record a 9", "('9'). 1, 2, 3, 4 중 하나"),
        ("audit --sessions /nope", "('/nope'). 실제로 있고"),
        ("status --only x", "'--only' 값이 잘못되었습니다('x')"),
        ("replay run --jobs 0", "1 이상 64 이하의 정수"),
        ("nope", "없는 명령입니다('nope')"),
        ("tutor nope", "쓸 수 있는 명령: add"),
        ("--nope", "--nope 옵션은 없습니다"),
        ("doctor --repai", "--repair"),
        ("tutor record", "값이 빠졌습니다"),
        ("status --only", "값이 필요합니다"),
        ("doctor --repair=1", "값을 지정할 수 없습니다"),
        ("doctor now", "필요 없는 인자가 있습니다: now"),
        ("tutor relink a", "하나만 지정하세요"),
    ],
)
def test_a_usage_error_is_in_the_chosen_language(cli, command, said):
    assert "Error: " in cli(*command.split(), code=2).err
    configure(language="ko")
    error = cli(*command.split(), code=2).err
    assert said in error
    assert not re.search("Usage|Try|Error", error)


def test_help_and_json_stay_english(cli):
    configure(language="ko")
    assert cli("tutor", "--help").out.isascii()
    assert "오류" not in cli("tutor", code=None).err
    assert cli("doctor", "--nope", "--json", code=2).err.isascii()


def names_below(group, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield (*path, name)
        if isinstance(command, click.Group):
            yield from names_below(command, (*path, name))


def test_help_says_where_to_start_and_puts_the_tutor_and_replay_first(cli):
    out = cli("--help").out
    assert re.search(r"Start here:.*tutor quiz.*replay run", out, re.DOTALL)
    assert re.findall(r"^  (\w+)  ", out, re.MULTILINE)[:3] == ["tutor", "init", "replay"]


def test_help_cuts_no_line_off_and_hides_only_a_former_name_and_what_a_skill_calls(cli):
    unlisted = []
    for *group, name in names_below(memory_loop):
        assert cli(*group, name, "--help").out.startswith("Usage:")
        listing = cli(*group, "--help", COLUMNS=50).out
        assert not re.search(r"\w\.\.\.$", listing, re.MULTILINE)
        if not re.search(rf"^  {name}  ", listing, re.MULTILINE):
            unlisted.append(" ".join([*group, name]))
    assert unlisted == ["audit briefing", "audit corrections", "tutor record", "tutor start", "improve"]
