"""Hostile files, full streams and signals end a command with its documented exit code."""

import os
import signal
import subprocess
import sys

import pytest

from memory_loop.core.errors import Refused
from memory_loop.storage import documents
from tests.support import ROOT, needs_posix, require

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 20))
HOSTILE = {
    "aliases inside a key": ("? " + BOMB.replace("\n", "\n  ") + "\n: x", "100,000 values"),
    "a list as a key": ("? [a]\n: x", "key that is a list"),
    "a flat list": ("- a\n" * 1_200_000, "100,000 values"),
    "a flat JSON list": ("[" + "1," * 200_000 + "1]", "100,000 values"),
    "a long text, repeated": ("- &a " + "x" * 10**6 + "\n" + "- *a\n" * 1000, "100,000 values"),
    "a list inside itself": ("&a [*a, *a]", "nested"),
    "nesting": ("a: " + "[" * 10**6, "nested"),
}


@pytest.mark.parametrize(("text", "message"), HOSTILE.values(), ids=HOSTILE)
def test_a_hostile_document_is_refused(text, message):
    with pytest.raises(Refused, match=message):
        documents.validated(documents.parse(text, "file"), "items")


@pytest.mark.parametrize("has_libyaml", [True, False])
def test_either_parser_reads_the_same(monkeypatch, has_libyaml):
    monkeypatch.setattr("yaml.__with_libyaml__", has_libyaml and documents.yaml.__with_libyaml__)
    document = documents.parse("a: &a {b: no, c: ''}\nd:\n  <<: *a\n  e:\n", "file")
    assert document.data == {"a": {"b": "no", "c": ""}, "d": {"b": "no", "c": "", "e": None}}
    assert document.lines["d", "e"] == 4


@pytest.mark.parametrize("full", [["stdout"], ["stdout", "stderr"]], ids="+".join)
@pytest.mark.parametrize("command", ["tutor export", "--help"])
def test_a_full_stdout_exits_3(command, full):
    require(os.path.exists("/dev/full"), "needs /dev/full")
    with open("/dev/full", "w") as device:
        done = subprocess.run(
            [sys.executable, "-m", "memory_loop", *command.split()],
            env={**os.environ, "PYTHONPATH": str(ROOT / "scripts")},
            check=False,
            **{"stderr": subprocess.PIPE, **dict.fromkeys(full, device)},
        )
    assert done.returncode == 3
    assert "stderr" in full or done.stderr.endswith(b"Free some space and try again.\n")


SWALLOWS_INTERRUPTS = """
import signal, time, memory_loop.cli, memory_loop.tutor.store as store
signal.signal(signal.SIGINT, signal.default_int_handler)
memory_loop.cli.GRACE_SECONDS = 0.1
def stuck(self):
    while True:
        try:
            print("stuck", flush=True)
            time.sleep(60)
        except KeyboardInterrupt:
            pass
store.TutorStore.state = stuck
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_even_code_that_swallows_it(cli, number):
    needs_posix()
    process = cli.spawn("tutor", "list", prelude=SWALLOWS_INTERRUPTS)
    try:
        process.stdout.readline()
        process.send_signal(number)
        assert process.wait(30) == 3
    finally:
        process.kill()
