import re

import pytest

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
