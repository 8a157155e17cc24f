"""`memory-loop doctor`."""

from __future__ import annotations

import os
from pathlib import Path

import click

from memory_loop import console
from memory_loop.config import load_config, state_home
from memory_loop.doctor import checks, repairs
from memory_loop.errors import FOUND_A_PROBLEM
from memory_loop.language import tr


@click.command()
@click.option(
    "--repair",
    is_flag=True,
    help="Rebuild a corrupt or missing items.json from the logs, and merge a sync tool's conflicted copies.",
)
@console.json_option
def doctor(repair: bool, as_json: bool) -> int:
    """Check the config, dependencies, lesson files and state. Exits 1 on a finding."""
    setting = checks.Setting(load_config(os.getcwd()), Path.cwd(), state_home())
    if repair:
        done = list(repairs.repair(setting.home, console.warn))
        console.note("\n".join(done) or tr("Nothing to repair.", "복구할 것이 없습니다."))
    lines = []
    report: dict[str, list[dict[str, str]]] = {"findings": [], "notes": []}
    for name, remarks in checks.examine(setting):
        needs_a_fix = any(remark.is_finding for remark in remarks)
        lines.append(f"{tr('FIX ', '조치') if needs_a_fix else tr('ok  ', '정상')} {name}")
        for message, is_finding in remarks:
            report["findings" if is_finding else "notes"].append({"check": name.english, "message": message})
            lines.append(f"     {message}")
    console.report(as_json, report, "\n".join(lines))
    return FOUND_A_PROBLEM if report["findings"] else 0
