"""The commands that add and look after items."""

from __future__ import annotations

import re

import click

from memory_loop import console
from memory_loop.errors import Refused
from memory_loop.lessons.lesson import parse_ref
from memory_loop.storage import user_files
from memory_loop.tutor.commands.group import group, open_tutor
from memory_loop.tutor.item import ACTIVE, ARCHIVED, SUSPENDED, Item

_id_argument = click.argument("item_id", metavar="ID")


def _report(item: Item, what: str, as_json: bool) -> None:
    console.report(as_json, {"item": item.to_json()}, f"{item.id}: {what}")


# A lesson pasted as SOURCE_REF begins with "- ", which must not be read as flags.
@group.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("fields", nargs=-1, metavar="ID CONCEPT MODEL_ANSWER SOURCE_REF | -")
@click.option("--cue", default="", help="A question for `tutor quiz` that does not give the answer away.")
@console.json_option
def add(fields: tuple[str, ...], cue: str, as_json: bool) -> None:
    """Add an item, due today.

    SOURCE_REF ties it to a lesson: give a ref from `sync-check`. Other text is kept as a note.

    With -, stdin holds several, as a YAML or JSON list or as JSON lines, with the keys id, concept,
    model_answer, source_ref and cue. Either all are added or none is.
    """
    from memory_loop.lessons.files import lessons_by_ref

    if fields == ("-",):
        drafts = _drafts_from_stdin()
    elif len(fields) == 4 and not any(re.fullmatch(r"--[\w-]+", each) for each in fields):
        drafts = [dict(zip(("id", "concept", "model_answer", "source_ref", "cue"), (*fields, cue)))]
    else:
        raise click.UsageError("Give ID CONCEPT MODEL_ANSWER SOURCE_REF, or - to read items from stdin.")
    tutor = open_tutor()
    refs = [draft["source_ref"] for draft in drafts]
    lessons = lessons_by_ref(tutor.config, refs)
    added = tutor.add(drafts, lessons)
    for ref in refs:
        if parse_ref(ref) and ref not in lessons:
            console.warn(
                f"no lesson has the ref {ref} now. `memory-loop tutor sync-check` gives today's refs."
            )
    if not all(map(parse_ref, refs)):
        console.hint("Free text is no firm link to a lesson. For one: memory-loop tutor relink ID PHRASE")
    console.report(
        as_json,
        {"items": [item.to_json() for item in added]},
        "\n".join(f"{item.id}: added, due today" for item in added),
    )


def _drafts_from_stdin() -> list[dict[str, str]]:
    from memory_loop.storage import documents

    document = documents.parse(user_files.read_stdin(), "stdin")
    if isinstance(document.data, dict):
        document = document._replace(data=document.data.get("items", [document.data]))
    drafts = documents.validated(document, "items").data
    return [{key: text.strip() for key, text in draft.items()} for draft in drafts]


@group.command("list")
@console.json_option
def list_items(as_json: bool) -> None:
    """Print every item. The output is always JSON."""
    console.say_json({"items": [item.to_json() for item in open_tutor().store.state().listed()]})


@group.command()
@_id_argument
@click.option("--concept", help="What the item is about.")
@click.option("--model-answer", help="The rubric; - reads stdin.")
@click.option("--cue", help="The question for `tutor quiz`.")
@console.json_option
def edit(item_id: str, as_json: bool, **options: str | None) -> None:
    """Reword an item. It keeps its history and stops counting as struggling."""
    texts = {name: text for name, text in options.items() if text is not None}
    if not texts:
        raise Refused("nothing to change. Give --concept, --model-answer or --cue.")
    if texts.get("model_answer") == "-":
        texts["model_answer"] = user_files.read_stdin().strip()
    _report(open_tutor().reword(item_id, texts), "edited", as_json)


@group.command()
@_id_argument
@click.argument("lesson", required=False)
@click.option("--none", "standalone", is_flag=True, help="Keep the item without a lesson, and stop asking.")
@console.json_option
def relink(item_id: str, lesson: str | None, standalone: bool, as_json: bool) -> None:
    """Tie an item to a lesson as it reads now. LESSON is a ref, or a phrase from the lesson."""
    from memory_loop.lessons.files import find_lesson

    if standalone == bool(lesson):
        raise click.UsageError("Give either LESSON or --none.")
    tutor = open_tutor()
    item = tutor.relink(item_id, find_lesson(tutor.config, lesson) if lesson else None)
    _report(item, "kept without a lesson" if standalone else "relinked", as_json)


def _status_command(name: str, status: str, summary: str) -> None:
    @group.command(name, help=summary)
    @_id_argument
    @console.json_option
    def set_status(item_id: str, as_json: bool) -> None:
        _report(open_tutor().set_status(item_id, status), status, as_json)


_status_command("suspend", SUSPENDED, "Pause an item. It still follows its lesson.")
_status_command("archive", ARCHIVED, "Put an item away. Its history is kept.")
_status_command("resume", ACTIVE, "Bring back a suspended or archived item.")
