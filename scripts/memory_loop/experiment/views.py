"""The plan and the report, as a person reads them."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from memory_loop.experiment.report import UNAVAILABLE, Report
from memory_loop.text import counted, printable

TEMPLATES = Path(__file__).parent / "templates"


def percent(rate: float | str | None) -> str:
    return f"{rate:.0%}" if isinstance(rate, (int, float)) else rate or "unmeasured"


def points(difference: float | None) -> str:
    return "unmeasured" if difference is None else f"{round(difference * 100):+d}"


def spending(arm: Mapping[str, Any]) -> list[str]:
    tokens = [arm[name] for name in ("input_tokens", "output_tokens")]
    return [
        str(arm["runs"]),
        *("unreported" if number is None else f"{number:,}" for number in tokens),
        "unreported" if arm["cost_usd"] is None else f"${arm['cost_usd']:.4f}",
    ]


def plan_text(plan: Mapping[str, Any]) -> str:
    lines = [f"{plan['name']}: {counted(plan['runs'], 'run')}"]
    lines += [
        f"  {name:<9}{arm['runs']:>5}  knowledge: {arm['access']}" for name, arm in plan["arms"].items()
    ]
    lines += [f"Agent: {plan['agent']}", "Fingerprint, the same in every arm:"]
    lines += [f"  {key:<13} {value}" for key, value in plan["fingerprints"]["fresh"].items()]
    lines += [
        f"Readiness now: {plan['readiness']}",
        "Isolation:",
        *(f"  {each}" for each in plan["isolation"]),
    ]
    return "\n".join([*lines, *(f"Warning: {each}" for each in plan["warnings"])])


def report_text(report: Report) -> str:
    lines = [f"{report['name']} (readiness: {report['readiness']})"]
    for name, each in report["scenarios"].items():
        low, high = map(points, each["interval"])
        replay, fresh = percent(each["replay_pass_rate"]), percent(each["fresh_pass_rate"])
        evidence = ", ".join(counted(each[f"{noun}s"], noun) for noun in ("task", "pair", "error"))
        used = percent(each["utilization"])
        if each["utilization"] != UNAVAILABLE:
            used += f" (fresh {percent(each['fresh_utilization'])})"
        lines += [
            "",
            f"{name}: {each['verdict']}",
            f"  passed      replay {replay}, fresh {fresh} ({evidence})",
            f"  difference  {points(each['difference'])} points, 95% interval {low} to {high}",
            f"  p           {each['p_value']:.3g}, {each['method']}",
            f"  knowledge   retrieval {percent(each['retrieval'])}, utilization {used}",
        ]
        if each["worse"]:
            lines.append(f"  got worse   {', '.join(each['worse'])}")
    rows = [["arm", "runs", "tokens in", "tokens out", "cost"]]
    rows += [[name, *spending(arm)] for name, arm in report["arms"].items()]
    lines += ["", *(f"{row[0]:<9}" + "".join(f"{cell:>12}" for cell in row[1:]) for row in rows)]
    if report["errors_retried"]:
        lines.append(f"The runs include {counted(report['errors_retried'], 'error')} since retried.")
    return "\n".join([*lines, *(f"Warning: {each}" for each in report["warnings"])])


def report_html(report: Report) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined)
    environment.filters.update(percent=percent, points=points, spending=spending)
    return printable(environment.get_template("report.html").render(report))
