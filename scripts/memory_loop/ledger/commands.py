"""`memory-loop status`."""

from __future__ import annotations

from pathlib import Path

import click

from memory_loop.core import console
from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.ledger import evidence
from memory_loop.ledger.rows import STANDINGS
from memory_loop.ledger.views import markdown, terminal
from memory_loop.pruning.commands import open_project


@click.command()
@click.option("--all", "every_row", is_flag=True, help="Show every rule, not only what needs a person.")
@click.option(
    "--only", type=click.Choice(STANDINGS), help="Show the rules that are obeyed, broken or untested."
)
@click.option(
    "--file", default="", metavar="TEXT", help="Show the rules of the files with this in their path."
)
@click.option("--match", default="", metavar="TEXT", help="Show the rules that have this phrase.")
@click.option("--markdown", "as_markdown", is_flag=True, help="Print Markdown, for a pull request.")
@click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also write one self-contained page.",
)
@console.json_option
def status(
    every_row: bool,
    only: str | None,
    file: str,
    match: str,
    as_markdown: bool,
    html: Path | None,
    as_json: bool,
) -> None:
    """Show each rule: known by you, obeyed by the agent, worth its tokens. Only advises."""
    if as_json and as_markdown:
        raise Refused("give --json or --markdown, not both.")
    scope = open_project()
    ledger = evidence.gather(scope)
    for trouble in evidence.troubles(scope, ledger):
        scope.warn(trouble)
    shown = ledger.filtered(only, file, match)
    if html:
        from memory_loop.ledger.views import page

        page.write(html, ledger, shown, scope.readings)
        console.note(tr(f"Wrote {html}", f"{html} 파일을 만들었습니다."))
    if as_json:
        console.say_json(ledger.to_json(shown))
    elif as_markdown:
        console.say(markdown.render(ledger, shown))
    else:
        console.say(
            terminal.listing(ledger, shown)
            if every_row or only or file or match
            else terminal.overview(ledger)
        )
