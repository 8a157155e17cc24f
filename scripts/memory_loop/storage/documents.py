"""YAML and JSON that a person wrote, checked against a published schema.

Every scalar is read as the text that was typed, so `no` and `1.10` stay themselves. It becomes a
number only where the schema asks for one.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Union

import yaml

from memory_loop.errors import Refused
from memory_loop.language import tr
from memory_loop.storage import yaml_nodes
from memory_loop.storage.yaml_nodes import MAX_DEPTH, MAX_VALUES
from memory_loop.text import clip

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

SCHEMAS = Path(__file__).parent.parent / "schemas"
_MOST_ERRORS = 100

Key = Union[str, int]
Place = tuple[Key, ...]


class Document(NamedTuple):
    data: Any
    name: str
    lines: dict[Place, int]

    def error(self, place: Sequence[Key], problem: str) -> Refused:
        line = self.lines.get(tuple(place))
        key = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in place).lstrip(".")
        return Refused(": ".join(filter(None, [f"{self.name}:{line}" if line else self.name, key, problem])))


def parse(text: str, name: str) -> Document:
    """One YAML or JSON value; several lines of JSON make a list."""
    try:
        return _parse_json(text, name) or _parse_yaml(text, name)
    except RecursionError:
        raise yaml_nodes.too_deep(name) from None


def validated(document: Document, schema_name: str) -> Document:
    from jsonschema.exceptions import best_match

    _require_plain_text(document)
    validator = _validator(schema_name)
    # Numbers are converted as they are met, and then held to their limits in a second pass.
    unmended = (
        each for each in validator.iter_errors(document.data) if not _make_number(document.data, each)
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
    """YAML rejects some JSON (tabs) and garbles some (escaped emoji), so JSON is tried first."""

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
            raise yaml_nodes.too_large(name)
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

    return document._replace(data=value_of(yaml_nodes.compose(text, name), ()))


def _require_plain_text(document: Document) -> None:
    """An escape can spell characters that no path, argument or file can hold."""
    for count, (place, value) in enumerate(_values((), document.data)):
        if count > MAX_VALUES:
            raise yaml_nodes.too_large(document.name)
        if len(place) > MAX_DEPTH:
            raise yaml_nodes.too_deep(document.name)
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


def _validator(schema_name: str) -> Validator:
    from jsonschema import Draft202012Validator
    from referencing import Registry, Resource

    def resources() -> Iterator[tuple[str, Resource[Any]]]:
        for path in SCHEMAS.glob("*.json"):
            yield path.name, Resource.from_contents(json.loads(path.read_bytes()))

    registry = Registry().with_resources(resources())
    return Draft202012Validator({"$ref": f"{schema_name}.json"}, registry=registry)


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
    else:
        problem = clip(tr(error.message, _in_korean(error)), 200)
    description = schema.get("description", "")
    return place, f"{problem}. {tr(description, str(schema.get('x-korean', description)))}".strip()


def _in_korean(error: ValidationError) -> str:
    rule: Any = error.validator_value
    if error.validator == "required" and isinstance(error.instance, dict):
        return f"필수 키가 없습니다: {', '.join(key for key in rule if key not in error.instance)}"
    if error.validator == "enum":
        return f"다음 중 하나여야 합니다: {', '.join(map(str, rule))}"
    messages = {
        "type": f"{rule} 타입이어야 합니다",
        "minimum": f"{rule} 이상이어야 합니다",
        "maximum": f"{rule} 이하여야 합니다",
        "exclusiveMinimum": f"{rule}보다 커야 합니다",
        "minItems": f"{rule}개 이상이어야 합니다",
        "minLength": f"{rule}자 이상이어야 합니다",
        "maxLength": f"{rule}자 이하여야 합니다",
        "uniqueItems": "같은 값이 두 번 있습니다",
    }
    return messages.get(str(error.validator), f"쓸 수 없는 값입니다: {error.instance!r}")


def _given_twice() -> str:
    return tr("is given twice. Remove one.", "키가 두 번 나옵니다. 하나를 지우세요.")
