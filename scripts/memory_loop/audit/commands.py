"""`memory-loop audit`."""

import click

group = click.Group("audit")
