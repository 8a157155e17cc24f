from __future__ import annotations

import click

from memory_loop import console
from memory_loop.tutor.actions import Tutor


@click.group("tutor")
def group() -> None:
    """Do you still know your lessons? A short, spaced quiz."""


def open_tutor() -> Tutor:
    return Tutor(console.settings(), console.warn)
