"""The paths and project scripts that an instruction file names as things that exist. Pure.

An example, a thing to create and a thing to avoid are named in the same way, so the words around each decide.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
_FENCE = re.compile(r"\s*(?:```|~~~)\s*(\w*)")
_SHELLS = ("", "sh", "bash", "shell", "zsh", "console", "powershell")
_SPAN = re.compile(r"`([^`]{1,300})`")
_LINK = re.compile(r"\[[^\[\]]{0,300}\]\(([^()\s#]{1,300})(?:#[^()\s]*)?\)")
_BARE_PATH = re.compile(r"(?a)(?<![^\s(*])@?((?:[\w.-]+/)+[\w.-]*\w\.[a-z]{1,5})(?![\w/(*{<-]|\.\w)")
_PATH = re.compile(r"(?P<path>(?:~/)?[\w.][\w./-]*)(?::\d[\d,-]*)?")
_SCRIPT = re.compile(
    r"""(?ax) (?:^|&&\ |;\ |\$\ )
    (?P<name>(?P<runner>(?:npm|pnpm|yarn|bun|mise)\ run|(?:pnpm|yarn)(?=\ \w+:)|make|just|task)
    \ (?P<script>[a-z][\w:-]*\w)) (?=$|\s) (?!.*\ (?:-C|-f|--prefix|--directory)\b)"""
)
_PLACEHOLDER = re.compile(
    r"""(?x) \.\.\. | \d/\d+/?$ | (?<![a-zA-Z])(?:
    (?i:foo|bar|baz|xyz|x{2,}|description|y{4}|n{3,}|your\w*|my|some|nombre|path/to|example\.\w+$)
    | (?i:my|your|new)[A-Z_-]\w* | \w*[_-]name | \w+Name | X | N )(?![a-zA-Z])"""
)
_NOT_A_CLAIM = re.compile(
    r"""(?ix) \b(?: e\.g | examples? | for\ instance | such\ as | like | naming | named | patterns?
    | creat\w+ | generat\w+ | outputs? | writes? | written | saved? | produces? | emits? | new | planned
    | future | if | optional\w*
    | never | not | no | don't | avoid | instead | removed | deleted | renamed | formerly
    | branch\w* | (?:git)?ignored? | upstream | external | runtime
    | phases? | plan | roadmap | todo | old | was | were | migrated | replaced | when\ present
    | check\ for )\b | \[[\ x]\] | → | ->
    | 예: | 예\) | 예를 | 예시 | 생성 | 만들 | 만든 | 저장
    | 금지 | 않 | 말\ 것 | 없 | 삭제 | 브랜치 | 있으면 | 있다면 | ❌"""
)
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?]\s+(?=[A-Z가-힣`*])")
_ITEM = re.compile(r"\s*(?:[-*+|]|\d+[.)])")
_LONGEST_LINE = 5000


class Mention(NamedTuple):
    name: str
    """As it was written."""
    line: int
    target: str
    """The path, or the script's name."""
    runner: str = ""
    """The program that runs the script. Empty for a path."""
    is_link: bool = False


def mentions_in(source: str) -> Iterator[Mention]:
    heading = lead_in = previous = ""
    fence: str | None = None
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), source)
    for number, line in enumerate((line[:_LONGEST_LINE] for line in text.split("\n")), 1):
        if opening := _FENCE.match(line):
            fence = opening[1].lower() if fence is None else None
        elif fence is not None:
            if fence in _SHELLS and not _disclaims(heading, lead_in):
                yield from _scripts(line.strip(), number)
        elif line.startswith("#"):
            heading, lead_in, previous = line, "", ""
        else:
            # A sentence may be wrapped, so the line before has a say in the first one.
            carried = "" if _ITEM.match(line) else _SENTENCE_END.split(f"{previous} A")[-1]
            for index, sentence in enumerate(_SENTENCE_END.split(line)):
                if not _disclaims(
                    heading, lead_in if _ITEM.match(line) else "", sentence, carried * (not index)
                ):
                    yield from _in_prose(sentence, number)
            previous = line
            if line.strip() and not _ITEM.match(line):
                lead_in = line if line.rstrip("*_ ").endswith(":") else ""


def _disclaims(heading: str, *texts: str) -> bool:
    """Whether the words around a name show that it need not exist, or that it lies in someone's home."""
    words = (_BARE_PATH.sub("", _LINK.sub("", _SPAN.sub("", text))) for text in (heading, *texts))
    return "~/" in heading or any(map(_NOT_A_CLAIM.search, words))


def _in_prose(sentence: str, line: int) -> Iterator[Mention]:
    for link in _LINK.finditer(_SPAN.sub("", sentence)):
        yield from _path(link[1], unquote(link[1]), line, is_link=True)
    prose = _LINK.sub("", sentence)
    for span in _SPAN.findall(prose):
        yield from (*_path(span, span, line), *_scripts(span, line))
    for bare in _BARE_PATH.findall(_SPAN.sub("", prose)):
        yield from _path(bare, bare, line)


def _path(name: str, text: str, line: int, *, is_link: bool = False) -> Iterator[Mention]:
    if (match := _PATH.fullmatch(text)) and not _PLACEHOLDER.search(text):
        yield Mention(name, line, match["path"], is_link=is_link)


def _scripts(command: str, line: int) -> Iterator[Mention]:
    for match in _SCRIPT.finditer(command):
        if not _PLACEHOLDER.search(match["script"]):
            yield Mention(match["name"], line, match["script"], match["runner"].split()[0])
