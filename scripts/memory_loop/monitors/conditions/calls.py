"""The conditions on a call as a whole: its tool, and what it gave back. Pure."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from memory_loop.core.language import Words
from memory_loop.monitors.conditions.kind import ConditionKind, Hit, Scene
from memory_loop.monitors.conditions.words import line_at
from memory_loop.transcripts.steps import Deed, Ending, Step


class Uses(ConditionKind):
    deed = Deed.USING
    needs_parsing = False
    seen = Words("used ", "사용한 도구: ")
    tried = Words("tried to use ", "사용하려던 도구: ")
    unseen = Words("no tool that was used fits ", "사용한 도구 중 일치하는 것이 없습니다: ")

    def hits(self, pattern: str, step: Step, scene: Scene) -> Iterator[Hit]:
        # A plugin's skill is `plugin:name`, and people call it by either.
        helpers = (step.helper, step.helper.rpartition(":")[2]) if step.helper else ()
        names = [*(f"{step.tool}({helper})" for helper in helpers), step.tool]
        if step.tool and any(fnmatchcase(name, pattern) for name in names):
            yield Hit(0, names[0], is_whole=True)

    def words_needed(self, pattern: str) -> Sequence[str]:
        return re.split(r"[*?[(]", pattern)[:1]

    def pattern_problem(self, pattern: str) -> Words | None:
        return None


class Prints(ConditionKind):
    subject = "result"
    deed = Deed.USING
    needs_parsing = False
    needs_result = True
    seen = Words("got back ", "받은 결과: ")
    unseen = Words("nothing that a call gave back matches ", "호출 결과 중 일치하는 것이 없습니다: ")

    def hits(self, pattern: str, step: Step, scene: Scene) -> Iterator[Hit]:
        has_result = step.result and step.ending not in (Ending.REFUSED, Ending.DENIED)
        if has_result and (match := scene.searcher.search(pattern, step.result)):
            yield Hit(0, line_at(step.result, match.start()), is_whole=True)
