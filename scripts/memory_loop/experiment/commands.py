"""`memory-loop experiment`."""

from __future__ import annotations

import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from memory_loop.core import clock, console
from memory_loop.core.config import state_home
from memory_loop.core.errors import Unfinished
from memory_loop.core.language import tr
from memory_loop.core.usage import Commands
from memory_loop.experiment import design_file, knowledge, report, views
from memory_loop.experiment.design import ARMS, Design
from memory_loop.experiment.design_file import read_design
from memory_loop.experiment.plan import make_plan
from memory_loop.experiment.readiness import READY, Readiness, await_readiness, status_word
from memory_loop.experiment.runner import ExperimentRun
from memory_loop.experiment.store import ResultsFolder
from memory_loop.trials.budget import OverBudget
from memory_loop.trials.executor import Executor
from memory_loop.trials.options import jobs_option, max_cost_option

_PATH = click.Path(path_type=Path)


def _readiness(design: Design, wait: float) -> Readiness:
    return await_readiness(design, lambda: knowledge.starting(design), wait)


def _show(outcome: report.ExperimentReport, as_json: bool) -> None:
    if as_json:
        console.say_json(report.as_json(outcome))
    else:
        views.show_report(views.page(outcome))


@click.group("experiment", cls=Commands)
def group() -> None:
    """Do the lessons help? Compare an agent with them and without."""


@group.command()
@click.argument("file", type=_PATH, default="experiment.yaml")
@click.option("--claude-md", is_flag=True, help='Ask "does my CLAUDE.md help?" of this project.')
def init(file: Path, claude_md: bool) -> None:
    """Write a commented starting file. Never overwrites one."""
    design_file.write_new(
        file, design_file.claude_md(Path.cwd(), file.parent) if claude_md else design_file.learning()
    )
    next_command = f"memory-loop experiment plan {shlex.quote(str(file))}"
    console.note(
        tr(
            f"Wrote {file}. Edit it, then: {next_command}",
            f"{file} 파일을 만들었습니다. 수정한 뒤 실행하세요: {next_command}",
        )
    )
    if not claude_md:
        other_command = "memory-loop experiment init --claude-md claude-md.yaml"
        console.note(
            tr(
                f'To ask "does my CLAUDE.md help?": {other_command}',
                f"CLAUDE.md가 도움이 되는지 알아보려면: {other_command}",
            )
        )


@group.command()
@click.argument("file", type=_PATH)
@console.json_option
def plan(file: Path, as_json: bool) -> None:
    """Validate the file and show what a run would do. Starts no agent."""
    design = read_design(file, console.warn)
    with ThreadPoolExecutor(1) as meanwhile:  # the gate mostly waits
        gate = meanwhile.submit(_readiness, design, 0)
        planned, status = make_plan(design, to_run=False), gate.result().status
    if as_json:
        console.say_json(views.plan_json(planned, status))
    else:
        views.show_plan(planned, status)


@group.command()
@click.argument("file", type=_PATH)
@console.json_option
def readiness(file: Path, as_json: bool) -> int:
    """Show the readiness gate's status. Exits 0 when ready, else 3."""
    design = read_design(file, console.warn)
    gate = _readiness(design, design.wait)
    console.report(as_json, gate._asdict(), f"{status_word(gate.status)}: {gate.detail}")
    return 0 if gate.status == READY else Unfinished.exit_code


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
    design = read_design(file, console.warn)
    if design.is_external and not design.probe:
        _readiness(design, wait=0).require_open(allow_unverified)  # no learning would open this gate
    planned, results = make_plan(design, to_run=True), ResultsFolder(out.absolute(), console.warn)
    stopped = False
    with results.claimed():
        experiment = ExperimentRun(planned, results, arms or ARMS)
        for warning in planned.warnings:
            console.warn(str(warning))
        try:
            with console.progress(tr("Running trials", "시행 중"), experiment.pending) as advance:
                executor = Executor(state_home(), jobs, max_cost, log=results, steady=True, on_run=advance)
                experiment.execute(executor, allow_unverified)
        except OverBudget as error:
            stopped = True
            console.note(tr(f"stopped: {error}", f"중단됨: {error}"))
    outcome = report.build(results.manifest(), results.trials)
    _show(outcome, as_json)
    return Unfinished.exit_code if stopped or outcome.errors else 0


@group.command("report")
@click.argument("folder", type=_PATH, metavar="DIR")
@click.option("--html", type=_PATH, metavar="FILE", help="Also write one self-contained page.")
@click.option("--markdown", is_flag=True, help="Print Markdown, as for a pull request.")
@console.json_option
def report_command(folder: Path, html: Path | None, markdown: bool, as_json: bool) -> None:
    """Derive the report from the stored trials."""
    if markdown and as_json:
        raise click.UsageError("Give --markdown or --json, not both.")
    results = ResultsFolder(folder, console.warn)
    outcome = report.build(results.manifest(), results.trials)
    if html:
        html.parent.mkdir(parents=True, exist_ok=True)
        html.write_bytes(views.report_html(views.page(outcome)))
    if markdown:
        console.say(views.report_markdown(views.page(outcome)))
    else:
        _show(outcome, as_json)
