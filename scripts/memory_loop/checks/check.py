"""One check of a case. It answers for its kind, so that no caller has to name one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from memory_loop.checks.finding import Finding, Run
from memory_loop.checks.kind import CheckKind
from memory_loop.checks.kinds import BY_NAME, NOT
from memory_loop.errors import Refused
from memory_loop.language import Words, tr
from memory_loop.text import digest
from memory_loop.transcripts.tools import normalized

# Part of an experiment's fingerprint. Raise it when results stored under the old value should not be resumed.
EVALUATOR_VERSION = 1


class Check(NamedTuple):
    """Stored fingerprints hash these two fields as JSON, so there can be no third."""

    name: str
    value: Any

    @property
    def kind(self) -> str:
        return self.name.removeprefix(NOT)

    @property
    def is_negated(self) -> bool:
        return self.name != self.kind

    @property
    def argv(self) -> Sequence[str] | None:
        """What it runs in the trial's copy, if anything."""
        return kind_named(self.name).argv(self.value)

    @property
    def looks_at_edits(self) -> bool:
        return kind_named(self.name).looks_at_edits(self.value)

    @property
    def looks_at_calls(self) -> bool:
        return kind_named(self.name).subject not in ("", "speech")

    @property
    def is_judged(self) -> bool:
        return kind_named(self.name).is_judged

    @property
    def monitor_id(self) -> str | None:
        """The accepted monitor that it names. That monitor's spec must replace the value before a run."""
        return kind_named(self.name).monitor_id(self.value)

    def problem(self) -> Words | None:
        """What is wrong with it, that its schema cannot see."""
        return kind_named(self.name).problem(self.value)

    def evaluate(self, run: Run) -> Finding:
        """Whether it holds of the run, and why. Raises CheckError if that cannot be told."""
        kind = kind_named(self.name)
        return (kind.evaluate_negated if self.is_negated else kind.evaluate)(self.value, run)

    def __str__(self) -> str:
        return f"{self.name}: {kind_named(self.name).show(self.value)}"


def kind_named(name: str) -> CheckKind[Any]:
    if name not in BY_NAME:
        raise Refused(
            tr(
                f"`{name}` is not a kind of check that this release knows. Upgrade memory-loop, "
                "or remove it.",
                f"`{name}`: 이 버전에서 지원하지 않는 검사입니다. "
                "memory-loop를 업그레이드하거나 이 검사를 지우세요.",
            )
        )
    return BY_NAME[name]


def checks_from(specs: Iterable[Mapping[str, object]]) -> tuple[Check, ...]:
    """The checks of a case as it is written or stored. An unknown kind is refused."""
    checks = tuple(Check(name, value) for spec in specs for name, value in spec.items())
    for check in checks:
        kind_named(check.name)
    return checks


def expected_digest(checks: Sequence[Check]) -> str:
    if [check.name for check in checks] == ["equals"]:
        return digest(normalized(checks[0].value).strip())
    return digest([{check.name: check.value} for check in checks])
