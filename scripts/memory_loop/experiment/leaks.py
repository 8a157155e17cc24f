"""Says how an experiment's trials are kept apart, and warns of where they may not be."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from memory_loop.core.language import Words, tr
from memory_loop.experiment.design import Design
from memory_loop.experiment.knowledge import Files
from memory_loop.experiment.template import CHECK_NAME, Hiding, Survey, small_file
from memory_loop.isolation import workspace
from memory_loop.trials.agents import agent_for

# Shorter lines of a knowledge file turn up anywhere by chance.
_TELLING_LINE_BYTES = 24


def describe(design: Design, survey: Survey) -> list[str]:
    facts = [
        tr(
            "Each trial has a new conversation and its own copy of the workspace, without git history.",
            "시행마다 대화를 새로 시작하고, 작업 폴더를 git 기록 없이 복사해 사용합니다.",
        )
    ]
    if hidden := ", ".join(survey.hidden):
        facts.append(tr(f"Left out of the copy: {hidden}.", f"사본에서 제외: {hidden}."))
    return [*facts, *_rights(design)]


def _rights(design: Design) -> Iterator[str]:
    setting = design.setting
    if not agent_for(setting).loads_instructions:
        yield tr(
            "A copy is not a sandbox: the command agent runs with all of your rights.",
            "사본은 샌드박스가 아닙니다. command 에이전트는 사용자와 같은 권한으로 실행됩니다.",
        )
        return
    if design.is_in_place:
        yield tr(
            "The replay arm's copy does have the listed instruction files, and claude loads them as in a "
            "real session. Your other instruction files load in both arms. claude may edit only its copy.",
            "replay 그룹의 사본에는 나열한 지침 파일이 들어 있고, claude가 실제 세션과 똑같이 불러옵니다. "
            "그 밖의 지침 파일은 두 그룹 모두 불러옵니다. claude는 자기 사본만 수정할 수 있습니다.",
        )
    else:
        yield tr(
            "claude loads no CLAUDE.md, memory, plugin or setting, and may edit only its copy.",
            "claude는 CLAUDE.md, 메모리, 플러그인, 설정을 불러오지 않으며 자기 사본만 수정할 수 있습니다.",
        )
    if setting.is_sandboxed:
        yield tr(
            "Any shell command may run, in a sandbox with no network and none of your secrets.",
            "모든 셸 명령을 허용하되, 네트워크와 비밀 값을 차단한 샌드박스에서 실행합니다.",
        )
    else:
        allowed = ", ".join(setting.agent.shell)
        yield tr(
            f"Shell commands allowed, with no sandbox: {allowed or 'none'}.",
            f"샌드박스 없이 허용되는 셸 명령: {allowed or '없음'}.",
        )


def leaks(
    design: Design, knowledge: Files, survey: Survey, hiding: Hiding, most_ignored: int | None
) -> Iterator[Words]:
    """Warn of prompts and files that quote the knowledge. At most `most_ignored` ignored files are read."""
    lines = (line.strip(b" \t-*#") for data in knowledge.values() for line in data.splitlines())
    telling = {line for line in lines if len(line) >= _TELLING_LINE_BYTES}
    for task in design.measured:
        if any(line in design.tasks[task].prompt.encode() for line in telling):
            yield Words(
                f"The prompt of {task} quotes the knowledge, so the fresh arm has it too.",
                f"{task}의 프롬프트가 지식을 인용하므로 fresh 그룹도 그 내용을 알게 됩니다.",
            )
    source = design.setting.workspace
    if not (telling and source):
        return
    for path in chain(survey.given.values(), islice(_ignored_files(source, survey, hiding), most_ignored)):
        data = small_file(path)
        if any(line in data for line in telling):
            name = path.relative_to(source)
            yield Words(
                f"{name} in the workspace quotes the knowledge, so the fresh arm can find it. "
                "List the file under `hide`.",
                f"작업 폴더의 {name} 파일이 지식을 인용하므로 fresh 그룹이 찾을 수 있습니다. "
                "이 파일을 `hide`에 적으세요.",
            )


def _ignored_files(source: Path, survey: Survey, hiding: Hiding) -> Iterator[Path]:
    """The unhidden files that git ignores, nearest the top first, where a person's own notes would be."""
    hidden, folders = tuple(f"{source / name}{os.sep}" for name in survey.hidden), []
    for name in sorted(survey.ignored, key=lambda name: (name.count(os.sep), name)):
        path = Path(name)
        if name.startswith(hidden) or path.is_symlink() or hiding.hides(path):
            continue
        if path.is_dir():
            folders.append(path)
        else:
            yield path
    for folder in folders:
        yield from workspace.walk(folder, hiding.hides)


def doubtful_checks(design: Design, survey: Survey, hiding: Hiding) -> Iterator[Words]:
    """Warn of files that a check names, and that may be wrongly shown to the agent or hidden from it.

    Only the user knows whether such a file is a check, or the thing checked.
    """
    source = design.setting.workspace
    if source is None:
        return
    for task in design.tasks.values():
        scripts = filter(None, (check.argv for check in task.all_checks))
        for word in (word for argv in scripts for word in task.resolved(argv) if not os.path.isabs(word)):
            name = Path(os.path.normpath(word))
            if name.parts[:1] == ("..",) or not os.path.exists(source / name):
                continue
            is_given = not any(hiding.hides(source / part) for part in (name, *name.parents))
            if CHECK_NAME.search(word) and is_given:
                yield Words(
                    f"The agent can read and change {word}. If it is a check, list it under `hide`.",
                    f"에이전트가 {word} 파일을 읽고 바꿀 수 있습니다. 검사용이라면 `hide`에 적으세요.",
                )
            elif not CHECK_NAME.search(name.name) and name.as_posix() in survey.checks:
                yield Words(
                    f"{word} is kept from the agent, since a check runs it. If it is the code under "
                    "test, run it through [sh, -c, ...].",
                    f"{word} 파일은 검사에서 실행하므로 에이전트에게 숨깁니다. 검사 대상 코드라면 "
                    "[sh, -c, ...]로 실행하세요.",
                )
