import pytest

from tests.support import wait_until, write
from tests.support.experiment import experiment, report, run, trials


def status(cli, code):
    return cli.json("experiment", "readiness", "e.json", code=code)["status"]


def late_store(project, delay, **external):
    """What the learning arm writes is indexed by another process, once `delay` has run."""
    agent = f"""
    [ -z "$MEMORY_LOOP_KNOWLEDGE" ] || exit 9
    case $MEMORY_LOOP_KNOWLEDGE_ACCESS in
        read-write) cat > {project}/inbox; ({delay}; mv {project}/inbox {project}/index) & ;;
        read) cat {project}/index || true ;;
    esac
    """
    experiment(agent, knowledge={"external": {"probe": ["test", "-e", "index"], **external}})


def test_the_gate_waits_for_a_store_that_indexes_late(cli, project):
    late_store(project, "sleep 1.5")
    assert "external store is shared" in cli("experiment", "plan", "e.json").out
    run(cli)
    found = report(cli)
    assert (found["readiness"], found["scenarios"]["exact_replay"]["replay_pass_rate"]) == ("ready", 1)
    assert any("external store is shared" in warning for warning in found["warnings"])


def test_not_ready_stays_shut_whatever_the_flags(cli, project):
    late_store(project, f"for _ in $(seq 600); do [ -e {project}/go ] && break; sleep 0.1; done", wait=0.2)
    assert "not_ready" in run(cli, "--allow-unverified", code=3).err
    assert status(cli, 3) == "not_ready"
    assert len(trials()) == 1
    write("go", "")
    wait_until((project / "index").exists)
    assert status(cli, 0) == "ready"
    run(cli)
    assert len(trials("learning")) == 1


def test_managed_files_that_are_still_changing_are_not_ready(cli, project):
    writer = (
        f'for n in $(seq 900); do [ -e {project}/stop ] && break; echo $n >> "$MEMORY_LOOP_KNOWLEDGE/log"'
    )
    experiment(f"({writer}; sleep 0.02; done) &", knowledge={"wait": 0})
    assert "still changing" in run(cli, code=3).err
    write("stop", "")


@pytest.mark.parametrize("probe", [["no-such-probe"], ["sh", "-c", "exit 2"], ["sleep", "60"]])
def test_a_broken_probe_is_unverified(cli, monkeypatch, probe):
    monkeypatch.setattr("memory_loop.experiment.readiness._SHORTEST_PROBE_TIMEOUT", 0.5)
    experiment("echo fact", knowledge={"external": {"probe": probe, "wait": 0}})
    assert status(cli, 3) == "unverified"
    assert "unverified" in run(cli, code=3).err
    assert trials("replay") == []


def test_unsupported_stops_before_any_agent(cli):
    experiment("echo fact", knowledge={"external": {}})
    assert status(cli, 3) == "unsupported"
    assert "unsupported" in run(cli, code=3).err
    assert trials() == []
    run(cli, "--allow-unverified")
    assert report(cli)["readiness"] == "unverified"


def test_a_released_run_is_unverified_for_good(cli, project):
    script = f'[ "$MEMORY_LOOP_KNOWLEDGE_ACCESS" != read ] || [ -e {project}/mended ]'
    experiment(script, knowledge={"external": {"probe": ["sh", "-c", "test -e mended || exit 2"]}})
    run(cli, "--allow-unverified", code=3)
    write("mended", "")
    run(cli)
    assert report(cli)["readiness"] == "unverified"
