"""The words and the 80-column layout that ablation, prune and the ledger share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from memory_loop.core.language import Words, tr
from memory_loop.core.statistics import Score, failure_bound
from memory_loop.core.text import counted, one_line, printable
from memory_loop.pruning.ablation.measurement import HELPS, HURTS, INCONCLUSIVE
from memory_loop.pruning.grounds import KeepReason, Kept
from memory_loop.rules.rule import Rule, words_first

KOREAN_VERDICTS = {HELPS: "도움", HURTS: "방해", INCONCLUSIVE: "결론 없음"}
_WHY = {
    KeepReason.NEEDED: Words("{} failed without it", "이 규칙이 없으면 실패: {}"),
    KeepReason.COVERS: Words(
        "{} failed without it and the others that were left out", "다른 규칙과 함께 빼면 실패: {}"
    ),
    KeepReason.TEAM: Words(
        "{} failed without it once your personal files were left out, as they are for a teammate",
        "팀원처럼 개인 파일이 없을 때 이 규칙까지 빼면 실패: {}",
    ),
    KeepReason.ELSEWHERE: Words(
        "untested here. Its corrections run only in other projects: {}",
        "이 프로젝트에서는 검증하지 않음. 교정이 다른 프로젝트에서만 실행됨: {}",
    ),
    KeepReason.GUESSED: Words(
        "{} was written for other words, and only likeness links it to this rule. If it does test this "
        "rule, say so:",
        "{} 교정은 다른 문구에 맞춰 쓴 것이고, 유사도만으로 연결됨. 이 규칙을 검증하는 것이 맞다면:",
    ),
    KeepReason.UNREACHED: Words(
        "nothing shows that a dry run of {} reaches that choice. Use `obeys`, or the sandbox",
        "{}의 모의 실행이 규칙을 적용할 상황까지 간다는 근거가 없음. `obeys`나 샌드박스를 쓰세요",
    ),
    KeepReason.COMPOUND: Words(
        "it holds several demands, and its corrections may test only one. Make this a rule of its own: {}",
        "요구 사항이 여러 개인데 교정은 그중 하나만 검증할 수도 있음. 별도의 규칙으로 나누세요: {}",
    ),
    KeepReason.ABLATED: Words(
        "a run failed without it in its ablation", "제거 실험에서 이 규칙 없이 실패한 적이 있음"
    ),
    KeepReason.ERRED: Words("a run errored. {}", "실행 중 오류. {}"),
    KeepReason.UNFAITHFUL: Words("it cannot be tested: {}", "검증할 수 없음: {}"),
    KeepReason.BROKEN: Words("the audit saw it broken", "감사에서 위반이 발견됨"),
    KeepReason.BAN: Words(
        "it bans a command, and even a rare slip may not be undone. `prune --bans` tries it all the same",
        "명령을 금지하는 규칙이며, 드문 실수도 되돌리지 못할 수 있음. 그래도 빼 보려면 `prune --bans`",
    ),
    KeepReason.EVIDENCE: Words(
        "evidence that may speak for it is missing or damaged: {}", "이 규칙의 근거가 없거나 손상됨: {}"
    ),
    KeepReason.UNPATCHABLE: Words(
        "no patch can change its file. Save it as UTF-8", "패치할 수 없는 파일. UTF-8로 저장하세요"
    ),
    KeepReason.UNLOADED: Words("Claude Code does not load the file", "Claude Code가 파일을 불러오지 않음"),
    KeepReason.UNVERIFIED: Words("not verified", "확인하지 못함"),
    KeepReason.UNTESTED: Words("untested, with no accepted correction", "승인된 교정이 없어 검증하지 않음"),
}

WIDTH = 80
MARGIN = " " * 8


def why_kept(kept: Kept) -> str:
    return str(_WHY[kept.reason]).format(kept.detail)


def rules(number: int) -> str:
    return tr(counted(number, "rule"), f"규칙 {number}개")


def tokens(number: int) -> str:
    return tr(f"{number:,} token{'s' * (number != 1)}", f"{number:,}토큰")


def several_demands(further: Iterable[str]) -> str:
    others = " ".join(f"“{shortened(demand, 100)}”" for demand in further)
    return others and tr(
        f"Caution: it holds several demands, and its corrections may test only one. It also says: {others}",
        f"주의: 요구 사항이 여러 개인데 교정은 하나만 검증할 수도 있습니다. 함께 지워지는 내용: {others}",
    )


def within_reach(corrections: Sequence[str]) -> str:
    names = ", ".join(corrections)
    return names and tr(
        f"Caution: the command agent of {names} can still read the real file, which lies outside its copy. "
        "The runs prove nothing unless it takes its rules only from MEMORY_LOOP_KNOWLEDGE.",
        f"주의: {names}의 command 에이전트는 사본 밖에 있는 원본 파일을 읽을 수 있습니다. "
        "규칙을 MEMORY_LOOP_KNOWLEDGE에서만 읽는 경우에만 이 결과를 믿을 수 있습니다.",
    )


def judged(is_judged: bool) -> str:
    """The mark of a result that rests on a model's opinion."""
    return tr(" (judged)", " (모델 판정)") if is_judged else ""


def passes(score: Score) -> str:
    present, absent = f"{score.first}/{score.pairs}", f"{score.second}/{score.pairs}"
    return tr(f"{present} with, {absent} without", f"있을 때 {present}, 없을 때 {absent}")


def bound(clean_runs: int) -> str:
    """The sentence that says how seldom the agent can fail, if this many runs all passed without a rule."""
    percent = round(100 * failure_bound(clean_runs))
    return tr(
        f"The agent fails less than {percent}% of the time without it, on these cases, with this model.",
        f"이 케이스와 모델 기준으로, 규칙을 뺐을 때 실패할 확률은 {percent}% 미만입니다.",
    )


def shortened(text: str, cells: int) -> str:
    """The text on one line, safe to print, and at most `cells` wide."""
    text = printable(one_line(text))
    return text if cell_len(text) <= cells else set_cell_size(text, cells - 1).rstrip() + "…"


def rule_in_brief(rule: Rule, cells: int) -> str:
    """A rule's words, then its headings. They are shortened apart, since a heading can reverse the words."""
    return words_first(shortened(rule.text, cells), [shortened(title, 60) for title in rule.under])


def rule_lines(rule: Rule) -> list[str]:
    return wrapped(rule_in_brief(rule, 140), f"{rule.line:>6}  ")


def wrapped(text: str, lead: str = "") -> list[str]:
    lines = Text(text).wrap(Console(), WIDTH - len(lead), overflow="fold")
    return [(" " * len(lead) if number else lead) + line.plain.rstrip() for number, line in enumerate(lines)]


def joined(blocks: Iterable[Sequence[str]]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if block)
