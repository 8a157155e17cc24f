"""YAML text to nodes, refused as soon as it proves too large or too deep."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import yaml

from memory_loop.errors import Refused
from memory_loop.language import tr

MAX_DEPTH = 30
MAX_VALUES = 100_000
# A long text counts as several values, so that aliases cannot multiply it without bound.
_CHARS_IN_A_VALUE = 200


def compose(text: str, name: str) -> yaml.Node:
    # libyaml is ten times as fast, but not always there, and its errors say less.
    if yaml.__with_libyaml__:
        with suppress(yaml.YAMLError, ValueError):
            return _compose_with(yaml.CBaseLoader, text, name)
    try:
        return _compose_with(yaml.BaseLoader, text, name)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise Refused(
            tr(
                f"{name}:{line}: not valid YAML: {error.problem}. "
                "Indent with spaces, and put text with punctuation in single quotes.",
                f"{name}:{line}: 올바른 YAML이 아닙니다({error.problem}). "
                "공백으로 들여쓰고, 문장 부호가 있는 문자열은 작은따옴표로 감싸세요.",
            )
        ) from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        cause = str(error).splitlines()[0]
        raise Refused(
            tr(
                f"{name}: not valid YAML: {cause}. Remove it.",
                f"{name}: 올바른 YAML이 아닙니다({cause}). 그 부분을 지우세요.",
            )
        ) from None


def too_deep(name: str) -> Refused:
    return Refused(
        tr(
            f"{name} is nested more than {MAX_DEPTH} deep. Flatten it.",
            f"{name}: {MAX_DEPTH}단계보다 깊게 중첩되어 있습니다. 중첩을 줄이세요.",
        )
    )


def too_large(name: str) -> Refused:
    return Refused(
        tr(
            f"{name} expands to more than {MAX_VALUES:,} values. Split it, or use fewer aliases.",
            f"{name}: 값이 {MAX_VALUES:,}개를 넘습니다. 파일을 나누거나 별칭을 줄이세요.",
        )
    )


def _compose_with(loader: Any, text: str, name: str) -> yaml.Node:
    _require_within_limits(yaml.parse(text, Loader=loader), name)
    root: yaml.Node | None = yaml.compose(text, Loader=loader)
    if root is None:
        raise Refused(
            tr(
                f"{name} is empty. See docs/formats.md for what it should hold.",
                f"{name}: 내용이 없습니다. 무엇을 적을지는 docs/formats.md를 보세요.",
            )
        )
    return root


def _require_within_limits(events: Iterable[yaml.Event], name: str) -> None:
    """Count the keys and values as if each alias were written out, without building any."""
    total = 0
    sizes: dict[str | None, int] = {}
    open_collections: list[tuple[str | None, int]] = []
    for event in events:
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = size = 1 + len(event.value) // _CHARS_IN_A_VALUE
            total += size
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in open_collections):
                raise too_deep(name)
            total += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = open_collections.pop()
            sizes[anchor] = total - before
        if total > MAX_VALUES:
            raise too_large(name)
        if len(open_collections) > MAX_DEPTH + 1:
            raise too_deep(name)
