import pytest

from tests.support import write
from tests.support.fake_api import bash, steps, text, tool
from tests.support.sessions import Log


@pytest.mark.usefixtures("installed")
def test_the_skill_brings_the_facts_and_may_neither_read_messages_nor_edit_unasked(api, claude, project):
    rules = write(project / "CLAUDE.md", "- Read `docs/old.md` first.\n")
    Log("past").prompt("my private words").says().save()
    edit = tool("Write", file_path=str(rules), content="")
    api.respond = steps(
        bash("memory-loop audit prompts"), tool("Read", file_path=str(rules)), edit, text("Done.")
    )
    claude("-p", "--permission-mode", "dontAsk", stdin="/memory-loop:improve")
    assert "CLAUDE.md:1 docs/old.md" in api.heard()
    assert ("private words" in api.heard(), bool(rules.read_bytes())) == (False, True)
