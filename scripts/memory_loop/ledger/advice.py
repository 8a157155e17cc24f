"""From a lesson's evidence to the one thing most worth doing about it. Pure."""

from __future__ import annotations

import math
from typing import Any

UNMEASURED, STALE = "unmeasured", "stale"
# Fewer runs than this are too few to suggest dropping a lesson.
_RUNS_TO_SUGGEST_DROPPING = 4

Row = dict[str, Any]


def estimated_tokens(text: str) -> int:
    """A rule of thumb: four ASCII characters to a token, and a token for any other character."""
    narrow = len(text.encode("ascii", errors="ignore"))
    return math.ceil(narrow / 4) + len(text) - narrow


def next_step(recall: Row, replay: Row, effect: Row) -> str:
    has_correction = bool(replay["corrections"])
    needless = effect["status"] == "inconclusive" and (
        effect["passed_without"] == effect["pairs"] >= _RUNS_TO_SUGGEST_DROPPING
    )
    steps = {
        "look at the regression": replay["status"] == "regression",
        "consider dropping it": effect["status"] == "hurts",
        "reword it": recall["status"] == "struggling",
        "review it": recall["needs_review"],
        "replay it": has_correction
        and (replay["due"] or replay["status"] in (UNMEASURED, STALE, "error", "fail")),
        "add a correction": not has_correction,
        "measure it": effect["status"] in (UNMEASURED, STALE),
    }
    step = next((step for step, applies in steps.items() if applies), None)
    return step or ("consider dropping it" if needless else "keep it")
