"""The ledger for a pull request: what needs a person, with every row folded away beneath."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Iterator, Sequence

from memory_loop.language import tr
from memory_loop.ledger.report import Entry, Ledger, Task, by_file
from memory_loop.ledger.rows import BROKEN, UNMEASURED
from memory_loop.ledger.views import phrases

_LONGEST_RULE = 300
# What GitHub would take for markup, and for a mention or a reference to an issue.
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$!]")
_CODE_SPAN = re.compile(r"\\`([^`]+)\\`")
_REFERENCE = re.compile(r"(?<=[@#])(?=\w)")


def render(ledger: Ledger, shown: Sequence[Entry]) -> str:
    blocks = [f"## {phrases.summary(ledger)}", phrases.cost(ledger.tokens)]
    chosen = ledger._replace(entries=list(shown))
    blocks += ("\n".join(_task(task)) for task in chosen.tasks if not task.need.is_routine)
    for file, entries in by_file(shown).items():
        title = f"<code>{html.escape(file)}</code> ({phrases.rules(len(entries))})"
        blocks += [f"<details><summary>{title}</summary>", "\n".join(_table(entries)), "</details>"]
    return "\n\n".join(filter(None, blocks))


def _task(task: Task) -> Iterator[str]:
    yield f"### {phrases.heading(task)}\n"
    for entry in task.entries:
        yield f"- {_code(f'{entry.file}:{entry.row.rule.line}')} {_rule(entry)}"
        yield f"  - {' · '.join(phrases.facts(entry.row))}"
        yield from (f"  - {_plain(remark)}" for remark in phrases.remarks(entry))
        yield from (f"  - {_code(command)}" for command in entry.commands)
    for orphan in task.orphans:
        yield f"- {_plain(phrases.orphan(orphan))}"
        yield from (f"  - {_code(command)}" for command in orphan.commands)


def _table(entries: Iterable[Entry]) -> Iterator[str]:
    yield tr(
        "| Line | Rule | Agent | Audit | Effect | Tokens | Next |",
        "| 줄 | 규칙 | 에이전트 | 감사 | 효과 | 토큰 | 다음 |",
    )
    yield "|--:|---|---|---|---|--:|---|"
    for entry in entries:
        row, standing = entry.row, phrases.label(entry.row.standing)
        cells = (
            row.rule.line,
            _rule(entry),
            f"**{standing}**" if row.standing == BROKEN else standing,
            phrases.audit(row.audit),
            "" if row.effect.status == UNMEASURED else phrases.effect(row.effect),
            row.rule.tokens,
            entry.need.step.value,
        )
        yield f"| {' | '.join(map(str, cells))} |"


def _rule(entry: Entry) -> str:
    return _CODE_SPAN.sub(
        r"<code>\1</code>", _plain(phrases.shortened(entry.row.rule.in_context, _LONGEST_RULE))
    )


def _plain(text: str) -> str:
    """Text that renders as typed. A word joiner after @ or # keeps it from notifying anyone."""
    return _REFERENCE.sub("&#8288;", _MARKUP.sub(r"\\\g<0>", text))


def _code(text: str) -> str:
    return f"`` {text} ``" if "`" in text else f"`{text}`"
