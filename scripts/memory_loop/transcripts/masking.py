"""Hides obvious secrets in text that is about to be stored. It cannot know them all. Pure."""

from __future__ import annotations

import re

MASK = "[masked]"

_TOKENS = re.compile(
    r"""
    \b(?: sk-[\w-]{16,} | [sr]k_(?:live|test)_\w{10,} | gh[pousr]_\w{20,} | github_pat_\w{20,}
        | glpat-[\w-]{16,} | xox[abeprs]-[\w-]{10,} | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,}
        | (?:npm|hf)_[A-Za-z0-9]{30,} | eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]* )
    | -----BEGIN\ [A-Z ]{0,20}PRIVATE\ KEY-----[^-]*(?:-----END\ [A-Z ]{0,20}PRIVATE\ KEY-----)?
    """,
    re.VERBOSE,
)
# What stands before a secret is kept, so that the reader can tell what it was.
_LABELLED = re.compile(
    r"""
    ( (?:secret|token|passw(?:or)?d|passphrase|credential|(?:api|access|private|secret)[_-]?key)
        (?:_\w{1,20})? \\?["']? \ ?[=:]\ ?
    | --(?:password|token|api-key|secret)\ +
    | \b(?:bearer|authorization:\ ?(?:basic|token))\ +(?=\S{12})
    | ://[^\s/:@]{0,100}:(?=[^\s/@]{1,200}@) )
    (?: "[^"\n]{1,500}" | '[^'\n]{1,500}' | (?:\\")?[^\s"'\\@&;,)]{4,} )
    """,
    re.VERBOSE | re.IGNORECASE,
)


def masked(text: str) -> str:
    return _LABELLED.sub(rf"\1{MASK}", _TOKENS.sub(MASK, text))
