"""What `prune` says."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from memory_loop.claude_code.loading import Loaded
from memory_loop.core.language import tr
from memory_loop.core.statistics import failure_bound
from memory_loop.core.text import counted, printable
from memory_loop.pruning import wording
from memory_loop.pruning.ablation.stopping import CLEAN_RUNS
from memory_loop.pruning.grounds import KeepReason, Kept
from memory_loop.pruning.project_rules import ProjectRules
from memory_loop.pruning.prune.runner import Pruned, Pruning
from memory_loop.pruning.prune.search import RUNS_AS_A_TEAMMATE
from memory_loop.pruning.wording import MARGIN, joined, rule_lines, why_kept, wrapped
from memory_loop.rules.rule import Rule

_ONLY_COUNTED = (KeepReason.UNLOADED, KeepReason.UNVERIFIED, KeepReason.UNTESTED)


def result_json(pruning: Pruning, pruned: Pruned) -> dict[str, object]:
    return {
        "drop": _tried(pruning, pruned.dropped),
        "keep": _kept_json(pruning, pruned.kept),
        "patch": pruned.patch.diff.decode(errors="surrogateescape"),
        "patch_root": str(pruned.patch.root),
        "apply": pruned.apply_command or None,
        "tokens_saved": pruning.tokens_saved(pruned.dropped, Loaded.ALWAYS),
        "failure_bound": round(failure_bound(CLEAN_RUNS), 4),
        "obstacle": _obstacle(pruned.obstacle) if pruned.obstacle else None,
        "flaky": pruned.flaky,
        "other_projects": _other_projects(pruning),
        "runs": pruned.runs,
        "runs_reused": pruned.reused,
        "cost_usd": pruned.budget.spent_usd,
    }


def plan_json(pruning: Pruning) -> dict[str, object]:
    would_try, keep = _tried(pruning, pruning.candidates), _kept_json(pruning, pruning.kept)
    return {
        "would_try": would_try,
        "drop": [],
        "keep": keep,
        "patch": "",
        "runs": pruning.planned_runs(),
        "other_projects": _other_projects(pruning),
    }


def plan(scope: ProjectRules, pruning: Pruning) -> str:
    tried, runs = wording.rules(len(pruning.candidates)), pruning.planned_runs()
    cost = tr(
        f"That takes {counted(runs, 'run')} if every one passes. A plainly needed rule is settled by two.",
        f"모두 통과하면 {runs}회 실행합니다. 분명히 필요한 규칙은 2회로 끝납니다.",
    )
    opening = [tr(f"Would try dropping {tried}.", f"{tried}를 빼 봅니다."), *(wrapped(cost) if runs else ())]
    in_order = sorted(pruning.candidates, key=lambda rule: rule.line)
    listed = _listed(
        scope, {rule: _noted(wording.several_demands(pruning.further_demands(rule))) for rule in in_order}
    )
    return joined([opening, listed, _visitors(scope, pruning), _kept(scope, pruning.kept)])


def result(scope: ProjectRules, pruning: Pruning, pruned: Pruned) -> str:
    cost = pruned.budget.line()
    notes = [tr(f"{counted(pruned.runs, 'run')}, {cost}.", f"{pruned.runs}회 실행, {cost}.")]
    if pruned.reused:
        notes += wrapped(
            tr(
                f"{counted(pruned.reused, 'result')} came from an earlier prune. --fresh runs them again.",
                f"결과 {pruned.reused}개는 이전 prune에서 가져왔습니다. 다시 실행하려면 --fresh를 쓰세요.",
            )
        )
    if pruned.dropped:
        notes += [
            tr("Nothing was edited. To apply the patch:", "파일은 고치지 않았습니다. 패치를 적용하려면:")
        ]
        notes += [f"  → {pruned.apply_command}"]
        proposal = [
            _dropped(scope, pruning, pruned),
            [line for caveat in _caveats(scope, pruning, pruned) for line in wrapped(caveat)],
        ]
    else:
        why = _obstacle(pruned.obstacle) if pruned.obstacle else ""
        proposal = [wrapped(tr(f"Nothing to drop. {why}", f"뺄 규칙이 없습니다. {why}"))]
    diff = pruned.patch.diff.decode(errors="replace").replace("\r\n", "\n").splitlines()
    return joined([*proposal, _visitors(scope, pruning), _kept(scope, pruned.kept), diff, notes])


def _dropped(scope: ProjectRules, pruning: Pruning, pruned: Pruned) -> list[str]:
    dropped = pruned.dropped
    total = len(dropped) + len(pruned.kept)
    always, on_demand, never = (pruning.tokens_saved(dropped, when) for when in Loaded)
    opening = tr(
        f"Drop {len(dropped)} of {wording.rules(total)}, "
        f"and save about {wording.tokens(always)} on each request.",
        f"{wording.rules(total)} 중 {len(dropped)}개를 빼면 요청마다 약 {wording.tokens(always)}을 아낍니다.",
    )
    if other := on_demand + never:
        opening += tr(
            f" Another {other:,} are in files that Claude Code does not always load.",
            f" Claude Code가 항상 불러오지는 않는 파일에서도 {other:,}토큰이 줄어듭니다.",
        )
    passed = tr(
        f"passed {CLEAN_RUNS} of {CLEAN_RUNS} runs without it", f"이 규칙 없이 {CLEAN_RUNS}회 모두 통과"
    )
    notes = {}
    for rule in dropped:
        names = ", ".join(map(scope.shown_correction, pruning.candidates[rule]))
        evidence = f"{names}: {passed}{wording.judged(pruning.is_judged(rule))}"
        notes[rule] = _noted(
            evidence,
            wording.several_demands(pruning.further_demands(rule)),
            wording.within_reach(pruning.could_read(rule)),
        )
    return [*wrapped(opening), *_listed(scope, notes)]


def _caveats(scope: ProjectRules, pruning: Pruning, pruned: Pruned) -> Iterator[str]:
    yield tr("For each of these rules:", "규칙마다 다음을 확인했습니다.")
    yield wording.bound(CLEAN_RUNS)
    yield tr(
        "With all of them gone, every accepted correction passed.",
        "모두 뺀 상태에서 승인된 교정이 전부 통과했습니다.",
    )
    if names := ", ".join(pruned.flaky):
        yield tr(
            f"These sometimes fail even with every rule, and passed about as often as that: {names}",
            f"규칙이 다 있어도 가끔 실패하며, 그때와 비슷한 비율로 통과한 교정: {names}",
        )
    if any(pruning.shared[rule] for rule in pruned.dropped):
        yield tr(
            "Without your personal files, as a teammate has it, each correction of the project's dropped "
            f"rules also passed {RUNS_AS_A_TEAMMATE} of {RUNS_AS_A_TEAMMATE} runs. The bound above is for "
            "your own set-up.",
            f"팀원처럼 개인 파일 없이 실행해도, 뺄 프로젝트 규칙의 교정이 {RUNS_AS_A_TEAMMATE}회 모두 "
            "통과했습니다. 위의 확률은 개인 파일이 있을 때의 값입니다.",
        )
    has_shared = not all(scope.is_personal(rule.file) for rule in (*pruned.dropped, *pruned.kept))
    if has_shared and any(scope.is_personal(rule.file) for rule in pruned.dropped):
        yield tr(
            "Your personal rules were tested beside this project's, which your other projects lack.",
            "개인 규칙은 이 프로젝트의 규칙과 함께 검증했습니다. 다른 프로젝트에는 그 규칙이 없습니다.",
        )


def _visitors(scope: ProjectRules, pruning: Pruning) -> list[str]:
    names = ", ".join(map(scope.shown_correction, pruning.from_other_projects))
    said = tr(
        f"These corrections take part too, each in its own project: {names}",
        f"각 프로젝트에서 함께 실행하는 교정: {names}",
    )
    return wrapped(said) if names else []


def _kept(scope: ProjectRules, kept: Mapping[Rule, Kept]) -> list[str]:
    if not kept:
        return []
    lines = [tr(f"Keep {wording.rules(len(kept))}.", f"{wording.rules(len(kept))}는 그대로 둡니다.")]
    listed = {rule: _explanation(why) for rule, why in kept.items() if why.reason not in _ONLY_COUNTED}
    lines += _listed(scope, listed)
    for reason in _ONLY_COUNTED:
        if count := sum(why.reason is reason for why in kept.values()):
            lines.append(f"  {wording.rules(count)}: {why_kept(Kept(reason))}")
    return lines


def _listed(scope: ProjectRules, notes: Mapping[Rule, Sequence[str]]) -> list[str]:
    lines = []
    for file in dict.fromkeys(rule.file for rule in notes):
        lines += wrapped(scope.shown_name(file), "  ")
        for rule, note in notes.items():
            if rule.file == file:
                lines += [*rule_lines(rule), *note]
    return lines


def _noted(*notes: str) -> list[str]:
    return [line for note in notes if note for line in wrapped(note, MARGIN)]


def _explanation(kept: Kept) -> list[str]:
    return [
        *_noted(printable(why_kept(kept))),
        *(f"{MARGIN}→ {command}" for command in kept.commands),
    ]


def _obstacle(obstacle: Kept) -> str:
    name = obstacle.detail
    if obstacle.reason is KeepReason.NEEDED:
        return tr(
            f"No proposal can be verified, since {name} fails even with every rule. Mend that first, or "
            f"retire it: memory-loop correction retire {name}",
            f"규칙이 다 있어도 {name} 교정이 실패해서 어떤 제안도 검증할 수 없습니다. 먼저 고치거나 "
            f"폐기하세요: memory-loop correction retire {name}",
        )
    why = why_kept(obstacle) if obstacle.reason is KeepReason.ERRED else obstacle.detail
    return tr(
        f"It stopped early, and will resume from here: {why}",
        f"도중에 멈췄으며 다시 실행하면 이어집니다: {why}",
    )


def _tried(pruning: Pruning, rules: Iterable[Rule]) -> Sequence[dict[str, object]]:
    return [
        {
            **rule.to_json(),
            "tokens": rule.tokens,
            "judged": pruning.is_judged(rule),
            "corrections": [correction.id for correction in pruning.candidates[rule]],
            "further_demands": pruning.further_demands(rule),
            "could_read_the_real_file": pruning.could_read(rule),
            "runs_without_personal_files": RUNS_AS_A_TEAMMATE * len(pruning.shared[rule]),
        }
        for rule in rules
    ]


def _kept_json(pruning: Pruning, kept: Mapping[Rule, Kept]) -> Sequence[dict[str, object]]:
    return [
        {
            **rule.to_json(),
            "reason": why.reason,
            "why": why_kept(why),
            "commands": why.commands,
            "further_demands": pruning.further_demands(rule),
        }
        for rule, why in kept.items()
    ]


def _other_projects(pruning: Pruning) -> Sequence[dict[str, object]]:
    return [
        {"id": correction.id, "project": str(correction.project)}
        for correction in pruning.from_other_projects
    ]
