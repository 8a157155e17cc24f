"""Lays out the plan and the report for a person."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from memory_loop import console, language
from memory_loop.experiment import isolation
from memory_loop.experiment.design import ARMS
from memory_loop.experiment.plan import Plan
from memory_loop.experiment.readiness import status_word
from memory_loop.experiment.runner import ACCESS
from memory_loop.experiment.wording import Page, arm_label
from memory_loop.language import tr
from memory_loop.text import counted, one_line, printable
from memory_loop.trials.agents import agent_for

TEMPLATES = Path(__file__).parent / "templates"

# An underscore inside a word has no meaning in Markdown.
_MARKUP = re.compile(r"[][\\`*<>|~&#$@]|(?<![^\W_])_|_(?![^\W_])")
_LABEL_CELLS = 12


def plan_json(plan: Plan, readiness: str) -> dict[str, object]:
    runs = plan.design.runs()
    return {
        "name": plan.design.name,
        "runs": sum(runs.values()),
        "arms": {arm: {"runs": runs[arm], "access": ACCESS[arm]} for arm in ARMS},
        "agent": _agent(plan),
        "fingerprints": dict.fromkeys(ARMS, plan.fingerprint.keys),
        "readiness": readiness,
        "isolation": isolation.describe(plan.design, plan.survey),
        "warnings": list(map(str, plan.warnings)),
    }


def show_plan(plan: Plan, readiness: str) -> None:
    name, runs = plan.design.name, plan.design.runs()
    total = sum(runs.values())
    console.say(tr(f"{name}: {counted(total, 'run')}\n", f"{name}: 실행 {total}회\n"))
    headers = [tr("arm", "그룹"), tr("runs", "실행"), tr("knowledge", "지식")]
    console.table(headers, ([arm_label(arm), runs[arm], ACCESS[arm]] for arm in ARMS))
    console.say(tr("\nFingerprint, the same in every arm:", "\n핑거프린트(모든 그룹 공통):"))
    console.table([tr("key", "키"), tr("hash", "해시")], plan.fingerprint.keys.items())
    console.say(tr("\nAgent: ", "\n에이전트: ") + _agent(plan))
    console.say(tr("Readiness now: ", "현재 준비 상태: ") + status_word(readiness))
    console.say(tr("Isolation:", "격리:"))
    for fact in isolation.describe(plan.design, plan.survey):
        console.say(f"  {fact}")
    _show_warnings(list(map(str, plan.warnings)))


def show_report(page: Page) -> None:
    from rich.cells import set_cell_size

    console.say(f"{page.title} ({page.readiness})")
    for section in page.sections:
        console.say(f"\n{section.name}: {section.verdict}")
        for label, fact in section.facts:
            console.say(f"  {set_cell_size(label, _LABEL_CELLS)}{fact}")
    for table in page.tables:
        console.say()
        console.table(table.headers, table.rows)
    for note in page.notes:
        console.say(note)
    _show_warnings(page.warnings)


def report_markdown(page: Page) -> str:
    def row(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(_literal, cells))} |"

    blocks = [f"# {_literal(page.title)}", page.readiness.capitalize()]
    blocks += [f"> **{tr('Warning', '경고')}:** {_literal(warning)}" for warning in page.warnings]
    for section in page.sections:
        blocks.append(f"## {_literal(section.name)}: {section.verdict}")
        blocks.append("\n".join(f"- **{label}:** {_literal(fact)}" for label, fact in section.facts))
    for table in page.tables:
        lines = [row(table.headers), row(["---"] * len(table.headers)), *map(row, table.rows)]
        blocks += [f"## {table.title}", "\n".join(lines)]
    return "\n\n".join([*blocks, *map(_literal, page.notes)])


def report_html(page: Page) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined)
    template = environment.get_template("report.html")
    return printable(template.render(page=page, tr=tr, korean=language.in_korean()))


def _agent(plan: Plan) -> str:
    return shlex.join(agent_for(plan.design.setting).command_line(plan.design.setting))


def _show_warnings(warnings: Sequence[str]) -> None:
    for warning in warnings:
        console.say(tr("Warning: ", "경고: ") + warning)


def _literal(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))
