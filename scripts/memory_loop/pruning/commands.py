"""`memory-loop experiment ablate` and `memory-loop prune`."""

from __future__ import annotations

import functools
import os
from pathlib import Path

import click

from memory_loop.core import clock, console, language
from memory_loop.core.config import load_config, state_home
from memory_loop.core.errors import FOUND_A_PROBLEM, Refused, Unfinished
from memory_loop.core.language import tr
from memory_loop.core.text import is_korean
from memory_loop.pruning import wording
from memory_loop.pruning.ablation import runner as ablating
from memory_loop.pruning.ablation import view as ablation_view
from memory_loop.pruning.bench import RunLimits
from memory_loop.pruning.grounds import could_read
from memory_loop.pruning.project_rules import ProjectRules
from memory_loop.pruning.prune import view as pruning_view
from memory_loop.pruning.prune.runner import Pruning, relink
from memory_loop.rules import files
from memory_loop.trials.options import dry_run_option, jobs_option, max_cost_option


def open_project() -> ProjectRules:
    clock.require_valid_pins()
    config = load_config(os.getcwd())
    warn_once = functools.cache(console.warn)  # a correction's project reads the same files again
    for problem in config.problems:
        warn_once(problem)
    scope = ProjectRules(state_home(), config, Path.cwd(), warn_once)
    rules = files.all_rules(scope.readings)
    language.choose(korean=config.speaks_korean(2 * sum(is_korean(rule.text) for rule in rules) > len(rules)))
    return scope


@click.command()
@click.argument("lesson", required=False)
@click.option(
    "--repeats", type=click.IntRange(1, 1000), help="Runs in each arm. Without it, it stops once it knows."
)
@dry_run_option
@jobs_option
@max_cost_option
@console.json_option
def ablate(
    lesson: str | None, repeats: int | None, dry_run: bool, jobs: int, max_cost: float | None, as_json: bool
) -> int:
    """Run a rule's corrections with all rules, and with all but that one.

    LESSON is a ref, or a phrase from the rule. Without it, every rule that has an accepted correction is
    measured. As in replay, claude changes nothing. Run an interrupted one again, and it resumes.
    """
    scope = open_project()
    ablations = ablating.chosen(scope, lesson, repeats)
    for warning in dict.fromkeys(
        ablation_view.design_warning(len(ablation.corrections), repeats) for ablation in ablations
    ):
        if warning:
            console.warn(warning)
    for caution in dict.fromkeys(wording.within_reach(could_read(scope, each.rule)) for each in ablations):
        if caution:
            console.warn(caution)
    runs = sum(ablation.most_runs for ablation in ablations)
    if dry_run:
        plan = [
            {
                "lesson": ablation.rule.ref,
                "corrections": [correction.id for correction in ablation.corrections],
            }
            for ablation in ablations
        ]
        console.report(as_json, {"would_run": plan, "runs": runs}, ablation_view.plan(ablations, repeats))
        return 0

    with console.progress(tr("Ablating", "제거 실험 중"), runs if repeats else None) as advance:
        measurements, budget = ablating.measure(scope, ablations, RunLimits(jobs, max_cost), advance)
    texts = (ablation_view.result(ablation.rule, result) for ablation, result in zip(ablations, measurements))
    summary = {
        "ablations": [measurement.to_json() for measurement in measurements],
        "cost_usd": budget.spent_usd,
    }
    console.report(as_json, summary, "\n".join([*texts, budget.line().capitalize()]))
    return 0 if all(measurement.is_whole for measurement in measurements) else Unfinished.exit_code


@click.command()
@click.option("--fresh", is_flag=True, help="Forget the runs of earlier prunes, and start again.")
@click.option("--bans", is_flag=True, help="Also try the rules that ban a command, which otherwise stay.")
@click.option(
    "--relink",
    "confirmed",
    multiple=True,
    metavar="ID",
    help="First confirm that this correction still tests its reworded rule.",
)
@dry_run_option
@jobs_option
@max_cost_option
@console.json_option
def prune(
    fresh: bool,
    bans: bool,
    confirmed: tuple[str, ...],
    dry_run: bool,
    jobs: int,
    max_cost: float | None,
    as_json: bool,
) -> int:
    """Propose a smaller set of rules, as a patch. Edits nothing.

    A rule is dropped only if its corrections pass 14 of 14 runs without it, and the files as a whole pass
    every accepted correction. Run an interrupted one again, and it resumes. Exits 1 if a correction fails
    even with every rule, and 3 if it could not finish.
    """
    scope = open_project()
    if confirmed:
        if dry_run:
            raise Refused(
                tr("give --relink or --dry-run, not both.", "--relink와 --dry-run은 함께 쓸 수 없습니다.")
            )
        relink(scope, confirmed)
        scope = ProjectRules(scope.home, scope.config, scope.here, scope.warn)
    job = Pruning(scope, with_bans=bans)
    if dry_run:
        console.report(as_json, pruning_view.plan_json(job), pruning_view.plan(scope, job))
        return 0
    with console.progress(tr("Pruning", "규칙을 빼 보는 중"), job.planned_runs()) as advance:
        pruned = job.propose(RunLimits(jobs, max_cost), advance, fresh=fresh)
    console.report(as_json, pruning_view.result_json(job, pruned), pruning_view.result(scope, job, pruned))
    if not pruned.is_finished:
        return Unfinished.exit_code
    return FOUND_A_PROBLEM if pruned.obstacle else 0
