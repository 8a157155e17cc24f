"""The commands that add and look after items."""

from __future__ import annotations

import re

import click

from memory_loop.core import console
from memory_loop.core.config import Config
from memory_loop.core.errors import Refused
from memory_loop.core.language import Words, tr
from memory_loop.rules.rule import parse_ref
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

    CONCEPT is a short title, and MODEL_ANSWER the rubric: what a right answer says.
    SOURCE_REF ties it to a lesson: give a ref from `sync-check`, or a phrase that only that
    lesson has. Other text is kept as a note.

    With -, stdin holds several, as a YAML or JSON list or as JSON lines, with the keys id, concept,
    model_answer, source_ref and cue. Either all are added or none is.
    """
    from memory_loop.tutor import sync

    if fields == ("-",):
        drafts = _drafts_from_stdin()
    elif len(fields) == 4 and not any(re.fullmatch(r"--[\w-]+", field) for field in fields):
        drafts = [dict(zip(("id", "concept", "model_answer", "source_ref", "cue"), (*fields, cue)))]
    else:
        raise click.UsageError(
            tr(
                "Give ID CONCEPT MODEL_ANSWER SOURCE_REF, or - to read items from stdin.",
                "ID CONCEPT MODEL_ANSWER SOURCE_REF를 지정하세요. stdin에서 읽으려면 -를 쓰세요.",
            )
        )
    tutor = open_tutor()
    names = [draft["source_ref"] for draft in drafts]
    lessons = sync.lessons_named(tutor.config, names)
    added = tutor.add(drafts, lessons)
    lines, unlinked = [], []
    for item, name in zip(added, names):
        lines.append(f"{item.id}: " + tr("added, due today", "추가했습니다. 오늘 복습합니다"))
        if name not in lessons:
            unlinked.append(item.id)
            lines.append(tr("    linked to no lesson", "    연결된 교훈 없음"))
            _explain_unlinked(tutor.config, name)
        elif not parse_ref(name):
            lines.append(tr("    linked to: ", "    연결된 교훈: ") + lessons[name].in_context)
    report = {"items": [item.to_json() for item in added], "unlinked": unlinked}
    console.report(as_json, report, "\n".join(lines))


def _explain_unlinked(config: Config, name: str) -> None:
    from memory_loop.core.system.disk import file_exists

    if parse_ref(name):
        console.warn(
            tr(
                f"no lesson has the ref {name} now. `memory-loop tutor sync-check` gives today's refs.",
                f"지금은 ref가 {name}인 교훈이 없습니다. "
                "현재 ref는 `memory-loop tutor sync-check`에 나옵니다.",
            )
        )
    elif any(map(file_exists, config.lesson_files)):
        console.warn(
            tr(
                f"{name!r} names no single lesson, so nothing was linked, and it is kept as a note. "
                "To link it: memory-loop tutor relink ID PHRASE",
                f"{name!r}에 해당하는 교훈을 하나로 정할 수 없어, 연결하지 않고 메모로만 남겼습니다. "
                "연결하려면: memory-loop tutor relink ID PHRASE",
            )
        )


def _drafts_from_stdin() -> list[dict[str, str]]:
    from memory_loop.storage import documents

    document = documents.read("-")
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
        raise Refused(
            tr(
                "nothing to change. Give --concept, --model-answer or --cue.",
                "바꿀 내용이 없습니다. --concept, --model-answer, --cue 중 하나를 지정하세요.",
            )
        )
    if texts.get("model_answer") == "-":
        texts["model_answer"] = user_files.read_stdin().strip()
    _report(open_tutor().reword(item_id, texts), tr("edited", "고쳤습니다"), as_json)


@group.command()
@_id_argument
@click.argument("lesson", required=False)
@click.option("--none", "standalone", is_flag=True, help="Keep the item without a lesson, and stop asking.")
@console.json_option
def relink(item_id: str, lesson: str | None, standalone: bool, as_json: bool) -> None:
    """Tie an item to a lesson as it reads now. LESSON is a ref, or a phrase from the lesson."""
    from memory_loop.tutor.sync import find_lesson

    if standalone == bool(lesson):
        raise click.UsageError(tr("Give either LESSON or --none.", "LESSON과 --none 중 하나만 지정하세요."))
    tutor = open_tutor()
    item = tutor.relink(item_id, find_lesson(tutor.config, lesson) if lesson else None)
    what = (
        tr("kept without a lesson", "교훈 없이 유지합니다")
        if standalone
        else tr("relinked", "다시 연결했습니다")
    )
    _report(item, what, as_json)


def _status_command(name: str, status: Words, summary: str) -> None:
    @group.command(name, help=summary)
    @_id_argument
    @console.json_option
    def set_status(item_id: str, as_json: bool) -> None:
        _report(open_tutor().set_status(item_id, status.english), str(status), as_json)


_status_command("suspend", Words(SUSPENDED, "중지했습니다"), "Pause an item. It still follows its lesson.")
_status_command("archive", Words(ARCHIVED, "보관했습니다"), "Put an item away. Its history is kept.")
_status_command("resume", Words(ACTIVE, "재개했습니다"), "Bring back a suspended or archived item.")
