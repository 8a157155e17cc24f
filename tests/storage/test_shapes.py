import pytest

from memory_loop.storage.shapes import all_of, by_type, checker, whole_number

SHAPES = {
    "a type": (int, [0, -1], [True, 1.0, "1", None]),
    "nothing": (None, [None], [0, "", []]),
    "words": ({"pass", "fail"}, ["pass"], ["error", [], {}, None]),
    "alternatives": ((str, None), ["", None], [0]),
    "a list": ([str], [[], ["a"]], ["a", ["a", 1], {"a": 1}]),
    "a table": ({str: int}, [{}, {"a": 1}], [{"a": "1"}, [1]]),
    "an object": (
        {"id": str, "n?": int},
        [{"id": ""}, {"id": "", "n": 1, "later": []}],
        [{}, {"id": 1}, {"id": "", "n": None}, ["id"]],
    ),
    "a range": (whole_number(1, 4), [1, 4], [0, 5, True, 2.0]),
    "in order": (all_of([int], lambda ends: len(ends) == 2), [[1, 2]], [[1], 7]),
    "by type": (
        by_type({"ran": {"n": int}, "ended": dict}),
        [{"type": "ran", "n": 1}, {"type": "ended"}],
        [{"type": "ran"}, {"type": "other"}, {"type": []}, {}],
    ),
}


@pytest.mark.parametrize(("shape", "sound", "damaged"), SHAPES.values(), ids=SHAPES)
def test_only_what_has_the_shape_is_sound(shape, sound, damaged):
    assert list(filter(checker(shape), [*sound, *damaged])) == sound
