"""Samples of what monitors caught, laid out to be read one by one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from memory_loop.audit import views
from memory_loop.audit.briefing import PAGE_BYTES
from memory_loop.audit.report import AuditReport
from memory_loop.audit.samples import Sample, Spread
from memory_loop.core.language import tr


def render(report: AuditReport, spreads: Sequence[Spread], *, is_whole: bool) -> str:
    """The samples under each monitor's counts. Unless `is_whole`, as many of each as fit on one page."""
    openings = ["\n  ".join(_opening(spread)) for spread in spreads]
    blocks = [list(map(laid_out, spread.samples)) for spread in spreads]
    room, shown = PAGE_BYTES - len("".join(openings).encode()), [0] * len(spreads)
    for round_ in zip_longest(*blocks):
        for position, block in enumerate(round_):
            room -= len((block or "").encode())
            shown[position] += block is not None and (is_whole or room >= 0)
    paragraphs = [views.summary(report)]
    for opening, samples, count in zip(openings, blocks, shown):
        paragraphs += [opening, *samples[:count]]
    if cut := [spread.audited.monitor.id for spread, count in zip(spreads, shown) if spread.samples[count:]]:
        paragraphs.append(
            tr("Some did not fit. To see them, name only: ", "일부는 생략했습니다. 따로 지정하세요: ")
            + " ".join(cut)
        )
    if any(not sample.hit.obeyed for spread in spreads for sample in spread.samples):
        paragraphs.append(str(views.HOW_TO_MARK))
    return "\n\n".join(paragraphs)


def laid_out(sample: Sample) -> str:
    return "\n    ".join(_sample(sample))


def _opening(spread: Spread) -> Iterator[str]:
    audited, evidence = spread.audited, spread.audited.evidence
    yield views.title(audited)
    if evidence.error:
        yield str(evidence.error)
        return
    for label, tally in (
        (tr("with the rule", "규칙이 있을 때"), evidence.counted),
        *views.other_tallies(evidence),
    ):
        counts = tr(
            f"{tally.violations} of {tally.opportunities} violated",
            f"기회 {tally.opportunities}번 중 위반 {tally.violations}번",
        )
        nothing = views.NO_VERDICT if evidence.undecided else tally.in_words()
        yield f"{label}: {counts if tally.opportunities else nothing}"
    yield from views.remarks(evidence)
    if not spread.samples and audited.sample and audited.sample.obeyed:
        yield f"{tr('obeyed, for one', '준수한 예')}: {audited.sample.excerpt}"


def _sample(sample: Sample) -> Iterator[str]:
    yield f"  {views.whereabouts(sample.hit)}"
    yield from filter(None, [sample.hit.excerpt])
    if not sample.steps:
        yield tr("The transcript is gone.", "세션 기록이 남아 있지 않습니다.")
    if sample.request:
        yield f"{tr('asked', '요청')}: {sample.request}"
    for line in sample.steps:
        is_own = line.step == sample.hit.step
        yield f"{'>' if is_own else ' '} {line.text}"
        yield from [f"    - {sample.replaced}"] if is_own and sample.replaced else []
        yield from (f"    + {added}" for added in sample.added if is_own)
