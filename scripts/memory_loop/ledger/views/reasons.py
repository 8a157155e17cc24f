"""Why a rule stays, in words."""

from __future__ import annotations

from memory_loop.language import Words
from memory_loop.ledger.prune.result import Kept, Reason

_WHY = {
    Reason.NEEDED: Words("{} failed without it", "이 규칙이 없으면 실패: {}"),
    Reason.COVERS: Words(
        "{} failed without it and the others that were left out", "다른 규칙과 함께 빼면 실패: {}"
    ),
    Reason.TEAM: Words(
        "{} failed without it once your personal files were left out, as they are for a teammate",
        "팀원처럼 개인 파일이 없을 때 이 규칙까지 빼면 실패: {}",
    ),
    Reason.ELSEWHERE: Words(
        "untested here. Its corrections run only in other projects: {}",
        "이 프로젝트에서는 검증하지 않음. 교정이 다른 프로젝트에서만 실행됨: {}",
    ),
    Reason.GUESSED: Words(
        "{} was written for other words, and only likeness links it to this rule. If it does test this "
        "rule, say so:",
        "{} 교정은 다른 문구에 맞춰 쓴 것이고, 유사도만으로 연결됨. 이 규칙을 검증하는 것이 맞다면:",
    ),
    Reason.UNREACHED: Words(
        "nothing shows that a dry run of {} reaches that choice. Use `obeys`, or `mode: sandbox`",
        "{}의 모의 실행이 규칙을 적용할 상황까지 간다는 근거가 없음. `obeys`나 `mode: sandbox`를 쓰세요",
    ),
    Reason.COMPOUND: Words(
        "it holds several demands, and its corrections may test only one. Make this a rule of its own: {}",
        "요구 사항이 여러 개인데 교정은 그중 하나만 검증할 수도 있음. 별도의 규칙으로 나누세요: {}",
    ),
    Reason.ABLATED: Words(
        "a run failed without it in its ablation", "제거 실험에서 이 규칙 없이 실패한 적이 있음"
    ),
    Reason.ERRED: Words("a run errored. {}", "실행 중 오류. {}"),
    Reason.UNFAITHFUL: Words("it cannot be tested: {}", "검증할 수 없음: {}"),
    Reason.BROKEN: Words("the audit saw it broken", "감사에서 위반이 발견됨"),
    Reason.UNPATCHABLE: Words(
        "no patch can change its file. Save it as UTF-8", "패치할 수 없는 파일. UTF-8로 저장하세요"
    ),
    Reason.UNLOADED: Words("Claude Code does not load the file", "Claude Code가 파일을 불러오지 않음"),
    Reason.UNVERIFIED: Words("not verified", "확인하지 못함"),
    Reason.UNTESTED: Words("untested, with no accepted correction", "승인된 교정이 없어 검증하지 않음"),
}


def in_words(kept: Kept) -> str:
    return str(_WHY[kept.reason]).format(kept.detail)
