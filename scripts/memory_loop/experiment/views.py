"""The plan and the report for a person: worded once, then laid out for a terminal, Markdown or HTML."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memory_loop.core import console
from memory_loop.core.language import tr
from memory_loop.core.pages import html_page, markdown_text
from memory_loop.core.statistics import Comparison
from memory_loop.core.text import counted
from memory_loop.experiment import leaks
from memory_loop.experiment.design import ARMS, FRESH, REPLAY
from memory_loop.experiment.design_file import TEMPLATES
from memory_loop.experiment.plan import ExperimentPlan
from memory_loop.experiment.readiness import status_word
from memory_loop.experiment.report import ExperimentReport, Scenario, Spending, TaskResult
from memory_loop.experiment.runner import ACCESS
from memory_loop.trials.agents import agent_for

_KOREAN = {
    "helps": "도움이 됨",
    "hurts": "방해가 됨",
    "inconclusive": "결론 없음",
    "Fisher's exact test, for this one task only": "Fisher 정확 검정, 이 과제에만 해당",
    "exact McNemar test": "McNemar 정확 검정",
    "exact sign-flip test over tasks": "과제 단위 부호 반전 정확 검정",
    "no pair of trials was scored": "채점된 시행 쌍이 없음",
}


_LABEL_CELLS = 12


class Table(NamedTuple):
    title: str
    headers: list[str]
    rows: list[list[str]]


class ScenarioSection(NamedTuple):
    """One scenario's part of the report."""

    name: str
    verdict: str
    facts: list[tuple[str, str]]
    comparison: Comparison


class Page(NamedTuple):
    title: str
    readiness: str
    sections: list[ScenarioSection]
    tables: list[Table]
    notes: list[str]
    warnings: list[str]


def page(report: ExperimentReport) -> Page:
    return Page(
        title=report.manifest.name,
        readiness=tr("readiness: ", "준비 상태: ") + status_word(report.readiness),
        sections=[_section(scenario) for scenario in report.scenarios],
        tables=[_tasks(report), _costs(report)],
        notes=list(_notes(report)),
        warnings=report.warnings,
    )


def arm_label(arm: str) -> str:
    labels = {REPLAY: tr("with", "지식 있음"), FRESH: tr("without", "지식 없음")}
    return f"{arm} ({labels[arm]})" if arm in labels else arm


def _section(scenario: Scenario) -> ScenarioSection:
    comparison, replay, fresh = scenario.comparison, arm_label(REPLAY), arm_label(FRESH)
    tasks, pairs, errors = len(scenario.tasks), scenario.pairs, scenario.errors
    evidence = tr(
        f"{counted(tasks, 'task')}, {counted(pairs, 'pair')}, {counted(errors, 'error')}",
        f"과제 {tasks}개, {pairs}쌍, 오류 {errors}개",
    )
    passed = (
        f"{replay} {_percent(comparison.first_rate)}, {fresh} {_percent(comparison.second_rate)} ({evidence})"
    )
    difference, low, high = map(_points, (comparison.difference, *comparison.interval))
    gap = tr(f"{difference} points, 95% interval {low} to {high}", f"{difference}%p, 95% 구간 {low} ~ {high}")
    retrieval, used = map(_share, scenario.replay)
    if scenario.replay.utilization is not None:
        used += f" ({FRESH} {_share(scenario.fresh.utilization)})"
    facts = [
        (tr("passed", "통과"), passed),
        (tr("difference", "차이"), _unmeasured() if comparison.difference is None else gap),
        ("p", f"{comparison.p_value:.3g}, {_translated(comparison.method)}"),
        (
            tr("knowledge", "지식"),
            tr(f"retrieval {retrieval}, utilization {used}", f"검색 {retrieval}, 활용 {used}"),
        ),
    ]
    if scenario.worse:
        facts.append((tr("got worse", "나빠진 과제"), ", ".join(scenario.worse)))
    return ScenarioSection(
        scenario.name, _translated(comparison.verdict) + _mark(scenario.is_judged), facts, comparison
    )


def _tasks(report: ExperimentReport) -> Table:
    def row(scenario: Scenario, task: TaskResult) -> list[str]:
        pairs, *passes = task.score
        shares = [f"{passed}/{pairs}" if pairs else "-" for passed in passes]
        return [task.id + _mark(task.is_judged), scenario.name, *shares, str(task.errors)]

    arms = [arm_label(REPLAY), arm_label(FRESH)]
    return Table(
        tr("Passes by task", "과제별 통과"),
        [tr("task", "과제"), tr("scenario", "시나리오"), *arms, tr("errors", "오류")],
        [row(scenario, task) for scenario in report.scenarios for task in scenario.tasks],
    )


def _costs(report: ExperimentReport) -> Table:
    def row(arm: str, spent: Spending) -> list[str]:
        cost, *tokens = spent.usage
        unreported = tr("unreported", "보고 없음")
        counts = [unreported if number is None else f"{number:,}" for number in tokens]
        return [arm_label(arm), str(spent.runs), *counts, unreported if cost is None else f"${cost:.4f}"]

    tokens = [tr("tokens in", "입력 토큰"), tr("tokens out", "출력 토큰")]
    return Table(
        tr("Tokens and cost", "토큰과 비용"),
        [tr("arm", "그룹"), tr("runs", "실행"), *tokens, tr("cost", "비용")],
        [row(arm, spent) for arm, spent in report.arms.items()],
    )


def _notes(report: ExperimentReport) -> Iterator[str]:
    if models := ", ".join(report.models):
        yield tr(f"Answered by {models}.", f"응답한 모델: {models}.")
    if any(scenario.is_judged for scenario in report.scenarios):
        judges = ", ".join(report.judge_models)
        yield tr(
            f"A judged result rests on the opinion of a model ({judges}), which can be wrong.",
            f"이 판정은 모델({judges})의 의견이므로 틀릴 수 있습니다.",
        )
    if retried := report.errors_retried:
        yield tr(
            f"The runs include {counted(retried, 'error')} since retried.",
            f"실행 횟수에는 이후 재시도한 오류 {retried}개가 포함됩니다.",
        )


def _mark(is_judged: bool) -> str:
    return tr(" (judged)", " (모델 판정)") if is_judged else ""


def _translated(english: str) -> str:
    return tr(english, _KOREAN.get(english, english))


def _unmeasured() -> str:
    return tr("unmeasured", "미측정")


def _percent(rate: float | None) -> str:
    return _unmeasured() if rate is None else f"{rate:.0%}"


def _share(rate: float | None) -> str:
    return tr("unavailable", "알 수 없음") if rate is None else _percent(rate)


def _points(difference: float | None) -> str:
    return f"{round((difference or 0) * 100):+d}"


def plan_json(plan: ExperimentPlan, readiness: str) -> dict[str, object]:
    runs = plan.design.runs()
    return {
        "name": plan.design.name,
        "runs": sum(runs.values()),
        "arms": {arm: {"runs": runs[arm], "access": ACCESS[arm]} for arm in ARMS},
        "agent": _agent(plan),
        "fingerprints": dict.fromkeys(ARMS, plan.fingerprint.keys),
        "readiness": readiness,
        "isolation": leaks.describe(plan.design, plan.survey),
        "warnings": list(map(str, plan.warnings)),
    }


def show_plan(plan: ExperimentPlan, readiness: str) -> None:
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
    for fact in leaks.describe(plan.design, plan.survey):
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
        return f"| {' | '.join(map(markdown_text, cells))} |"

    blocks = [f"# {markdown_text(page.title)}", page.readiness.capitalize()]
    blocks += [f"> **{tr('Warning', '경고')}:** {markdown_text(warning)}" for warning in page.warnings]
    for section in page.sections:
        blocks.append(f"## {markdown_text(section.name)}: {section.verdict}")
        blocks.append("\n".join(f"- **{label}:** {markdown_text(fact)}" for label, fact in section.facts))
    for table in page.tables:
        lines = [row(table.headers), row(["---"] * len(table.headers)), *map(row, table.rows)]
        blocks += [f"## {table.title}", "\n".join(lines)]
    return "\n\n".join([*blocks, *map(markdown_text, page.notes)])


def report_html(page: Page) -> bytes:
    return html_page(TEMPLATES / "report.html", page=page)


def _agent(plan: ExperimentPlan) -> str:
    return shlex.join(agent_for(plan.design.setting).command_line(plan.design.setting))


def _show_warnings(warnings: Sequence[str]) -> None:
    for warning in warnings:
        console.say(tr("Warning: ", "경고: ") + warning)
