"""`memory-loop rules`."""

import click

rules = click.Command("rules")
