"""The table of the kinds of check. Run as a module, it prints schemas/check.json."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from memory_loop.checks.answers import Contains, Equals, Regex
from memory_loop.checks.conditions import STEP_KINDS
from memory_loop.checks.judge import Judge
from memory_loop.checks.kind import CheckKind
from memory_loop.checks.obeys import Obeys
from memory_loop.checks.script import Script

NOT = "not-"

KINDS: Mapping[str, CheckKind[Any]] = {
    "equals": Equals(),
    "contains": Contains(),
    "regex": Regex(),
    **STEP_KINDS,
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


def check_schema() -> dict[str, object]:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$comment": "Printed by `python -m memory_loop.checks.kinds`.",
        "title": "One memory-loop check",
        "description": "Each list item is one check, such as `- contains: pnpm`.",
        "type": "object",
        "minProperties": 1,
        "maxProperties": 1,
        "additionalProperties": False,
        "properties": {name: kind.schema for name, kind in BY_NAME.items()},
    }


if __name__ == "__main__":
    print(json.dumps(check_schema(), indent=2))
