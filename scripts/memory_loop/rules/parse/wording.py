"""Judges from its words alone whether a text tells the agent what to do. Pure."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

from memory_loop.rules.parse import cues
from memory_loop.rules.parse.vocabulary import NUMBERING

# What a block is shows early, and this bounds the work on a huge one.
_CHARS_READ = 1500
_CHARS_SAMPLED = 20_000
_HANGUL, _OTHER_SCRIPT = re.compile("[가-힣]"), re.compile("[\u0370-\u10ff\u3040-\u30ff\u3400-\u9fff]")
_LETTERS_PER_CUE = 6
_CODE = re.compile(r"`[^`\n]*`")
_SENTENCE_END = re.compile(r"(?<=[.!?。])(?<!e\.g\.)(?<!i\.e\.)\s+|\n")
_CLAUSE_END = re.compile(r"[:;]\s+|\s[—–→-]+>?\s|—")
_FIRST_WORD = re.compile(r"[^\w`]*([A-Za-z][a-z-]*|[A-Z]+)(?:,? (.*)|(:)$|[.!]?$)")
_THING = r"(`…`|https?://\S+|@\S+|[\w.*~-]*/[\w./*-]*|[\w-]+\.[a-z]{1,5}|[A-Z]+_[A-Z_]+)"
_THINGS = rf"{_THING}([ ,/+]{{1,3}}((or|and) )?{_THING}){{0,8}}"
# "`src/api/` - handlers", or "Run the tests: `make test`".
_LISTING = re.compile(
    rf"[^\w`@]{{0,4}}{_THINGS}( ?\([^()]*\))?(\s*[:—–→#=]|\s-|\.?$)"
    rf"|[^:`]{{1,40}}(:| [—–-]) {_THINGS}( ?\([^()]*\))?\.?$"
)
_NAMING_STYLE = re.compile(r"(camel|pascal|snake|kebab)[ _-]?case\b", re.IGNORECASE)
_QUALIFIER = re.compile(r"\(| (?:for|of|on|in|with|[—–-]) ")
_POINTER = re.compile(r"\W*(see|refer to|for (more|details|full))\b", re.IGNORECASE)
_KOREAN_SENTENCE = re.compile(r"([다함됨음요]|것|필수|금지|필요|주의|불가)[.!]?$")


class Tone(IntEnum):
    """How plainly a text instructs."""

    LISTING = -1
    NEUTRAL = 0
    CONVENTION = 1
    ORDER = 2
    BINDING = 3


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence]


def tone(text: str) -> Tone:
    first, *rest = sentences(_CODE.sub("`…`", text[:_CHARS_READ].replace("’", "'"))) or [""]
    if cues.ABOUT_THIS_FILE.search(first) and not rest:
        return Tone.LISTING
    if any(map(cues.BINDING.search, (first, *rest))):
        return Tone.BINDING
    if _NAMING_STYLE.search(text[:_CHARS_READ]):
        return Tone.ORDER
    if _LISTING.match(first[:200]) or _POINTER.match(first):
        return Tone.ORDER if any(map(_is_order, rest)) else Tone.LISTING
    if any(map(_is_order, (first, *rest))):
        return Tone.ORDER
    is_convention = any(map(cues.CONVENTION.search, (first, *rest))) or _may_be_order(first)
    return Tone.CONVENTION if is_convention else Tone.NEUTRAL


@lru_cache(maxsize=256)
def leaning(under: tuple[str, ...]) -> int:
    """Whether headings lead to rules: 1 for "Conventions", -1 for "Layout", else 0. The nearest decides."""
    is_open = False
    for title in reversed(under):
        for part in (_QUALIFIER.split(title)[0], title):
            if side := _leaning_of(part):
                return max(side, 0) if is_open else side
        is_open = is_open or bool(cues.OVER_EITHER.search(title))
    return 0


def _leaning_of(title: str) -> int:
    """The leaning of one title, by its last telling word: "Important files" are files, "File rules" rules."""
    if cues.TAKES_A_SIDE.match(title) or cues.BINDING.search(title):
        return 1
    signs = ((cues.OVER_RULES, 1), (cues.OVER_REFERENCE, -1))
    return max(
        ((match.end(), side) for sign, side in signs for match in sign.finditer(title)), default=(0, 0)
    )[1]


def is_statement(title: str) -> bool:
    """Whether a heading says something by itself, rather than naming a topic."""
    text = _CODE.sub("`…`", NUMBERING.sub("", title[:_CHARS_READ])).strip()
    if len(text.split()) < 3 or cues.POINTS_BELOW.search(text) or text.endswith((":", "?")):
        return False
    if cues.CONDITION.match(text) or text.lower().startswith(("how ", "why ")):
        return "," in text and _is_order(text)
    outside_brackets = text.partition(" (")[0]
    return bool(
        cues.FINITE_VERB.search(outside_brackets)
        or _KOREAN_SENTENCE.search(outside_brackets)
        or re.search(r"(^\W*|[:—–-] )(never|always|don't|do not|no) \S+ ", text, re.IGNORECASE)
        or _is_order(outside_brackets.lower())
    )


def forbids(under: Sequence[str]) -> bool:
    """Whether what stands under these headings is what must not be done."""
    return any(map(cues.PROHIBITION.search, under[-1:]))


def tells_what_happens(text: str) -> bool:
    """Whether a text plainly tells what something does, or what happens."""
    start = _CODE.sub("`…`", text[:_CHARS_READ])
    return bool(cues.DESCRIBES.search(start) or cues.KOREAN_PROGRAM_ACTS.search(start))


def is_foreign(text: str) -> bool:
    """Whether a text is mostly in a language whose words say nothing to `tone`."""
    prose = _CODE.sub("", text[:_CHARS_SAMPLED]).casefold()
    words = re.findall(r"[^\W\d_]+", prose)
    korean, other = (len(letters.findall(prose)) / _LETTERS_PER_CUE for letters in (_HANGUL, _OTHER_SCRIPT))
    known = korean + sum(word in cues.ENGLISH_WORDS for word in words)
    return other + sum(word in cues.FOREIGN_WORDS for word in words) > max(known, 2)


def _may_be_order(sentence: str) -> bool:
    """Whether a sentence may be an order or may name a thing, like "Mock external services"."""
    first, *rest = sentence.lower().split() or [""]
    return first in cues.NOUN_VERBS and len(rest) > 1 and not cues.FINITE_VERB.search(" ".join(rest[:4]))


def _is_order(sentence: str) -> bool:
    if cues.KOREAN_ACTION.search(sentence):
        return not (cues.KOREAN_DESCRIPTION.search(sentence) or cues.KOREAN_PROGRAM_ACTS.search(sentence))
    for clause in _CLAUSE_END.split(sentence):
        opening = clause.lstrip("([ ")
        main_clauses = opening.split(", ")[1:4] if cues.CONDITION.match(opening) else [opening]
        if any(map(_opens_with_verb, main_clauses)):
            return True
    return False


def _opens_with_verb(clause: str) -> bool:
    adverb = cues.ADVERB.match(clause)
    match = _FIRST_WORD.match(
        clause, adverb.end() if adverb and not clause.lower().startswith(("apply", "rely", "reply")) else 0
    )
    if not match:
        return False
    verb, rest = match[1].lower(), match[2] or match[3] or ""
    if verb in cues.VERBS:
        return bool(rest) and not cues.FINITE_VERB.match(rest) and not rest.startswith(("case", "of "))
    if verb not in cues.NOUN_VERBS:
        return False
    if cues.OBJECT.match(rest) or rest.startswith("`"):
        return True
    words = rest.split()
    if words[:1] in (["and"], ["or"]):
        return _opens_with_verb(" ".join(words[1:8]))
    return (
        len(words) > 2
        and not cues.FINITE_VERB.search(" ".join(words[:4]))
        and any(map(cues.OBJECT.match, words[1:4]))
    )
