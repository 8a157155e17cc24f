"""`memory-loop doctor`, and each thing that it checks."""

from __future__ import annotations

import importlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import click

from memory_loop.core import clock, console
from memory_loop.core.config import Config, load_config, state_home
from memory_loop.core.errors import FOUND_A_PROBLEM, MemoryLoopError, Refused, cause_of, describe_os_error
from memory_loop.core.language import Words, tr
from memory_loop.doctor import repairs
from memory_loop.doctor.repairs import Conflict, conflicts_in
from memory_loop.review.decisions import Status
from memory_loop.tutor import redating
from memory_loop.tutor.store import TutorStore

_LIBRARIES = (
    "filelock",
    "jinja2",
    "jsonschema",
    "markdown_it",
    "regex",
    "rich",
    "tree_sitter",
    "tree_sitter_bash",
    "yaml",
)


class Setting(NamedTuple):
    config: Config
    project: Path
    home: str


class Remark(NamedTuple):
    message: str
    is_finding: bool = True
    """False for what is worth knowing but needs no fix."""


def examine(setting: Setting) -> Iterator[tuple[Words, list[Remark]]]:
    """Each check's name and remarks. A check imports what it needs, so a lost library stops only that one."""
    for name, check in _CHECKS.items():
        remarks: list[Remark] = []
        try:
            remarks += check(setting)
        except MemoryLoopError as error:
            remarks.append(Remark(str(error)))
        except OSError as error:
            remarks.append(Remark(describe_os_error(error)))
        except ImportError as error:
            message = tr(
                f"not checked: {error}. Mend the dependencies first.",
                f"검사하지 못했습니다({error}). 의존성 문제부터 해결하세요.",
            )
            remarks.append(Remark(message, is_finding=False))
        yield name, remarks


def _config(setting: Setting) -> Iterator[Remark]:
    yield from map(Remark, setting.config.problems)
    clock.today(setting.config.day_start_hour)


def _dependencies(setting: Setting) -> Iterator[Remark]:
    for library in _LIBRARIES:
        try:
            importlib.import_module(library)
        except ImportError as error:
            yield Remark(
                tr(
                    f"{error}. Reinstall the package, or for the plugin delete ~/.cache/memory-loop.",
                    f"{library} 라이브러리를 불러올 수 없습니다. 패키지를 다시 설치하거나, "
                    "플러그인이라면 ~/.cache/memory-loop를 지우세요.",
                )
            )
    if not any(map(shutil.which, ("python3", "python", "py"))):
        yield Remark(
            tr(
                "no Python is on PATH, so the hooks cannot run. Install Python 3.9 or later.",
                "PATH에 Python이 없어 훅을 실행할 수 없습니다. Python 3.9 이상을 설치하세요.",
            )
        )


def _write_access(setting: Setting) -> Iterator[Remark]:
    home = Path(setting.home)
    nearest = next(folder for folder in (home, *home.parents) if folder.exists())
    parts = (home / name for name in ("tutor", "replay", "monitors", "audit", "ledger"))
    for folder in filter(Path.exists, (nearest, *parts)):
        try:
            with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
                probe.write(b"probe")
        except OSError as error:
            yield Remark(
                tr(
                    f"cannot write in {folder}: {cause_of(error)}. Make it writable, set MEMORY_LOOP_HOME, "
                    "or in Claude Code's sandbox add it to sandbox.filesystem.allowWrite.",
                    f"{folder}에 쓸 수 없습니다: {cause_of(error)}. 쓰기 권한을 주거나 MEMORY_LOOP_HOME을 "
                    "지정하세요. Claude Code 샌드박스에서는 sandbox.filesystem.allowWrite에 추가하세요.",
                )
            )


def _lesson_files(setting: Setting) -> Iterator[Remark]:
    from memory_loop.rules import rulebook, setup

    for reading in rulebook.read_rules(setting.config, setting.project):
        is_needed = setup.is_tracked(setting.config, reading.path) and not reading.rules
        yield from (Remark(trouble, is_needed) for trouble in setup.troubles(setting.config, [reading]))


def _tutor_state(setting: Setting) -> Iterator[Remark]:
    warnings: list[str] = []
    store = TutorStore.in_home(setting.home, warnings.append)
    if damage := store.damage():
        yield Remark(damage)
    history = store.history()
    with suppress(Refused):  # a bad pin of the date is the config's finding
        today = clock.today(setting.config.day_start_hour).isoformat()
        if ahead := history.dated_ahead(today):
            yield Remark(redating.warning(ahead, today))
    if lacking := ", ".join(history.lacking):
        warnings.append(
            tr(
                f"the logs lack entries that items.json reflects, so these items are kept as it has them: "
                f"{lacking}.",
                f"items.json에 반영된 기록이 로그에 없어, 다음 항목은 items.json대로 유지합니다: {lacking}.",
            )
        )
    elif store.logs_have_changed():
        warnings.append(
            tr(
                "the logs were merged or edited after items.json was written. The items follow the logs.",
                "items.json을 쓴 뒤에 로그가 병합되거나 수정되었습니다. 항목은 로그를 기준으로 맞춥니다.",
            )
        )
    # The logs are append-only, so a damaged line stays, harmless, for good.
    yield from (Remark(warning, is_finding=False) for warning in warnings if warning != damage)


def _copies(setting: Setting) -> Iterator[Remark]:
    return map(_about_copy, conflicts_in(setting.home))


def _about_copy(conflict: Conflict) -> Remark:
    (path, original), subjects = conflict.copy, ", ".join(conflict.disputed)
    problem = tr(
        f"{path} is a conflicted copy of {original.name}. ",
        f"{path} 파일은 {original.name}의 충돌 사본입니다. ",
    )
    if conflict.mergeable:
        remedy = tr(
            "It holds entries that are missing here. Run `memory-loop doctor --repair` to merge them.",
            "여기에 없는 기록이 들어 있습니다. `memory-loop doctor --repair`로 합치세요.",
        )
    elif subjects:
        remedy = tr(
            f"Both machines changed {subjects}, so that was not merged. Check it here, then delete the copy.",
            f"양쪽에서 모두 바꾼 것({subjects})은 합치지 않았습니다. 여기서 확인한 뒤 사본을 지우세요.",
        )
    elif conflict.disputed:
        remedy = tr(
            "It cannot be merged safely. Keep the one that you want under that name, and delete the other.",
            "안전하게 합칠 수 없습니다. 원하는 쪽을 원래 이름으로 두고 나머지는 지우세요.",
        )
    else:
        remedy = tr(
            "All that it holds is here too, so you may delete it.",
            "내용이 모두 여기에도 있으므로 지워도 됩니다.",
        )
    return Remark(problem + remedy, bool(conflict.mergeable or conflict.disputed))


def _replay(setting: Setting) -> Iterator[Remark]:
    from memory_loop.replay import store
    from memory_loop.rules.rulebook import load_warnings
    from memory_loop.trials import alarm

    if raised := alarm.standing(setting.home):
        yield Remark(raised)
    warnings: list[str] = []
    accepted = store.ReplayStore(setting.home, warnings.append).having(Status.ACCEPTED, setting.project)
    yield from (Remark(warning, is_finding=False) for warning in warnings)
    # Where no correction depends on Claude Code yet, what it loads is only worth a note.
    is_in_use = any(
        correction.definition.spec.get("agent", {}).get("type", "claude") == "claude"
        for correction in accepted
    )
    yield from (Remark(warning, is_in_use) for warning in load_warnings(setting.config, setting.project))


def _monitors(setting: Setting) -> Iterator[Remark]:
    from memory_loop.monitors import store

    skipped: list[str] = []
    store.MonitorStore(setting.home, skipped.append).by_id(setting.project)
    remedy = tr(
        "Mend that line, or delete it and see in `memory-loop monitor list` what to add or review again.",
        "그 줄을 고치거나, 지운 뒤 `memory-loop monitor list`에서 다시 추가하거나 검토할 것을 확인하세요.",
    )
    return (Remark(f"{warning} {remedy}") for warning in skipped)


def _audit(setting: Setting) -> Iterable[Remark]:
    from memory_loop.audit import database

    database.require_intact(setting.home)
    return ()


_CHECKS: dict[Words, Callable[[Setting], Iterable[Remark]]] = {
    Words("config", "설정"): _config,
    Words("dependencies", "의존성"): _dependencies,
    Words("write access", "쓰기 권한"): _write_access,
    Words("lesson files", "교훈 파일"): _lesson_files,
    Words("tutor state", "튜터 상태"): _tutor_state,
    Words("conflicted copies", "충돌 사본"): _copies,
    Words("replay", "리플레이"): _replay,
    Words("monitors", "모니터"): _monitors,
    Words("audit", "감사"): _audit,
}


@click.command()
@click.option(
    "--repair",
    is_flag=True,
    help="Rebuild a corrupt or missing items.json from the logs, and merge a sync tool's conflicted copies.",
)
@console.json_option
def doctor(repair: bool, as_json: bool) -> int:
    """Check the config, dependencies, lesson files and state. Exits 1 on a finding."""
    setting = Setting(load_config(os.getcwd()), Path.cwd(), state_home())
    if repair:
        done = list(repairs.repair(setting.home, console.warn))
        console.note("\n".join(done) or tr("Nothing to repair.", "복구할 것이 없습니다."))
    lines = []
    report: dict[str, list[dict[str, str]]] = {"findings": [], "notes": []}
    for name, remarks in examine(setting):
        needs_a_fix = any(remark.is_finding for remark in remarks)
        lines.append(f"{tr('FIX ', '조치') if needs_a_fix else tr('ok  ', '정상')} {name}")
        for message, is_finding in remarks:
            report["findings" if is_finding else "notes"].append({"check": name.english, "message": message})
            lines.append(f"     {message}")
    console.report(as_json, report, "\n".join(lines))
    return FOUND_A_PROBLEM if report["findings"] else 0
