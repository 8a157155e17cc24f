"""Writes the schemas that follow from the tables of checks and conditions, for people's editors."""

import json

from memory_loop.checks.check import SCHEMAS as DERIVED
from memory_loop.storage.documents import SCHEMAS

HEADER = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "$comment": "Written by scripts/publish_schemas.py.",
}


def published(name: str) -> str:
    return json.dumps({**HEADER, **DERIVED[name]}, indent=2) + "\n"


if __name__ == "__main__":
    for name in DERIVED:
        (SCHEMAS / name).write_bytes(published(name).encode())
