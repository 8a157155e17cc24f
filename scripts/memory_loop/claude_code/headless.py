"""Starts `claude -p`, and names what went wrong with it. For the claude agent and the judge."""

from __future__ import annotations

import functools
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from memory_loop.claude_code import installation, rehearsal
from memory_loop.claude_code.stream import End, Stream, read_stream
from memory_loop.core.errors import AgentError
from memory_loop.core.language import Words
from memory_loop.core.text import clip, one_line
from memory_loop.isolation import process

_QUERY_SECONDS = 60
_EVERY_RUN = [
    *("--print", "--verbose", "--output-format", "stream-json", "--disable-slash-commands"),
    *("--strict-mcp-config", "--no-session-persistence"),
]
# `--help` does not list these, but a Claude Code without them stops at the unknown option.
_UNLISTED = ("--max-turns", "--append-system-prompt-file", "--permission-prompt-tool")

_LOG_IN = Words(
    "Run `claude` and log in, or check the API key.", "`claude`를 실행해 로그인하거나 API 키를 확인하세요."
)
_LATER = Words("Try again later.", "잠시 후 다시 시도하세요.")


class _Cause(NamedTuple):
    name: str
    failures: Sequence[int | str]
    wording: str
    remedy: Words


# The first that fits, by the status or by the error's own words.
_CAUSES = (
    _Cause(
        "credit",
        (402,),
        r"credit balance|billing|out of (extra )?usage",
        Words("The account has no credit. Add some first.", "계정에 크레딧이 없습니다. 먼저 충전하세요."),
    ),
    _Cause(
        "too_long",
        (413,),
        r"prompt is too long|context (window|limit)|request too large",
        Words(
            "It is too long for the model. Shorten the prompt, the history or the rules.",
            "모델의 입력 한도를 넘습니다. 프롬프트나 대화 기록, 규칙을 줄이세요.",
        ),
    ),
    _Cause(
        "model",
        (404,),
        r"issue with the selected model|invalid model|unknown model",
        Words(
            "No such model is on offer. Name another.", "사용할 수 없는 모델입니다. 다른 모델을 지정하세요."
        ),
    ),
    _Cause("auth", (401, 403), r"/login", _LOG_IN),
    _Cause(
        "rate_limit",
        (429,),
        "",
        Words("Try again later, or with fewer --jobs.", "잠시 후 다시 시도하거나 --jobs를 줄이세요."),
    ),
    _Cause("overloaded", (529,), "", _LATER),
    _Cause(
        "max_turns",
        ("error_max_turns",),
        "",
        Words(
            "It took too many turns: raise agent.max_turns.",
            "턴이 너무 많습니다. agent.max_turns를 늘리세요.",
        ),
    ),
    _Cause(
        "budget",
        ("error_max_budget_usd",),
        "",
        Words(
            "It reached the cost cap: raise --max-cost.", "비용 한도에 도달했습니다. --max-cost를 늘리세요."
        ),
    ),
    _Cause(
        "api",
        (400, 422),
        "",
        Words(
            "The request itself was refused, and would be again.",
            "요청 자체가 거부되어 다시 시도해도 결과는 같습니다.",
        ),
    ),
)


def version() -> str:
    return _query(_executable(), "--version").partition(" ")[0]


def ask(
    flags: Sequence[str],
    folder: Path,
    timeout: float,
    prompt: str,
    budget_usd: float | None,
    variables: Mapping[str, str] | None = None,
    *,
    is_dry: bool = False,
) -> tuple[Stream, AgentError | None]:
    """Run `claude -p` on a prompt. Gives all that it printed, and the error in which it ended, if any."""
    executable = _executable()
    mode = rehearsal.FLAGS if is_dry else ("--permission-mode", "dontAsk")
    flags = [*_EVERY_RUN, *mode, *flags, *(["--max-budget-usd", f"{budget_usd:.6f}"] if budget_usd else [])]
    offered = {*re.findall(r"--[\w-]+", _query(executable, "--help")), *_UNLISTED}
    named = (flag.partition("=")[0] for flag in flags if flag.startswith("--"))
    if lacking := ", ".join(flag for flag in named if flag not in offered):
        raise AgentError(
            "unsupported",
            Words(
                f"this Claude Code lacks {lacking}. Run `claude update`.",
                f"이 Claude Code에는 {lacking} 옵션이 없습니다. `claude update`를 실행하세요.",
            ),
        )
    # By default it retries ten times, even on a 401.
    retries = {"CLAUDE_CODE_MAX_RETRIES": os.environ.get("CLAUDE_CODE_MAX_RETRIES", "2")}
    stdin, reply = (rehearsal.opening(prompt), rehearsal.reply) if is_dry else (prompt, None)
    done = process.run(
        [executable, *flags], folder, timeout, stdin, retries | {**(variables or {})}, reply=reply
    )
    stream = read_stream(done.stdout, os.path.realpath(folder))
    return stream, done.problem or _error(stream.end, done)


def _error(end: End | None, done: process.Finished) -> AgentError | None:
    if end is None or (done.code and end.failure is None):
        return AgentError(
            "exit", Words("claude gave no result, and ", "claude가 결과 없이 끝났습니다. ") + done.complaint()
        )
    if end.failure is not None:
        fitting = (
            (cause.name, cause.remedy)
            for cause in _CAUSES
            if end.failure in cause.failures
            or (cause.wording and re.search(cause.wording, end.text, re.IGNORECASE))
        )
        name, remedy = next(fitting, ("api", _LATER))
        status = f" ({end.failure})" if isinstance(end.failure, int) else ""
        said = clip(one_line(end.text), 300).rstrip(".") or end.failure
        return AgentError(name, Words(f"claude{status}: {said}. ") + remedy)
    if not end.reached_the_model:
        return AgentError(
            "no_turn",
            Words(
                "the prompt never reached the model. Do not begin it with a slash.",
                "프롬프트가 모델에 전달되지 않았습니다. 슬래시로 시작하지 마세요.",
            ),
        )
    return None


def _executable() -> str:
    path = installation.find_executable()
    if path is None:
        raise AgentError(
            "start",
            Words(
                "claude is not on PATH, nor where the desktop app or VS Code keeps it. "
                "Install Claude Code, or set PATH (cron's is short).",
                "PATH에도, 데스크톱 앱이나 VS Code의 설치 위치에도 claude가 없습니다. "
                "Claude Code를 설치하거나 PATH를 설정하세요(cron의 PATH는 짧습니다).",
            ),
        )
    return path


@functools.cache
def _query(executable: str, flag: str) -> str:
    done = process.run([executable, flag], Path(tempfile.gettempdir()), _QUERY_SECONDS).whole()
    if done.code:
        raise AgentError("start", Words(f"`claude {flag}` ") + done.complaint())
    return done.stdout.strip()
