"""What a person does with corrections: add, accept, verify, relink and resolve them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from memory_loop.checks.wrong import UNCAUGHT, as_transcript, catches
from memory_loop.core.config import load_config
from memory_loop.core.errors import CheckError, Refused, Unfinished
from memory_loop.core.language import tr
from memory_loop.core.repository import in_checkout_of, in_main_checkout, project_of
from memory_loop.core.system.disk import portable_name
from memory_loop.core.text import accepted_text
from memory_loop.replay import runner
from memory_loop.replay.correction import Correction
from memory_loop.replay.projects import Project, Projects
from memory_loop.replay.records import ADDED, RESOLVED, Definition, ReplayRun
from memory_loop.replay.store import ReplayStore
from memory_loop.replay.verdict import Verdict
from memory_loop.review.decisions import Status
from memory_loop.rules.rule import Reading, Rule
from memory_loop.rules.rulebook import read_rules
from memory_loop.storage.session_count import session_count
from memory_loop.trials.agents import agent_for
from memory_loop.trials.case import Mode
from memory_loop.trials.executor import Executor
from memory_loop.trials.result import ERROR, PASS
from memory_loop.trials.vetting import require_runnable


def add(store: ReplayStore, drafts: Sequence[Correction], here: Path) -> list[tuple[Correction, bool]]:
    """Store the drafts. Returns each correction as it is then stored, and whether it is new or changed."""
    for (repeated, _), uses in Counter((new.id, project_of(new.project)) for new in drafts).items():
        if uses > 1:
            raise Refused(
                tr(
                    f"two cases have the id {repeated!r}. Rename one.",
                    f"id가 {repeated!r}인 케이스가 중복됩니다. 한쪽 id를 바꾸세요.",
                )
            )
    projects = {new.project for new in drafts if "lesson" in new.definition.spec}
    rules = {project: _rules_of(in_checkout_of(here, project)) for project in projects}
    definitions = [_linked(store, draft, rules.get(draft.project, ())) for draft in drafts]
    is_changed = {}
    with store.changing():
        stored = store.everywhere()
        for draft, definition in zip(drafts, definitions):
            target = _to_replace(store, stored, draft)
            is_changed[target.key] = target is draft or _differs(target.definition, definition)
            if is_changed[target.key]:
                if draft.unstored_history:
                    store.save_history(draft.unstored_history)
                store.log(ADDED, target, **definition._asdict())
    by_key = {correction.key: correction for correction in store.everywhere()}
    return [(by_key[key], changed) for key, changed in is_changed.items()]


def accept(store: ReplayStore, shown: Sequence[Correction], projects: Projects) -> list[Correction]:
    """Accept exactly what was shown, all or none. Accepting twice does not restart the cadence."""
    with store.accepting(shown) as accepted:
        count = session_count(store.home)
        for correction in (draft for draft in accepted if draft.status is not Status.ACCEPTED):
            project = projects.of(correction)
            correction.apply(
                store.log(
                    Status.ACCEPTED,
                    correction,
                    session_count=count,
                    snapshot=project.snapshot,
                    folder=str(project.folder),
                )
            )
    return accepted


def relink(store: ReplayStore, correction: Correction, rule: Rule, projects: Projects) -> None:
    """Add an accepted correction again, for this rule. It needs no review, since it runs what it did."""
    with store.changing():
        correction.apply(store.log(ADDED, correction, **_linked_to(correction.definition, rule)._asdict()))
    accept(store, [correction], projects)


def move_to_sandbox(store: ReplayStore, corrections: Sequence[Correction]) -> None:
    """Add the corrections again with `mode: sandbox`, which leaves them pending."""
    moving = [correction for correction in corrections if not correction.case.is_sandboxed]
    for correction in moving:
        sandboxed = correction.case._replace(is_sandboxed=True)
        for _, problem in agent_for(sandboxed).objections(sandboxed):
            raise Refused(f"{correction.name}: {problem}")
        require_runnable(sandboxed)
    with store.accepting(moving):
        for correction in moving:
            changed = correction.definition._replace(
                spec={**correction.definition.spec, "mode": Mode.SANDBOX.value}
            )
            correction.apply(store.log(ADDED, correction, **changed._asdict()))


def require_accepted(correction: Correction) -> None:
    if correction.status is not Status.ACCEPTED:
        raise Refused(
            tr(
                f"{correction.name} is {correction.status}, and only accepted corrections are run.",
                f"{correction.name} 교정은 승인된 상태가 아닙니다. 승인된 교정만 실행합니다.",
            )
        )


def resolve(store: ReplayStore, name: str, here: Path, note: str) -> Correction:
    if not note.strip():
        raise Refused(
            tr(
                "the note is empty. Say what you found or changed.",
                "메모가 비어 있습니다. 알아낸 점이나 바꾼 내용을 적으세요.",
            )
        )
    with store.changing():
        [correction] = store.named([name], here)
        if not correction.unresolved:
            raise Refused(
                tr(
                    f"{correction.name} has no open regression. See `memory-loop replay status`.",
                    f"{correction.name}에는 미해결 재발이 없습니다. `memory-loop replay status`를 보세요.",
                )
            )
        correction.apply(store.log(RESOLVED, correction, note=accepted_text(note, "the note")))
    return correction


def _rules_of(folder: Path) -> list[Reading]:
    return read_rules(load_config(str(folder)), folder)


def _linked(store: ReplayStore, draft: Correction, rules: Sequence[Reading]) -> Definition:
    from memory_loop.rules.identity.lookup import find_rule

    named = draft.definition.spec.get("lesson")
    if not named:
        return draft.definition
    try:
        rule = find_rule(rules, named)
    except Refused as error:
        store.warn(f"{draft.id}: lesson: {error}")
        return draft.definition._replace(lesson_ref=named)
    return _linked_to(draft.definition, rule)


def _linked_to(definition: Definition, rule: Rule) -> Definition:
    file = portable_name(str(in_main_checkout(Path(os.path.expanduser(rule.file)))))
    return definition._replace(
        lesson_ref=rule._replace(file=file).ref, lesson_text=rule.text, lesson_under=list(rule.under)
    )


def _to_replace(store: ReplayStore, stored: list[Correction], draft: Correction) -> Correction:
    """The correction of this id in this project, or else the draft itself under a key of its own."""
    namesakes = [correction for correction in stored if correction.id == draft.id]
    existing = next((old for old in namesakes if project_of(old.project) == project_of(draft.project)), None)
    if existing is None:
        draft.key = draft.full_name if namesakes else draft.id
        stored.append(draft)
    elif in_main_checkout(existing.project) != draft.project:
        store.warn(
            tr(
                f"{draft.id} replaces the correction of that id in {existing.project}.",
                f"{draft.id} 교정이 {existing.project}에 있던 같은 id의 교정을 대체합니다.",
            )
        )
    return existing or draft


def _differs(stored: Definition, new: Definition) -> bool:
    is_newly_linked = new.lesson_text not in ("", stored.lesson_text)
    return is_newly_linked or any(
        getattr(stored, key) != getattr(new, key) for key in ("spec", "base", "project", "history")
    )


def verify(
    store: ReplayStore, shown: Sequence[Correction], projects: Projects, executor: Executor
) -> tuple[dict[str, ReplayRun], runner.Halt | None]:
    """Run the corrections, and accept those that pass. Returns the runs by key, and any halt.

    A correction that was accepted before has its run stored, whatever the result.
    """
    projects.prepare(shown)
    for correction in shown:
        _require_wrong_to_fail(correction, projects.of(correction), executor)
    runs = {}
    with store.running():
        batch = runner.Batch(store, settles=False)

        def note(correction: Correction, verdict: Verdict) -> None:
            project = projects.of(correction)
            runs[correction.key] = verdict.as_run(correction.id, str(project.folder))
            if verdict.result.status == PASS or correction.status is Status.ACCEPTED:
                batch.log(accept(store, [correction], projects)[0], project, verdict)

        try:
            return runs, runner.try_each(executor, projects, shown, note)
        finally:
            batch.close()


def _require_wrong_to_fail(correction: Correction, project: Project, executor: Executor) -> None:
    """Refuse a correction whose `wrong` passes. This runs the scripts and the judge, which `add` may not."""
    trial, wrong = project.trial(correction), correction.definition.spec.get("wrong")
    try:
        if wrong is None or catches(trial.case.checks, wrong, trial.case.timeout) is not None:
            return
    except CheckError as error:
        raise Unfinished(f"{correction.name}: {error.words}") from None
    checks = tuple(check for check in trial.case.checks if check.argv or check.is_judged)
    result = executor.run(trial._replace(case=trial.case._replace(checks=checks), given=as_transcript(wrong)))
    if result.status == ERROR:
        raise Unfinished(f"{correction.name}: {result.message}")
    if result.status == PASS:
        raise Refused(f"{correction.name}: wrong: {UNCAUGHT}")
