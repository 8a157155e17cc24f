"""Reads what `claude -p --output-format stream-json` printed, however early it was cut off. Pure."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memory_loop.claude_code import rehearsal
from memory_loop.claude_code.messages import CallOutcome, blocks_of, call_of, is_synthetic, outcome_of
from memory_loop.core.loose_json import Record, parse_object
from memory_loop.core.system import paths
from memory_loop.core.text import normalized
from memory_loop.transcripts.steps import Ending, Kind, Step, Transcript, Usage

# Dollars for a million input tokens, at or above the list price. Only the result has the true cost.
_PRICES = {"haiku": 1, "sonnet": 3, "opus": 5}
_UNKNOWN_PRICE = 10
_RELATIVE_PRICES = {
    "input_tokens": 1,
    "cache_read_input_tokens": 0.1,
    "cache_creation_input_tokens": 2,
    "output_tokens": 5,
}


class End(NamedTuple):
    """The result event."""

    failure: int | str | None
    """An HTTP status or a subtype. None for a success."""
    text: str
    reached_the_model: bool
    structured: object


class Stream(NamedTuple):
    transcript: Transcript
    end: End | None
    tools: Sequence[str] | None
    """The tools that the model was offered."""


def read_stream(output: str, folder: str) -> Stream:
    events = list(filter(None, map(parse_object, output.split("\n"))))
    result = next((event for event in reversed(events) if event.get("type") == "result"), None)
    start = next((event for event in events if "claude_code_version" in event), {})
    replies = [event["message"] for event in events if _is_from_a_model(event)]
    end = None if result is None else _end(result, bool(replies))
    is_whole = end is not None and end.failure is None
    transcript = Transcript(
        steps=tuple(_steps(events, _denials(events, result), folder)),
        answer=_said(end.text).strip() if end and is_whole else "",
        is_finished=bool(end and is_whole and rehearsal.FINISHED in end.text),
        folder=paths.one_form(folder),
        is_cut_short=not is_whole,
        model=", ".join(sorted({str(reply.get("model") or "") for reply in replies} - {""})),
        version=str(start.get("claude_code_version", "")),
        usage=_streamed_usage(replies, str(start.get("model"))) if result is None else _usage(result),
    )
    return Stream(transcript, end, start.get("tools"))


def _said(text: str) -> str:
    return normalized(text.replace(rehearsal.FINISHED, ""))


def _is_from_a_model(event: Record) -> bool:
    return (
        event.get("type") == "assistant"
        and isinstance(event.get("message"), dict)
        and not is_synthetic(event)
    )


def _end(result: Record, has_replies: bool) -> End:
    # An API error arrives as subtype "success" with is_error set, so the status decides.
    has_failed = result.get("is_error") or result.get("subtype") != "success"
    return End(
        failure=(result.get("api_error_status") or str(result.get("subtype"))) if has_failed else None,
        text=str(result.get("result") or ""),
        reached_the_model=has_replies and result.get("num_turns") != 0,
        structured=result.get("structured_output"),
    )


def _denials(events: Sequence[Record], result: Record | None) -> set[object]:
    """The ids of the denied calls. `is_error` cannot tell, since a command that ran and failed has it too."""
    listed = (result or {}).get("permission_denials") or []
    announced = [event for event in events if event.get("subtype") == "permission_denied"]
    return {denial.get("tool_use_id") for denial in (*listed, *announced, *rehearsal.denied_in(events))}


def _steps(events: Sequence[Record], denied: set[object], folder: str) -> Iterator[Step]:
    outcomes = {
        result.get("tool_use_id"): outcome_of(result, event)
        for event in events
        for result in blocks_of(event, "tool_result")
    }
    for block in (block for event in events if _is_from_a_model(event) for block in blocks_of(event)):
        if block.get("type") == "text" and (text := _said(str(block.get("text", "")))).strip():
            yield Step(Kind.MESSAGE, text)
        elif block.get("type") == "tool_use":
            step = call_of(block, folder)
            outcome = outcomes.get(step.id, CallOutcome())
            # No person is there to refuse a call. One that ran must show as such, whatever is announced.
            if outcome.ending is Ending.REFUSED or (step.id in denied and outcome.ending is not Ending.RAN):
                outcome = outcome._replace(ending=Ending.DENIED)
            yield outcome.of(step)


def _usage(result: Record) -> Usage:
    tokens = result.get("usage") or {}
    return Usage(result.get("total_cost_usd"), _tokens_read(tokens), tokens.get("output_tokens"))


def _streamed_usage(replies: Sequence[Record], asked_for: str) -> Usage:
    """Estimate the usage of a run that gave no result. Each block of a reply repeats that reply's usage."""
    total = Usage()
    for reply in {reply.get("id", number): reply for number, reply in enumerate(replies)}.values():
        tokens, names = reply.get("usage") or {}, f"{reply.get('model')} {asked_for}"
        price = max(
            (dollars for family, dollars in _PRICES.items() if family in names), default=_UNKNOWN_PRICE
        )
        weighted = sum((tokens.get(name) or 0) * factor for name, factor in _RELATIVE_PRICES.items())
        total = total.plus(Usage(weighted * price / 1e6, _tokens_read(tokens), tokens.get("output_tokens")))
    return total


def _tokens_read(tokens: Record) -> int:
    return sum(tokens.get(name) or 0 for name in _RELATIVE_PRICES if name != "output_tokens")
