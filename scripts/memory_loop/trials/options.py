"""The flags of every command that runs agents."""

from __future__ import annotations

import math

import click


def _finite(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise click.BadParameter("give an amount such as 2.50.")
    return value


jobs_option = click.option(
    "--jobs", type=click.IntRange(1, 64), default=1, show_default=True, help="How many runs at once."
)
max_cost_option = click.option(
    "--max-cost",
    type=click.FloatRange(0),
    callback=_finite,
    metavar="USD",
    help="Start no run once this much is spent.",
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would run, and run nothing.")
