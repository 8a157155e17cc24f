"""YAML and JSON that a person wrote, checked against a published schema.

Every scalar is read as the text that was typed, so `no` and `1.10` stay themselves. It becomes a
number only where the schema asks for one.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Union

import yaml

from memory_loop.core.errors import Refused
from memory_loop.core.language import tr
from memory_loop.core.text import clip
from memory_loop.storage import user_files

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator


SCHEMAS = Path(__file__).parent.parent / "schemas"
_MOST_ERRORS = 100

Key = Union[str, int]
Place = tuple[Key, ...]

MAX_DEPTH = 30
MAX_VALUES = 100_000
# A long text counts as several values, so that aliases cannot multiply it without bound.
_CHARS_IN_A_VALUE = 200


class Document(NamedTuple):
    data: Any
    name: str
    lines: dict[Place, int]

    def error(self, place: Sequence[Key], problem: str) -> Refused:
        line = self.lines.get(tuple(place))
        key = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in place).lstrip(".")
        return Refused(": ".join(filter(None, [f"{self.name}:{line}" if line else self.name, key, problem])))


def read(source: str) -> Document:
    """The document in a file, or on stdin for `-`."""
    if source == "-":
        return parse(user_files.read_stdin(), "stdin")
    return parse(user_files.read_file(Path(source)).text, source)


def parse(text: str, name: str) -> Document:
    """Parse one YAML or JSON value. Several lines of JSON make a list."""
    try:
        return _parse_json(text, name) or _parse_yaml(text, name)
    except RecursionError:
        raise too_deep(name) from None


def validated(document: Document, schema_name: str, derived: Mapping[str, Any] | None = None) -> Document:
    """The document, if it fits the schema. `derived` schemas outrank their published copies."""
    from jsonschema.exceptions import best_match

    _require_plain_text(document)
    validator = _validator(schema_name, derived or {})
    # Numbers are converted as they are met, and then held to their limits in a second pass.
    unmended = (
        violation
        for violation in validator.iter_errors(document.data)
        if not _make_number(document.data, violation)
    )
    errors = list(islice(unmended, _MOST_ERRORS))
    if len(errors) < _MOST_ERRORS:
        errors = list(islice(validator.iter_errors(document.data), _MOST_ERRORS))
    # A misspelt key also leaves a required one missing; the misspelling is the news.
    error = best_match([e for e in errors if e.validator == "additionalProperties"] or errors)
    if error is not None:
        raise document.error(*_explain(error))
    return document


def _parse_json(text: str, name: str) -> Document | None:
    """Parse JSON or JSON lines, or give None. YAML would reject tabs in JSON, and garble escaped emoji."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        seen: dict[str, Any] = {}
        for key, value in pairs:
            if key in seen:
                raise Refused(f"{name}: {key} {_given_twice()}")
            seen[key] = value
        return seen

    decode = json.JSONDecoder(parse_int=str, parse_float=str, object_pairs_hook=unique).decode
    for pieces in ([text], [line for line in text.split("\n") if line.strip()]):
        try:
            values = [decode(piece) for piece in pieces[: MAX_VALUES + 1]]
        except ValueError:
            continue
        if len(values) > MAX_VALUES:
            raise too_large(name)
        if values:
            return Document(values[0] if len(values) == 1 else values, name, {})
    return None


def _parse_yaml(text: str, name: str) -> Document:
    lines: dict[Place, int] = {}
    document = Document(None, name, lines)

    def value_of(node: yaml.Node, place: Place) -> Any:
        lines.setdefault(place, node.start_mark.line + 1)
        if len(place) > MAX_DEPTH:
            raise RecursionError
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.value or node.style else None
        if isinstance(node, yaml.SequenceNode):
            return [value_of(child, (*place, index)) for index, child in enumerate(node.value)]
        mapping = {}
        for key_node, child in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise document.error(
                    place,
                    tr(
                        "has a key that is a list or a map. Put text with punctuation in single quotes.",
                        "키가 목록이나 맵입니다. 문장 부호가 있는 문자열은 작은따옴표로 감싸세요.",
                    ),
                )
            key = key_node.value
            lines[(*place, key)] = key_node.start_mark.line + 1
            if key in mapping:
                raise document.error((*place, key), _given_twice())
            mapping[key] = value_of(child, (*place, key))
        merged = mapping.pop("<<") if isinstance(mapping.get("<<"), dict) else {}
        return {**merged, **mapping}

    return document._replace(data=value_of(compose(text, name), ()))


def _require_plain_text(document: Document) -> None:
    """Refuse a document that is too large or deep, or has a NUL or a lone surrogate.

    An escape can spell such characters, but no path, argument or file can hold them.
    """
    for count, (place, value) in enumerate(_values((), document.data)):
        if count > MAX_VALUES:
            raise too_large(document.name)
        if len(place) > MAX_DEPTH:
            raise too_deep(document.name)
        if isinstance(value, str) and re.search("[\0\ud800-\udfff]", value):
            raise document.error(
                place,
                tr(
                    "has a NUL, or half of a character. Write the character itself.",
                    "NUL이나 깨진 문자가 있습니다. 문자를 그대로 적으세요.",
                ),
            )


def _values(place: Place, value: Any) -> Iterator[tuple[Place, Any]]:
    yield place, value
    if isinstance(value, (dict, list)):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _values((*place, key), child)


def _validator(schema_name: str, derived: Mapping[str, Any]) -> Validator:
    from jsonschema import Draft202012Validator
    from referencing import Registry
    from referencing.jsonschema import DRAFT202012

    schemas = {**{path.name: json.loads(path.read_bytes()) for path in SCHEMAS.glob("*.json")}, **derived}
    resources = ((name, DRAFT202012.create_resource(schema)) for name, schema in schemas.items())
    return Draft202012Validator(
        {"$ref": f"{schema_name}.json"}, registry=Registry().with_resources(resources)
    )


def _make_number(data: Any, error: ValidationError) -> bool:
    wanted = error.validator == "type" and error.validator_value in ("integer", "number")
    if not (wanted and re.fullmatch(r"-?\d{1,12}(\.\d+)?", str(error.instance), re.ASCII)):
        return False
    *parents, last = error.absolute_path
    for key in parents:
        data = data[key]
    number = float(str(error.instance))
    data[last] = int(number) if number.is_integer() else number
    return True


def _explain(error: ValidationError) -> tuple[Place, str]:
    place = tuple(error.absolute_path)
    schema = error.schema if isinstance(error.schema, dict) else {}
    if error.validator == "additionalProperties" and isinstance(error.instance, dict):
        known = schema["properties"]
        unknown = next(key for key in error.instance if key not in known)
        return (*place, unknown), tr(
            "unknown key. Use one of: ", "알 수 없는 키입니다. 쓸 수 있는 키: "
        ) + f"{', '.join(known)}."
    if error.instance is None:
        problem = tr("has no value", "값이 없습니다")
    elif error.validator == "pattern":  # its own message would quote the regex
        problem = clip(tr(f"{error.instance!r} cannot be used", _in_korean(error)), 200)
    else:
        problem = clip(tr(error.message, _in_korean(error)), 200)
    description = schema.get("description", "")
    return place, f"{problem}. {tr(description, str(schema.get('x-korean', description)))}".strip()


def _in_korean(error: ValidationError) -> str:
    constraint: Any = error.validator_value
    if error.validator == "required" and isinstance(error.instance, dict):
        return f"필수 키가 없습니다: {', '.join(key for key in constraint if key not in error.instance)}"
    if error.validator == "enum":
        return f"다음 중 하나여야 합니다: {', '.join(map(str, constraint))}"
    messages = {
        "type": f"{constraint} 타입이어야 합니다",
        "minimum": f"{constraint} 이상이어야 합니다",
        "maximum": f"{constraint} 이하여야 합니다",
        "exclusiveMinimum": f"{constraint}보다 커야 합니다",
        "minItems": f"{constraint}개 이상이어야 합니다",
        "minLength": f"{constraint}자 이상이어야 합니다",
        "maxLength": f"{constraint}자 이하여야 합니다",
        "uniqueItems": "같은 값이 두 번 있습니다",
    }
    return messages.get(str(error.validator), f"쓸 수 없는 값입니다: {error.instance!r}")


def _given_twice() -> str:
    return tr("is given twice. Remove one.", "키가 두 번 나옵니다. 하나를 지우세요.")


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
    """Refuse YAML that is too large or deep. It counts as if aliases were written out, but builds nothing."""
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
