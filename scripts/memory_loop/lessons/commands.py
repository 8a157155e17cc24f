"""`memory-loop init`."""

import click

from memory_loop import console
from memory_loop.language import tr
from memory_loop.lessons import setup
from memory_loop.lessons.discovery.places import user_instructions


@click.command()
@console.json_option
def init(as_json: bool) -> None:
    """Start a HABITS.md. Never overwrites one."""
    config = console.settings()
    created = setup.start_habits(config)
    line = setup.import_line(config.habits_path)
    path, importer = config.habits_path, user_instructions()
    if created:
        console.note(tr(f"Created {path}", f"{path} 파일을 만들었습니다."))
    else:
        console.note(tr(f"Kept the existing {path}", f"이미 있는 {path} 파일은 그대로 두었습니다."))
    console.note(
        tr(
            f"For Claude to load it, add this line to {importer}:",
            f"Claude가 불러오게 하려면 {importer}에 이 줄을 추가하세요:",
        )
    )
    console.report(
        as_json, {"file": path, "created": created, "import": line, "import_into": str(importer)}, line
    )
