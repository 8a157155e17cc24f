"""The flags of every command that runs agents."""

import click

jobs_option = click.option(
    "--jobs", type=click.IntRange(1, 64), default=1, show_default=True, help="How many runs at once."
)
max_cost_option = click.option(
    "--max-cost", type=click.FloatRange(0, 1e6), metavar="USD", help="Start no run once this much is spent."
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would run, and run nothing.")
