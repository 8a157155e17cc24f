"""What a text costs on each request, estimated without a tokenizer."""

from __future__ import annotations

import math


def estimated_tokens(text: str) -> int:
    """A rule of thumb: four ASCII characters to a token, and a token for any other character."""
    narrow = len(text.encode("ascii", errors="ignore"))
    return math.ceil(narrow / 4) + len(text) - narrow
