"""The ledger for a pull request: what needs a person, with every row folded away beneath."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Iterator, Sequence

from memory_loop.core.language import tr
from memory_loop.core.pages import markdown_text
from memory_loop.ledger.report import AdvisedRow, Ledger, Todo, by_file
from memory_loop.ledger.views import phrases
from memory_loop.pruning import wording
from memory_loop.pruning.grounds import BROKEN, UNMEASURED

_LONGEST_RULE = 300
_CODE_SPAN = re.compile(r"\\`([^`]+)\\`")


def render(ledger: Ledger, shown: Sequence[AdvisedRow]) -> str:
    blocks = [f"## {phrases.summary(ledger)}", phrases.cost(ledger.tokens)]
    chosen = ledger._replace(entries=list(shown))
    blocks += ("\n".join(_task(task)) for task in chosen.tasks if not task.need.is_routine)
    for file, entries in by_file(shown).items():
        title = f"<code>{html.escape(file)}</code> ({wording.rules(len(entries))})"
        blocks += [f"<details><summary>{title}</summary>", "\n".join(_table(entries)), "</details>"]
    return "\n\n".join(filter(None, blocks))


def _task(task: Todo) -> Iterator[str]:
    yield f"### {phrases.heading(task)}\n"
    for entry in task.entries:
        yield f"- {_code(f'{entry.file}:{entry.row.rule.line}')} {_rule(entry)}"
        yield f"  - {markdown_text(' · '.join(phrases.facts(entry.row)))}"
        yield from (f"  - {markdown_text(remark)}" for remark in phrases.remarks(entry))
        yield from (f"  - {_code(command)}" for command in entry.commands)
    for orphan in task.orphans:
        yield f"- {markdown_text(phrases.orphan(orphan))}"
        yield from (f"  - {_code(command)}" for command in orphan.commands)


def _table(entries: Iterable[AdvisedRow]) -> Iterator[str]:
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
            "<br>".join(map(markdown_text, phrases.audit(row.audit))),
            "" if row.effect.status == UNMEASURED else phrases.effect(row.effect),
            row.rule.tokens,
            entry.need.step.value,
        )
        yield f"| {' | '.join(map(str, cells))} |"


def _rule(entry: AdvisedRow) -> str:
    text = markdown_text(wording.rule_in_brief(entry.row.rule, _LONGEST_RULE))
    return _CODE_SPAN.sub(r"<code>\1</code>", text)


def _code(text: str) -> str:
    return f"`` {text} ``" if "`" in text else f"`{text}`"
