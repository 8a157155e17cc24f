"""The `script` check: asks a program. Its exit code is a verdict only if it got as far as giving one."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence

from memory_loop.checks.kind import CheckedRun, CheckKind, Finding, ScriptExit
from memory_loop.core.errors import CheckError
from memory_loop.core.language import Words
from memory_loop.shell.options import arguments_of, program_of
from memory_loop.transcripts.masking import masked, quoted

_OUTPUT_CHARS = 2000
_SEARCHED_CHARS = 20_000
# A shell's codes for a command that it cannot run or find, and for one that a signal ended. 9009 is Windows'.
_NOT_STARTED = (126, 127, 9009)
_KILLED = (130, 134, 137, 139, 143)
# These say no with 1, and more means trouble.
_TESTERS = ("grep", "egrep", "fgrep", "rg", "diff", "cmp", "test", "awk", "jq")

# How the interpreters say that the script or module NAME is not there.
_MISSING = (
    r"(?im)(can't open|cannot open|could not open|cannot find module|module not found|directory --)"
    r"[\w :]{0,20}?['\"]?([^'\"\n]{0,1000}[/\\])?NAME(?![\w.])"
    r"|^\S*sh: (.*/)?NAME: no such file|: no module named NAME$"
)
_LAUNCHER = re.compile(r"(python|pypy|py|(ba|da|z|k)?sh|node|deno|bun|ruby|perl|php|lua|Rscript|awk)[\d.]*")
_CRASH = re.compile(
    r"""
      Traceback\ \(most\ recent\ call\ last\): | ^\ *File\ ".*",\ line\ \d+$   # Python
    | ^[\ \t]+at\ .*(:\d+:\d+\)?(\ \{)?|\.(java|kt|scala):\d+\)|:line\ \d+)$       # JavaScript, JVM, .NET
    | ^Exception\ in\ thread\ | ^Unhandled\ exception
    | ^\S+:\d+:in\ [`'] | \((Syntax|Load)Error\)$                              # Ruby
    | ^goroutine\ \d+\ \[ | ^thread\ '.*panicked\ at                           # Go, Rust
    | \ at\ \S+\ line\ \d+[.,] | ^(PHP\ )?(Fatal|Parse)\ error:                # Perl, PHP
    | ^stack\ traceback: | ^Execution\ halted$                                 # Lua, R
    | :\ (line\ )?\d+:\ .*([Ss]yntax\ error|unbound\ variable|not\ set|not\ found|[Bb]ad\ substitution)
    """,
    re.VERBOSE | re.MULTILINE,
)


class Script(CheckKind[Sequence[str]]):
    schema = {"$ref": "case.json#/$defs/argv"}  # noqa: RUF012 (never changed)
    is_pure = False

    def evaluate(self, value: Sequence[str], run: CheckedRun) -> Finding:
        result = _finished(value, run)
        return _finding(result, holds=result.code == 0)

    def evaluate_negated(self, value: Sequence[str], run: CheckedRun) -> Finding:
        result = _finished(value, run)
        has_given_up = result.code > 1 and arguments_of(tuple(value)).program in _TESTERS
        if has_given_up or (result.code and _CRASH.search(result.stderr[-_SEARCHED_CHARS:])):
            raise _error(value, result, Words("crashed", "실행 중 오류로 끝났습니다"))
        return _finding(result, holds=result.code != 0)

    def show(self, value: Sequence[str]) -> str:
        return shlex.join(value)

    def argv(self, value: Sequence[str]) -> Sequence[str]:
        return value


def _finished(argv: Sequence[str], run: CheckedRun) -> ScriptExit:
    result = run.script(argv)
    if result.code < 0 or result.code in _KILLED:
        raise _error(argv, result, Words("was killed", "강제 종료되었습니다"))
    if result.code in _NOT_STARTED or (result.code and _is_missing(argv, result)):
        raise _error(argv, result, Words("is missing or cannot start", "파일이 없거나 시작할 수 없습니다"))
    return result


def _is_missing(argv: Sequence[str], result: ScriptExit) -> bool:
    """Whether an interpreter in `argv` says that it cannot find the script or module that follows it."""
    names = [program_of((word,)) for word in argv]
    start = next((index for index, name in enumerate(names) if _LAUNCHER.fullmatch(name)), None)
    if start is None:
        return False
    arguments = arguments_of(tuple(argv[start:]))
    if "-c" in arguments.flags:
        return False
    operands = [word for word in arguments.operands if word != "run"]
    script = re.split(r"[/\\]", next(iter(arguments.values_of("-m") + operands), ""))[-1]
    said = (result.stderr or result.stdout)[:_OUTPUT_CHARS]
    return bool(script and re.search(_MISSING.replace("NAME", re.escape(script)), said))


def _finding(result: ScriptExit, *, holds: bool) -> Finding:
    why = Words(f"the script exited with {result.code}", f"스크립트 종료 코드: {result.code}")
    return Finding(
        holds, why, output="" if holds and not (result.code and result.stderr) else _output(result)
    )


def _output(result: ScriptExit) -> str:
    """The end of each stream, where a program says what went wrong."""
    texts = (masked(text[-_SEARCHED_CHARS:]).strip() for text in (result.stdout, result.stderr))
    return "\n".join(
        text if len(text) <= _OUTPUT_CHARS else f"…{text[-_OUTPUT_CHARS:]}" for text in texts if text
    )


def _error(argv: Sequence[str], result: ScriptExit, what: Words) -> CheckError:
    script, output = quoted(shlex.join(argv)), _output(result)
    words = Words(
        f"the script {script} {what.english} (exit {result.code}). Mend it, or its path.",
        f"스크립트 {script}: {what.korean} (종료 코드 {result.code}). 스크립트나 그 경로를 고치세요.",
    )
    return CheckError(words + Words(f"\n{output}" if output else ""))
