"""What a guard says: the rule and the way to satisfy it to the model, and one line to the person."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from memory_loop.claude_code.live import HookEvent
from memory_loop.core import language
from memory_loop.core.config import load_config
from memory_loop.core.errors import CheckError, MemoryLoopError, describe_os_error
from memory_loop.core.language import Words, tr
from memory_loop.core.text import clip, clip_middle, is_korean, one_line, printable
from memory_loop.monitors.guarding import ASK, BLOCK, MODES, REMIND, tag

if TYPE_CHECKING:
    from memory_loop.guard.follower import Intervention

_RULE_BYTES, _LINE_BYTES, _QUOTE_BYTES = 1500, 160, 200
_ON_A_CALL = {
    REMIND: Words("reminded Claude of a rule", "Claude에게 규칙을 상기시켰습니다"),
    ASK: Words("this call breaks a rule", "이 호출은 규칙에 어긋납니다"),
    BLOCK: Words("blocked a call", "호출을 막았습니다"),
}
_ON_A_STOP = {
    REMIND: Words(
        "Claude ended its turn without keeping a rule", "Claude가 규칙을 지키지 않고 턴을 끝냈습니다"
    ),
    BLOCK: Words("sent Claude back to keep a rule", "규칙을 지키도록 Claude를 돌려보냈습니다"),
}
_NO_WAY_ROUND = (
    "Do not work around this or turn the guard off. If the rule cannot be kept here, tell the person why."
)


def reply(
    event: HookEvent, acts: Sequence[Intervention], lifted: Sequence[str], trouble: str
) -> dict[str, object]:
    """The hook's output. The strongest of the acts decides."""
    if not (acts or lifted):
        return event.reply(trouble)
    language.choose(
        korean=load_config(event.cwd).speaks_korean(any(is_korean(act.guard["rule"]) for act in acts))
    )
    mode = max([*(act.mode for act in acts), ASK if lifted else REMIND], key=MODES.index)
    lines = [_to_person(event, [act for act in acts if act.mode == mode]), trouble]
    if names := mode == ASK and ", ".join(lifted):
        lines.insert(
            0,
            tr(
                f"memory-loop: this turns off or changes a guard: {names}",
                f"memory-loop: 가드를 끄거나 바꾸는 명령입니다: {names}",
            ),
        )
    to_model = [*map(_to_model, acts), *([_NO_WAY_ROUND] if mode == BLOCK else [])]
    return event.reply(" ".join(filter(None, lines)), "\n".join(to_model), "" if mode == REMIND else mode)


def trouble(event: HookEvent, error: Exception) -> str:
    """The line that tells the person that the guards let something pass unchecked."""
    language.choose(korean=load_config(event.cwd or ".").speaks_korean(False))
    remedy = "`memory-loop guard list`"
    if isinstance(error, ImportError):
        cause = tr("its packages are not installed", "패키지가 설치되어 있지 않음")
        remedy = "`!memory-loop --version`"
    elif isinstance(error, OSError):
        cause = describe_os_error(error)
    else:
        cause = (
            str(error)
            if isinstance(error, (MemoryLoopError, CheckError))
            else tr("its notes on this session were damaged", "세션 메모가 손상됨")
        )
    cause = printable(clip(one_line(cause), 2 * _LINE_BYTES)).rstrip(".")
    return tr(
        f"memory-loop: a guard could not check a step, and let it run ({cause}). Try {remedy}.",
        f"memory-loop: 가드가 확인하지 못해 그대로 실행했습니다({cause}). {remedy} 명령을 써 보세요.",
    )


def _to_person(event: HookEvent, acts: Sequence[Intervention]) -> str:
    if not acts:
        return ""
    first, ids = acts[0], ", ".join(act.guard["id"] for act in acts)
    did = (_ON_A_CALL if event.tool else _ON_A_STOP)[first.mode]
    return f"memory-loop: {did} ({ids}): {printable(clip(_rule_of(first), _LINE_BYTES))}"


def _to_model(act: Intervention) -> str:
    violation, monitor = act.violation, act.monitor
    quote = f"`{clip_middle(one_line(violation.hit.text), _QUOTE_BYTES)}`"
    if violation.is_omission:
        fault, way = f"In this turn a step fitted {monitor.when}", f"take a step that fits {monitor.then} now"
    else:
        fault = f"You {violation.seen.english}{quote}"
        ways = {
            "after": "first take a step that fits {}, and then try again",
            "must": "make the call fit {}",
            "never": "leave out whatever fits {}",
        }
        way = "; ".join(ways[role].format(wanted) for role, wanted in monitor.roles.items() if role in ways)
    return (
        f'{tag(act.guard["id"])} The person\'s rule: "{clip(_rule_of(act), _RULE_BYTES)}" '
        f"{fault}{violation.lack.english}. To keep the rule, {way}."
    )


def _rule_of(act: Intervention) -> str:
    return one_line(act.guard["rule"] or str(act.monitor))
