"""What `experiment ablate` says."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from memory_loop.core.language import tr
from memory_loop.core.statistics import ALPHA, Score, stratified
from memory_loop.core.text import counted
from memory_loop.pruning import wording
from memory_loop.pruning.ablation.measurement import INCONCLUSIVE, Measurement
from memory_loop.pruning.ablation.runner import Ablation
from memory_loop.rules.rule import Rule


def plan(ablations: Sequence[Ablation], repeats: int | None) -> str:
    runs = sum(ablation.most_runs for ablation in ablations)
    exactly = tr(f"{counted(runs, 'run')} in all", f"모두 {runs}회 실행합니다")
    at_most = tr(
        f"At most {counted(runs, 'run')} in all. A plainly needed rule takes 8.",
        f"최대 {runs}회 실행합니다. 분명히 필요한 규칙은 8회면 끝납니다.",
    )
    others = tr(
        "If a rule seems needless, your other corrections also run once without it.",
        "필요 없어 보이는 규칙이 있으면 다른 교정도 그 규칙 없이 한 번씩 실행합니다.",
    )
    return "\n".join(
        [*(ablation.rule.in_context for ablation in ablations), exactly if repeats else at_most, others]
    )


def design_warning(corrections: int, repeats: int | None) -> str:
    """A warning if so few runs cannot reach a verdict, or else an empty string."""
    if (
        repeats is None
        or stratified([Score(min(repeats, 4), min(repeats, 4), 0)] * min(corrections, 6)) < ALPHA
    ):
        return ""
    return tr(
        f"{counted(corrections, 'correction')} with {counted(repeats, 'repeat')} cannot reach a verdict, "
        "so only the counts will tell. Leave out --repeats, or give at least 4.",
        f"교정 {corrections}개를 {repeats}회씩 실행해서는 판정할 수 없어 횟수만 알 수 있습니다. "
        "--repeats를 빼거나 4 이상으로 지정하세요.",
    )


def result(rule: Rule, measured: Measurement) -> str:
    lines = [*(_findings(measured) if measured.pairs else ()), *_troubles(measured)]
    return "\n  ".join([rule.in_context, *lines])


def _findings(measured: Measurement) -> Iterator[str]:
    pairs, present, absent = measured.pairs, measured.passed_with, measured.passed_without
    yield tr(
        f"The agent passed with it in {present} of {pairs} runs.", f"있을 때: {pairs}회 중 {present}회 통과"
    )
    yield tr(
        f"The agent passed without it in {absent} of {pairs} runs.", f"없을 때: {pairs}회 중 {absent}회 통과"
    )
    for stratum in measured.by_correction if len(measured.by_correction) > 1 else ():
        counts = wording.passes(stratum.score) if stratum.pairs else tr("not run", "실행하지 않음")
        yield f"  {stratum.id}: {counts}"
    yield tr(
        "Verdict: "
        f"{measured.verdict} (p = {measured.p_value:.3g}), on the corrections that ran and this model only.",
        f"판정: {wording.KOREAN_VERDICTS[measured.verdict]} (p = {measured.p_value:.3g}). "
        "실행한 교정과 이 모델에만 해당합니다.",
    )
    if measured.judged:
        yield tr("A model judged these runs.", "실행 결과는 모델이 판정했습니다.")
    if measured.verdict == INCONCLUSIVE and measured.p_needed <= measured.p_value < ALPHA:
        yield tr(
            f"It looked after every pair of runs, so a verdict needed p < {measured.p_needed:.2g}.",
            f"한 쌍을 실행할 때마다 결과를 확인했으므로 판정 기준은 p < {measured.p_needed:.2g}입니다.",
        )
    if measured.is_clean and (fewest := min(stratum.pairs for stratum in measured.by_correction)):
        yield wording.bound(fewest)
    if measured.is_clean and measured.verdict == INCONCLUSIVE:
        yield tr(
            "That is no proof that it is useless: other tasks or models may need it.",
            "쓸모없다는 증거는 아닙니다. 다른 과제나 모델에는 필요할 수 있습니다.",
        )
    if names := ", ".join(measured.needed_by or ()):
        yield tr(
            f"Another correction failed without it: {names}", f"이 규칙이 없을 때 실패한 다른 교정: {names}"
        )


def _troubles(totals: Measurement) -> Iterator[str]:
    if totals.errors:
        lead = tr(f"{counted(totals.errors, 'run')} errored", f"오류 {totals.errors}회")
        yield f"{lead}: {' '.join(totals.error_messages)}"
    if totals.not_run:
        yield tr(
            f"The cost cap left out up to {counted(totals.not_run, 'run')}. Run it again to go on from here.",
            f"비용 한도 때문에 최대 {totals.not_run}회를 실행하지 못했습니다. "
            "다시 실행하면 이어서 진행합니다.",
        )
