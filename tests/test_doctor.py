import shutil
import sys

import pytest

from memory_loop.core.language import Words
from memory_loop.trials import alarm
from tests.support import FIXTURES, bullets, configure, write


def findings(cli, **options):
    return {each["check"]: each["message"] for each in cli.json("doctor", code=1, **options)["findings"]}


def test_a_healthy_setup_has_no_finding(cli, habits):
    write(habits, bullets("A lesson"))
    cli.add("a")
    assert cli.json("doctor")["findings"] == []


def test_each_finding_comes_with_its_fix(cli, monkeypatch):
    configure(dayStartHour=24)
    monkeypatch.setitem(sys.modules, "jinja2", None)
    found = findings(cli, MEMORY_LOOP_HOME=write("a-file", "") / "state")
    assert "from 0 to 23" in found["config"]
    assert "Reinstall" in found["dependencies"]
    assert "allowWrite" in found["write access"]
    assert "memory-loop init" in found["lesson files"]


def test_it_starts_no_program(cli, habits, monkeypatch):
    write(habits, bullets("A lesson"))
    write(".claude/settings.json", {"apiKeyHelper": "touch ran"})
    monkeypatch.setattr("subprocess.Popen.__init__", lambda *_, **__: pytest.fail("it started a program"))
    assert "does not load" in cli("doctor").out


def test_another_repositorys_file_is_not_its_concern(cli, habits, tmp_path):
    write(habits, bullets("A lesson"))
    write(tmp_path / "other/.git/HEAD", "")
    configure(extraLessonFiles=[str(write(tmp_path / "other/lessons.md", ""))])
    assert "other/lessons.md" not in cli("doctor").out


def test_it_reports_the_dry_run_alarm(cli, habits, state):
    write(habits, bullets("A lesson"))
    alarm.sound(str(state), Words("a file was written"))
    assert "a file was written" in findings(cli)["replay"]


@pytest.mark.parametrize(
    "spoil",
    [lambda data: b"junk" * 99, lambda data: data[:5000], lambda data: data[:-4096] + b"\xff" * 4096],
    ids=["header", "cut short", "last page"],
)
def test_it_finds_damage_to_the_audits_files(cli, habits, state, spoil):
    write(habits, bullets("A lesson"))
    shutil.copytree(FIXTURES / "audit-format-1", state)
    cli("doctor")
    tallies, journal = state / "audit/tallies.sqlite", state / "monitors/journal.jsonl"
    whole = journal.read_bytes()
    write(tallies, spoil(tallies.read_bytes()))
    write(journal, whole + b"{\n")
    found = findings(cli)
    assert "remove it and run `memory-loop audit`" in found["audit"]
    assert "journal.jsonl:3: skipped a damaged line. Mend" in found["monitors"]
    tallies.unlink()
    write(journal, whole)
    cli("doctor")
