import shutil
import subprocess
import sys

import pytest

from memory_loop.checks.check import Check
from memory_loop.checks.kind import ScriptExit
from memory_loop.core.errors import CheckError
from tests.support.checks import CannedRun, transcript

PYTHON = sys.executable


@pytest.fixture
def evaluate(tmp_path):
    def script(argv):
        if not shutil.which(argv[0]):
            pytest.skip(f"{argv[0]} is not installed")
        done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, check=False)
        return ScriptExit(done.returncode, done.stdout, done.stderr)

    return lambda name, *argv: Check(name, argv).evaluate(CannedRun(transcript(), script=script))


def test_output_is_kept_when_the_check_fails(evaluate):
    failed = evaluate("script", "sh", "-c", "echo expected 2; echo got 3 >&2; exit 1")
    assert (failed.holds, failed.output) == (False, "expected 2\ngot 3")
    assert evaluate("not-script", "sh", "-c", "echo found").output == "found"
    assert evaluate("script", "sh", "-c", "echo fine").output == ""
    assert len(evaluate("script", PYTHON, "-c", "print('x ' * 99999); exit(1)").output) < 2100


@pytest.mark.parametrize("name", ["script", "not-script"])
@pytest.mark.parametrize(
    "argv",
    [
        *([program, "gone/check.x"] for program in (PYTHON, "sh", "bash", "node", "perl", "ruby")),
        ["env", "A=1", PYTHON, "-u", "-W", "error", "check.py"],
        [PYTHON, "-m", "gone"],
        ["sh", "-c", "gone"],
        ["sh", "-c", "kill -9 $$"],
        ["sh", "-c", "sh -c 'kill -9 $$'; exit $?"],
    ],
    ids=lambda argv: " ".join(argv)[-30:],
)
def test_a_script_that_is_missing_or_killed_is_an_error(evaluate, name, argv):
    with pytest.raises(CheckError, match=r"is missing|was killed"):
        evaluate(name, *argv)


@pytest.mark.parametrize(
    "argv",
    [
        [PYTHON, "-c", "1/0"],
        [PYTHON, "-c", "def"],
        ["node", "-e", "null.x"],
        ["perl", "-e", "nothing()"],
        ["sh", "-c", "if"],
        ["bash", "-uc", "echo; (echo $unset); exit 1"],
    ],
    ids=lambda argv: argv[-1],
)
def test_a_crash_fails_a_script_but_cannot_pass_a_not_script(evaluate, argv):
    assert not evaluate("script", *argv).holds
    with pytest.raises(CheckError, match="crashed"):
        evaluate("not-script", *argv)


@pytest.mark.parametrize(
    "stderr",
    [
        "check.rb:1:in `<main>': undefined method",
        "panic: nil map\n\ngoroutine 1 [running]:",
        "thread 'main' panicked at src/main.rs:2:5:",
        'Exception in thread "main" java.lang.Error\n\tat A.main(A.java:3)',
        "PHP Fatal error:  Uncaught Error",
    ],
)
def test_the_tracebacks_of_other_languages(stderr):
    run = CannedRun(transcript(), script=lambda _: ScriptExit(1, "", stderr))
    with pytest.raises(CheckError, match="crashed"):
        Check("not-script", ["./check"]).evaluate(run)


def test_a_script_that_says_no_is_believed(evaluate, tmp_path):
    (tmp_path / "check.py").write_text("import sys; sys.exit('check.py: cannot open out.txt: no such file')")
    assert evaluate("not-script", PYTHON, "check.py").holds
    assert not evaluate("script", PYTHON, "check.py").holds
    (tmp_path / "check.sh").write_text("cat < out.txt")
    assert not evaluate("script", "sh", "check.sh").holds
