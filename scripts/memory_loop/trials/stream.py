"""Reads the events that `claude -p --output-format stream-json` prints. Pure."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from memory_loop.text import clip, one_line
from memory_loop.trials.outcome import AgentError, Outcome, Usage, attempted, normalized
from memory_loop.trials.process import Finished

Event = dict[str, Any]

_LOG_IN = ("auth", "Run `claude` and log in, or check the API key.")
# An API error arrives as subtype "success" with is_error set, so the status decides.
_CAUSES: dict[object, tuple[str, str]] = {
    401: _LOG_IN,
    403: _LOG_IN,
    429: ("rate_limit", "Try again later, or with fewer --jobs."),
    529: ("overloaded", "Try again later."),
    "error_max_turns": ("max_turns", "It took too many turns: raise agent.max_turns."),
    "error_max_budget_usd": ("budget", "It reached the cost cap: raise --max-cost."),
}


def events(done: Finished) -> list[Event]:
    """Up to and including the result."""
    parsed: list[Event] = []
    for line in done.stdout.split("\n"):
        with suppress(ValueError):
            if isinstance(event := json.loads(line), dict):
                parsed.append(event)
    while parsed and parsed[-1].get("type") != "result":
        parsed.pop()
    if not parsed or (done.code and not parsed[-1].get("is_error")):
        raise AgentError("exit", f"claude gave no result, and {done.complaint()}")
    return parsed


def outcome(stream: Sequence[Event], folder: Path) -> Outcome:
    result = stream[-1]
    tokens = result.get("usage") or {}
    read = sum(tokens.get(f"{kind}input_tokens") or 0 for kind in ("", "cache_read_", "cache_creation_"))
    usage = Usage(result.get("total_cost_usd"), read, tokens.get("output_tokens"))
    answer = str(result.get("result") or "")
    if result.get("is_error") or result.get("subtype") != "success":
        otherwise = _LOG_IN if "/login" in answer else ("api", "Try again later.")
        reported = result.get("api_error_status") or result.get("subtype")
        cause, remedy = _CAUSES.get(reported, otherwise)
        status = f" ({reported})" if isinstance(reported, int) else ""
        raise AgentError(cause, f"claude{status}: {clip(one_line(answer), 300) or reported}. {remedy}", usage)

    commands, edits = attempted(
        ((call["name"], call["input"]) for call in _blocks(stream, "tool_use")), folder
    )
    models = {event["message"].get("model") for event in stream if event.get("type") == "assistant"}
    version = next((event["claude_code_version"] for event in stream if "claude_code_version" in event), "")
    model = ", ".join(sorted(models - {None, "<synthetic>"}))
    return Outcome(normalized(answer).strip(), commands, edits, None, model, version, usage)


def successful_calls(stream: Sequence[Event]) -> set[str]:
    """The names of the tools that really ran."""
    ran = {block["tool_use_id"] for block in _blocks(stream, "tool_result") if not block.get("is_error")}
    return {call["name"] for call in _blocks(stream, "tool_use") if call["id"] in ran}


def _blocks(stream: Sequence[Event], kind: str) -> Iterator[dict[str, Any]]:
    for event in stream:
        content = event["message"].get("content") if event.get("type") in ("assistant", "user") else None
        if isinstance(content, list):
            yield from (block for block in content if block.get("type") == kind)
