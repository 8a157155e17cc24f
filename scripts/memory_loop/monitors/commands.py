"""`memory-loop monitor`."""

import click

group = click.Group("monitor")
