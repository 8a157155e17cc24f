"""`memory-loop init`."""

import click

from memory_loop import console
from memory_loop.lessons import setup


@click.command()
@console.json_option
def init(as_json: bool) -> None:
    """Start a HABITS.md. Never overwrites one."""
    config = console.settings()
    created = setup.start_habits(config)
    line = setup.import_line(config.habits_path)
    console.note(f"{'Created' if created else 'Kept the existing'} {config.habits_path}")
    console.note("For Claude to load it, add this line to ~/.claude/CLAUDE.md:")
    console.report(as_json, {"file": config.habits_path, "created": created, "import": line}, line)
