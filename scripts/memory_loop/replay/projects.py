"""The project of a correction, which gives it its config and rules wherever replay is started."""

from __future__ import annotations

import os
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memory_loop.claude_code import staging
from memory_loop.core.config import Config, load_config
from memory_loop.core.errors import Refused
from memory_loop.core.language import Words, tr
from memory_loop.core.repository import checkout_root, in_checkout_of
from memory_loop.core.system import disk
from memory_loop.core.text import one_line
from memory_loop.isolation.workspace.warnings import warnings_before_copy
from memory_loop.replay.correction import Baseline, Correction
from memory_loop.replay.store import ReplayStore
from memory_loop.rules import files, rulebook
from memory_loop.rules.rule import Reading, Rule
from memory_loop.trials.agents import agent_for
from memory_loop.trials.case import Case, Mode
from memory_loop.trials.environment import Checkout
from memory_loop.trials.instructions import Instructions
from memory_loop.trials.trial import Trial
from memory_loop.trials.vetting import require_runnable

if TYPE_CHECKING:
    from memory_loop.rules.variants.changes import Revision

Texts = Mapping[str, str]
"""The text of each rule file, by its portable name."""

# A shorter line of a rule turns up anywhere by chance.
_TELLING_CHARS = 16


class Project:
    """A project's config and rule files, read once so that every run of one command sees the same rules."""

    def __init__(self, folder: Path, store: ReplayStore) -> None:
        self.folder, self._store = folder, store
        self.config: Config = load_config(str(folder))
        self._sources = rulebook.rule_sources(self.config, folder)
        unread = [reading for reading in self._sources if reading.error]
        for problem in (*self.config.problems, *files.troubles(unread)):
            store.warn(problem)
        self.texts: Texts = {reading.file: reading.source for reading in self._sources if not reading.error}
        self._trouble = _trouble(folder, unread)
        self._cases: dict[Correction, Case] = {}

    @cached_property
    def readings(self) -> list[Reading]:
        """The rule files, parsed on first use, since a run that passes needs only their text."""
        return [files.parse_reading(self.config, reading) for reading in self._sources if not reading.error]

    @cached_property
    def snapshot(self) -> str:
        """The name under which today's rules are stored. The first use stores them."""
        return self._store.save_snapshot(self.texts)

    def has_changed(self) -> bool:
        """Whether a rule file has been changed, added or removed since they were read."""
        now = rulebook.rule_sources(self.config, self.folder)
        return self.texts != {reading.file: reading.source for reading in now if not reading.error}

    def revision_since(self, baseline: Baseline) -> Revision:
        from memory_loop.rules.variants.changes import Revision  # with the parser, which a pass never needs

        texts, has_every_file = self._store.snapshot(baseline.snapshot)
        earlier = _moved(texts, Path(baseline.folder or self.folder), self.folder)
        if not has_every_file:
            tracked = set(map(disk.portable_name, self.config.lesson_files))
            earlier = {**{file: text for file, text in self.texts.items() if file not in tracked}, **earlier}
        return Revision(files.parse_sources(self.config, earlier), self.readings)

    def case_of(self, correction: Correction) -> Case:
        """The correction's case as it runs here: in this checkout, with its monitors and its history."""
        if correction not in self._cases:
            self._cases[correction] = self._completed(correction)
        return self._cases[correction]

    def trial(self, correction: Correction, variant: Texts | None = None, key: Hashable = "") -> Trial:
        """A trial of the correction, with the real rules or with a variant of them."""
        case, rules = self.case_of(correction), self._instructions(variant)
        return Trial(
            case,
            Checkout(mode_of(case), case.workspace, case.gets_env_files, rules.replacements()),
            rules,
            key,
        )

    def require_faithful(self, correction: Correction, variant: Texts, removed: Sequence[Rule] = ()) -> None:
        """Refuse a variant that would differ from a real session by more or less than its change."""
        case = self.case_of(correction)
        if agent_for(case).loads_instructions:
            staging.require_faithful(self.folder, self._instructions(variant).replacements(), removed)
        said = one_line(" ".join([case.prompt, *(case.history.texts() if case.history else ())]))
        left_out = _lines(self.texts.values()) - _lines(variant.values())
        if quoted := next((line for line in sorted(left_out) if line in said), None):
            raise Refused(
                tr(
                    f"the prompt or history of {correction.name} quotes {quoted!r}, so the model would get "
                    "that rule either way. Use a case that does not.",
                    f"{correction.name}의 프롬프트나 대화 기록에 {quoted!r} 문구가 "
                    "들어 있어 규칙을 빼도 "
                    "모델에 전달됩니다. 규칙을 인용하지 않는 케이스를 쓰세요.",
                )
            )

    def _instructions(self, variant: Texts | None) -> Instructions:
        given = None if variant is None else _by_path(variant)
        return Instructions(self.folder, self._real, given, self._trouble)

    @cached_property
    def _real(self) -> dict[str, str]:
        return _by_path(self.texts)

    @cached_property
    def _monitors(self) -> Mapping[str, Mapping[str, object]]:
        from memory_loop.monitors.store import accepted_specs

        return accepted_specs(self._store.home, self.folder, self._store.warn)

    def _completed(self, correction: Correction) -> Case:
        case, definition = correction.case, correction.definition
        for check in case.checks:
            if problem := check.problem():
                raise Refused(f"{correction.name}: {check.name}: {problem}")
        is_in_project = case.workspace or agent_for(case).loads_instructions
        case = case._replace(
            workspace=self.folder if is_in_project else None,
            stored_as=correction.name if correction.is_stored else "",
        )
        if self.folder != correction.project or definition.worktree_base:
            bases = [
                in_checkout_of(self.folder, case.base),
                Path(definition.worktree_base or case.base),
                case.base,
            ]
            case = max((case._replace(base=base) for base in bases), key=_scripts_found)
        if any(check.monitor_id for check in case.checks):
            case = case.with_monitors(self._monitors)
        if correction.unstored_history or not definition.history:
            return case._replace(history=correction.unstored_history)
        try:
            return case._replace(history=self._store.history(definition.history))
        except Refused as error:
            raise Refused(f"{correction.name}: {error}") from None


class Projects:
    """Opens each correction's project once. A command that is started in a worktree tests that worktree."""

    def __init__(self, store: ReplayStore, here: Path) -> None:
        self._store, self._here = store, here
        self._opened: dict[str, Project] = {}

    def of(self, correction: Correction) -> Project:
        stored = correction.definition.project
        if stored not in self._opened:
            self._opened[stored] = Project(in_checkout_of(self._here, Path(stored)), self._store)
        return self._opened[stored]

    def prepare(self, corrections: Iterable[Correction]) -> None:
        """Before anything is spent: refuse what cannot run, and warn of what will not work."""
        loading, copied = {}, set()
        for correction in corrections:
            project = self.of(correction)
            case = project.case_of(correction)
            require_runnable(case)
            if agent_for(case).loads_instructions:
                loading[project.folder] = project.config
            if case.workspace and (mode_of(case) is not Mode.DRY or any(check.argv for check in case.checks)):
                copied.add((case.workspace, case.gets_env_files))
        warnings = [
            message
            for folder, config in loading.items()
            for message in rulebook.load_warnings(config, folder)
        ]
        for source, with_env_files in sorted(copied):
            if source.is_dir():
                warnings += map(str, warnings_before_copy(source, with_env_files=with_env_files))
        for warning in dict.fromkeys(warnings):
            self._store.warn(warning)


def mode_of(case: Case) -> Mode:
    if case.is_sandboxed:
        return Mode.SANDBOX
    return Mode.DRY if agent_for(case).loads_instructions else Mode.COPY


def _trouble(folder: Path, unread: Sequence[Reading]) -> Words:
    """Why the project's rules cannot be tested, or no words if they can.

    A file that is gone was removed, which is a change to test. One that cannot be read is not.
    """
    if not folder.is_dir():
        return Words(
            f"its project, {folder}, is gone. Retire it, and add it again from the new place.",
            f"{folder} 프로젝트가 없습니다. 이 교정을 폐기(retire)하고 새 위치에서 다시 추가하세요.",
        )
    path = next((reading.path for reading in unread if os.path.lexists(reading.path)), None)
    if path is None:
        return Words()
    return Words(
        f"{path} cannot be read, so the agent would lack its rules. Mend the file first.",
        f"{path} 파일을 읽을 수 없어 규칙을 에이전트에 전달하지 못합니다. 파일부터 고치세요.",
    )


def _by_path(texts: Texts) -> dict[str, str]:
    return {os.path.expanduser(file): text for file, text in texts.items()}


def _moved(texts: Texts, was_in: Path, now_in: Path) -> dict[str, str]:
    """Rules that were stored in one checkout, under the names that they have in another."""
    now = checkout_root(now_in)
    if now is None or was_in == now_in:
        return dict(texts)
    was = [was_in, *was_in.parents][min(len(now_in.parts) - len(now.parts), len(was_in.parents))]
    inside = {file: path for file in texts if (path := Path(os.path.expanduser(file))).is_relative_to(was)}
    moved = {
        disk.portable_name(str(now / path.relative_to(was))): texts[file] for file, path in inside.items()
    }
    return {**{file: text for file, text in texts.items() if file not in inside}, **moved}


def _scripts_found(case: Case) -> int:
    commands = [case.agent.argv, *(check.argv or () for check in case.checks)]
    return sum(case.program(argv) is not None for argv in commands)


def _lines(texts: Iterable[str]) -> set[str]:
    lines = (one_line(re.sub(r"^[\W\d]+", "", line)) for text in texts for line in text.split("\n"))
    return {line for line in lines if len(line) >= _TELLING_CHARS}


def other_checkout(here: Path, correction: Correction, folder: str) -> str:
    """The portable name of a run's `folder`, or "" if a replay from `here` would run there too."""
    is_here = not folder or Path(folder) == in_checkout_of(here, correction.project)
    return "" if is_here else disk.portable_name(folder)
