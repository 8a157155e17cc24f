"""Whether a case's checks would catch the mistake that it was written for. Pure.

Any positive check fails on a lone wrong command, only because the rest of the run is missing. So a check
counts when it forbids `wrong`, or when it asks for the thing that `wrong` was done instead of.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from memory_loop.checks.check import Check, kind_named
from memory_loop.checks.kind import ScriptExit
from memory_loop.core.errors import CheckError
from memory_loop.core.language import Words
from memory_loop.core.text import is_korean, normalized
from memory_loop.monitors.conditions.kind import alternatives
from memory_loop.monitors.regexes import literal_words
from memory_loop.shell.programs import VALUED, names
from memory_loop.transcripts.steps import Kind, Step, Transcript

UNCAUGHT = Words(
    "the checks let it pass, or fail it only for lacking something unrelated, so they cannot catch the "
    "mistake. Add a not- check that matches it.",
    "이 틀린 예가 검사를 통과하거나 무관한 이유로만 실패하므로 실수를 잡을 수 없습니다. "
    "이 예와 일치하는 not- 검사를 추가하세요.",
)

_FILLERS = names("an and are as at be by for has in is it no not of on or that the this to was with you")
# Programs that do one job, so that asking for one is asking not to use the others.
RIVALS = (
    {"npm", "pnpm", "yarn", "bun", "npx", "bunx"},
    {"pip", "pip3", "uv", "poetry", "pipenv", "conda", "pdm"},
    {"pytest", "unittest"},
    {"jest", "vitest", "mocha"},
    {"grep", "rg", "ag"},
    {"docker", "podman"},
)


class _Mistake(NamedTuple):
    """A run that consists of the mistake alone. Only pure checks get it, so nothing is ever run."""

    transcript: Transcript
    timeout: float

    def heed_stop(self) -> None:
        """Do nothing: signals reach the main thread by themselves."""

    def script(self, argv: Sequence[str]) -> ScriptExit:
        raise NotImplementedError

    def ask_judge(self, instructions: str, data: str, schema: Mapping[str, object]) -> object:
        raise NotImplementedError


def as_transcript(wrong: str) -> Transcript:
    """A transcript of `wrong` alone, taken at once as an answer, a command, a path and a written line."""
    text = normalized(wrong).strip()
    is_path = "\n" not in text and (" " not in text or "/" in text.split()[0] or "." in text.split()[-1][1:])
    paths = (text.removeprefix("./"),) if is_path else ()
    call = Step(Kind.CALL, command=text, reads=paths, edits=paths, added=tuple(text.splitlines()))
    return Transcript((call, Step(Kind.MESSAGE, text)), answer=text)


def catches(checks: Sequence[Check], wrong: str, timeout: float) -> bool | None:
    """Whether a check rejects `wrong` for being what it is. None if only a script or the judge could."""
    run = _Mistake(as_transcript(wrong), timeout)
    pure = [check for check in checks if kind_named(check.name).is_pure]
    bans = [check for check in pure if check.is_negated]
    if any(not ban.evaluate(run).holds for ban in bans):
        return True
    if any(kind_named(check.name).is_broken_by(check.value, run) for check in pure):
        return True
    demands = [check for check in pure if not check.is_negated and kind_named(check.name).subject]
    if any(
        _displaces(demand, bans, run.transcript.answer) and not demand.evaluate(run).holds
        for demand in demands
    ):
        return True
    return None if len(pure) < len(checks) else False


def passes(checks: Sequence[Check], wrong: str, timeout: float) -> bool:
    """Whether `wrong` meets all of these pure checks. One that cannot be told of it counts as met."""
    run = _Mistake(as_transcript(wrong), timeout)
    for check in checks:
        with suppress(CheckError):
            if not check.evaluate(run).holds:
                return False
    return True


def _displaces(demand: Check, bans: Sequence[Check], wrong: str) -> bool:
    """Whether `demand` asks for something in the place of `wrong`."""
    kind = kind_named(demand.name)
    # A not- check that was aimed at the mistake and missed is a fault that no other check should hide.
    if any(_are_related(ban, wrong) or kind_named(ban.name).subject == kind.subject for ban in bans):
        return False
    program, *arguments = wrong.split() or [""]
    is_command = bool(arguments) and program in VALUED
    if kind.subject == "path" and as_transcript(wrong).edits:
        return True
    if kind.pins_the_answer(demand.value) and not bans and not is_command:
        return True
    # Two commands of one program may both be needed, so its name alone shows no choice between them.
    return _are_related(demand, wrong, aside=program if is_command and kind.subject == "command" else "")


def _are_related(check: Check, wrong: str, aside: str = "") -> bool:
    asked, done = _stems(" ".join(alternatives(check.value))), _stems(wrong.replace("\\", " "))
    if any(asked & rivals and done & rivals and (asked ^ done) & rivals for rivals in RIVALS):
        return True
    return any(_are_one_word(*sorted((one, other), key=len)) for one in asked for other in done - {aside})


def _are_one_word(shorter: str, longer: str) -> bool:
    return longer.startswith(shorter) if len(shorter) > 2 else shorter == longer


def _stems(text: str) -> set[str]:
    words = literal_words(normalized(text).casefold())
    return {word[:2] if is_korean(word) else word for word in words if len(word) > 1} - _FILLERS
