"""Tells a sound stored record from a damaged one. It needs no library, so the hook can use it. Pure.

A shape looks like the value that it describes:

    str, int, None          exactly that type, so True is no int
    {"pass", "fail"}        one of these words
    (int, None)             any of these shapes
    [str]                   a list of that shape
    {"id": str, "n?": int}  an object. `?` marks a key that may be missing, and other keys are let be
    {str: int}              an object with any keys, and values of that shape
    is_day                  whatever that function accepts
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

Shape = Any
Checker = Callable[[Any], bool]


def checker(shape: Shape) -> Checker:
    """A function that says whether a value has this shape."""
    if shape is None or isinstance(shape, type):
        kind = shape or type(None)
        return lambda value: type(value) is kind
    if isinstance(shape, set):
        return lambda value: type(value) is str and value in shape
    if isinstance(shape, tuple):
        checkers = list(map(checker, shape))
        return lambda value: any(fits(value) for fits in checkers)
    if isinstance(shape, list):
        fits = checker(shape[0])
        return lambda value: type(value) is list and all(map(fits, value))
    if isinstance(shape, dict):
        return _object_checker(shape)
    function: Checker = shape
    return function


def all_of(*shapes: Shape) -> Checker:
    """A checker for values that have all of these shapes. A later one is tried only if the earlier fit."""
    checkers = list(map(checker, shapes))
    return lambda value: all(fits(value) for fits in checkers)


def by_type(shapes: Mapping[str, Shape]) -> Checker:
    """A checker for records that have the shape that their `type` calls for."""
    checkers = {name: checker(shape) for name, shape in shapes.items()}
    return all_of({"type": set(checkers)}, lambda record: checkers[record["type"]](record))


def whole_number(least: int = 0, most: float = math.inf) -> Checker:
    return lambda value: type(value) is int and least <= value <= most


def _object_checker(shape: Mapping[Any, Shape]) -> Checker:
    if str in shape:
        fits = checker(shape[str])
        return lambda value: type(value) is dict and all(map(fits, value.values()))
    checkers = {key.rstrip("?"): checker(inner) for key, inner in shape.items()}
    required = {key for key in shape if not key.endswith("?")}

    def fits_object(value: Any) -> bool:
        if type(value) is not dict or not value.keys() >= required:
            return False
        for key, inner in value.items():  # noqa: SIM110 (a generator is slower, and this sees every line)
            if key in checkers and not checkers[key](inner):
                return False
        return True

    return fits_object
