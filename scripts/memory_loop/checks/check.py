"""One check of a case, and the table of its kinds."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from memory_loop.checks.answers import Contains, Equals, Regex
from memory_loop.checks.judge import Judge
from memory_loop.checks.kind import CheckedRun, CheckKind, Finding
from memory_loop.checks.script import Script
from memory_loop.checks.steps import Obeys, StepCheck
from memory_loop.core.errors import Refused
from memory_loop.core.language import Words, tr
from memory_loop.core.text import digest, normalized
from memory_loop.monitors import conditions
from memory_loop.monitors.conditions import CONDITIONS

NOT = "not-"

KINDS: Mapping[str, CheckKind[Any]] = {
    "equals": Equals(),
    "contains": Contains(),
    "regex": Regex(),
    **{name: StepCheck(name) for name in CONDITIONS},
    "script": Script(),
    "judge": Judge(),
    "obeys": Obeys(),
}

BY_NAME = {
    prefix + name: kind
    for name, kind in KINDS.items()
    for prefix in ("", NOT)
    if kind.has_not_form or not prefix
}

# Part of an experiment's fingerprint. Raise it when results stored under the old value should not be resumed.
EVALUATOR_VERSION = 1


SCHEMAS = {
    **conditions.SCHEMAS,
    "check.json": {
        "title": "One memory-loop check",
        "description": "Each list item is one check, such as `- contains: pnpm`.",
        "type": "object",
        "minProperties": 1,
        "maxProperties": 1,
        "additionalProperties": False,
        "properties": {name: kind.schema for name, kind in BY_NAME.items()},
    },
}
"""The parts of a case's schema that follow from the tables."""


class Check(NamedTuple):
    """One check of a case. Stored fingerprints hash these two fields as JSON, so there can be no third."""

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
        """A fault in the check that its schema cannot see, if there is one."""
        return kind_named(self.name).problem(self.value)

    def evaluate(self, run: CheckedRun) -> Finding:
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
