"""`process.run` and the scratch folders, with real processes."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from memory_loop.core.system import process_tree
from memory_loop.isolation import process
from memory_loop.isolation.process import MAX_OUTPUT_BYTES
from memory_loop.isolation.scratch import scratch_folder
from tests.support import ROOT, require, wait_until, write
from tests.support.replay import is_running

NEW_SESSION = f"{sys.executable} -ISc 'import os, sys; os.setsid(); os.execvp(sys.argv[1], sys.argv[1:])'"
STUBBORN = """/bin/sh -c 'trap "" TERM; echo $$ > pid.new; /bin/mv pid.new pid; exec /bin/sleep 600'"""
ESCAPES = {
    "another session": f"{NEW_SESSION} {STUBBORN} &",
    "a daemon": f"({NEW_SESSION} {STUBBORN} >/dev/null 2>&1 &);",
    "no environment or output": f"env -i {NEW_SESSION} {STUBBORN} >/dev/null 2>&1 &",
    "no environment or parent": f"(env -i {NEW_SESSION} {STUBBORN} &);",
}


def sh(script, timeout=60, **options):
    return process.run(["sh", "-c", script], Path.cwd(), timeout, **options)


def pid():
    wait_until(Path("pid").exists)
    return Path("pid").read_text()


def python(program, *before):
    prelude = "from pathlib import Path\nfrom memory_loop.isolation import process, scratch\n"
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "scripts")}
    argv = [*before, sys.executable, "-c", prelude + program]
    return subprocess.Popen(argv, env=environment, stdout=subprocess.PIPE, text=True, start_new_session=True)


def test_a_run_that_times_out_keeps_what_it_printed():
    done = sh("echo step; echo note >&2; sleep 600", timeout=0.5)
    assert (done.stdout, done.stderr, done.problem.cause) == ("step\n", "note\n", "timeout")
    with pytest.raises(type(done.problem), match="timed out"):
        done.whole()


@pytest.mark.parametrize("script", ["yes", "yes > trace", "head -c 16000001 /dev/zero > trace"])
def test_output_and_watched_files_are_capped_as_they_grow(script):
    done = sh(f"echo first; {script}", watched=[Path("trace")])
    assert done.problem.cause == "output"
    assert done.stdout.startswith("first\n")
    assert len(done.stdout) <= MAX_OUTPUT_BYTES
    Path("trace").unlink(missing_ok=True)


@pytest.mark.parametrize("escape", ESCAPES)
def test_a_stop_ends_children_wherever_they_went(escape):
    if escape == "no environment or parent" and sys.platform != "linux":
        pytest.skip("only Linux shows which files a process holds")
    threading.Thread(target=lambda: (pid(), process.stop_requested.set())).start()
    try:
        with pytest.raises(process.Stopped) as stopped:
            sh(f"echo step; {ESCAPES[escape]} sleep 600")
    finally:
        process.stop_requested.clear()
    assert stopped.value.stdout == "step\n"
    wait_until(lambda: not is_running(pid()), 10)


def test_a_time_out_ends_a_daemon_and_spares_that_of_another_run():
    sh(f"{ESCAPES['a daemon']} until [ -e pid ]; do sleep 0.05; done", keep_children=True)
    spared = int(pid())
    try:
        Path("pid").unlink()
        assert sh(f"{ESCAPES['a daemon']} sleep 600", timeout=1.5).problem
        wait_until(lambda: not is_running(pid()), 10)
        assert is_running(spared)
    finally:
        os.kill(spared, signal.SIGKILL)


def test_ps_finds_a_marked_process_where_there_is_no_proc():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={**os.environ, "MARK": "f00dfeed"}) as marked:
        listed = list(process_tree._from_ps("f00dfeed"))
    assert [(each.pid, each.parent) for each in listed if each.is_marked] == [(marked.pid, os.getpid())]


@pytest.mark.parametrize("escape", ["a daemon", "no environment or output"])
def test_killing_memory_loop_ends_its_agent_and_a_later_run_clears_its_copy(tmp_path, escape):
    script = f"{ESCAPES[escape]} sleep 600"
    program = f"""
with scratch.scratch_folder() as folder:
    (folder / "closed").mkdir()
    (folder / "closed/file").touch()
    (folder / "closed").chmod(0o500)
    print(folder, flush=True)
    process.run(["sh", "-c", {script!r}], Path.cwd(), 600)
"""
    others = write(tmp_path / "tmp/memory-loop-checkout/notes.md", "mine")
    with python(program) as killed:
        folder, agent = Path(killed.stdout.readline().strip()), pid()
        python("with scratch.scratch_folder(): pass").communicate()
        was_spared = folder.exists()
        os.killpg(killed.pid, signal.SIGKILL)
    assert was_spared
    wait_until(lambda: not is_running(agent), 10)
    with scratch_folder():
        assert not folder.exists()
    assert others.exists()


def test_a_kept_child_outlives_memory_loop():
    python(
        f"process.run(['sh', '-c', {STUBBORN + ' &'!r}], Path.cwd(), 60, keep_children=True)"
    ).communicate()
    time.sleep(0.5)  # for the guardian to act, if it would
    assert is_running(pid())
    os.kill(int(pid()), signal.SIGKILL)


def test_a_full_temporary_folder_is_a_problem_even_if_the_program_hides_it():
    small_disk = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        'mount -t tmpfs -o size=256k none "$TMPDIR" && exec "$@"',
        "sh",
    ]
    can_mount = sys.platform == "linux" and subprocess.run([*small_disk, "true"], check=False).returncode == 0
    require(can_mount, "no mount namespace is available")
    fill = "head -c 300000 /dev/zero > big"
    scripts = ["head -c 100000 /dev/zero > big", f"{fill} 2>/dev/null; true", f"{fill}; rm big", "true"]
    program = f"""
for script in {scripts!r}:
    with scratch.scratch_folder() as folder:
        problem = process.run(["sh", "-c", script], folder, 60).problem
        print(problem and problem.cause)
"""
    assert python(program, *small_disk).communicate()[0].split() == ["None", "workspace", "workspace", "None"]
