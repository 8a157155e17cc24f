"""YAML and JSON that a person wrote, checked against a published schema.

Every scalar is read as the text that was typed, so `no` and `1.10` stay themselves. It becomes a
number only where the schema asks for one.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Union

import yaml

from memory_loop.errors import Refused
from memory_loop.text import clip

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

SCHEMAS = Path(__file__).parent.parent / "schemas"
MAX_DEPTH = 30
MAX_VALUES = 500_000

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
        raise Refused(f"{name} is nested more than {MAX_DEPTH} deep. Flatten it.") from None


def validated(document: Document, schema_name: str) -> Document:
    from jsonschema.exceptions import best_match

    _require_plain_text(document, (), document.data)
    validator = _validator(schema_name)
    errors = list(validator.iter_errors(document.data))
    if any([_make_number(document.data, error) for error in errors]):  # noqa: C419 (all must convert)
        errors = list(validator.iter_errors(document.data))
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
                raise Refused(f"{name}: {key} is given twice. Remove one.")
            seen[key] = value
        return seen

    decode = json.JSONDecoder(parse_int=str, parse_float=str, object_pairs_hook=unique).decode
    for pieces in ([text], [line for line in text.split("\n") if line.strip()]):
        try:
            values = [decode(piece) for piece in pieces]
        except ValueError:
            continue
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
        if len(lines) > MAX_VALUES:
            raise Refused(f"{name} expands to more than {MAX_VALUES:,} values. Use fewer aliases.")
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.value or node.style else None
        if isinstance(node, yaml.SequenceNode):
            return [value_of(child, (*place, index)) for index, child in enumerate(node.value)]
        mapping = {}
        for key_node, child in node.value:
            key = str(key_node.value)
            lines[(*place, key)] = key_node.start_mark.line + 1
            if key in mapping:
                raise document.error((*place, key), "is given twice. Remove one.")
            mapping[key] = value_of(child, (*place, key))
        merged = mapping.pop("<<") if isinstance(mapping.get("<<"), dict) else {}
        return {**merged, **mapping}

    try:
        root = yaml.compose(text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise Refused(
            f"{name}:{line}: not valid YAML: {error.problem}. "
            "Indent with spaces, and put text with punctuation in single quotes."
        ) from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise Refused(f"{name}: not valid YAML: {str(error).splitlines()[0]}. Remove it.") from None
    if root is None:
        raise Refused(f"{name} is empty. See docs/formats.md for what it should hold.")
    return document._replace(data=value_of(root, ()))


def _require_plain_text(document: Document, place: Place, value: Any) -> None:
    """An escape can spell characters that no path, argument or file can hold."""
    if len(place) > MAX_DEPTH:
        raise document.error(place[:1], f"is nested more than {MAX_DEPTH} deep. Flatten it.")
    if isinstance(value, str) and re.search("[\0\ud800-\udfff]", value):
        raise document.error(place, "has a NUL, or half of a character. Write the character itself.")
    if isinstance(value, (dict, list)):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            _require_plain_text(document, (*place, key), child)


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
        return (*place, unknown), f"unknown key. Use one of: {', '.join(known)}."
    problem = "has no value" if error.instance is None else clip(error.message, 200)
    return place, f"{problem}. {schema.get('description', '')}".strip()
