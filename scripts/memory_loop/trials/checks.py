"""Whether an outcome meets its checks. Pure: running a script is left to the caller."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase

from memory_loop.text import clip, digest
from memory_loop.trials.case import Check
from memory_loop.trials.outcome import Outcome, normalized

# Part of an experiment's fingerprint. Raise it when a check would judge the same outcome differently.
EVALUATOR_VERSION = 1
SHOWN_BYTES = 2000

RunScript = Callable[[Sequence[str]], bool]


def unmet(checks: Iterable[Check], outcome: Outcome, run_script: RunScript) -> tuple[Check, ...]:
    return tuple(check for check in checks if _is_so(check, outcome, run_script) == check.is_negated)


def expected_digest(checks: Sequence[Check]) -> str:
    if [check.name for check in checks] == ["equals"]:
        return digest(normalized(checks[0].value).strip())
    return digest([{check.name: check.value} for check in checks])


def difference(failed: Sequence[Check], outcome: Outcome) -> str:
    """Expected against actual, as the user sees it. Empty on a pass."""
    if not failed:
        return ""
    lines = [f"expected  {check}" for check in failed]
    lines += [f"ran       {clip(command, SHOWN_BYTES)}" for command in outcome.commands[:20]]
    lines += [f"wrote     {path}" for path in outcome.edits[:20]]
    lines.append(f"answered  {clip(outcome.answer, SHOWN_BYTES) or '(nothing)'}")
    return "\n".join(line.replace("\n", "\n          ") for line in lines)


def searched(check: Check, outcome: Outcome) -> Sequence[str]:
    """The texts that a check's regex is tried on."""
    return outcome.commands if check.kind == "runs" else [outcome.answer]


def _is_so(check: Check, outcome: Outcome, run_script: RunScript) -> bool:
    if check.kind == "script":
        return run_script(check.value)
    value = normalized(check.value)
    if check.kind == "equals":
        return outcome.answer == value.strip()
    if check.kind == "contains":
        return value in outcome.answer
    if check.kind == "edits":
        return any(_matches_glob(path, value) for path in outcome.edits)
    return any(re.search(value, text) for text in searched(check, outcome))


def _matches_glob(path: str, glob: str) -> bool:
    """`*` crosses folders, `**/` may stand for none, and a glob without `/` matches in any folder."""
    if "/" not in glob and fnmatchcase(path.rpartition("/")[2], glob):
        return True
    return fnmatchcase(path, glob.removeprefix("./")) or (
        "**/" in glob and _matches_glob(path, glob.replace("**/", "", 1))
    )
