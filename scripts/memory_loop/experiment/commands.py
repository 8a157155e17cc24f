"""`memory-loop experiment`. The ledger adds `ablate`, which needs replay's corrections too."""

from __future__ import annotations

import shlex
from pathlib import Path

import click

from memory_loop import clock, console
from memory_loop.config import state_home
from memory_loop.errors import Refused, Unfinished
from memory_loop.experiment import knowledge, report, views
from memory_loop.experiment.arms import ACCESS
from memory_loop.experiment.design import ARMS, Design
from memory_loop.experiment.plan import planned, read_design
from memory_loop.experiment.readiness import READY, Readiness, await_readiness
from memory_loop.experiment.runner import Run
from memory_loop.experiment.store import Results
from memory_loop.trials.agents import agent_for
from memory_loop.trials.budget import OverBudget
from memory_loop.trials.executor import Executor
from memory_loop.trials.options import jobs_option, max_cost_option

_PATH = click.Path(path_type=Path)


def _readiness(design: Design, wait: float) -> Readiness:
    return await_readiness(design, lambda: knowledge.starting(design.knowledge_files), wait)


@click.group("experiment")
def group() -> None:
    """Do the lessons help? Compare an agent with them and without."""


@group.command()
@click.argument("file", type=_PATH, default="experiment.yaml")
def init(file: Path) -> None:
    """Write a commented starting file. Never overwrites one."""
    try:
        with file.open("xb") as target:
            target.write((views.TEMPLATES / "experiment.yaml").read_bytes())
    except FileExistsError:
        raise Refused(f"{file} exists. Name another file.") from None
    console.note(f"Wrote {file}. Edit it, then: memory-loop experiment plan {shlex.quote(str(file))}")


@group.command()
@click.argument("file", type=_PATH)
@console.json_option
def plan(file: Path, as_json: bool) -> None:
    """Validate the file and show what a run would do. Starts no agent."""
    design = read_design(file)
    runs = design.runs()
    with planned(design, needs_agent=False) as ready:
        command = agent_for(design.setting).command_line(design.setting)
        shown = {
            "name": design.name,
            "runs": sum(runs.values()),
            "arms": {arm: {"runs": runs[arm], "access": ACCESS[arm]} for arm in ARMS},
            "agent": shlex.join(command),
            "fingerprints": dict.fromkeys(ARMS, ready.fingerprint),
            "readiness": _readiness(design, wait=0).status,
            "isolation": ready.template.describe(),
            "warnings": ready.warnings,
        }
    console.report(as_json, shown, views.plan_text(shown))


@group.command()
@click.argument("file", type=_PATH)
@console.json_option
def readiness(file: Path, as_json: bool) -> int:
    """Show the readiness gate's status. Exits 0 when ready, else 3."""
    design = read_design(file)
    found = _readiness(design, design.wait)
    console.report(as_json, found._asdict(), f"{found.status}: {found.detail}")
    return 0 if found.status == READY else Unfinished.exit_code


@group.command()
@click.argument("file", type=_PATH)
@click.option("--out", required=True, type=_PATH, metavar="DIR", help="Where results go, and resume from.")
@click.option("--arm", "arms", multiple=True, type=click.Choice(ARMS), help="Run only this arm.")
@jobs_option
@click.option("--allow-unverified", is_flag=True, help="Go on when readiness cannot be checked.")
@max_cost_option
@console.json_option
def run(
    file: Path,
    out: Path,
    arms: tuple[str, ...],
    jobs: int,
    allow_unverified: bool,
    max_cost: float | None,
    as_json: bool,
) -> int:
    """Run the learning, replay and fresh arms. Exits 0 whatever the verdict, and 3 if errors remain."""
    clock.require_valid_pins()
    design = read_design(file)
    if design.is_external and not design.probe:
        _readiness(design, wait=0).require_open(allow_unverified)  # no learning would open this gate
    results = Results(out.absolute(), console.warn)
    stopped = False
    with planned(design, needs_agent=True) as ready, results.claimed():
        started = Run(ready, results, arms or ARMS)
        for warning in ready.warnings:
            console.warn(warning)
        try:
            with console.progress("Running trials", started.pending) as advance:
                executor = Executor(state_home(), jobs, max_cost, log=started, steady=True, on_run=advance)
                started.execute(executor, allow_unverified)
        except OverBudget as error:
            stopped = True
            console.note(f"stopped: {error}")
    found = report.build(results.manifest(), results.trials())
    console.report(as_json, found, views.report_text(found))
    return Unfinished.exit_code if stopped or found["errors"] else 0


@group.command("report")
@click.argument("folder", type=_PATH, metavar="DIR")
@click.option("--html", type=_PATH, metavar="FILE", help="Also write one self-contained page.")
@console.json_option
def report_command(folder: Path, html: Path | None, as_json: bool) -> None:
    """Derive the report from the stored trials."""
    results = Results(folder, console.warn)
    found = report.build(results.manifest(), results.trials())
    if html:
        html.parent.mkdir(parents=True, exist_ok=True)
        html.write_bytes(views.report_html(found).encode())
    console.report(as_json, found, views.report_text(found))
