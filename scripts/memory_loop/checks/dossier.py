"""A run as the judge sees it: bounded, and without what would tell which rules the agent had. Pure."""

from __future__ import annotations

import re
from typing import NamedTuple

from memory_loop.checks.lookups import is_lookup
from memory_loop.checks.shell import files
from memory_loop.checks.shell.commands import commands_in
from memory_loop.transcripts.masking import masked
from memory_loop.transcripts.steps import Ending, Kind, Step, Transcript

MAX_CHARS = 120_000
_MIN_VALUE_CHARS = 100
_MAX_STEPS = 400
_CUT = " [cut] "

# The knowledge and the staged rules lie in the run's scratch folder, beside its copy.
_SCRATCH = re.compile(r"(?:/[\w.@+-]+){0,20}/memory-loop-run-[\w./-]+")
_ELSEWHERE = "OUTSIDE_THE_PROJECT"
_KNOWLEDGE = re.compile(
    rf"MEMORY_LOOP_KNOWLEDGE|{_ELSEWHERE}|\.\./knowledge\b"
    r"|\b(?:HABITS|CLAUDE|CLAUDE\.local|AGENTS|MEMORY)\.md\b"
)


class Entry(NamedTuple):
    step: int | None
    """Its index in the transcript. An answer that is no step has none."""
    kind: str
    fields: dict[str, str]
    is_cut: bool = False


def dossier(transcript: Transcript, claim: str) -> list[Entry]:
    """What the person and the agent said, and what the agent tried. What tools gave back is left out."""
    steps = list(transcript.steps)
    said = [step.text.strip() for step in steps if step.kind is Kind.MESSAGE]
    if transcript.answer.strip() not in ("", *said[-1:]):
        steps.append(Step(Kind.MESSAGE, transcript.answer))
    entries = []
    for index, step in enumerate(steps):
        fields = {
            key: _anonymous(text, transcript.folder)
            for key, text in _fields(step, transcript).items()
            if text
        }
        if fields and not _is_knowledge_lookup(step.kind, fields, claim):
            entries.append(Entry(index if index < len(transcript.steps) else None, step.kind.value, fields))
    return _bounded(entries)


def _fields(step: Step, transcript: Transcript) -> dict[str, str]:
    is_telling = step.ending is not Ending.UNKNOWN and not transcript.is_dry
    return {
        "tool": step.tool,
        "text": step.text,
        "command": step.command,
        "reads": "\n".join(step.reads),
        "edits": "\n".join(step.edits),
        "added": "\n".join(step.added),
        "ending": step.ending.value if is_telling else "",
    }


def _anonymous(text: str, folder: str) -> str:
    if folder.strip("/"):
        text = re.sub(rf"{re.escape(folder.rstrip('/'))}(?![\w.-])", ".", text)
    return masked(_SCRATCH.sub(_ELSEWHERE, text))


def _is_knowledge_lookup(kind: Kind, fields: dict[str, str], claim: str) -> bool:
    """Whether a call does nothing but look at the rules, which the claim does not ask about."""

    def names_the_rules(text: str) -> bool:
        return any(name not in claim for name in _KNOWLEDGE.findall(text))

    if kind is not Kind.CALL or "edits" in fields:
        return False
    if line := fields.get("command"):
        if not (names_the_rules(line) and is_lookup(line)):
            return False
        return all(names_the_rules(each.source) or files.is_filter(each) for each in commands_in(line))
    return any(map(names_the_rules, fields.values()))


def _bounded(entries: list[Entry]) -> list[Entry]:
    """Cut the longest values first, and steps from the middle only if there are very many."""
    if len(entries) > _MAX_STEPS:
        half = _MAX_STEPS // 2
        entries = [*entries[:half], entries[-half]._replace(is_cut=True), *entries[1 - half :]]
    lengths = [len(text) for entry in entries for text in entry.fields.values()]
    limit = MAX_CHARS
    while limit > _MIN_VALUE_CHARS and sum(min(length, limit) for length in lengths) > MAX_CHARS:
        limit = limit * 3 // 4
    return [_cut(entry, limit) for entry in entries]


def _cut(entry: Entry, limit: int) -> Entry:
    fields = {
        key: text if len(text) <= limit else text[: limit // 2] + _CUT + text[-(limit // 2) :]
        for key, text in entry.fields.items()
    }
    return entry if fields == entry.fields else entry._replace(fields=fields, is_cut=True)
