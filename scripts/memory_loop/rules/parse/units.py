"""Gathers the blocks of one section into units, each of which is one rule or one piece of context. Pure."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from memory_loop.claude_code.loading.content import imports_a_file
from memory_loop.core.markdown import plain
from memory_loop.core.text import clip
from memory_loop.rules.parse import cues, wording
from memory_loop.rules.parse.candidates import Candidate
from memory_loop.rules.parse.outline import Block
from memory_loop.rules.parse.vocabulary import DATE
from memory_loop.rules.parse.wording import Tone

_MAX_TITLE_BYTES = 400
_CAPTION_WORDS = 6
_CALLOUT = re.compile(r"^\[![A-Za-z]+\]\s+")
_EXAMPLE = re.compile(r"(Examples?|예시?):")
_IMPORT_LINE = re.compile(r"@\S+")
_MARKED_LINE = re.compile(r"\*\*[^*]+(:\*\*|\*\*:)|[A-Z]{4,}:|[✅❌🚫⛔⚠]")
_SENTENCE_ENDS = (".", "!", "。")
_LIST_KINDS = ("item", "row", "header")


class Unit(NamedTuple):
    kind: str
    """Its candidate's kind, or `paragraph`, `list item`, `table row`, `procedure`, `code` or `lead-in`."""
    blocks: list[Block]
    under: tuple[str, ...]
    leads: tuple[Block, ...] = ()
    """The lead-in and the table header that stand over it."""
    is_candidate: bool = False

    @property
    def prose(self) -> str:
        return "\n".join(block.text for block in self.blocks if block.kind != "code")


def below(under: tuple[str, ...], title: str) -> tuple[str, ...]:
    return (*under, clip(title, _MAX_TITLE_BYTES)) if title else under


def gather(blocks: Sequence[Block], under: tuple[str, ...], kept: Mapping[int, Candidate]) -> list[Unit]:
    """Put every block in exactly one unit. The blocks of a candidate in `kept` stay together."""
    units: list[Unit] = []
    leads: tuple[Block, ...] = ()
    taken = -1
    parts = [part for block in blocks for part in ([block] if block.start in kept else _lines_apart(block))]
    for block, following in zip(parts, [*parts[1:], None]):
        if block.start <= taken:
            continue
        candidate = kept.get(block.start)
        group = list(candidate.blocks) if candidate else [block]
        if block.kind == "header":
            units.append(Unit("lead-in", group, _under_leads(under, leads), leads))
            leads = (*leads[:1], block) if leads and leads[0].kind != "header" else (block,)
        elif units and _adds_to(units[-1], block, following, is_candidate=bool(candidate)):
            units[-1].blocks.extend(group)
        elif _is_lead_in(block, following) and not (candidate and _holds_a_lesson(candidate)):
            group, leads = [block], (block,)
            units.append(Unit("lead-in", group, under))
        else:
            leads = _still_over(leads, block, units)
            kind = {"item": "list item", "row": "table row"}.get(block.kind, block.kind)
            kind = candidate.kind if candidate else kind
            unit = Unit(kind, group, _under_leads(under, leads), leads, bool(candidate))
            units += _sub_items(unit) or [unit]
        taken = group[-1].start
    return list(_with_procedures(units))


def _sub_items(unit: Unit) -> list[Unit]:
    """Split an item that is only a caption, such as "Do not:", into a lead-in and its items. Else give []."""
    item = unit.blocks[0]
    if unit.is_candidate or item.number or not item.parts or item.parts[0].start != item.start:
        return []
    caption, *items = item.parts
    is_short = 0 < len(caption.text.split()) <= _CAPTION_WORDS
    if not is_short or not (_is_caption(caption) or caption.text.endswith(":")):
        return []
    under, leads = below(unit.under, caption.text), (*unit.leads, caption)
    return [
        unit._replace(kind="lead-in", blocks=[caption]),
        *(Unit("list item", [sub_item], under, leads) for sub_item in items),
    ]


def _lines_apart(block: Block) -> Iterator[Block]:
    """Split a paragraph that is a list without bullets: a rule, a label or an import on each line."""
    if block.kind != "paragraph" or block.is_aside:
        yield block
        return
    lines = [line.strip() for line in block.markdown.split("\n")]
    starts = [0, *(index for index in range(1, len(lines)) if _starts_afresh(lines[index - 1], lines[index]))]
    # Prose that is wrapped by chance after a full stop has other lines that end in mid-sentence.
    is_wrapped = any(line[:1].islower() for line in lines[1:]) and not any(map(_IMPORT_LINE.fullmatch, lines))
    if len(starts) == 1 or is_wrapped:
        yield block._replace(text=_CALLOUT.sub("", block.text))
        return
    for start, end in zip(starts, [*starts[1:], len(lines)]):
        markdown = "\n".join(lines[start:end])
        text = _CALLOUT.sub("", plain(markdown))
        lead = text if re.fullmatch(r"\*\*[^*]+\*\*:?", markdown) else ""
        yield Block("paragraph", text, block.start + start, block.start + end, lead, markdown)


def is_dated(line: str) -> bool:
    return DATE.match(line.lstrip("[(")) is not None


def _starts_afresh(previous: str, line: str) -> bool:
    if _IMPORT_LINE.fullmatch(previous) or _IMPORT_LINE.fullmatch(line):
        return True
    if line.rstrip("*").endswith(":") and imports_a_file(previous):
        return True
    if previous.rstrip("*").endswith((":", ",", "]")) or (
        previous.startswith("**") and previous.endswith("**")
    ):
        return False
    if _MARKED_LINE.match(line) or is_dated(line):
        return True
    # Lines without full stops are whole sentences too, if the next begins as one.
    is_finished = previous.endswith(_SENTENCE_ENDS) or (
        line[:1].isupper() and not line.endswith(_SENTENCE_ENDS)
    )
    return is_finished and wording.tone(previous) >= Tone.CONVENTION and wording.tone(line) >= Tone.ORDER


def _is_caption(block: Block) -> bool:
    return (
        bool(block.lead)
        and block.text.strip(": ").endswith(block.lead.strip(": "))
        and not block.text.endswith(_SENTENCE_ENDS)
    )


def _is_lead_in(block: Block, following: Block | None) -> bool:
    if block.kind != "paragraph" or not following or not block.text or block.text.startswith("@"):
        return False
    announces = block.text.endswith((":", "："))
    # An import stands by itself, unless the list below would then read as its own opposite.
    if imports_a_file(block.markdown) and not (announces and wording.forbids(wording.sentences(block.text))):
        return False
    if following.kind == "paragraph":
        return announces and len(block.text.split()) <= _CAPTION_WORDS and wording.forbids([block.text])
    is_short = len(block.text.split()) <= _CAPTION_WORDS and not block.text.endswith(_SENTENCE_ENDS)
    last = wording.sentences(block.text)[-1]
    points_below = re.search(r"\bfollowing\b|다음|아래", last) or (
        re.search(r"\b(these|below)\b", last) and wording.forbids([last])
    )
    return following.kind in _LIST_KINDS and bool(announces or _is_caption(block) or is_short or points_below)


def _holds_a_lesson(candidate: Candidate) -> bool:
    """Whether a bold line and the list below it are one lesson. Not if the line only announces the list."""
    first = candidate.blocks[0]
    return not (_is_caption(first) and first.text.endswith(":")) or any(
        block.kind == "paragraph" for block in candidate.blocks[1:]
    )


def _adds_to(unit: Unit, block: Block, following: Block | None, *, is_candidate: bool) -> bool:
    last = unit.blocks[-1]
    if unit.is_candidate or unit.kind in ("lead-in", "table row") or last.text.startswith("@"):
        return False
    if block.kind == "code":
        return True
    if block.kind != "paragraph":
        return block.kind == "item" and not is_candidate and bool(_EXAMPLE.match(block.text))
    if cues.SUPPORTING.match(block.text):
        return not (following and following.kind in _LIST_KINDS and block.text.endswith(":"))
    is_announced = last.kind == "paragraph" and (last.text.endswith(":") or _is_caption(last))
    return is_announced and not is_candidate and not _is_lead_in(block, following)


def _still_over(leads: tuple[Block, ...], block: Block, units: Sequence[Unit]) -> tuple[Block, ...]:
    """The leads that still stand over this block. A lead-in governs the run of one kind that follows it."""
    if leads and (units[-1].kind == "lead-in" or units[-1].blocks[0].kind == block.kind):
        return leads
    return ()


def _under_leads(under: tuple[str, ...], leads: Sequence[Block]) -> tuple[str, ...]:
    for lead in leads:
        under = below(under, lead.text if lead.kind == "header" else wording.sentences(lead.text)[-1])
    return under


def _with_procedures(units: Sequence[Unit]) -> Iterator[Unit]:
    """The units, with steps that must be taken in order joined into one, since they are one rule."""
    for (is_numbered, _), run in groupby(units, lambda unit: (bool(unit.blocks[0].number), unit.leads)):
        steps = list(run)
        if is_numbered and len(steps) > 1 and _is_procedure(steps):
            blocks = [
                block._replace(text=f"{number}. {block.text}") if block is step.blocks[0] else block
                for number, step in enumerate(steps, 1)
                for block in step.blocks
            ]
            yield steps[0]._replace(kind="procedure", blocks=blocks)
        else:
            yield from steps


def _is_procedure(steps: Sequence[Unit]) -> bool:
    title = " ".join(steps[0].under[-1:])
    if re.search(r"\bin (this |that )?order\b|순서대로", title, re.IGNORECASE):
        return True
    stand_alone = any(
        re.match(r"\W*(never|always|do not|don't|no)\b", step.prose, re.IGNORECASE) for step in steps
    )
    names_rules = re.search(r"rules|principles|guidelines|lessons|규칙|원칙|교훈", title, re.IGNORECASE)
    return bool(cues.OVER_STEPS.search(title)) and not stand_alone and not names_rules
