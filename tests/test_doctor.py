import sys

from tests.support import bullets, configure, write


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
